"""What every reader ends with: its variables become a standard."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

import msgspec

from ssm_local.core.errors import SsmError
from ssm_local.standards.standard import PermissibleValue, Standard, ValueType, Variable

MOST_VARIABLES = 100_000
MOST_VALUES = 2_000_000
MOST_CHARACTERS = 100_000_000
LONGEST_NAME = 1000
_NAMES_IN_A_NOTE = 5


class Format(StrEnum):
    DATA_TABLE = "data table"
    SHEET = "dictionary sheet"
    REDCAP = "REDCap data dictionary"
    OMOP = "OMOP field list"
    JSON_SCHEMA = "JSON Schema"
    GEN3 = "Gen3 dictionary"
    FRICTIONLESS = "Frictionless Table Schema"
    LINKML = "LinkML schema"


@dataclass
class Dictionary:
    """What a reader finds. It may fill in the descriptions and the notes as it yields the variables."""

    format: Format
    variables: Iterable[Variable] = ()
    node_descriptions: dict[str, str] = field(default_factory=dict)
    name: str = ""
    version: str = ""
    notes: list[str] = field(default_factory=list)
    schemas: Mapping[str, msgspec.Raw] = field(default_factory=dict)  # Where the nodes are linked records.


def assemble(dictionary: Dictionary, file_name: str, usual_name: str) -> Standard:
    kept: dict[str, Variable] = {}
    repeated: dict[str, None] = {}
    values = characters = 0
    for count, variable in enumerate(dictionary.variables, 1):
        listed = (*variable.values, *variable.special_values)
        values += len(listed)
        characters += len(variable.description) + len(variable.label)
        characters += sum(len(v.value) + len(v.label) + len(v.definition) for v in listed)
        check_limit(file_name, count, MOST_VARIABLES, "variables")
        check_limit(file_name, values, MOST_VALUES, "permissible values")
        check_limit(file_name, characters, MOST_CHARACTERS, "characters")
        check_limit(file_name, len(variable.id), LONGEST_NAME, "characters in a name")
        tidy = _tidied(variable, dictionary.format)
        if variable.name and kept.setdefault(variable.id, tidy) != tidy:
            repeated[variable.id] = None
    if not kept:
        raise SsmError(f"{file_name} ({dictionary.format}) defines no variable.")
    notes = list(dictionary.notes)
    if repeated:
        notes.append(f"Defined more than once, and the first was kept: {some_of(repeated)}.")
    variables = tuple(kept.values())
    nodes = {v.node: about for v in variables if (about := dictionary.node_descriptions.get(v.node))}
    return Standard(
        dictionary.name or usual_name,
        dictionary.version or content_hash(repr((variables, nodes))),
        variables,
        dictionary.schemas,
        node_descriptions=nodes,
        merges_names=dictionary.format == Format.GEN3,
        format=dictionary.format.value,
        notes=tuple(dict.fromkeys(notes)),
    )


def check_limit(subject: str, size: int, limit: int, what: str) -> None:
    if size > limit:
        raise SsmError(f"{subject} has more than the limit of {limit:,} {what}.")


def content_hash(content: str) -> str:
    return hashlib.sha256(content.encode(errors="replace")).hexdigest()[:8]


def some_of(names: Mapping[str, object]) -> str:
    more = len(names) - _NAMES_IN_A_NOTE
    return ", ".join(list(names)[:_NAMES_IN_A_NOTE]) + (f" and {more:,} more" if more > 0 else "")


def _tidied(variable: Variable, format: Format) -> Variable:
    """Each value once, and the type that goes with them."""
    values = _distinct(variable.values)
    takes_any = variable.type == ValueType.CATEGORY and format != Format.DATA_TABLE
    unlisted = ValueType.TEXT if takes_any else variable.type
    return replace(
        variable,
        description=variable.description or variable.label,
        type=ValueType.CATEGORY if values else unlisted,
        values=values,
        special_values=_distinct(variable.special_values),
    )


def _distinct(values: Iterable[PermissibleValue]) -> tuple[PermissibleValue, ...]:
    first: dict[str, PermissibleValue] = {}
    for value in values:
        if value.value:
            first.setdefault(value.value, value._replace(label="") if value.label == value.value else value)
    return tuple(first.values())
