"""Reads calendar dates, and settles a column's order of day and month."""

import re
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from ssm_local.cells.lexicon import family
from ssm_local.core.text import fold

ORDERS = ("ymd", "dmy", "mdy")

_MONTHS = {name: int(month) for month, names in family("month").items() for name in names}
_TIME = r"(?:(?:[ t,]+|:)\d\d?:\d\d[\d:.,]*\s*(?:[ap]m)?\s*(?:z|utc|[+-]\d\d(?::?\d\d)?)?)?"
_IN_DIGITS = re.compile(rf"(\d{{4}}|\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{{4}}|\d\d?){_TIME}")
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)")
_TRAILING_TIME = re.compile(rf"(?::\d\d:\d\d:\d\d|{_TIME})$")
_EAST_ASIAN = re.compile(fold(r"(\d{4}) ?(?:年|년) ?(\d\d?) ?(?:月|월)(?: ?(\d\d?) ?(?:日|일))?"))
_FIELD = re.compile(r"\d+|[^\W\d_]+")
_FILLERS = {"st", "nd", "rd", "th", "of", "de"}
_YEAR_AND_MONTH = re.compile(r"((?:19|20)\d\d)[-/](?:0?\d|1[012])|(?:0?\d|1[012])[-/]((?:19|20)\d\d)")
_LONGEST_DATE = 60
_YEARS = range(1800, 2200)
_TWO_DIGITS = re.compile(r"\d\d")
_PLAIN_NUMBER = re.compile(r"-?(\d{1,7}|\d*\.\d+)")


class ReadDate(NamedTuple):
    day: date
    century_assumed: bool


def read_date(cell: str, order: str | None) -> ReadDate | None:
    """The date in a cell. The order matters only where the cell does not show it."""
    text = fold(cell)
    if found := _IN_DIGITS.fullmatch(text):
        first, _, second, third = found.groups()
        if len(first) == 4 or (order == "ymd" and len(third) < 4):
            return _reading(first, int(second), int(third))
        if order == "dmy":
            return _reading(third, int(second), int(first))
        return _reading(third, int(first), int(second)) if order == "mdy" else None
    if (found := _COMPACT.fullmatch(text) or _EAST_ASIAN.fullmatch(text)) and found[3]:
        return _reading(found[1], int(found[2]), int(found[3]))
    month, numbers = _named_month(text)
    if not month or len(numbers) != 2:
        return None
    year, day = numbers if len(numbers[0]) == 4 else reversed(numbers)
    return _reading(year, month, int(day[:3]))


def year_of_partial_date(cell: str) -> int | None:
    """The year of `2015-03` or `March 2015`."""
    if found := _YEAR_AND_MONTH.fullmatch(cell):
        return int(found[1] or found[2])
    if (found := _EAST_ASIAN.fullmatch(fold(cell))) and not found[3]:
        return int(found[1])
    month, numbers = _named_month(fold(cell))
    return int(numbers[0]) if month and [len(number) for number in numbers] == [4] else None


def is_date(cell: str) -> bool:
    return any(read_date(cell, order) for order in ORDERS)


def looks_like_date(cell: str) -> bool:
    """Whether the cell is a date in some order, or a month of a year. A bare year is neither."""
    if len(cell := cell.strip()) > _LONGEST_DATE or not _TWO_DIGITS.search(cell):
        return False
    if _PLAIN_NUMBER.fullmatch(cell):
        return False
    return is_date(cell) or year_of_partial_date(cell) is not None


def possible_orders(cells: Iterable[str]) -> list[str]:
    """The orders that the cells leave open: one if they settle it, none if they contradict each other."""
    in_digits = [cell for cell in cells if (found := _IN_DIGITS.fullmatch(fold(cell))) and len(found[1]) < 4]
    fitting = ([order for order in ORDERS if read_date(cell, order)] for cell in in_digits)
    allowed = {tuple(orders) for orders in fitting if orders}
    return [order for order in ORDERS if all(order in orders for orders in allowed)] if allowed else ["ymd"]


def _named_month(text: str) -> tuple[int | None, list[str]]:
    if len(text) > _LONGEST_DATE:
        return None, []
    fields = [field for field in _FIELD.findall(_TRAILING_TIME.sub("", text)) if field not in _FILLERS]
    names = [field for field in fields if not field.isdigit()]
    return _MONTHS.get(names[0]) if len(names) == 1 else None, [field for field in fields if field.isdigit()]


def _reading(year: str, month: int, day: int) -> ReadDate | None:
    if len(year) not in (2, 4):
        return None
    number = int(year)
    if len(year) == 2:  # The latest such year that has begun.
        number += 2000 if 2000 + number <= date.today().year else 1900
    try:
        return ReadDate(date(number, month, day), len(year) == 2) if number in _YEARS else None
    except ValueError:
        return None
