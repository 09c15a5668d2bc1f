"""What every reader ends with: its variables become a standard."""

import hashlib
import re
import warnings
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import lru_cache
from itertools import islice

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
    LECTERN = "Lectern dictionary"
    SCHEMATIC = "schematic data model"
    ODM = "Define-XML or ODM"
    DBGAP = "dbGaP XML dictionary"


@dataclass
class Dictionary:
    """What a reader finds. It may fill in the rest as it yields the variables."""

    format: Format
    variables: Iterable[Variable] = ()
    node_descriptions: dict[str, str] = field(default_factory=dict)
    name: str = ""
    version: str = ""
    notes: list[str] = field(default_factory=list)
    schemas: Mapping[str, msgspec.Raw] = field(default_factory=dict)  # Where the nodes are linked records.
    left_out: list[str] = field(default_factory=list)  # What was not understood, and seems to matter.
    column_roles: dict[str, str] = field(default_factory=dict)
    guessed_encoding: str = ""
    # Sentences that `assemble` ends with some of their names, by whether each counts as left out.
    listed: dict[tuple[str, bool], dict[str, None]] = field(default_factory=dict)

    def note(self, opening: str, name: str, *, is_left_out: bool = False) -> None:
        self.listed.setdefault((opening, is_left_out), {})[name] = None

    def leave_out(self, opening: str, name: str) -> None:
        self.note(opening, name, is_left_out=True)


def assemble(dictionary: Dictionary, file_name: str, usual_name: str) -> Standard:
    kept: dict[str, Variable] = {}
    repeated: dict[str, None] = {}
    values = characters = 0
    for count, variable in enumerate(dictionary.variables, 1):
        listed = (*variable.values, *variable.special_values)
        texts = (variable.description, variable.label, variable.pattern, *variable.aliases)
        values += len(listed) + len(variable.missing_values)
        characters += sum(map(len, (*texts, *variable.missing_values)))
        characters += sum(len(v.value) + len(v.label) + len(v.definition) for v in listed)
        check_limit(file_name, count, MOST_VARIABLES, "variables")
        check_limit(file_name, values, MOST_VALUES, "permissible values")
        check_limit(file_name, characters, MOST_CHARACTERS, "characters")
        check_limit(file_name, len(variable.id), LONGEST_NAME, "characters in a name")
        tidy = _tidied(variable, dictionary.format)
        if tidy.pattern and not _is_pattern(tidy.pattern):
            dictionary.leave_out("Patterns that are no regular expression were not read, of", variable.id)
            tidy = replace(tidy, pattern="")
        if variable.name and (first := kept.setdefault(variable.id, tidy)) is not tidy and first != tidy:
            repeated[variable.id] = None
    if not kept:
        raise SsmError(f"{file_name} ({dictionary.format}) defines no variable.")
    # Many such names mean that a column of nodes or of codes was missed.
    is_many = len(repeated) > max(1, len(kept) / 10)
    dictionary.listed["Defined more than once, and the first was kept", is_many] = repeated
    notes, left_out = list(dictionary.notes), list(dictionary.left_out)
    for (opening, is_left_out), names in dictionary.listed.items():
        if names:
            (left_out if is_left_out else notes).append(f"{opening}: {some_of(names)}.")
    variables = tuple(kept.values())
    nodes = {v.node: about for v in variables if (about := dictionary.node_descriptions.get(v.node))}
    return Standard(
        dictionary.name or usual_name,
        dictionary.version or content_hash(msgspec.json.encode((variables, nodes)).decode()),
        variables,
        dictionary.schemas,
        node_descriptions=nodes,
        merges_names=dictionary.format in (Format.GEN3, Format.SCHEMATIC),
        format=dictionary.format.value,
        notes=tuple(dict.fromkeys(notes + left_out)),
        left_out=tuple(dict.fromkeys(left_out)),
        column_roles=dictionary.column_roles,
        guessed_encoding=dictionary.guessed_encoding,
    )


def check_limit(subject: str, size: int, limit: int, what: str) -> None:
    if size > limit:
        raise SsmError(f"{subject} has more than the limit of {limit:,} {what}.")


def content_hash(content: str) -> str:
    return hashlib.sha256(content.encode(errors="replace")).hexdigest()[:8]


def some_of(names: Collection[str]) -> str:
    more = len(names) - _NAMES_IN_A_NOTE
    return ", ".join(islice(names, _NAMES_IN_A_NOTE)) + (f" and {more:,} more" if more > 0 else "")


def _tidied(variable: Variable, format: Format) -> Variable:
    """Each value once, and the type that goes with them."""
    values = _distinct(variable.values)
    takes_any = variable.type == ValueType.CATEGORY and format != Format.DATA_TABLE
    unlisted = ValueType.TEXT if takes_any else variable.type
    kind, special = ValueType.CATEGORY if values else unlisted, _distinct(variable.special_values)
    description = variable.description or variable.label
    given = (variable.description, variable.type, variable.values, variable.special_values)
    if (description, kind, values, special) == given:
        return variable
    return replace(variable, description=description, type=kind, values=values, special_values=special)


@lru_cache(maxsize=1024)
def _is_pattern(pattern: str) -> bool:
    with warnings.catch_warnings(action="error"):  # Python only warns of a set such as `[[:alpha:]]`.
        try:
            re.compile(pattern)
        except (re.error, Warning, OverflowError, RecursionError, ValueError):
            return False
    return True


def _distinct(values: Iterable[PermissibleValue]) -> tuple[PermissibleValue, ...]:
    first: dict[str, PermissibleValue] = {}
    for value in values:
        if value.value:
            first.setdefault(value.value, value._replace(label="") if value.label == value.value else value)
    return tuple(first.values())
