"""Types, limits and yes-or-no answers, as dictionaries spell them."""

import re
from collections.abc import Collection

from ssm_local.cells.answers import truth
from ssm_local.cells.numbers import parse_number
from ssm_local.core.text import fold, letters, one_line, words
from ssm_local.standards.standard import ValueType

_TYPE_WORDS = {
    ValueType.CATEGORY: r"categor\w*|enum\w*|factor|nominal|ordinal|coded?|codelist|encoded|choices?|list"
    r"|radio|dropdown|(multi)?select|picklist|checkbox(es)?|binary|dichotomous",
    ValueType.BOOLEAN: r"bool|boolean|logical|bit",
    ValueType.INTEGER: r"(big|small|tiny|u)?int\d*|integer|long|count|whole|year|serial|entero|entier",
    ValueType.NUMBER: r"num|number|numeri\w+|float\d*|double|decimal|real|continuous|quantitative|percent\w*",
    ValueType.TEXT: r"n?(var)?char\d*|character|str|string|texte?|texto|alphanumeric|date\w*|time\w*|uuid"
    r"|identifier|fecha",
}
_TYPES = {kind: re.compile(pattern).fullmatch for kind, pattern in _TYPE_WORDS.items()}
# What may stand around a limit's digits, and between its thousands.
_BESIDE_DIGITS = re.compile(r"^['<>=≤≥ ]+|(?: [^\W\d]| ?[%/])(?:[^\W\d]|[%/])*$|(?<=\d) (?=\d{3}\b)")
_MARKS = frozenset({"x", "required", "mandatory", "req"})


def declared_type(declared: object) -> ValueType | None:
    """The type that `VARCHAR(50)`, `bigint` or `Numeric, continuous` means, if any."""
    said = words(one_line(declared)[:60])
    return next((kind for kind, names in _TYPES.items() if any(map(names, said))), None)


def is_yes(answer: object) -> bool:
    return bool(truth(said := letters(one_line(answer)))) or said in _MARKS


def limit(bound: object, decimal_mark: str = ".") -> float | None:
    """The number in `2.5`, `2,5`, `>= 1 000` or `2.5 kg`. `decimal_mark` settles `1.250`."""
    readings = (_number(bound, mark) for mark in (decimal_mark, ".", ","))
    return next((number for number in readings if number is not None), None)


def decimal_mark_of(bounds: Collection[str]) -> str:
    """The mark under which more of the limits are numbers."""
    return max(".,", key=lambda mark: sum(_number(bound, mark) is not None for bound in bounds))


def _number(bound: object, decimal_mark: str) -> float | None:
    return parse_number(_BESIDE_DIGITS.sub("", fold(one_line(bound)[:60])), decimal_mark) if bound else None
