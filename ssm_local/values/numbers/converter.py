"""Converts the cells of a column that feeds a numeric variable."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from statistics import fmean

from ssm_local.cells import units
from ssm_local.cells.dates import is_date, read_date, year_of_partial_date
from ssm_local.cells.missing import absence
from ssm_local.cells.numbers import parse_number
from ssm_local.cells.units import Factor
from ssm_local.core.remedies import Step
from ssm_local.core.status import Status
from ssm_local.standards.standard import ValueType, Variable
from ssm_local.tables.read.to_text import LARGEST_WHOLE
from ssm_local.values.converted import (
    MISSING,
    SEVERAL_LEFT_OUT,
    SEVERAL_UNSETTLED,
    Conversion,
    Converted,
    unsettled,
    waiting,
)
from ssm_local.values.numbers.quantities import Amount, is_range, least_age, read_quantities
from ssm_local.values.numbers.rounding import converted, is_exact
from ssm_local.values.value_map import Several, ValueMap

OLDEST_AGE = 122  # Years. Beyond it a number is a mistake or a code.
_TOP_CODED_AGE = 90
_COMBINE: dict[Several, Callable[[list[float]], float]] = {
    Several.FIRST: lambda numbers: numbers[0],
    Several.MIN: min,
    Several.MAX: max,
    Several.MEAN: fmean,
    Several.SUM: math.fsum,
}
_LONG_WHOLE = re.compile(r"-?[0-9]{16,19}")  # An identifier, whose last digits a float would lose.
_LARGEST_INTEGER = 2**63
_STAND_INS = (date(1899, 12, 30), date(1899, 12, 31), date(1900, 1, 1))  # A spreadsheet's day 0.


class NumberConverter:
    def __init__(self, value_map: ValueMap, variable: Variable) -> None:
        self._map = value_map
        self._variable = variable
        self._unit = variable.unit
        self._choices = value_map.unit_choices(variable)
        self._is_age = variable.is_age
        self._is_year = variable.is_year
        self._is_integer = variable.type == ValueType.INTEGER
        # One is 65 until one's 66th birthday.
        self._rounds_down = self._is_year or (self._is_age and self._unit == "years")
        self._counts_back = variable.maximum == 0 and self._is_age
        self._minimum, self._maximum = variable.permitted_range
        self._gaps = [code for code in map(parse_number, variable.missing_values) if code is not None]
        is_bounded = not variable.capped and variable.maximum is not None
        if self._is_age and self._unit and not is_bounded:  # Ages over 89 pass, for the output to cap.
            oldest = OLDEST_AGE * units.factor("years", self._unit)
            self._minimum, self._maximum = (-oldest, 0) if self._counts_back else (0, oldest)
        elif variable.plausible:
            self._minimum, self._maximum = variable.plausible
        elif value_map.plausible:
            low, high = value_map.plausible
            self._minimum, self._maximum = max(low, self._minimum), min(high, self._maximum)
        elif self._unit == "fraction":
            self._minimum, self._maximum = 0, 1
        self._blocked = self._step_for_column()

    def __call__(self, cell: str) -> Converted:
        if self._map.unit == units.DATE:
            return self._date(cell)
        if self._is_integer and not self._unit and not self._blocked and _LONG_WHOLE.fullmatch(cell):
            return self._fitted([-int(cell) if self._map.negate else int(cell)], "", approximate=False)
        quantities = read_quantities(cell, self._map.decimal_mark, self._choices)
        if quantities is None:
            return self._not_a_number(cell)
        if self._blocked:
            return self._blocked
        if self._unit and not self._map.unit and not all(quantity.unit for quantity in quantities):
            return waiting(Step.UNIT, "choose the column's unit")
        numbers = [self._in_own_unit(quantity) for quantity in quantities]
        note, approximate = self._unit_note(quantities[0].unit or self._map.unit)
        if len(numbers) > 1:
            several = self._map.several
            if several is None:
                return SEVERAL_UNSETTLED
            if several == Several.OMIT:
                return SEVERAL_LEFT_OUT
            if several != Several.SPLIT:
                numbers, approximate = [_COMBINE[several](numbers)], True
            return replace(
                self._fitted(numbers, _join(note, f"several values: {several}"), approximate), is_several=True
            )
        return self._fitted(numbers, note, approximate)

    def given(self, value: str) -> Converted:
        """A value that a person gave for a cell, in the variable's unit."""
        quantities = read_quantities(value, ".", ())
        if not quantities or len(quantities) > 1:
            return unsettled("its value in the mapping is not a number", "correct it")
        return self._fitted([quantities[0].number], "", approximate=False)

    def _step_for_column(self) -> Converted | None:
        if (
            self._map.unit
            and self._map.unit not in self._choices
            and not self._map.factor(self._map.unit, self._variable)
        ):
            return waiting(Step.UNIT, f"choose a unit that suits {self._variable.name}")
        if self._map.status == Status.MATCHED:
            return None
        if self._map.unit == units.DATE:
            return waiting(Step.DATE_ORDER, "confirm the order of day and month")
        return (
            waiting(Step.UNIT, "confirm the column's unit")
            if self._choices
            else waiting(Step.EDIT_MAPPING, "confirm its `unit_status`")
        )

    def _in_own_unit(self, quantity: Amount) -> float:
        number, unit = quantity.number, quantity.unit or self._map.unit
        if factor := self._factor(unit):
            number = converted(number, factor, rounded=self._is_rounded(factor))
            if self._keeps_years(unit) and quantity.number.is_integer():
                number = math.copysign(math.ceil(abs(number)), number)
        return -number if self._map.negate or (self._counts_back and number > 0) else number

    def _factor(self, unit: str | None) -> Factor | None:
        return self._map.factor(unit, self._variable) if unit and unit != self._unit else None

    def _is_rounded(self, factor: Factor) -> bool:
        by_concept = any(
            factor == other and not units.conversion(unit, self._unit) for unit, other in self._map.factors
        )
        return not self._is_integer and (by_concept or not is_exact(factor))

    def _keeps_years(self, unit: str | None) -> bool:
        """Whole years are rounded up, to days that give the same years back."""
        return self._is_integer and (unit, self._unit) == ("years", "days")

    def _unit_note(self, unit: str | None) -> tuple[str, bool]:
        sign = "sign reversed" if self._map.negate else "counted backwards" if self._counts_back else ""
        if not unit or not self._factor(unit):
            return sign, False
        return _join(
            unit if units.own_factor(unit) else f"{unit} to {self._unit}", sign
        ), units.is_approximate(unit, self._unit)

    def _fitted(self, numbers: Sequence[float], note: str, approximate: bool) -> Converted:
        if not all(math.isfinite(n) and self._minimum <= n <= self._maximum for n in numbers):
            return unsettled(f"is outside the range of {self._variable.name}")
        if any(abs(n) >= (_LARGEST_INTEGER if isinstance(n, int) else LARGEST_WHOLE) for n in numbers):
            return unsettled("has more digits than a number can keep")
        values = tuple(self._whole(number) if self._is_integer else number + 0.0 for number in numbers)
        if any(value in self._gaps for value in values):
            return unsettled(f"is a number that {self._variable.name} keeps for a missing value")
        if self._is_integer and values != tuple(numbers) and not approximate:
            note, approximate = _join(note, "rounded to a whole number"), True
        return Converted(values, Conversion.APPROXIMATE if approximate else Conversion.EXACT, note)

    def _whole(self, number: float) -> int:
        if self._rounds_down or isinstance(number, int):
            return math.floor(number)
        return int(math.copysign(math.floor(abs(number) + 0.5), number))

    def _not_a_number(self, cell: str) -> Converted:
        if absence(cell):
            return MISSING
        if self._is_age and self._unit and self._variable.capped and least_age(cell) == _TOP_CODED_AGE:
            age = math.ceil(_TOP_CODED_AGE * units.factor("years", self._unit))
            return Converted(
                (-age if self._counts_back else age,), Conversion.TOP_CODED, "an age of 90 or more"
            )
        if is_date(cell) or year_of_partial_date(cell):
            return self._year(cell) if self._is_year else unsettled("is a date among numbers")
        return unsettled(f"is {'a range, not' if is_range(cell) else 'not'} a number")

    def _date(self, cell: str) -> Converted:
        reading = None if self._is_year else read_date(cell, self._map.date_order)
        if reading is None and (absence(cell)):
            return MISSING
        if self._blocked:
            return self._blocked
        if self._is_year:
            return self._year(cell)
        if reading is None:
            return unsettled("is not a whole date in the column's order of day and month")
        if not reading.century_assumed:
            return _stand_in(reading.day) or Converted((reading.day,), Conversion.EXACT)
        return self._doubtful_century(reading.day.year) or Converted(
            (reading.day,), Conversion.APPROXIMATE, "century assumed"
        )

    def _year(self, cell: str) -> Converted:
        if len(cell) == 4 and cell.isdecimal():
            return self._fitted([int(cell)], "", approximate=False)
        if year := year_of_partial_date(cell):
            return self._fitted([year], "year of a date", approximate=False)
        reading = read_date(cell, self._map.date_order)
        if reading is None:  # A year in full is the same in either order.
            either = read_date(cell, "dmy") or read_date(cell, "mdy")
            reading = either if either and not either.century_assumed else None
        if reading is None:
            return unsettled("is not a date")
        if not reading.century_assumed:
            return _stand_in(reading.day) or self._fitted(
                [reading.day.year], "year of a date", approximate=False
            )
        return self._doubtful_century(reading.day.year) or self._fitted(
            [reading.day.year], "year of a date, century assumed", approximate=True
        )

    def _doubtful_century(self, year: int) -> Converted | None:
        """A birth in `21` may be in 1921 or in 2021."""
        if year >= 2000 and (self._is_age or "birth" in self._variable.name):
            return unsettled("has a two-digit year that fits two centuries", "write the year in full")
        return None


def _stand_in(day: date) -> Converted | None:
    if day in _STAND_INS or day > date.today():
        return unsettled("is in the future, or stands in for an unknown date", "correct it or leave it empty")
    return None


def _join(*notes: str) -> str:
    return ", ".join(filter(None, notes))
