"""Gleason scores written as sums, such as `3+4=7`, which feed several variables."""

import re
from collections.abc import Iterable, Iterator

from ssm_local.core.status import Status
from ssm_local.standards.standard import Terminology
from ssm_local.values.categories.value_names import SYNONYM
from ssm_local.values.value_map import CellMapping

_SUM = re.compile(r"(?i)(?:gleason|gs)?\s*(?:(\d+)\s*[(=])?\s*([1-5])\s*\+\s*([1-5])\s*(?:[(=]\s*(\d+))?\)?")
_PATTERN_OF = {Terminology.FIRST_GLEASON_PATTERN: 0, Terminology.SECOND_GLEASON_PATTERN: 1}


def _patterns(cell: str) -> tuple[int, int] | None:
    """None too where the cell's total disagrees with its sum."""
    found = _SUM.fullmatch(cell) if len(cell) < 30 else None
    if not found:
        return None
    first, second = int(found[2]), int(found[3])
    return (first, second) if int(found[1] or found[4] or first + second) == first + second else None


def gleason_sums(cells: Iterable[str]) -> Iterator[CellMapping]:
    for cell in cells:
        if patterns := _patterns(cell):
            yield CellMapping(cell, str(sum(patterns)), Status.MATCHED, SYNONYM, "the sum of its patterns")


def gleason_pattern(cell: str, vocabulary: Terminology) -> str | None:
    patterns = _patterns(cell) if vocabulary in _PATTERN_OF else None
    return f"Pattern {patterns[_PATTERN_OF[vocabulary]]}" if patterns else None
