"""The second stage: a language model votes among the top candidates, or for none.

The model writes nothing. Each allowed answer is scored by its likelihood, so no other can come out.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import TYPE_CHECKING

import numpy as np

from ssm_local.matching import prompts, tokens
from ssm_local.matching.calibration import VoteWeight
from ssm_local.matching.column_text import ColumnText, serialize
from ssm_local.matching.decide import Matcher
from ssm_local.matching.index import Slot
from ssm_local.matching.result import ColumnMatch
from ssm_local.matching.retrieve import Retrieval
from ssm_local.matching.table_evidence import log_shares

if TYPE_CHECKING:
    from ssm_local.runtime.language_model import LanguageModel

CLOSE_MARGIN = 0.8  # Between the shares of the two likeliest answers.
MOST_QUESTIONS = 40  # Of one table, unless all its columns are asked about.
_HOPELESS = math.log(0.01)  # Beside the first option. A vote could not make up for it.
_LOOK_ALIKE_FROM = 12  # Columns.
_WORST_VOTE = -12.0  # A vote cannot veto.

Votes = dict[str, float]  # The log-probability of each target on the ballot. "No variable" has an empty one.


class LlmMode(StrEnum):
    OFF = "off"
    AUTO = "auto"
    ALL = "all"


@dataclass(frozen=True)
class Selector:
    name: str
    model: "LanguageModel"
    tuned: bool  # Whether it was trained on our prompts.
    say: VoteWeight | None = None  # None gives it no say: its selection is only shown.
    knows_names: bool = True  # Whether the variables are the GDC's, which a tuned model knows by name.
    _usual: dict[str, float] = field(default_factory=dict, repr=False, compare=False)

    def votes(self, column_text: ColumnText, slots: Sequence[Slot]) -> Votes:
        """For some variables and, last, "no variable"."""
        if not self.tuned:
            answers = [prompts.chat_answer(slot.name) for slot in slots]
            likelihoods = self.model.score_replies(prompts.chat_prompt(column_text, slots[:-1]), answers)
        elif self.knows_names:
            answers = [prompts.naming_answer(slot.former_name or slot.name) for slot in slots]
            likelihoods = self.model.score_continuations(prompts.naming_prompt(column_text), answers)
        else:
            likelihoods = self._by_description(column_text, slots[:-1])
        votes = np.maximum(log_shares(np.array(likelihoods)), _WORST_VOTE)
        return dict(zip((slot.target for slot in slots), votes.tolist(), strict=True))

    def _by_description(self, column_text: ColumnText, slots: Sequence[Slot]) -> list[float]:
        """How much likelier the column makes each variable's own words. For "no variable" that is nothing."""
        answers = [prompts.describing_answer(slot.label, slot.description, slot.name) for slot in slots]
        if new := [answer for answer in answers if answer not in self._usual]:
            usual = self.model.score_continuations(prompts.describing_prompt(prompts.NO_COLUMN), new)
            self._usual.update(zip(new, usual, strict=True))
        given = self.model.score_continuations(prompts.describing_prompt(column_text), answers)
        return [*(score - self._usual[answer] for score, answer in zip(given, answers, strict=True)), 0.0]

    def select(
        self, retrieved: ColumnMatch, retrieval: Retrieval, votes: Votes, matcher: Matcher
    ) -> ColumnMatch:
        """Retrieval's match, revised by the model's votes."""
        match = retrieved
        if self.say:
            match = matcher.decide(
                retrieved.key, count_votes(retrieval, votes, self.say), len(retrieved.candidates)
            )
        selected = max(votes, key=votes.__getitem__) or None
        return replace(match, retrieved=retrieved.retrieved, llm_asked=True, llm_selected=selected)


def ballot(retrieval: Retrieval, k: int) -> list[Slot]:
    best = retrieval.options[0].score
    hopeful = [
        option
        for place, option in enumerate(retrieval.options[:k])
        if place < 2 or option.score - best > _HOPELESS
    ]
    return [option.slot for option in (*hopeful, retrieval.none)]


def questions(retrievals: Mapping[int, Retrieval], mode: LlmMode) -> list[list[int]]:
    """The columns to ask about, the closest calls first. One question, about the first, serves each group."""
    asked = {
        place: found
        for place, found in retrievals.items()
        if mode == LlmMode.ALL or (mode == LlmMode.AUTO and margin(found) < CLOSE_MARGIN)
    }
    families, groups = defaultdict(list), defaultdict(list)
    for place in sorted(asked, key=lambda place: (margin(asked[place]), serialize(asked[place].column_text))):
        families[_looks(asked[place])].append(place)
    for looks, places in families.items():
        for place in places:
            is_family = mode == LlmMode.AUTO and len(places) >= _LOOK_ALIKE_FROM
            groups[looks if is_family else asked[place].column_text].append(place)
    ordered = sorted(
        groups.values(),
        key=lambda places: (margin(asked[places[0]]), serialize(asked[places[0]].column_text)),
    )
    return ordered[:MOST_QUESTIONS] if mode == LlmMode.AUTO else ordered


def _looks(retrieval: Retrieval) -> object:
    """The same for the columns of a panel, such as one for each gene."""
    text = retrieval.column_text
    return (
        frozenset(shape[:1] for shape in tokens.shapes(text.cells)) - {"-", "f"},
        len(text.header.split()) < 4,
        retrieval.options[0].slot,
    )


def margin(retrieval: Retrieval) -> float:
    """How far the likeliest answer, which may be none, leads the next."""
    shares: dict[str, float] = {}
    for option in (*retrieval.options, retrieval.none):
        shares[option.slot.twin] = shares.get(option.slot.twin, 0) + math.exp(option.score)
    first, second, *_ = sorted([*shares.values(), 0.0], reverse=True)
    return first - second


def count_votes(retrieval: Retrieval, votes: Votes, say: VoteWeight) -> Retrieval:
    """Share out the ballot's total score anew. Options that were not on it keep theirs, and stay below."""
    options = [*(option for option in retrieval.options if option.slot.target in votes), retrieval.none]
    before = np.array([option.score for option in options])
    joint = say.retrieval * before + say.vote * np.array([votes[option.slot.target] for option in options])
    joint[-1] += say.none_bias
    after = log_shares(joint) + np.logaddexp.reduce(before)
    *voted, none = (option._replace(score=float(score)) for option, score in zip(options, after, strict=True))
    voted.sort(key=lambda option: -option.score)
    others = (option for option in retrieval.options if option.slot.target not in votes)
    return replace(retrieval, options=(*voted, *others), none=none)
