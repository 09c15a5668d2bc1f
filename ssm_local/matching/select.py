"""The second stage: a language model votes among the top candidates, or for none.

The model writes nothing. Each allowed answer is scored by its likelihood, so no other can come out.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import TYPE_CHECKING

import numpy as np

from ssm_local.matching import prompts
from ssm_local.matching.calibration import VoteWeight
from ssm_local.matching.decide import decide
from ssm_local.matching.evidence import Scores
from ssm_local.matching.result import ColumnMatch
from ssm_local.matching.retrieve import Option, Retrieval, log_shares

if TYPE_CHECKING:
    from ssm_local.runtime.language_model import LanguageModel

CLOSE_MARGIN = 0.98  # Between the shares of the two likeliest answers.
_WORST_VOTE = -12.0  # A vote cannot veto.


class LlmMode(StrEnum):
    OFF = "off"
    AUTO = "auto"
    ALL = "all"


@dataclass(frozen=True)
class Selector:
    name: str
    model: "LanguageModel"
    tuned: bool  # Whether it was trained on our prompt.
    say: VoteWeight | None = None  # None gives it no say: its selection is only shown.

    def votes(self, retrieval: Retrieval, k: int) -> Scores:
        """The log-probability of each option on the ballot."""
        slots = [option.slot for option in ballot(retrieval, k)]
        if self.tuned:
            answers = [prompts.tuned_answer(slot.name) for slot in slots]
            likelihoods = self.model.score_continuations(prompts.tuned_prompt(retrieval.column_text), answers)
        else:
            answers = [prompts.chat_answer(slot.name) for slot in slots]
            likelihoods = self.model.score_replies(
                prompts.chat_prompt(retrieval.column_text, slots[:-1]), answers
            )
        return np.maximum(log_shares(np.array(likelihoods)), _WORST_VOTE)

    def select(self, retrieved: ColumnMatch, retrieval: Retrieval, k: int) -> ColumnMatch:
        """Retrieval's match, revised by the model's vote."""
        votes = self.votes(retrieval, k)
        match = retrieved
        if self.say and retrieval.is_gdc:
            voted = count_votes(retrieval, votes, self.say)
            match = decide(retrieved.key, voted, self.say.confidence, len(retrieved.candidates))
        selected = ballot(retrieval, k)[votes.argmax()].slot.target or None
        return replace(match, retrieved=retrieved.retrieved, llm_asked=True, llm_selected=selected)


def ballot(retrieval: Retrieval, k: int) -> list[Option]:
    return [*retrieval.options[:k], retrieval.none]


def should_ask(retrieval: Retrieval, mode: LlmMode) -> bool:
    return mode == LlmMode.ALL or (
        mode == LlmMode.AUTO and retrieval.is_gdc and margin(retrieval) < CLOSE_MARGIN
    )


def margin(retrieval: Retrieval) -> float:
    """How far the likeliest answer, which may be none, leads the next."""
    shares: dict[str, float] = {}
    for option in (*retrieval.options, retrieval.none):
        shares[option.slot.twin] = shares.get(option.slot.twin, 0) + math.exp(option.score)
    first, second, *_ = sorted([*shares.values(), 0.0], reverse=True)
    return first - second


def count_votes(retrieval: Retrieval, votes: Sequence[float] | Scores, say: VoteWeight) -> Retrieval:
    """Share out the ballot's total score anew. Options that were not on it keep theirs, and stay below."""
    k = len(votes) - 1
    options = ballot(retrieval, k)
    before = np.array([option.score for option in options])
    joint = say.retrieval * before + say.vote * np.asarray(votes)
    joint[-1] += say.none_bias
    after = log_shares(joint) + np.logaddexp.reduce(before)
    *voted, none = (replace(option, score=float(score)) for option, score in zip(options, after, strict=True))
    voted.sort(key=lambda option: -option.score)
    return replace(retrieval, options=(*voted, *retrieval.options[k:]), none=none)
