"""Decisions on many columns at once. Each is listed, and a person may change it, before it is made."""

import re
from functools import lru_cache
from typing import NamedTuple

from ssm_local.cells.answers import truth
from ssm_local.core.status import Status
from ssm_local.core.text import words
from ssm_local.decisions.decision import ColumnDecision
from ssm_local.decisions.standing import Columns
from ssm_local.decisions.traits import same_family
from ssm_local.matching.result import ColumnMatch
from ssm_local.standards.standard import Standard
from ssm_local.tables.profile.column_profile import ColumnProfile
from ssm_local.tables.table import ColumnKey

LIKELY = 0.5  # The confidence from which a suggestion is taken along with others.
_PLAUSIBLE = 0.05  # The score from which a second candidate is listed.
_FEW_CATEGORIES = 12
_SHORTEST_WORD = 3


class Listed(NamedTuple):
    position: int  # Of the column.
    decision: ColumnDecision
    other: ColumnDecision | None = None  # What one key switches it to. None leaves the column in review.
    runner_up: ColumnDecision | None = None
    rival: ColumnKey | None = None  # The column that has the proposal already, where only one can.


def _queue(columns: Columns) -> list[tuple[int, ColumnMatch]]:
    doubtful = (place for place, match in enumerate(columns.matches) if match.status == Status.REVIEW)
    return [(place, columns.matches[place]) for place in columns.doubtful_first(doubtful)]


def answers(columns: Columns, standard: Standard) -> list[Listed]:
    """For each column in review, its proposal if that is likely, free and safe, and else no match.

    One that is in review in spite of a person's decision is left for a look of its own.
    """
    taken: dict[tuple[str, str], ColumnKey] = {}

    def rival_for(place: int, target: str) -> ColumnKey | None:
        """The first column to ask takes the variable."""
        key = columns.matches[place].key
        if _can_share(columns.profiles[place], target, standard):
            return None
        first = taken.setdefault((key.part, target), key)
        return None if first == key else first

    def listed(place: int, match: ColumnMatch) -> Listed:
        dismissal, target = _dismissal(match), columns.proposal(place)
        if not target:
            return Listed(place, dismissal)
        proposal = ColumnDecision(match.key, target)
        others = (c.target for c in columns.options(place) if c.target != target and c.score >= _PLAUSIBLE)
        runner_up = next((ColumnDecision(match.key, other) for other in others), None)
        is_likely = (match.confidence or 0) >= LIKELY and not match.cautions
        rival = rival_for(place, target) if is_likely else None
        if is_likely and not rival:
            return Listed(place, proposal, dismissal, runner_up)
        return Listed(place, dismissal, proposal, runner_up, rival)

    for place, match in enumerate(columns.matches):
        if match.status == Status.MATCHED and match.target:
            rival_for(place, match.target)
    return [listed(place, match) for place, match in _queue(columns) if not columns.is_contested(place)]


def _can_share(profile: ColumnProfile, target: str, standard: Standard) -> bool:
    """Whether other columns may feed the variable too: as more values, more records, or more flags."""
    variable = standard.variable(target)
    return (
        variable.is_array
        or not standard.graph.describes_every_case(variable.node)
        or all(truth(cell) is not None for cell, _ in profile.frequent)
    )


def dismissals(columns: Columns) -> list[Listed]:
    return [Listed(place, _dismissal(match)) for place, match in _queue(columns)]


def _dismissal(match: ColumnMatch) -> ColumnDecision:
    """To pass over a column is no finding about its header, so it is not remembered."""
    return ColumnDecision(match.key, None, once=True)


def family(columns: Columns, decided: ColumnDecision) -> list[Listed]:
    """The same decision for each column in review that is like the decided one."""
    own = columns.positions[decided.column]
    suggested = [match.candidates[0].target if match.candidates else "" for match in columns.machine]
    return [
        Listed(place, ColumnDecision(match.key, decided.target))
        for place, match in _queue(columns)
        if place != own
        and _are_alike(columns.profiles[own], columns.profiles[place], suggested[own] == suggested[place])
    ]


def _are_alike(one: ColumnProfile, other: ColumnProfile, same_suggestion: bool) -> bool:
    """Their headers differ by a number, or they got one suggestion and share a word or their categories."""
    if not same_family(one.kind, other.kind):
        return False
    ours, theirs = (_wording(profile.column.key.header) for profile in (one, other))
    if ours == theirs != ():
        return True
    return same_suggestion and (
        any(len(word) >= _SHORTEST_WORD and word in theirs for word in ours)
        or (
            1 < one.distinct == other.distinct <= _FEW_CATEGORIES
            and dict(one.frequent).keys() == dict(other.frequent).keys()
        )
    )


@lru_cache(maxsize=20_000)
def _wording(header: str) -> tuple[str, ...]:
    return tuple(words(re.sub(r"\d+", " ", header[:200])))
