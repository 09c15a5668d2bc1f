"""Finds the numbers in a column that are no measurements: codes, dates, and numbers in another unit."""

import re
from collections.abc import Mapping
from datetime import date

import numpy as np

from ssm_local.cells.missing import MISSING_CODE
from ssm_local.cells.numbers import parse_number
from ssm_local.standards.standard import Quantity, Variable
from ssm_local.tables.codes import Floats
from ssm_local.values.numbers.converter import OLDEST_AGE
from ssm_local.values.numbers.quantities import read_quantities
from ssm_local.values.value_map import ValueMap

_NINES = re.compile(r"-?9{2,}(\.[09]*)?|-[19]")
_SERIAL_DATES = 20_000, 60_000  # From 1954 to 2064.
_YEARS_ZERO = 1899, 1900  # Of a spreadsheet's day 0.
_ADULT_DAYS = 3650
_FEWEST_ALIKE, _GAP, _CLOSE_SET = 4, 1.85, 3.0  # Numbers, and ratios between them.
MAY_BE_CODE = "may be a code for a missing value"


def non_measurements(cells: Mapping[str, int], decimal_mark: str, variable: Variable) -> dict[str, str]:
    """Each such cell, with why it seems one."""
    coded = {cell: float(cell) for cell in cells if len(cell) < 12 and MISSING_CODE.fullmatch(cell)}
    numbers = {
        cell: n for cell in cells if cell not in coded and (n := _number(cell, decimal_mark)) is not None
    }
    if not numbers:
        return {}
    rest = np.array(list(numbers.values()))
    low, high, commonest = rest.min(), _bulk_top(rest), max(cells[cell] for cell in numbers)
    is_signed = variable.quantity == Quantity.INTERVAL
    found = {}
    for cell, code in sorted(coded.items(), key=lambda pair: pair[1]):
        stands_out = cells[cell] > 2 * commonest and (
            abs(code) > 100 or code > (1 if _NINES.fullmatch(cell) else 1.2) * high
        )
        is_likely = _NINES.fullmatch(cell) or not is_signed
        if (
            (code > (1.5 if is_likely else 3) * max(high, 0) + 1)
            or (code < 1.5 * min(low, 0) and is_likely)
            or stands_out
        ):
            found[cell] = MAY_BE_CODE
    if any(coded[cell] > high for cell in found):  # Codes come in blocks.
        found |= {cell: MAY_BE_CODE for cell, code in coded.items() if code > high}
    median = np.median(abs(rest))
    if median < _SERIAL_DATES[0] / 200 and not variable.takes_dates:
        dates = (
            cell
            for cell, n in numbers.items()
            if _SERIAL_DATES[0] < n < _SERIAL_DATES[1] and n.is_integer() and n > 50 * high
        )
        found |= dict.fromkeys(dates, "may be a date that a spreadsheet made a number")
    if variable.is_year:
        latest = date.today().year
        unlikely = (
            cell for cell, n in numbers.items() if n > latest or (n in _YEARS_ZERO and median > n + 20)
        )
        found |= dict.fromkeys(unlikely, "is in the future, or stands in for an unknown year")
    if variable.is_age and median > _ADULT_DAYS:
        years = (cell for cell, n in (numbers | coded).items() if 0 < abs(n) <= OLDEST_AGE)
        found |= dict.fromkeys(years, "may be in years, unlike the rest")
    return found


def in_another_unit(cells: Mapping[str, int], value_map: ValueMap, variable: Variable) -> dict[str, str]:
    """The few numbers that stand apart from a close-set rest, and would be among it in another unit."""
    own = value_map.factor(value_map.unit or "", variable)
    numbers = {cell: n for cell in cells if (n := parse_number(cell, value_map.decimal_mark)) and n > 0}
    if not own or variable.quantity or len(numbers) < _FEWEST_ALIKE:
        return {}
    ordered = np.unique(list(numbers.values()))
    groups = np.split(ordered, np.flatnonzero(ordered[1:] > _GAP * ordered[:-1]) + 1)
    most = max(groups, key=len)
    if len(groups) == 1 or len(most) < _FEWEST_ALIKE or most[-1] > _CLOSE_SET * most[0]:
        return {}
    factors = {
        unit: f for unit in value_map.unit_choices(variable) if (f := value_map.factor(unit, variable))
    }
    return {
        cell: f"may be in {unit}, unlike the rest"
        for cell, number in numbers.items()
        if not most[0] <= number <= most[-1]
        for unit, factor in factors.items()
        if 0.9 * own(most[0]) <= factor(number) <= 1.1 * own(most[-1])
    }


def _number(cell: str, decimal_mark: str) -> float | None:
    amounts = read_quantities(cell, decimal_mark, ())
    return amounts[0].number if amounts else None


def _bulk_top(numbers: Floats) -> float:
    """The largest number, but for a few that stand far above all the others."""
    ordered = np.sort(numbers)
    upper = ordered[(len(ordered) - 1) // 2 :]
    gaps = np.flatnonzero(upper[1:] > 50 * np.maximum(upper[:-1], 10))
    return float(upper[gaps[0]] if len(gaps) else ordered[-1])
