"""Units: their sizes, their spellings, and the one that a variable is kept in."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from ssm_local.core.text import fold, words
from ssm_local.standards.standard import ValueType, Variable

DATE = "date"  # The "unit" of a column of calendar dates.
DAYS_IN_YEAR = 365.25
_DAYS_IN_MONTH = DAYS_IN_YEAR / 12


class _Unit(NamedTuple):
    measures: str
    size: float
    spellings: str


_UNITS = {
    "days": _Unit("time", 1, "d day days dias dia jours jour tage tag giorni dagen"),
    "weeks": _Unit("time", 7, "w wk wks week weeks semanas semaines wochen settimane weken"),
    "months": _Unit("time", _DAYS_IN_MONTH, "mo mos mon mth mths month meses mois monate mesi maanden"),
    "years": _Unit("time", DAYS_IN_YEAR, "y yo yr yrs year years anos ans annees jahre jahren anni jaren"),
    "seconds": _Unit("clock time", 1 / 60, "sec secs second seconds"),
    "minutes": _Unit("clock time", 1, "min mins minute minutes minutos minuten"),
    "hours": _Unit("clock time", 60, "h hr hrs hour hours horas heures stunden"),
    "ug": _Unit("mass", 1e-6, "ug μg mcg microgram micrograms"),
    "ng": _Unit("mass", 1e-9, "ng nanogram nanograms"),
    "mg": _Unit("mass", 1e-3, "mg milligram milligrams"),
    "g": _Unit("mass", 1, "g gm gr gram grams gramos"),
    "kg": _Unit("mass", 1e3, "kg kgs kilo kilos kilogram kilograms"),
    "lb": _Unit("mass", 453.59237, "lb lbs pound pounds libras"),
    "um": _Unit("length", 1e-4, "um μm micron microns micrometers micrometres"),
    "mm": _Unit("length", 0.1, "mm millimeter millimeters millimetre millimetres"),
    "cm": _Unit("length", 1, "cm cms centimeter centimeters centimetre centimetres"),
    "m": _Unit("length", 100, "m meter meters metre metres metros"),
    "in": _Unit("length", 2.54, 'in inch inches "'),
    "ft": _Unit("length", 30.48, "ft foot feet"),
    "ul": _Unit("volume", 1e-3, "ul μl microliter microliters microlitre microlitres"),
    "ml": _Unit("volume", 1, "ml cc milliliter milliliters millilitre millilitres"),
    "percent": _Unit("share", 1, "% pct perc percent percentage porcentaje prozent"),
    "fraction": _Unit("share", 100, "frac fraction proportion"),
    "cigarettes": _Unit("tobacco", 1, "cig cigs cigarette cigarettes cigarrillos cpd"),
    "packs": _Unit("tobacco", 20, "pack packs ppd"),
    "cigarettes per week": _Unit("tobacco", 1 / 7, ""),
    "packs per week": _Unit("tobacco", 20 / 7, ""),
    "per day": _Unit("rate", 1, "daily"),
    "per week": _Unit("rate", 1 / 7, "weekly"),
}  # fmt: skip
_NAMES = {name: {*unit.spellings.split(), name} for name, unit in _UNITS.items()}
_NAMES["per day"] |= {"day", "d", "/day"}
_NAMES["per week"] |= {"week", "wk", "/week"}
_NAMES["months"] |= {"m"}
_TIMES = {"day", "week", "month", "year", "yr"}
# These count only at a header's end. Elsewhere they are as often something else: `d_start`, `min`.
_LAST_WORD_ONLY = {"d", "w", "y", "h", "g", "m", "in", "min", "mon", "tag", "dia", "second"}

# The first pattern in a variable's name gives its unit, or None, whatever its description says.
_UNIT_BY_NAME: tuple[tuple[str, str | None], ...] = (
    (r"^(days_to_|age_at_diagnosis$)", "days"),
    (r"pack_years|^year_of_|_year$|_per_week$|^use_per_day$|hrs_per_day", None),
    (r"concentration|viral_load|^amount$|_count$|^bmi$", None),
    (r"^(age_at_|years_)|_(age|years)$", "years"),
    (r"^weeks_", "weeks"),
    (r"^cigarettes_per_day$", "cigarettes"),
    (r"_drinks_per_day$", "per day"),
    (r"(^|_)percent(_|$)", "percent"),
    (r"^tumor_purity$", "fraction"),
    (r"^circumferential_resection_margin$", "mm"),
)  # fmt: skip
_UNIT_IN_DESCRIPTION = re.compile(r"\b(?:in|number of|measured as) \(?([a-z]{2,})\b|\(([a-z%]+)\)")
_COMPOUND_UNIT = re.compile(r"\w+(/| per )\w+")
_DATED = re.compile(r"^year_of_|_year$")


@lru_cache(maxsize=1024)
def _stated_unit(name: str, description: str) -> str | None:
    for pattern, unit in _UNIT_BY_NAME:
        if re.search(pattern, name):
            return unit
    spoken = [a or b for a, b in _UNIT_IN_DESCRIPTION.findall(fold(description))]
    for word in (*words(name)[1:][-1:], *spoken):
        for unit, spellings in _NAMES.items():
            if word in spellings and word not in _LAST_WORD_ONLY and _UNITS[unit].measures != "rate":
                return unit
    return None


@lru_cache(maxsize=1024)
def _written_unit(name: str, label: str, description: str) -> str | None:
    """Of a standard other than the GDC, whose names follow no known convention."""
    spoken = "_".join(words(name))
    if spoken.startswith("days_to_"):
        return "days"
    if re.search(r"pack_years|^year_of_|_year$|(^|_)per_", spoken):
        return None
    label, description = (_COMPOUND_UNIT.sub("", fold(text)) for text in (label, description))
    last = [word for word in words(name)[1:][-1:] if word not in {*_LAST_WORD_ONLY, *_TIMES}]
    bracketed = re.findall(r"[(\[](?:in )?([a-zμ%]+)[)\]]", f"{label} {description}")
    stated = re.findall(r"\b(?:in|number of|measured as) ([a-z]{2,})\b", f"{label} {description}")
    units = [unit for unit in _UNITS if _UNITS[unit].measures != "rate"]
    for word in (*last, *bracketed, *(word for word in stated if word not in _LAST_WORD_ONLY)):
        if unit := unit_named(word, reversed(units)):  # Reversed, so that `m` is metres and not months.
            return unit
    return "percent" if re.search(r"(^|_)percent(_|$)", spoken) else None


def is_numeric(variable: Variable) -> bool:
    return variable.type in (ValueType.INTEGER, ValueType.NUMBER)


def variable_unit(variable: Variable) -> str | None:
    """The unit that the variable's name or description states."""
    if not is_numeric(variable):
        return None
    if variable.is_gdc:
        return _stated_unit(variable.name, variable.description)
    return _written_unit(variable.name, variable.label, variable.description)


def as_measured(variable: Variable) -> Variable:
    """A text field labelled `Age (years)` holds numbers, whose unit matters."""
    is_text = variable.type == ValueType.TEXT and not variable.is_gdc
    if (
        is_text
        and variable.label.endswith(")")
        and _written_unit("", variable.label[variable.label.rfind("(") :], "")
    ):
        return replace(variable, type=ValueType.NUMBER)
    return variable


def is_age(variable: Variable) -> bool:
    return (variable.name == "days_to_birth" and variable.maximum == 0) or (
        "age" in words(variable.name) and variable_unit(variable) in ("days", "months", "years")
    )


def is_calendar_year(variable: Variable) -> bool:
    return is_numeric(variable) and bool(_DATED.search(variable.name)) and "per_year" not in variable.name


def takes_dates(variable: Variable) -> bool:
    """Whether a calendar date can feed the variable: as its year, or as days from an index date."""
    counts_from_index = variable_unit(variable) == "days" and "duration" not in variable.name
    counts_from_index &= variable.is_gdc or variable.name.lower().startswith("days_to_")
    return counts_from_index or is_calendar_year(variable)


def unit_choices(variable: Variable) -> tuple[str, ...]:
    """The units that a column feeding the variable may be in, the variable's own first."""
    own = variable_unit(variable)
    alike = [name for name, unit in _UNITS.items() if own and unit.measures == _UNITS[own].measures]
    return (*sorted(alike, key=lambda name: name != own), *([DATE] if takes_dates(variable) else []))


def unit_named(spelling: str, choices: Iterable[str]) -> str | None:
    """Which of the choices is meant by `yrs`, `LBS` or `%`."""
    spelling = fold(spelling).removesuffix(" old").strip(" .()")
    return next((unit for unit in choices if spelling in _NAMES.get(unit, ())), None)


def units_in_header(header: str, choices: Iterable[str]) -> list[str]:
    """The choices that a header or a description names."""
    spoken = words(re.sub(r"(?i)\bper ?cent", "percent", header))
    # A `5-year` names a time, not the unit.
    spoken = [word for before, word in pairwise(["", *spoken]) if not (before.isdigit() and word in _TIMES)]
    last = spoken[-1:] if len(spoken) > 1 else []
    usable = {word for word in spoken if word not in _LAST_WORD_ONLY} | set(last)
    return [unit for unit in choices if usable & _NAMES.get(unit, set())]


def names_a_unit(header: str) -> bool:
    return bool(units_in_header(header, _UNITS))


def factor(unit: str, to: str) -> float:
    """What a number in one unit is multiplied by to be in the other."""
    return _UNITS[unit].size / _UNITS[to].size


def is_approximate(unit: str, to: str) -> bool:
    """A count of weeks, months or years does not say which day."""
    return _UNITS[unit].measures == "time" and factor(unit, to) > 1
