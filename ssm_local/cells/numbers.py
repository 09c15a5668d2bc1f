"""Cells that are numbers, under either decimal mark."""

import math
import re
from collections.abc import Collection
from functools import cache
from unicodedata import normalize

from ssm_local.cells.lexicon import family

LARGEST_NUMBER = 1e100  # Anything larger, such as `12E345`, is a code.
# These patterns mean the same to `re` and to RE2, which applies them to long columns.
_GROUPED = r"[1-9][0-9]{0,2}(?:[GROUP][0-9]{3})+"
_NUMBER = rf"[+−-]?(?:(?:[0-9]+|{_GROUPED})(?:[MARK][0-9]*)?|[MARK][0-9]+)(?:[eE][+-]?[0-9]+)?"
GROUP_MARKS = {".": ",'\u00a0\u202f", ",": ".'\u00a0\u202f"}  # By decimal mark.
NUMBER_PATTERNS = {
    mark: _NUMBER.replace("GROUP", groups).replace("MARK", mark) for mark, groups in GROUP_MARKS.items()
}


_NUMBERS = {mark: re.compile(pattern).fullmatch for mark, pattern in NUMBER_PATTERNS.items()}
_TO_PLAIN = {
    mark: str.maketrans({**dict.fromkeys(groups), mark: ".", "−": "-"})
    for mark, groups in GROUP_MARKS.items()
}


def parse_number(cell: str, decimal_mark: str = ".") -> float | None:
    """The finite number that the cell spells, if any. Thousands may be grouped, as in `1,250.5`."""
    if decimal_mark == "." and cell.isascii() and cell.removeprefix("-").replace(".", "", 1).isdecimal():
        number = float(cell)
    elif _NUMBERS[decimal_mark](cell := cell.strip()):
        number = float(cell.translate(_TO_PLAIN[decimal_mark]))
    else:
        return None
    return number if math.isfinite(number) else None


def evident_mark(cells: Collection[str]) -> str:
    """The decimal mark under which more of the cells are numbers, or "" if there is none."""
    marked = [cell for cell in cells if "," in cell or "." in cell]
    if not any("," in cell for cell in marked):
        return "." if any(_fits(cell, ".") > _fits(cell, ",") for cell in marked) else ""
    lead = sum(_fits(cell, ".") - _fits(cell, ",") for cell in marked)
    return "." if lead > 0 else "," if lead < 0 else ""


def _fits(cell: str, decimal_mark: str) -> bool:
    return parse_number(cell, decimal_mark) is not None


def plain_number(cell: str) -> str | None:
    """`2.0` and `02` give `2`."""
    number = parse_number(cell) if len(cell) < 12 else None
    return None if number is None else f"{number:.12g}"


def plain_code(cell: str) -> str:
    """One spelling for a code, whatever its number format and however its accents are stored."""
    return plain_number(cell) or normalize("NFC", cell)


@cache
def in_words() -> dict[str, int]:
    """The small numbers, as each language spells them."""
    return {word: int(number) for number, spelt in family("number").items() for word in spelt}
