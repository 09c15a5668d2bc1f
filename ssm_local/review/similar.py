"""What a decision teaches about columns that resemble the decided one."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from rapidfuzz import fuzz, process

from ssm_local.core.status import Status
from ssm_local.core.text import letters, words
from ssm_local.decisions.decision import Traits
from ssm_local.decisions.memory import Precedent
from ssm_local.decisions.traits import same_family
from ssm_local.matching.decide import MATCHED_FROM
from ssm_local.matching.result import Candidate, ColumnMatch

_ALIKE_FROM = 75  # The likeness of two headers, out of 100;
_ALIKE_WITH_CELLS_FROM = 55  # less will do when the columns share their categories.
_NEAREST = 8
_MOST_CONFIRMED = 50  # The newest of each variable.
_STEM = 5  # Letters.
_FILLERS = frozenset({"the", "for", "and", "with", "from", "was", "has"})
_AGREEMENT = 4  # A person's agreement on a similar column multiplies the odds of the machine's choice.
_EVEN = 0.5


class Lesson(NamedTuple):
    precedent: Precedent
    likeness: float
    same_suggestion: bool  # Whether the machine said the same of both columns.


def wording(header: str) -> str:
    """A header's words in any order, and with any numbers."""
    return " ".join(sorted(re.sub(r"\d+", "0", word) for word in words(header[:200])))


def worded_alike(one: str, others: Iterable[str], limit: int | None = None) -> list[tuple[str, float]]:
    found = process.extract(one, others, scorer=fuzz.ratio, score_cutoff=_ALIKE_WITH_CELLS_FROM, limit=limit)
    return [(other, likeness) for other, likeness, _ in found] if one else []


class Lessons:
    def __init__(self, precedents: Iterable[Precedent]) -> None:
        """`precedents` are decisions on columns, newest first."""
        self._by_wording: dict[str, dict[Traits, Precedent]] = {}
        self._confirmed: dict[str, list[tuple[set[str], Precedent]]] = {}  # By variable.
        for precedent in precedents:
            worded, traits = wording(precedent.column.header), precedent.traits
            if self._by_wording.setdefault(worded, {}).setdefault(traits, precedent) is not precedent:
                continue
            if precedent.decision.answer == traits.suggested:
                self._confirmed.setdefault(traits.suggested, []).append((_stems(worded), precedent))
        self._wordings = list(self._by_wording)
        self._found: dict[tuple[str, Traits], Lesson | None] = {}

    def nearest(self, worded: str, traits: Traits) -> Lesson | None:
        if (worded, traits) not in self._found:
            lessons = chain(self._worded_alike(worded, traits), self._confirmed_alike(worded, traits))
            self._found[worded, traits] = max(
                (lesson for lesson in lessons if same_family(lesson.precedent.traits.kind, traits.kind)),
                key=lambda lesson: (lesson.same_suggestion, lesson.likeness),
                default=None,
            )
        return self._found[worded, traits]

    def _worded_alike(self, worded: str, traits: Traits) -> Iterator[Lesson]:
        for other, likeness in worded_alike(worded, self._wordings, _NEAREST):
            for then, precedent in self._by_wording[other].items():
                if likeness >= _ALIKE_FROM or _share_categories(then, traits):
                    yield Lesson(precedent, likeness, then.suggested == traits.suggested)

    def _confirmed_alike(self, worded: str, traits: Traits) -> Iterator[Lesson]:
        """Where a person confirmed the very suggestion, words or categories in common will do."""
        ours = _stems(worded)
        for stems, precedent in self._confirmed.get(traits.suggested, [])[:_MOST_CONFIRMED]:
            if _share_words(ours, stems) or _share_categories(precedent.traits, traits):
                yield Lesson(precedent, 0, same_suggestion=True)


def informed(match: ColumnMatch, lesson: Lesson, *, has_rival: bool) -> ColumnMatch:
    """The machine's match, in the light of a decision on a similar column.

    Only agreement can settle it, and not if it has a rival: another column of its table with that suggestion.
    """
    target, header = lesson.precedent.decision.answer, lesson.precedent.column
    if not match.candidates or match.confidence is None:
        return match
    if target is None:
        if not lesson.same_suggestion or match.status == Status.NO_MATCH:
            return match
        status = Status.NO_MATCH if match.confidence < _EVEN else Status.REVIEW
        reason = f"like '{header}', which you gave no match"
        return replace(match, status=status, confidence=_with_odds(match, 1 / _AGREEMENT), reason=reason)
    reason = f"like '{header}', which you matched to {target.rpartition('.')[2]}"
    if target == match.candidates[0].target:
        confidence = _with_odds(match, 1 if has_rival else _AGREEMENT)
        if has_rival and match.status == Status.NO_MATCH:
            return match
        settled = confidence >= MATCHED_FROM and match.status != Status.NO_MATCH and not has_rival
        status = Status.MATCHED if settled or match.status == Status.MATCHED else Status.REVIEW
        return replace(match, status=status, confidence=confidence, reason=f"{reason}; {match.reason}")
    if lesson.same_suggestion:
        candidates = with_candidate(match, target)
        return replace(match, status=Status.REVIEW, confidence=None, candidates=candidates, reason=reason)
    if match.status == Status.MATCHED or any(
        candidate.target == target for candidate in match.candidates[:2]
    ):
        return match
    return replace(match, candidates=with_candidate(match, target, 1), reason=f"{match.reason}; {reason}")


def with_candidate(match: ColumnMatch, target: str, place: int = 0) -> tuple[Candidate, ...]:
    """As many candidates as before, with the target in this place."""
    others = [candidate for candidate in match.candidates if candidate.target != target]
    known = next((found for found in match.candidates if found.target == target), Candidate(target, 0.0))
    return (*others[:place], known, *others[place:])[: max(len(match.candidates), 1)]


def _with_odds(match: ColumnMatch, factor: float) -> float:
    confidence = match.confidence or 0.0
    return round(confidence * factor / (confidence * factor + 1 - confidence), 3)


def _share_words(one: set[str], other: set[str]) -> bool:
    """Two words, or all of the shorter header."""
    return len(one & other) >= max(1, min(2, len(one), len(other)))


def _share_categories(one: Traits, other: Traits) -> bool:
    """Yes and no are shared by too many columns to count."""
    ours, theirs = (
        {*map(letters, traits.categories), *traits.hashes} - {"yes", "no", "y", "n"}
        for traits in (one, other)
    )
    return 2 * len(ours & theirs) > max(len(ours), len(theirs))


@lru_cache(maxsize=64)
def _stems(worded: str) -> set[str]:
    return {word[:_STEM] for word in worded.split() if len(word) > 2 and word not in _FILLERS}
