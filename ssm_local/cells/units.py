"""Units: their spellings, what they measure, and the factors between them.

A unit is known by its name: a plain one such as `years`, or a compound such as `mg/dL` or `10^9/L`.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from ssm_local.cells.lexicon import phrases
from ssm_local.core.text import fold, words

DATE = "date"  # The "unit" of a column of calendar dates.
DAYS_IN_YEAR = 365.25
_DAYS = {"day": 1, "week": 7, "month": DAYS_IN_YEAR / 12, "year": DAYS_IN_YEAR}


class Factor(NamedTuple):
    """A number in one unit, times `factor` and plus `offset`, is in another."""

    factor: float
    offset: float = 0.0

    def __call__(self, number: float) -> float:
        return number * self.factor + self.offset

    def then(self, other: "Factor") -> "Factor":
        return Factor(self.factor * other.factor, other(self.offset))

    def inverse(self) -> "Factor":
        return Factor(1 / self.factor, -self.offset / self.factor)


# Each family's units are offered in place of one another. The sizes are in days, grams and centimetres.
_FAMILIES: dict[str, dict[str, float]] = {
    "time": {f"{name}s": days for name, days in _DAYS.items()},
    "clock time": {"seconds": 1 / 86400, "minutes": 1 / 1440, "hours": 1 / 24},
    "mass": {
        "ug": 1e-6, "ng": 1e-9, "mg": 1e-3, "g": 1, "kg": 1e3, "lb": 453.59237,
        "oz": 28.349523125, "stone": 6350.29318,
    },
    "length": {"um": 1e-4, "mm": 0.1, "cm": 1, "m": 100, "in": 2.54, "ft": 30.48},
    "volume": {"ul": 1e-3, "ml": 1, "l": 1e3},
    "share": {"percent": 1, "fraction": 100},
    "tobacco": {"cigarettes": 1, "packs": 20} | {
        f"{name} per {period}": size / _DAYS[period]
        for period in ("week", "month") for name, size in (("cigarettes", 1), ("packs", 20))
    },
    "rate": {f"per {name}": 1 / days for name, days in _DAYS.items()},
    "temperature": {"degC": 1, "degF": 5 / 9},
    "pressure": {"mmHg": 133.322387, "kPa": 1e3, "cmH2O": 98.0665},
    "radiation": {"Gy": 1, "cGy": 0.01},
}  # fmt: skip
_MEASURES = {"clock time": {"time": 1}, "volume": {"length": 3}, "rate": {"time": -1}}
_ZERO = {"degF": -32 * 5 / 9}
_FAMILY_OF = {name: family for family, sizes in _FAMILIES.items() for name in sizes}
_NAMES = {name: phrases(f"unit.{name}") | {name.lower()} for name in _FAMILY_OF}
# These count only at a header's end. Elsewhere they are as often something else: `d_start`, `min`.
_SPELLINGS = {word for spelt in _NAMES.values() for word in spelt}
LAST_WORD_ONLY = {word for word in _SPELLINGS if re.fullmatch("[a-zа-я]", word)} | phrases("also_no_unit")
SPELT_OUT = _SPELLINGS - LAST_WORD_ONLY
TIMES = {"day", "week", "month", "year", "yr"}

# What compounds are made of, beside the plain units.
_PREFIXES = {"": 1, "k": 1e3, "d": 0.1, "c": 0.01, "m": 1e-3, "u": 1e-6, "n": 1e-9, "p": 1e-12, "f": 1e-15}
_BASES = {
    "g": (1, "mass", "kmunpf"), "L": (1e3, "volume", "dcmunpf"), "mol": (1, "amount", "munpf"),
    "Eq": (1, "charge", "mu"), "Osm": (1, "osmoles", "m"), "U": (1, "activity", "kmu"),
    "IU": (1, "activity", "kmu"), "kat": (6e7, "activity", "un"), "J": (1, "energy", "k"),
    "cal": (4.184, "energy", "k"), "s": (1 / 86400, "time", "m"),
}  # fmt: skip
_PREFIXED = {
    (prefix + base).lower(): (prefix + base, _PREFIXES[prefix] * size, family)
    for base, (size, family, prefixes) in _BASES.items()
    for prefix in ("", *prefixes)
}
_IN_COMPOUNDS = {
    **{f"{name}s": name for name in _DAYS},
    "hours": "h", "minutes": "min", "seconds": "s", "percent": "%", "ml": "mL", "ul": "uL", "l": "L",
}  # fmt: skip
# In this order, on a spelling in lower case.
_REWRITTEN = {
    r"μ|micro|mc(?=[gl])|мк": "u", r"milli|м(?=моль|г|л)": "m", "nano": "n", "pico": "p", "femto": "f",
    "deci": "d", "kilo": "k", r"gram(me)?s?|г": "g", r"moles?|моль": "mol", r"lit(er|re)s?|л": "l",
    r"calories?": "cal", r"met(er|re)s?": "m", r"(international )?units?\b|\bui\b|\[iu\]|ед": "u", "д": "d",
    r"\bper\b": "/", r"g ?%": "g/dl", r"\bbpm\b": "/min", r"^[x×*] ?(?=1)|\{.*?\}": "",
    r"^10 ?(?:\^|e|\*+)? ?([1-9]\d?) ?(?=[/a-z])": r"10^\1 ", r"^(k|thou\w*|1000)(?= ?/)": "10^3",
    r"^million\w*": "10^6", r"\bc(u\.? ?)?mm\b": "mm3", r"square m|sq\.? ?m|m squared": "m2", r"(?<=m)\^": "",
}  # fmt: skip
_PART = re.compile(r"(10\^\d+|\d+(?:\.\d+)?)? ?([^\W\d]+|%)?([23])?")
_OWN_FACTOR = re.compile(r"[x×*]? ?(\d*\.?\d+(?:e[+-]?\d\d?)?)(?: ?([+-] ?\d*\.?\d+(?:e-?\d\d?)?))?")
_LONGEST = 60  # Characters.


class _Unit(NamedTuple):
    name: str
    size: float
    measures: frozenset[tuple[str, int]]


def unit_named(spelling: str, choices: Iterable[str]) -> str | None:
    """Which of the choices is meant by `yrs`, `LBS`, `%` or `mg/dl`."""
    spelling, choices = fold(spelling).removesuffix(" old").strip(" .()[]"), list(choices)
    named = (unit for unit in choices if spelling in _NAMES.get(unit, (fold(unit),)))
    compound = _compound(spelling)
    alike = (unit for unit in choices if compound and conversion(compound.name, unit) == Factor(1))
    return next(named, None) or next(alike, None)


def unit_spelt(spelling: str) -> str | None:
    """The unit that a spelling means by itself. `m` is metres, and not months."""
    spelling = re.sub("^s$", "sec", fold(spelling).strip(" .()[]"))
    return _by_spelling().get(spelling) or ((compound := _compound(spelling)) and compound.name) or None


@cache
def _by_spelling() -> dict[str, str]:
    """By spelling. Of two units that share one, the later has it."""
    return {
        spelling: unit
        for unit, spellings in _NAMES.items()
        for spelling in spellings
        if _FAMILY_OF[unit] != "rate" or spelling == unit
    }


def units_in_header(header: str, choices: Iterable[str]) -> list[str]:
    """The choices among the plain units that a header or a description names."""
    spoken = words(re.sub(r"(?i)\bper ?cent", "percent", header))
    # A `5-year` names a time, not the unit.
    spoken = [word for before, word in pairwise(["", *spoken]) if not (before.isdigit() and word in TIMES)]
    bracketed = re.findall(r"[(\[]\W?(\w+)[)\]]", fold(header))
    usable = {word for word in spoken if word not in LAST_WORD_ONLY} | {*spoken[1:][-1:], *bracketed}
    usable |= set(_unspaced_units().findall(fold(header))) if not header.isascii() else set()
    return [unit for unit in choices if usable & _NAMES.get(unit, set())]


@cache
def _unspaced_units() -> re.Pattern[str]:
    """Chinese and Japanese set a unit within a word."""
    spelt = sorted((word for word in _SPELLINGS if word > "\u3000"), key=lambda word: (-len(word), word))
    return re.compile("|".join(spelt))


def plain_units() -> list[str]:
    return list(_FAMILY_OF)


def own_factor(unit: str) -> Factor | None:
    """What a person gives in a unit's place: `x0.0259`, or `x0.0915+2.15`."""
    found = _OWN_FACTOR.fullmatch(unit.lower())
    return (
        Factor(float(found[1]), float((found[2] or "0").replace(" ", "")))
        if found and float(found[1])
        else None
    )


@lru_cache(maxsize=4096)
def conversion(unit: str, to: str) -> Factor | None:
    """From one unit to another that measures the same."""
    if unit == to:
        return Factor(1)
    one, other = _parsed(unit), _parsed(to)
    if not (one and other) or one.measures != other.measures:
        return None
    ratio = one.size / other.size
    if math.isclose(ratio, power := 10.0 ** round(math.log10(ratio))):
        ratio = power
    return Factor(ratio, (_ZERO.get(unit, 0) - _ZERO.get(to, 0)) / other.size)


def factor(unit: str, to: str) -> float:
    """What a number in one unit is multiplied by to be in another of its family."""
    sizes = _FAMILIES[_FAMILY_OF[to]]
    return sizes[unit] / sizes[to]


def is_approximate(unit: str, to: str) -> bool:
    """A count of weeks, months or years does not say which day."""
    return _FAMILY_OF.get(unit) == _FAMILY_OF.get(to) == "time" and factor(unit, to) > 1


def is_time(unit: str) -> bool:
    return _FAMILY_OF.get(unit) == "time"


def convertible(unit: str) -> list[str]:
    """The unit, and then the others of its family."""
    return list(dict.fromkeys(filter(None, (unit, *_FAMILIES.get(_FAMILY_OF.get(unit, ""), ())))))


def _measures(family: str) -> dict[str, int]:
    return _MEASURES.get(family, {family: 1})


def _parsed(name: str) -> _Unit | None:
    if family := _FAMILY_OF.get(name):
        return _Unit(name, _FAMILIES[family][name], frozenset(_measures(family).items()))
    return _compound(fold(name))


@lru_cache(maxsize=4096)
def _compound(spelling: str) -> _Unit | None:
    """Such as `x10^9/l`, `mg per dl` or `ml/min/1.73m2`."""
    for pattern, plain in _REWRITTEN.items() if len(spelling) <= _LONGEST else ():
        spelling = re.sub(pattern, plain, spelling)
    if not 1 < len(spelling) <= _LONGEST:  # Neither `units` nor `micro` names one.
        return None
    names, size, measures = [], 1.0, Counter[str]()
    for place, text in enumerate(spelling.split("/")):
        part = _PART.fullmatch(text.strip())
        word = _word(part[2] or "", is_first=not place) if part else None
        if not (part and word) or (place and not word[0]):
            return None
        power, (number, _, exponent) = int(part[3] or 1), (part[1] or "1").partition("^")
        sign = -1 if place else 1
        size *= (float(number) ** min(int(exponent or 1), 30) * word[1] ** power or 1) ** sign
        measures.update({measure: times * power * sign for measure, times in word[2].items()})
        names.append(f"{part[1] or ''}{word[0]}{part[3] or ''}")
    if (len(names) == 1 and not measures) or re.match(r"(?!10\^)\d", names[0]):
        return None
    kept = {(measure, times) for measure, times in measures.items() if times}
    # Neither `mmol/mol` nor `mg/g` is the other.
    return _Unit("/".join(names), size, frozenset(kept or {(f"ratio of {min(measures, default='')}", 1)}))


def _word(word: str, *, is_first: bool) -> tuple[str, float, dict[str, int]] | None:
    """One part of a compound: its usual spelling, its size and what it measures."""
    if not word or (is_first and word in phrases("counted")):
        return "", 1, {}
    if word in _PREFIXED:
        name, size, family = _PREFIXED[word]
        return name, size, _measures(family)
    for name, family in reversed(_FAMILY_OF.items()):
        if word in _NAMES[name] and family not in ("rate", "tobacco", "temperature"):
            return _IN_COMPOUNDS.get(name, name), _FAMILIES[family][name], _measures(family)
    return None


def unit_suiting(spelling: str, choices: Sequence[str]) -> str | None:
    """One of the choices, or else any unit that can be converted to one."""
    spelt = unit_spelt(spelling) or ""
    return unit_named(spelling, choices) or next((spelt for unit in choices if conversion(spelt, unit)), None)
