"""Whether a row names the columns or belongs with the rows below it."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from ssm_local.cells.dates import looks_like_date
from ssm_local.cells.lexicon import any_of
from ssm_local.cells.missing import is_missing
from ssm_local.cells.units import SPELT_OUT
from ssm_local.core.text import letters, words

_COLUMNS_COMPARED = 200
_CHARACTERS_COMPARED = 100
_WORD_BITS = 4  # What it tells that a cell is worded as a heading is.
_SURE_BITS = 8
_QUANTITY = re.compile(r"[<>≤≥~=+−$€£ -]*[.,]?\d[\d.,' ]*([eE][+-]?\d+)?[%+]?")
_DIGITS = re.compile(r"\d+")
_CODE = re.compile(r"(?=(\D*\d){3})[^\W_]+(-[^\W_]+)+|(?=(\D*\d){3})[0-9a-fA-F]{8,}")  # A UUID or a barcode.
_RULE = re.compile(r"[-–—]+|[-–—=_+|: ]{3,}")
_DETAIL = re.compile(r":$|^(supp\w*\.? )?table \w?\d", re.IGNORECASE)
_UNIT = re.compile(
    rf"[(\[].+[)\]]|(in )?({'|'.join(map(re.escape, sorted(SPELT_OUT)))}|g|gy|mmhg|\w{{1,4}}/\w{{1,3}})"
    r"|[dmy]{2,4}[-/.][dmy]{2,3}[-/.][dmy]{2,4}|units?|count|number|text|date|percent",
    re.IGNORECASE,
)
_USUAL_IN_HEADERS = re.compile(
    rf"\b(ids?|uuid|mrn|{any_of('patient', 'specimen')}|record|(sur)?name|sex|gender|age|race"
    r"|ethnicity|date|stage|grade|site|diagnosis|histology|status|type|size|weight|height|bmi|treatment"
    r"|comments?|notes?|variable|field|column|label|description|code|value|source|target)\b"
)

Below = Sequence[Sequence[str]]


@dataclass
class _Comparison:
    named: int = 0  # Cells that are not blank.
    alike: int = 0  # Cells like those below them.
    words_over_numbers: set[str] = field(default_factory=set)  # Or over dates or serial numbers.
    new_categories: int = 0  # Cells absent from a column whose other cells repeat.
    surprise: float = 0  # In bits: how rarely a row of data would have those two kinds of cell.
    names: int = 0  # Cells with a word such as `age` or `id`, over cells with none.
    wordy: set[int] = field(default_factory=set)  # The positions of phrases over shorter cells.


def is_quantity(cell: str) -> bool:
    return len(cell) < 40 and (_QUANTITY.fullmatch(cell) is not None or looks_like_date(cell))


def _compared(cells: Sequence[str]) -> list[str]:
    return [cell.strip()[:_CHARACTERS_COMPARED] for cell in cells[:_COLUMNS_COMPARED]]


def usual_name(cell: str) -> str:
    """The cell's first word of those that are usual in headers, if it has one."""
    found = _USUAL_IN_HEADERS.search(" ".join(words(cell[:_CHARACTERS_COMPARED])))
    return found[0] if found else ""


def is_usual_name(cell: str) -> bool:
    return bool(usual_name(cell))


def _compare(cells: Sequence[str], below: Below) -> _Comparison:
    found = _Comparison()
    for position, cell in enumerate(_compared(cells)):
        if not cell:
            continue
        found.named += 1
        column = Counter(row[position].strip()[:_CHARACTERS_COMPARED] for row in below if position < len(row))
        present = {other: count for other, count in column.items() if not is_missing(other)}
        total = sum(present.values())
        shapes = {_DIGITS.sub("0", other) for other in present}
        is_code = _CODE.fullmatch(cell) and any(len(c) == len(cell) and _CODE.fullmatch(c) for c in present)
        if is_code or is_missing(cell) or cell in present or _DIGITS.sub("0", cell) in shapes:
            found.alike += 1
        elif is_quantity(cell):
            found.alike += any(map(is_quantity, present))
        elif present:
            if all(is_quantity(other) or (len(shapes) == 1 and _DIGITS.search(other)) for other in present):
                found.surprise += 0 if cell in found.words_over_numbers else 2 + math.log2(total)
                found.words_over_numbers.add(cell)
            else:
                found.new_categories += len(present) <= total / 2
                found.surprise += math.log2((total + 1) / (list(present.values()).count(1) + 1))
            found.names += is_usual_name(cell) and not any(map(is_usual_name, present))
            if len(cell.split()) > 1 + max(len(other.split()) for other in present):
                found.wordy.add(position)
    return found


def is_cde_row(cells: Sequence[str]) -> bool:
    """Whether this is the row of caDSR ids in a TCGA biotab file."""
    return sum(cell.lstrip().startswith("CDE_ID:") for cell in cells) > len(cells) / 2


def is_rule(cell: str) -> bool:
    """Whether the cell is a line of dashes, as under the header of a database's export."""
    return _RULE.fullmatch(cell) is not None


def is_heading(cells: Sequence[str], below: Below) -> bool:
    """Whether the row stands out from those below as a header does."""
    found = _compare(cells, below)
    standing_out = len(found.words_over_numbers) + found.new_categories / 3
    return standing_out >= 1 and standing_out + found.names >= 1 + 4 * found.alike


def resembles(cells: Sequence[str], below: Below) -> bool:
    """Whether any of the row's cells is like those below it."""
    return _compare(cells, below).alike > 0


def is_record(cells: Sequence[str], below: Below) -> bool:
    """Whether the row is plainly data. Rising whole numbers, such as years, may be headers."""
    counted = [int(cell) for cell in cells[1:] if cell.isdecimal() and len(cell) < 10]
    if (
        len(counted) == len(cells) - 1 > 1
        and counted == sorted(set(counted))
        and not _DIGITS.search(cells[0])
    ):
        return False
    found = _compare(cells, below)
    return not found.words_over_numbers and found.alike >= 2 and found.alike > found.named / 2


def outweighs_likeness(cells: Sequence[str], below: Below) -> bool:
    """Whether the row has a word over numbers for each of its cells that is like those below."""
    found = _compare(cells, below)
    return found.alike <= len(found.words_over_numbers)


def displaces(cells: Sequence[str], above: Sequence[str], below: Below, apart: bool) -> bool:
    """Whether the row is the header, and the one `above` only a title, export details or descriptions."""
    lower, upper = ([cell for cell in _compared(row) if cell] for row in (cells, above))
    if not upper or any(map(is_quantity, lower)) or all(_UNIT.fullmatch(c) or is_rule(c) for c in lower):
        return False
    if len(set(lower)) < len(lower) or len(lower) < len(set(upper)):
        return False
    plain = _signs_of_a_title(above, cells)
    is_nameless = len(upper) <= 2 and not any(is_usual_name(cell) or "_" in cell for cell in upper)
    signs = plain + (apart or is_nameless) + (len(set(upper)) < len(lower))
    if not signs or (found := _compare(cells, below)).alike:
        return False
    is_told = bool(plain or found.names or found.words_over_numbers)
    return is_told and found.surprise + _WORD_BITS * found.names + 2 * (signs - 1) >= _SURE_BITS


def _signs_of_a_title(cells: Sequence[str], following: Sequence[str]) -> int:
    upper, lower = ([cell for cell in _compared(row) if cell] for row in (cells, following))
    is_prose = len(" ".join(upper).split()) >= 2 * max(len(" ".join(lower).split()), len(upper), 1)
    if not 0 < len(upper) <= 2:
        return int(is_prose)
    has_comma = len(cells) > 1 and cells[1].startswith(" ") and not following[-1].startswith(" ")
    return is_prose + 2 * (bool(_DETAIL.search(upper[0])) + is_quantity(upper[-1]) + has_comma)


def is_second_heading(cells: Sequence[str], header: Sequence[str], below: Below) -> bool:
    """Whether a row under the header holds display names, descriptions or units. In doubt, it is data."""
    pairs = {
        position: (cell, name)
        for position, (cell, name) in enumerate(zip(_compared(cells), _compared(header), strict=False))
        if cell and not is_rule(cell)
    }
    if not pairs:  # Dashes alone are data only where each of their columns has more.
        dashes = [(at, cell) for at, cell in enumerate(cells[:_COLUMNS_COMPARED]) if cell.strip()]
        is_answer = len(cells) == 1 and len(cells[0]) < 3
        return not is_answer and not all(
            any(cell in row[at : at + 1] for row in below) for at, cell in dashes
        )
    found = _compare(["" if is_rule(cell) else cell for cell in _compared(cells)], below)
    if found.alike or any(is_quantity(cell) for cell, _ in pairs.values()):
        return False
    if sum(letters(cell) == letters(name) for cell, name in pairs.values()) >= max(2, len(pairs) / 2):
        return True
    units = {position for position, (cell, _) in pairs.items() if _UNIT.fullmatch(cell)}
    echoes = {position for position, (cell, name) in pairs.items() if _share_a_word(cell, name)}
    over_numbers = {position for position, (cell, _) in pairs.items() if cell in found.words_over_numbers}
    echoed = {
        at for at in echoes for row in below[:5] if _share_a_word("".join(row[at : at + 1]), pairs[at][1])
    }
    worded = len(units | (echoes - echoed) | found.wordy) + len(over_numbers & found.wordy)
    standing_out = len(found.words_over_numbers)
    return (
        (len(units) == len(pairs) and (standing_out >= 1 or len(pairs) < len(header)))
        or len(echoes) >= max(4, 0.75 * len(header[:_COLUMNS_COMPARED]))
        or (standing_out >= 1 and len(units) + len(echoes) >= 2)
        or (standing_out >= 3 and standing_out + found.new_categories >= 5)
        or (worded > len(pairs) / 2 and found.surprise + _WORD_BITS * worded >= _SURE_BITS + 2)
    )


def _share_a_word(cell: str, name: str) -> bool:
    return not set(words(cell[:_CHARACTERS_COMPARED])).isdisjoint(words(name))


def is_doubtful(cells: Sequence[str], header: Sequence[str], below: Below, apart: bool) -> bool:
    """Whether a first row of data is so unlike the others that it may belong to the header."""
    found = _compare(cells, below)
    worded = found.names + len(found.wordy) + apart + _signs_of_a_title(header, cells) / 2
    return bool(below) and not found.alike and found.surprise + _WORD_BITS * worded >= _WORD_BITS
