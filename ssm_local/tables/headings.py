"""Whether a row names the columns or belongs with the rows below it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from ssm_local.core.text import letters, words
from ssm_local.tables.cells import is_missing, looks_like_date

_COLUMNS_COMPARED = 200
_QUANTITY = re.compile(r"[<>≤≥~=+−$€£ -]*[.,]?\d[\d.,' ]*([eE][+-]?\d+)?[%+]?")
_DIGITS = re.compile(r"\d+")
_UNIT = re.compile(
    r"[(\[].+[)\]]|%|(in )?(years?|yrs?|months?|weeks?|days?|[cm]m|k?g|mg|ml|lbs?|gy|mmhg|\w{1,4}/\w{1,3})"
    r"|[dmy]{2,4}[-/.][dmy]{2,3}[-/.][dmy]{2,4}",
    re.IGNORECASE,
)


@dataclass
class _Comparison:
    alike: int = 0  # Cells like those below them.
    words_over_numbers: set[str] = field(default_factory=set)  # Or over dates or serial numbers.
    new_categories: int = 0  # Cells absent from a column whose other cells repeat.


def _is_quantity(cell: str) -> bool:
    return len(cell) < 40 and (_QUANTITY.fullmatch(cell) is not None or looks_like_date(cell))


def _compare(cells: Sequence[str], below: Sequence[Sequence[str]]) -> _Comparison:
    found = _Comparison()
    for position, cell in enumerate(map(str.strip, cells[:_COLUMNS_COMPARED])):
        if not cell:
            continue
        column = [row[position].strip()[:100] for row in below if position < len(row)]
        present = [other for other in column if not is_missing(other)]
        shapes = {_DIGITS.sub("0", other) for other in present}
        if is_missing(cell) or cell in present or _DIGITS.sub("0", cell) in shapes:
            found.alike += 1
        elif _is_quantity(cell):
            found.alike += any(map(_is_quantity, present))
        elif present and all(
            _is_quantity(other) or (len(shapes) == 1 and _DIGITS.search(other)) for other in present
        ):
            found.words_over_numbers.add(cell)
        elif len(set(present)) <= len(present) / 2:
            found.new_categories += bool(present)
    return found


def is_cde_row(cells: Sequence[str]) -> bool:
    """Whether this is the row of caDSR ids in a TCGA biotab file."""
    return sum(cell.lstrip().startswith("CDE_ID:") for cell in cells) > len(cells) / 2


def is_heading(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether the row stands out from those below as a header does."""
    found = _compare(cells, below)
    return len(found.words_over_numbers) + found.new_categories / 3 >= 1 + 4 * found.alike


def resembles(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether any of the row's cells is like those below it."""
    return _compare(cells, below).alike > 0


def is_record(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether the row is plainly data. Rising whole numbers, such as years, may be headers."""
    counted = [int(cell) for cell in cells[1:] if cell.isdecimal() and len(cell) < 10]
    if (
        len(counted) == len(cells) - 1 > 1
        and counted == sorted(set(counted))
        and not _DIGITS.search(cells[0])
    ):
        return False
    found = _compare(cells, below)
    named = sum(1 for cell in cells[:_COLUMNS_COMPARED] if cell.strip())
    return not found.words_over_numbers and found.alike >= 2 and found.alike > named / 2


def is_second_heading(cells: Sequence[str], header: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether a row under the header holds display names, descriptions or units. In doubt, it is data."""
    pairs = [(cell.strip(), name) for cell, name in zip(cells[:_COLUMNS_COMPARED], header, strict=False)]
    pairs = [(cell, name) for cell, name in pairs if cell]
    found = _compare(cells, below)
    if found.alike or any(_is_quantity(cell) for cell, _ in pairs):
        return False
    if sum(letters(cell) == letters(name) for cell, name in pairs) >= max(2, len(pairs) / 2):
        return True
    units = sum(_UNIT.fullmatch(cell) is not None for cell, _ in pairs)
    echoes = sum(not set(words(cell)).isdisjoint(words(name)) for cell, name in pairs)
    standing_out = len(found.words_over_numbers)
    return (
        (standing_out >= 1 and units == len(pairs))
        or echoes >= max(4, 0.75 * len(header[:_COLUMNS_COMPARED]))
        or (standing_out >= 1 and units + echoes >= 2)
        or (standing_out >= 3 and standing_out + found.new_categories >= 5)
    )
