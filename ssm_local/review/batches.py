"""Decisions on many columns at once. Each is listed, and a person may untick it, before it is made."""

import re
from functools import lru_cache
from typing import NamedTuple

from ssm_local.core.status import Status
from ssm_local.core.text import words
from ssm_local.decisions.decision import ColumnDecision
from ssm_local.decisions.standing import Columns
from ssm_local.decisions.traits import same_family
from ssm_local.matching.result import ColumnMatch
from ssm_local.tables.profile.column_profile import ColumnProfile

_LIKELY = 0.5
_FEW_CATEGORIES = 12
_SHORTEST_WORD = 3


class Listed(NamedTuple):
    decision: ColumnDecision
    position: int  # Of the column.
    ticked: bool = True


def _queue(columns: Columns) -> list[tuple[int, ColumnMatch]]:
    doubtful = (place for place, match in enumerate(columns.matches) if match.status == Status.REVIEW)
    return [(place, columns.matches[place]) for place in columns.doubtful_first(doubtful)]


def proposals(columns: Columns) -> list[Listed]:
    """What is proposed for the columns in review. One is ticked if it is likely, and no caution applies."""
    return [
        Listed(
            ColumnDecision(match.key, match.target),
            place,
            (match.confidence or 0) >= _LIKELY and not (match.cautions or columns.is_contested(place)),
        )
        for place, match in _queue(columns)
        if columns.proposal(place)
    ]


def dismissals(columns: Columns) -> list[Listed]:
    """No match for each column in review. That is no finding about its header, so it is not remembered."""
    return [Listed(ColumnDecision(match.key, None, once=True), place) for place, match in _queue(columns)]


def family(columns: Columns, decided: ColumnDecision) -> list[Listed]:
    """The same decision for each column in review that is like the decided one."""
    own = columns.positions[decided.column]
    suggested = [match.candidates[0].target if match.candidates else "" for match in columns.machine]
    return [
        Listed(ColumnDecision(match.key, decided.target), place)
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
