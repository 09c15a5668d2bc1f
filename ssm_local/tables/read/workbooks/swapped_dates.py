"""A spreadsheet that expects another order swaps day and month where it can, and leaves the rest as text."""

from collections.abc import Sequence
from datetime import date

from ssm_local.cells.dates import read_date

_MONTHS = 12


class TypedDate(str):
    """A cell that the sheet holds as a date."""

    __slots__ = ()


def are_swapped(cells: Sequence[str]) -> bool:
    """Whether every typed date reads both ways, beside a text date that reads only one way."""
    if TypedDate not in map(type, cells):
        return False
    typed = {date.fromisoformat(cell[:10]) for cell in cells if isinstance(cell, TypedDate)}
    if any(day.day > _MONTHS for day in typed) or all(day.day == day.month for day in typed):
        return False
    return any(bool(read_date(cell, "dmy")) != bool(read_date(cell, "mdy")) for cell in map(str.strip, cells))
