"""Reads the numbers in a cell, with the units and bounds written beside them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ssm_local.cells.missing import is_missing
from ssm_local.cells.numbers import LARGEST_NUMBER, in_words, parse_number
from ssm_local.cells.units import factor, unit_named, unit_suiting
from ssm_local.core.text import fold

_LONGEST_CELL = 200
_WITH_UNIT = re.compile(r"([-+−]?[\d.,]*\d)\s*((?:[x×]\s?|(?<=\s))10\D?\d\d?\s?/\D+|[^\d\s.,+-]\D*[23]?\)?)")
_TWO_UNITS = re.compile(r"(\d{1,3})\s*([a-z']+)[\s,]*(\d{1,3}(?:\.\d+)?)\s*([a-z\"']*)")
_SEPARATOR = re.compile(r"\s*(?:[;|]|,\s|(?<=[\dm\s])[x×](?=[\s\d]))\s*")
_RANGE = re.compile(r"[\[(]?\d[\d.,]*\s*(?:[-–—~]|to)\s*\d[\d.,]*\D*")
_AT_LEAST = re.compile(
    r"(?:(?:>=|≥|=>|(?P<above>>|over|above|older than|greater than|more than))\s*(?P<after>\d+)"
    r"|(?P<before>\d+)\s*(?:years?|yrs?)?\s*(?:\+|(?:or|and|&) (?:older|over|above|more|greater)))"
    r"\s*(?:y[a-z ]*)?"
)
_BOUND = re.compile(r"[<>≤≥~].*\d.*|.*\d\s*\+")


class Amount(NamedTuple):
    number: float
    unit: str | None = None  # None when the cell names none.


def read_quantities(cell: str, decimal_mark: str, units: Sequence[str]) -> list[Amount] | None:
    """`5.2`, `5.2 cm`, `75;55;53` or `3 x 2 cm`. None unless the whole cell is numbers in the given units."""
    if len(cell) > _LONGEST_CELL:
        return None
    if (number := parse_number(cell, decimal_mark)) is not None:
        return [Amount(number)]
    if (number := parse_number(cell)) is not None:  # A workbook's true number, among typed decimal commas.
        return [Amount(number)]
    if (text := fold(cell)) in in_words():
        return [Amount(in_words()[text])]
    if one := _quantity(text, decimal_mark, units) or _in_two_units(text, units):
        return [one]
    parts = _SEPARATOR.split(text.rstrip(";|"))
    if len(parts) == 1 and decimal_mark == "." and text.count(",") > 1:
        parts = text.split(",")
    parts = [part for part in parts if not is_missing(part)]
    found = [quantity for part in parts if (quantity := _quantity(part, decimal_mark, units))]
    if not found or len(found) < len(parts) or any(abs(number) > LARGEST_NUMBER for number, _ in found):
        return None
    return [Amount(number, unit or found[-1].unit) for number, unit in found]


def least_age(cell: str) -> int | None:
    """The lowest whole age that `>=90`, `>89` or `90+` allows."""
    found = _AT_LEAST.fullmatch(fold(cell)) if len(cell) <= _LONGEST_CELL else None
    return int((found["after"] or found["before"])[:6]) + bool(found["above"]) if found else None


def is_range(cell: str) -> bool:
    """`60-69`, `<1` or `10+`."""
    short = fold(cell[:_LONGEST_CELL])
    return bool(_RANGE.fullmatch(short) or _BOUND.fullmatch(short) or least_age(cell))


def _quantity(text: str, decimal_mark: str, units: Sequence[str]) -> Amount | None:
    if found := _WITH_UNIT.fullmatch(text):
        number, unit = parse_number(found[1], decimal_mark), unit_suiting(found[2], units)
        if number is not None and unit:
            return Amount(number, unit)
    number = parse_number(text, decimal_mark)
    return None if number is None else Amount(number)


def _in_two_units(text: str, units: Sequence[str]) -> Amount | None:
    """`5'10"` or `3 y 4 mo`."""
    found = _TWO_UNITS.fullmatch(text)
    if not found:
        return None
    large = unit_named(found[2].replace("'", "ft"), units)
    small = unit_named(found[4].replace("''", "in") or "in", units)
    if large and small and (large, small) in (("ft", "in"), ("years", "months"), ("weeks", "days")):
        return Amount(int(found[1]) * factor(large, small) + float(found[3]), small)
    return None
