"""Units: their sizes and their spellings."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from ssm_local.cells.lexicon import phrases
from ssm_local.core.text import fold, words

DATE = "date"  # The "unit" of a column of calendar dates.
DAYS_IN_YEAR = 365.25
_DAYS_IN_MONTH = DAYS_IN_YEAR / 12


class _Unit(NamedTuple):
    measures: str
    size: float


_UNITS = {
    "days": _Unit("time", 1),
    "weeks": _Unit("time", 7),
    "months": _Unit("time", _DAYS_IN_MONTH),
    "years": _Unit("time", DAYS_IN_YEAR),
    "seconds": _Unit("clock time", 1 / 60),
    "minutes": _Unit("clock time", 1),
    "hours": _Unit("clock time", 60),
    "ug": _Unit("mass", 1e-6),
    "ng": _Unit("mass", 1e-9),
    "mg": _Unit("mass", 1e-3),
    "g": _Unit("mass", 1),
    "kg": _Unit("mass", 1e3),
    "lb": _Unit("mass", 453.59237),
    "um": _Unit("length", 1e-4),
    "mm": _Unit("length", 0.1),
    "cm": _Unit("length", 1),
    "m": _Unit("length", 100),
    "in": _Unit("length", 2.54),
    "ft": _Unit("length", 30.48),
    "ul": _Unit("volume", 1e-3),
    "ml": _Unit("volume", 1),
    "percent": _Unit("share", 1),
    "fraction": _Unit("share", 100),
    "cigarettes": _Unit("tobacco", 1),
    "packs": _Unit("tobacco", 20),
    "cigarettes per week": _Unit("tobacco", 1 / 7),
    "packs per week": _Unit("tobacco", 20 / 7),
    "per day": _Unit("rate", 1),
    "per week": _Unit("rate", 1 / 7),
}  # fmt: skip
_NAMES = {name: phrases(f"unit.{name}") | {name} for name in _UNITS}
SPELT_OUT = {word for name in _NAMES.values() for word in name if len(word) > 2} | {
    "%",
    "cm",
    "mm",
    "kg",
    "mg",
    "ml",
    "lb",
}
TIMES = {"day", "week", "month", "year", "yr"}
# These count only at a header's end. Elsewhere they are as often something else: `d_start`, `min`.
LAST_WORD_ONLY = {"d", "w", "y", "h", "g", "m", "in", "min", "mon", "tag", "dia", "second"}


def unit_named(spelling: str, choices: Iterable[str]) -> str | None:
    """Which of the choices is meant by `yrs`, `LBS` or `%`."""
    spelling = fold(spelling).removesuffix(" old").strip(" .()")
    return next((unit for unit in choices if spelling in _NAMES.get(unit, ())), None)


def units_in_header(header: str, choices: Iterable[str]) -> list[str]:
    """The choices that a header or a description names."""
    spoken = words(re.sub(r"(?i)\bper ?cent", "percent", header))
    # A `5-year` names a time, not the unit.
    spoken = [word for before, word in pairwise(["", *spoken]) if not (before.isdigit() and word in TIMES)]
    last = spoken[-1:] if len(spoken) > 1 else []
    usable = {word for word in spoken if word not in LAST_WORD_ONLY} | set(last)
    return [unit for unit in choices if usable & _NAMES.get(unit, set())]


def names_a_unit(header: str) -> bool:
    return bool(units_in_header(header, _UNITS))


def factor(unit: str, to: str) -> float:
    """What a number in one unit is multiplied by to be in the other."""
    return _UNITS[unit].size / _UNITS[to].size


def is_approximate(unit: str, to: str) -> bool:
    """A count of weeks, months or years does not say which day."""
    return _UNITS[unit].measures == "time" and factor(unit, to) > 1


def convertible(unit: str) -> list[str]:
    """The units that measure what this one does, itself first."""
    measures = _UNITS[unit].measures if unit in _UNITS else None
    return sorted(
        (name for name in _UNITS if _UNITS[name].measures == measures), key=lambda name: name != unit
    )


def unit_spelt(spelling: str) -> str | None:
    """The unit that a dictionary means by a spelling. `m` is metres, and not months."""
    return unit_named(spelling, (unit for unit in reversed(_UNITS) if _UNITS[unit].measures != "rate"))
