"""Works out which unit a column's numbers are in: from what the table states, or from their size."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from ssm_local.cells import units
from ssm_local.cells.legends import split_legend
from ssm_local.cells.stated_units import compound_units
from ssm_local.core.text import words
from ssm_local.meaning.header_words import phrases_in, pieces, roles_in
from ssm_local.standards.standard import Variable
from ssm_local.values.numbers.converter import OLDEST_AGE
from ssm_local.values.value_map import ValueMap

_SERIAL_DATES = "the numbers look like a spreadsheet's dates: save them as dates"
_ANY = float("inf")
_DAYS_FROM = 600  # Fifty years, were they months.


class UnitReading(NamedTuple):
    unit: str | None
    is_sure: bool
    reason: str


class _Sign(NamedTuple):
    """When a column's median and largest number, sign aside, point to a unit."""

    unit: str
    median: tuple[float, float]
    largest: tuple[float, float] = (0, _ANY)
    sure: bool = True


_AGE = (
    _Sign("years", (25, 95), (0, OLDEST_AGE)),
    _Sign("days", (0, _ANY), (12 * OLDEST_AGE, _ANY)),
    _Sign("years", (0, _ANY), (0, OLDEST_AGE), sure=False),  # Children's ages may be in months.
    _Sign("months", (0, _ANY), sure=False),
)
_INTERVAL = (_Sign("days", (0, _ANY), (_DAYS_FROM, _ANY)), _Sign("days", (0, _ANY), (0, 0)))
_SHARE = (_Sign("percent", (0, 100), (1.5, 100)), _Sign("fraction", (0.01, 0.99), (0.2, 1)))


def spread(numbers: Counter[float]) -> tuple[float, float]:
    """The median and the largest, sign aside. The top hundredth is set aside as possible mistakes."""
    sizes = np.abs(list(numbers))
    order = sizes.argsort()
    reached = np.array(list(numbers.values()))[order].cumsum()
    median, largest = sizes[order[reached.searchsorted(np.array([0.5, 0.99]) * reached[-1])]].tolist()
    return median, largest


def stated_units(name: str, choices: Sequence[str]) -> list[str]:
    """The units that a header or a label states, whether or not they suit the choices."""
    compounds, rest = compound_units(split_legend(name)[1])
    plain = units.units_in_header(rest, [unit for unit in choices if not unit.startswith("per ")])
    if len(compounds) == 1 and compounds[0].startswith("per ") and choices and compounds[0] not in choices:
        # Cigarettes and packs are by the day unless they say otherwise.
        counted = plain[0] if plain else choices[0].partition(" per ")[0]
        if f"{counted} per week" in choices:
            unit = f"{counted} {compounds[0]}".removesuffix(" per day")
            return [unit] if plain else [] if unit == choices[0] else list(compounds)
        return [f"{counted}/{compounds[0][4:]}"] if plain else list(compounds)
    if compounds or plain:
        return [units.unit_named(unit, choices) or unit for unit in compounds] or plain
    bracketed = re.findall(r"[(\[](?!s\))([^()\[\]]+)[)\]]", rest)
    at_end = [
        word for word in words(rest)[1:][-1:] if word in units.SPELT_OUT - units.TIMES and word.isascii()
    ]
    spelt = (units.unit_named(text, choices) or units.unit_spelt(text) for text in (*bracketed, *at_end))
    return [*filter(None, spelt)][:1]


class UnitOfColumn:
    def __init__(
        self, names: Sequence[str], variable: Variable, value_map: ValueMap, usual: Sequence[float]
    ) -> None:
        """`usual` holds the bounds of a cohort's median in the variable's unit, if they are known."""
        self._names, self._variable, self._map, self._usual = names, variable, value_map, usual
        self.choices = [unit for unit in value_map.unit_choices(variable) if unit != units.DATE]

    def __call__(self, bare: Counter[float], written: Counter[str]) -> UnitReading:
        """For the `bare` numbers, which name no unit. `written` counts the units that other cells name."""
        said = [stated_units(name, self.choices) for name in self._names]
        stated = next((found[0] for found in said if len(found) == 1), None)
        if stated and not self._map.factor(stated, self._variable):
            if any(said[:2]):
                return UnitReading(
                    None, False, f"the header says {stated}, which is not converted to {self._variable.unit}"
                )
            stated = None  # A description may speak of other things.
        if not bare:
            # Left open, so that a later extract's bare numbers are asked about.
            return UnitReading(
                stated, True, "each cell names its unit" if written else "the column holds no numbers"
            )
        guess, is_sure = self._by_size(bare)
        if stated == "fraction" and guess == "percent":
            stated = None  # The word is used of any share.
        if doubt := self._calendar_doubt(bare):
            return UnitReading(None, False, doubt)
        if (
            stated == "percent"
            and 0 < spread(bare)[1] <= 1
            and "fraction" in self.choices
            and not all(n.is_integer() for n in bare)
        ):
            return UnitReading(
                "fraction", False, "the header says percent, but a spreadsheet keeps 5% as 0.05"
            )
        if stated and guess and is_sure and not self._is_possible(bare, stated, guess):
            return UnitReading(guess, False, f"the header says {stated}, but the numbers look like {guess}")
        if stated:
            return UnitReading(stated, True, f"the header says {stated}")
        if len(written) == 1 and written.total() >= bare.total():
            [unit] = written
            return UnitReading(unit, guess in (None, unit), f"most cells say {unit}")
        if unknown := _unknown_aside(self._names[0]):
            return UnitReading(guess or self.choices[0], False, f"'{unknown}' may be a unit")
        if guess and is_sure:
            return UnitReading(guess, True, f"the numbers make sense only as {guess}")
        return UnitReading(
            guess or self._likeliest(bare), False, "neither the header nor the numbers settle the unit"
        )

    def _by_size(self, numbers: Counter[float]) -> tuple[str | None, bool]:
        median, largest = spread(numbers)
        for sign in self._signs():
            if sign.median[0] <= median <= sign.median[1] and sign.largest[0] <= largest <= sign.largest[1]:
                # Times that are all alike, and all under a hundred years of months, may be ages in months.
                may_be_ages = (
                    sign is _INTERVAL[0]
                    and largest < 12 * OLDEST_AGE
                    and 3 * min(map(abs, numbers)) > largest
                )
                # Another standard's age may be a fetus's or a specimen's.
                may_differ = (
                    self._variable.is_age and not self._variable.capped and sign.unit != self._variable.unit
                )
                return sign.unit, sign.sure and not (may_be_ages or may_differ)
        if not self._usual:
            return None, False
        low, high = self._variable.plausible or self._map.plausible or (-_ANY, _ANY)
        factors = {
            f: unit for unit in reversed(self.choices) if (f := self._map.factor(unit, self._variable))
        }
        factors = dict(reversed(factors.items()))
        fitting = [
            unit
            for f, unit in factors.items()
            if self._usual[0] <= f(median) <= self._usual[1] and f(largest) <= high
        ]
        own = self._variable.unit
        # A number that is unusual in the variable's own unit, but possible, may yet be in it.
        is_sure = len(fitting) == 1 and (fitting[0] == own or not low <= largest <= high)
        return own if own in fitting else next(iter(fitting), None), is_sure

    def _signs(self) -> tuple[_Sign, ...]:
        variable = self._variable
        if variable.is_age:
            is_later = variable.unit == "years" and "index" not in variable.name
            return (_Sign("years", (10, 95), (0, OLDEST_AGE)), *_AGE) if is_later else _AGE
        if variable.unit in ("percent", "fraction") and not self._map.factors:
            return _SHARE
        return _INTERVAL if variable.unit == "days" and not self._usual else ()

    def _is_possible(self, numbers: Counter[float], unit: str, guess: str) -> bool:
        """Whether the header's unit is believable, although the numbers may point to another."""
        (median, _), factor = spread(numbers), self._map.factor(unit, self._variable)
        if factor == self._map.factor(guess, self._variable):
            return True
        if self._variable.is_age:  # Children's ages in months look like adults' in years.
            return unit == "months" and median < 12 * OLDEST_AGE
        if self._variable.unit == "days" and not self._usual:
            return median * units.factor(unit, "years") < 30 if units.is_time(unit) else True
        bounds = self._variable.plausible or self._map.plausible
        return bool(factor and bounds and bounds[0] <= factor(median) <= bounds[1])

    def _calendar_doubt(self, numbers: Counter[float]) -> str:
        if not self._variable.takes_dates:
            return ""
        median, largest = spread(numbers)
        if min(numbers) >= 1900 and largest <= 2100:
            return "the numbers look like calendar years"
        named = " ".join(self._names[:2])
        is_dated = median > 10_000 and "aspect.date" in roles_in(named)
        is_recent = min(numbers) > 30_000 and largest < 50_000  # As dates, from 1982 to 2036.
        return _SERIAL_DATES if (is_dated or is_recent) and "days" not in words(named) else ""

    def _likeliest(self, numbers: Counter[float]) -> str:
        if self.choices[0] == "days" and not all(number.is_integer() for number in numbers):
            return "months" if spread(numbers)[1] > 25 else "years"
        return self.choices[0]


def _unknown_aside(header: str) -> str:
    """A lone word in brackets, where a unit would stand, that has no known role."""
    asides = re.findall(r"[(\[]\s*([^\s()\[\]]+)\s*[)\]]", normalize("NFKC", split_legend(header)[1]))
    return next(
        (aside for aside in asides if any(map(str.isalpha, aside)) and not phrases_in(pieces(aside))), ""
    )
