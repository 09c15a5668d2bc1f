"""Finds the long numbered series of a wide table, such as `probe 1` to `probe 5000`."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from zlib import crc32

from ssm_local.cells.numbers import parse_number
from ssm_local.matching.column_text import ColumnText, serialize

SAMPLED = 16  # Of a series. If these columns agree, the number in the header says nothing.
_SHORTEST = 100
_DIGITS = re.compile(r"\d+")


def numbered_series(texts: Sequence[ColumnText], is_known: Callable[[ColumnText], bool]) -> list[list[int]]:
    """The places of columns of numbers that differ only in their headers' digits, shuffled by content."""
    alike = defaultdict(list)
    for place, text in enumerate(texts):
        names = tuple(_DIGITS.sub("0", name) for name in text.names)
        alike[names, text.context, text.cde_id].append(place)
    found = (
        [place for place in places if _is_measured(texts[place]) and not is_known(texts[place])]
        for places in alike.values()
        if len(places) >= _SHORTEST
    )
    series = (places for places in found if len(places) >= _SHORTEST)
    return [sorted(places, key=lambda place: _lot(texts[place])) for places in series]


def _lot(text: ColumnText) -> tuple[int, str]:
    said = serialize(text)
    return crc32(said.encode(errors="replace")), said


def _is_measured(text: ColumnText) -> bool:
    return len(text.cells) > 2 and all(parse_number(cell) is not None for cell in text.cells)
