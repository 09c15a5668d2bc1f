"""The lexical views of a column: spelling and words of its header, and content and shape of its cells."""

import math
import re
from collections import Counter
from collections.abc import Iterable

from ssm_local.cells.numbers import parse_number
from ssm_local.core.text import letters, words
from ssm_local.matching.column_text import A_DATE
from ssm_local.matching.postings import Bag

_STEM = 5
_RUNS = ((re.compile(r"[^\W\d]+"), "a"), (re.compile(r"\d+"), "9"), (re.compile(r"a( a)+"), "a a"))


def trigrams(header: str) -> Bag:
    padded = f" {header.replace(' ', '')} "
    return dict.fromkeys((padded[start : start + 3] for start in range(len(padded) - 2)), 1)


def stems(texts: Iterable[str]) -> Bag:
    return dict.fromkeys((word[:_STEM] for text in texts for word in words(text) if not word.isdigit()), 1)


def cell_keys(cells: Iterable[str]) -> Bag:
    """Each cell's share of the column, leaving out numbers, which say little by being equal."""
    return _shares([letters(cell) or cell for cell in cells if cell != A_DATE and parse_number(cell) is None])


def shapes(cells: Iterable[str]) -> Bag:
    """Each shape's share of the column: a date, a number of some size, or a pattern such as `a9-9`."""
    return _shares([_shape(cell) for cell in cells])


def _shape(cell: str) -> str:
    number = parse_number(cell)
    if number is None:
        if cell == A_DATE or cell in ("yes", "no", "y", "n", "true", "false"):
            return "date" if cell == A_DATE else "flag"
        for run, mark in _RUNS:
            cell = run.sub(mark, cell)
        return cell[:5]
    if number in (0, 1):
        return "flag"
    if 1900 <= number <= 2100 and number.is_integer():
        return "year"
    size = max(-1, min(9, math.floor(2 * math.log10(abs(number)))))
    return f"{'-' if number < 0 else '+'}{size}{'.' if abs(number) < 10 and number % 1 else ''}"


def _shares(tokens: list[str]) -> Bag:
    return {token: count / len(tokens) for token, count in Counter(tokens).items()}
