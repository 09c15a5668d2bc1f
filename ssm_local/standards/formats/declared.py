"""Types, limits, units and yes-or-no answers, as dictionaries spell them."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import NamedTuple

from ssm_local.cells.answers import truth
from ssm_local.cells.numbers import parse_number
from ssm_local.cells.units import LAST_WORD_ONLY, TIMES, unit_spelt
from ssm_local.core.text import fold, letters, one_line, words
from ssm_local.standards.standard import Calendar, ValueType

NUMBERS = (ValueType.INTEGER, ValueType.NUMBER)
_TYPE_WORDS = {
    ValueType.CATEGORY: r"categor\w*|enum\w*|factor|nominal|ordinal|coded?|codelist|encoded|choices?|list"
    r"|radio|dropdown|(multi)?select|picklist|checkbox(es)?|binary|dichotomous",
    ValueType.BOOLEAN: r"bool|boolean|logical|bit",
    ValueType.INTEGER: r"(big|small|tiny|u)?int\d*|integer|long|count|whole|year|serial|entero|entier",
    ValueType.NUMBER: r"num|number|numeri\w+|float\d*|double|decimal|real|continuous|quantitative|percent\w*",
    ValueType.TEXT: r"n?(var)?char\d*|character|str|string|texte?|texto|alphanumeric|date\w*|time\w*|uuid"
    r"|identifier|fecha|guid|id|file|thumbnail|manifest|url|uri|email|memo|notes|textarea|clob|yy(yy)?"
    r"|(urior)?curie|ncname|(object|node)identifier|json(pointer|path)|sparqlpath",
}
_TYPES = {kind: re.compile(pattern).fullmatch for kind, pattern in _TYPE_WORDS.items()}
# What may stand around a limit's digits, and between its thousands.
_BESIDE_DIGITS = re.compile(r"^['<>=≤≥ ]+|(?: [^\W\d]| ?[%/])(?:[^\W\d]|[%/])*$|(?<=\d) (?=\d{3}\b)")
_MARKS = frozenset({"x", "required", "mandatory", "req", "r", "m", "*", "✓", "✔"})
_ENCODED = re.compile(r"encoded(?: values?)?", re.IGNORECASE)
_DATETIME = re.compile(r"(?<!duration)(?<!interval)date(and)?time|timestamp|yy.*hh")
_DATE = re.compile(r"(partial)?date(?!time)|fecha|[dm]{4,5}yy|yyyymmdd")
_STATED_UNIT = re.compile(r"\b(?:in(?! number)|number of) ([a-z]{2,})\b|[(\[](?:in )?([a-zμ%]{2,}|%)[)\]]")
# A variable with such a word in its name speaks of a number, and holds none.
_ABOUT_A_NUMBER = re.compile(r"groups?|categor\w+|cat|class|bands?|ranges?|units?|dates?|methods?|type|flag")


class Bounds(NamedTuple):
    """Its fields are those of a variable."""

    minimum: float | None = None
    maximum: float | None = None
    excludes_minimum: bool = False
    excludes_maximum: bool = False


def declared_type(declared: object) -> ValueType | None:
    """The type that `VARCHAR(50)`, `bigint` or `Numeric, continuous` means, if any."""
    return _type_spelt(one_line(declared)[:60])


@lru_cache(maxsize=1024)
def _type_spelt(spelling: str) -> ValueType | None:
    # `decimal, encoded value` is a number, of which some values are codes.
    readings = (words(_ENCODED.sub("", spelling)), words(spelling))
    return next((kind for said in readings for kind, names in _TYPES.items() if any(map(names, said))), None)


@lru_cache(maxsize=1024)
def declared_calendar(spelling: str) -> Calendar:
    """What `date`, `datetime_ymd`, `TIMESTAMP` or `DD/MM/YYYY` declares."""
    said = letters(spelling[:60])
    return (
        Calendar.DATETIME if _DATETIME.search(said) else Calendar.DATE if _DATE.match(said) else Calendar.NONE
    )


def declares_yes_or_no(spelling: str) -> bool:
    return letters(spelling) in ("yesno", "yn")


def is_yes(answer: object) -> bool:
    if not answer:
        return False
    said = letters(line := one_line(answer)) or line
    return bool(truth(said)) or said in _MARKS


def states_a_unit(name: str, about: str) -> bool:
    """Whether a name such as `weight_kg`, or words such as `measured in kilograms`, tell of a number."""
    stated = [after or within for after, within in _STATED_UNIT.findall(fold(f"{name} {about}"))]
    named = words(name)
    last = [word for word in named[1:][-1:] if word not in TIMES and word.isalpha()]
    has_unit = any(word not in LAST_WORD_ONLY and _is_unit(word) for word in (*stated, *last))
    return has_unit and not any(map(_ABOUT_A_NUMBER.fullmatch, named))


@lru_cache(maxsize=4096)
def _is_unit(word: str) -> bool:
    return unit_spelt(word) is not None


def length(declared: object) -> int | None:
    number = limit(declared)
    return int(number) if number and 0 < number < 2**31 else None


def bounds_of(minimum: object, maximum: object, above: object = None, below: object = None) -> Bounds:
    """`above` and `below` are exclusive limits or, as JSON Schema once had it, say that the others are."""

    def tighter(inclusive: object, exclusive: object, sign: int) -> tuple[float | None, bool]:
        closed, opened = limit(inclusive), limit(exclusive)
        if opened is not None and (closed is None or sign * opened >= sign * closed):
            return opened, True
        return closed, closed is not None and one_line(exclusive) == "true"

    (least, excludes_least), (most, excludes_most) = tighter(minimum, above, 1), tighter(maximum, below, -1)
    return Bounds(least, most, excludes_least, excludes_most)


def pattern_of(declared: object) -> str:
    """A regular expression keeps its spaces."""
    return declared.encode(errors="replace").decode() if isinstance(declared, str) else ""


def limit(bound: object, decimal_mark: str = ".") -> float | None:
    """The number in `2.5`, `2,5`, `>= 1 000` or `2.5 kg`. `decimal_mark` settles `1.250`."""
    if not bound:
        return None
    readings = (_number(bound, mark) for mark in (decimal_mark, ".", ","))
    return next((number for number in readings if number is not None), None)


def decimal_mark_of(bounds: Collection[str]) -> str:
    """The mark under which more of the limits are numbers."""
    return max(".,", key=lambda mark: sum(_number(bound, mark) is not None for bound in bounds))


def _number(bound: object, decimal_mark: str) -> float | None:
    return parse_number(_BESIDE_DIGITS.sub("", fold(one_line(bound)[:60])), decimal_mark) if bound else None


def all_patterns(patterns: Iterable[str]) -> str:
    """One that is found where each of them is."""
    given = list(dict.fromkeys(filter(None, patterns)))
    return "^" + "".join(f"(?=.*?(?:{pattern}))" for pattern in given) if given[1:] else "".join(given)
