"""Types, limits and yes-or-no answers, as dictionaries spell them."""

import re

from ssm_local.core.text import fold, letters, words
from ssm_local.standards.documents import text
from ssm_local.standards.standard import ValueType
from ssm_local.tables.cells import parse_number
from ssm_local.tables.kinds import evident_mark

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
_UNIT = re.compile(r" [a-z%][a-z%/]*$")
_YES = frozenset({"y", "yes", "true", "1", "x", "required", "mandatory", "req", "si", "oui", "ja"})


def declared_type(declared: object) -> ValueType | None:
    """The type that `VARCHAR(50)`, `bigint` or `Numeric, continuous` means, if any."""
    said = words(text(declared)[:60])
    return next((kind for kind, names in _TYPES.items() if any(map(names, said))), None)


def is_yes(answer: object) -> bool:
    return letters(text(answer)) in _YES


def limit(bound: object) -> float | None:
    """The number in `2.5`, `2,5` or `2.5 kg`."""
    spelt = _UNIT.sub("", fold(text(bound)[:60]))
    return parse_number(spelt, evident_mark([spelt]) or ".")
