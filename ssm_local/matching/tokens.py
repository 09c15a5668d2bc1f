"""The lexical views of a column: spelling and words of its header, and content and shape of its cells."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from ssm_local.cells.answers import truth
from ssm_local.cells.numbers import parse_number
from ssm_local.core.text import letters
from ssm_local.matching.column_text import A_DATE
from ssm_local.matching.postings import Bag
from ssm_local.meaning.header_words import UNSPACED

_STEM = 5
_WORD = re.compile(rf"[^\W\d_{UNSPACED}]+|[%#+]")
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
_RUNS = ((re.compile(r"[^\W\d]+"), "a"), (re.compile(r"\d+"), "9"), (re.compile(r"a( a)+"), "a a"))


def trigrams(header: str) -> Bag:
    padded = f" {header.replace(' ', '')} "
    grams = [padded[start : start + 3] for start in range(len(padded) - 2)]
    return dict.fromkeys((*grams, *_characters(header)), 1)


def stems(texts: Iterable[str]) -> Bag:
    text = " ".join(texts)
    return dict.fromkeys((*(word[:_STEM] for word in _WORD.findall(text)), *_characters(text)), 1)


def prose_grams(texts: Iterable[str]) -> Bag:
    """Each word's runs of four letters, which cognates, compounds and abbreviations share."""
    padded = [f" {word} " for word in " ".join(texts).split()]
    grams = Counter(word[start : start + 4] for word in padded for start in range(max(1, len(word) - 3)))
    return {gram: 1 + math.log(count) for gram, count in grams.items()}


def _characters(text: str) -> list[str]:
    """In a script with no spaces, each character and each pair stands for a word."""
    runs = [] if text.isascii() else _UNSPACED_RUN.findall(text)
    return [
        run[start : start + size] for run in runs for size in (1, 2) for start in range(len(run) - size + 1)
    ]


def cell_keys(cells: Iterable[str]) -> Bag:
    """Each cell's share of the column, leaving out numbers, which say little by being equal."""
    return _shares([letters(cell) or cell for cell in cells if cell != A_DATE and parse_number(cell) is None])


def flag_share(cells: Iterable[str]) -> float:
    return shapes(cells).get("flag", 0)


def shapes(cells: Iterable[str]) -> Bag:
    """Each shape's share of the column: a date, a number of some size, or a pattern such as `a9-9`."""
    return _shares([_shape(cell) for cell in cells])


@lru_cache(maxsize=20_000)
def _shape(cell: str) -> str:
    number = parse_number(cell)
    if number is None:
        if cell == A_DATE or truth(cell) is not None:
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
