"""The one shape that every dictionary is read into."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

from ssm_local.core.errors import SsmError


class ValueType(StrEnum):
    CATEGORY = "category"  # With no values, they were withheld: a person gives each cell its own.
    INTEGER = "integer"
    NUMBER = "number"
    BOOLEAN = "boolean"
    TEXT = "text"


class PermissibleValue(NamedTuple):
    value: str
    definition: str = ""
    code: str = ""  # NCIt, such as C16576.
    retired: bool = False
    label: str = ""  # What the value means, where it is a code.


@dataclass(frozen=True)
class Variable:
    node: str
    name: str
    description: str = ""
    type: ValueType = ValueType.TEXT
    values: tuple[PermissibleValue, ...] = ()
    is_array: bool = False
    minimum: float | None = None
    maximum: float | None = None
    cde_id: str = ""  # caDSR.
    required: bool = False
    retired: bool = False
    submittable: bool = True
    label: str = ""  # Its display name.
    # Of a data table's column: recurring categories, or rounded numbers around the median.
    example_cells: tuple[str, ...] = ()
    special_values: tuple[PermissibleValue, ...] = ()  # Of a number, such as 999 for unknown.
    identifying: bool = False  # Whether its dictionary says that it identifies people.
    is_gdc: bool = False

    @property
    def id(self) -> str:
        return f"{self.node}.{self.name}" if self.node else self.name


@dataclass(frozen=True)
class Standard:
    name: str
    version: str
    variables: tuple[Variable, ...]  # Where nodes share a name, the best node comes first.
    schemas: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # Each node's JSON Schema.
    is_snapshot: bool = False  # True when the publisher has released newer versions.
    node_descriptions: Mapping[str, str] = field(default_factory=dict)
    merges_names: bool = True  # Whether nodes that share a name share one variable, as the GDC's do.
    format: str = ""  # What it was read as, such as "REDCap data dictionary".
    notes: tuple[str, ...] = ()  # What reading it set aside. Never quotes a cell.

    @property
    def is_gdc(self) -> bool:
        return bool(self.schemas)

    @cached_property
    def by_name(self) -> dict[str, Variable]:
        """Each name once, on its best node."""
        best: dict[str, Variable] = {}
        for variable in self.variables:
            best.setdefault(variable.name, variable)
        return best

    @cached_property
    def matchable(self) -> Mapping[str, Variable]:
        """The variables that a column can match, each under the key that a corpus knows it by."""
        return self.by_name if self.merges_names else self._by_id

    def key(self, variable: Variable) -> str:
        """The variable's key in `matchable`."""
        return variable.name if self.merges_names else variable.id

    @cached_property
    def _by_id(self) -> dict[str, Variable]:
        return {variable.id: variable for variable in self.variables}

    def find(self, target: str) -> Variable | None:
        """The variable called `node.name`, or `name` on its best node."""
        return self._by_id.get(target) or self.by_name.get(target)

    def variable(self, target: str) -> Variable:
        if found := self.find(target):
            return found
        raise SsmError(f"{self.name} {self.version} has no variable {target!r}.")
