"""The one shape that every dictionary is read into."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

import msgspec

from ssm_local.cells.units import DATE, convertible
from ssm_local.core.errors import SsmError
from ssm_local.core.text import did_you_mean
from ssm_local.standards.graph import RecordGraph
from ssm_local.standards.profile import Roles, StandardProfile
from ssm_local.standards.view import StandardView


class ValueType(StrEnum):
    CATEGORY = "category"  # With no values, they were withheld: a person gives each cell its own.
    INTEGER = "integer"
    NUMBER = "number"
    BOOLEAN = "boolean"
    TEXT = "text"


class Calendar(StrEnum):
    """What a text holds, where its dictionary declares a date."""

    NONE = ""
    DATE = "date"
    DATETIME = "datetime"


class Quantity(StrEnum):
    """What a number measures, where that changes how it is read."""

    OTHER = ""
    AGE = "age"
    INTERVAL = "interval"  # Days from the index date.
    YEAR = "year"  # Of the calendar.


class Terminology(StrEnum):
    """The public vocabulary that a variable's values are drawn from."""

    OWN = ""
    HISTOLOGY = "histology"  # ICD-O-3's terms,
    MORPHOLOGY = "morphology"  # its codes,
    DISEASE_TYPE = "disease type"  # and its groups.
    PRIMARY_SITE = "primary site"
    TUMOR_SITE = "tumor site"  # Within the cohort's primary site.
    ANATOMY = "anatomy"
    DRUG = "drug"
    IMAGING = "imaging"
    BIRTH_YEARS = "birth years"  # Bands, such as `1921-1925`.
    GLEASON_SCORE = "gleason score"
    FIRST_GLEASON_PATTERN = "first gleason pattern"
    SECOND_GLEASON_PATTERN = "second gleason pattern"


HISTOLOGIES = (Terminology.HISTOLOGY, Terminology.MORPHOLOGY, Terminology.DISEASE_TYPE)
DEPENDS_ON_SITE = (*HISTOLOGIES, Terminology.PRIMARY_SITE, Terminology.TUMOR_SITE)


class PermissibleValue(NamedTuple):
    value: str
    definition: str = ""
    code: str = ""  # NCIt, such as C16576.
    retired: bool = False
    label: str = ""  # What the value means, where it is a code.


@dataclass(frozen=True, repr=False)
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
    unit: str = ""
    aliases: tuple[str, ...] = ()  # Other names that its dictionary gives it.
    excludes_minimum: bool = False
    excludes_maximum: bool = False
    pattern: str = ""  # A regular expression that is found in every text that it permits.
    max_length: int | None = None
    missing_values: tuple[str, ...] = ()  # The cells that its dictionary says are missing.
    decimal_mark: str = ""
    calendar: Calendar = Calendar.NONE
    date_format: str = ""  # As `strptime` takes it.
    primary_key: bool = False  # Whether it is its node's key, or a part of that.
    foreign_table: str = ""  # The node that it points to.
    # What a later release has changed:
    successor: str = ""  # Of a retired one: the variable that takes its place.
    formerly: str = ""  # Of a new one: the variable whose place it takes.
    former_values: tuple[tuple[str, str], ...] = ()  # Each with the value that takes its place, or "".
    copy_of: str = ""  # The variable from which a submission fills it.
    is_assumed: bool = False  # Whether its type and values are taken to be another's.
    is_open: bool = False  # Whether only its name is known.
    # The standard's profile gives the rest.
    quantity: Quantity = Quantity.OTHER
    vocabulary: Terminology = Terminology.OWN
    takes_dates: bool = False  # Whether a calendar date can feed it: as its year, or as days.
    plausible: tuple[float, float] | None = None
    usual: tuple[float, ...] = ()  # The bounds of a cohort's median, by which a unit is told.
    capped: bool = False  # Whether ages over 89 are capped.
    gives: tuple[str, ...] = ()  # The variables that follow from the same column.
    unit_in: str = ""  # The variable that holds its unit.

    def __repr__(self) -> str:
        return f"<Variable {self.id!r}: {self.type}>"

    @property
    def is_numeric(self) -> bool:
        return self.type in (ValueType.INTEGER, ValueType.NUMBER)

    @property
    def is_age(self) -> bool:
        return self.quantity == Quantity.AGE

    @property
    def is_year(self) -> bool:
        return self.quantity == Quantity.YEAR

    @property
    def permitted_range(self) -> tuple[float, float]:
        """The least and the greatest number that it permits."""
        least = -math.inf if self.minimum is None else self.minimum
        most = math.inf if self.maximum is None else self.maximum
        is_whole = self.type == ValueType.INTEGER
        if self.excludes_minimum:
            least = least // 1 + 1 if is_whole else math.nextafter(least, math.inf)
        if self.excludes_maximum:
            most = -(-most // 1) - 1 if is_whole else math.nextafter(most, -math.inf)
        return least, most

    def fits_pattern(self, text: str) -> bool:
        return (
            not self.pattern
            or re.search(self.pattern, text) is not None
            or any(text == special.value for special in self.special_values)
        )

    @property
    def not_reported(self) -> str | None:
        """Its own spelling of `Not Reported`, if it has that value."""
        live = (value for value in self.values if not value.retired)
        return next((v.value for v in live if (v.label or v.value).lower() == "not reported"), None)

    @property
    def unit_choices(self) -> tuple[str, ...]:
        """The units that a column feeding it may be in, its own first."""
        dated = [DATE] if self.takes_dates or self.calendar else []
        return (*(convertible(self.unit) if self.is_numeric else ()), *dated)

    @property
    def id(self) -> str:
        return f"{self.node}.{self.name}" if self.node else self.name


@dataclass(frozen=True, repr=False)
class Standard(StandardView):
    name: str
    version: str
    # Each node's are in the dictionary's order. Where nodes share a name, the best node comes first.
    variables: tuple[Variable, ...]
    schemas: Mapping[str, msgspec.Raw] = field(default_factory=dict)  # Each node's JSON Schema, unparsed.
    is_snapshot: bool = False  # True when the publisher has released newer versions.
    node_descriptions: Mapping[str, str] = field(default_factory=dict)
    merges_names: bool = True  # Whether nodes that share a name share one variable, as the GDC's do.
    format: str = ""  # What it was read as, such as "REDCap data dictionary".
    notes: tuple[str, ...] = ()  # What reading it set aside. Never quotes a cell.
    left_out: tuple[str, ...] = ()  # The notes that a person must see before it is used.
    column_roles: Mapping[str, str] = field(default_factory=dict)  # What each header was read as, or "".
    guessed_encoding: str = ""  # Of its file, until a person confirms it.
    submission_rules: str = ""  # The name of its receiver's, in `models/profiles`.

    profile: StandardProfile = field(default_factory=StandardProfile)

    @property
    def roles(self) -> Roles:
        return self.profile.roles

    @cached_property
    def graph(self) -> RecordGraph:
        return RecordGraph(self.schemas, self.profile.graph)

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
        if not self.merges_names:
            return self._by_id
        return {name: v for name, v in self.by_name.items() if self.key(v) == name and not v.is_open}

    def key(self, variable: Variable) -> str:
        """The key in `matchable` of the variable, or of the one that stands for it."""
        variable = self._by_id.get(variable.copy_of) or self.current(variable)
        return variable.name if self.merges_names else variable.id

    def current(self, variable: Variable) -> Variable:
        """The variable that has taken its place, if one has, or else itself."""
        successor = self._by_id.get(variable.successor)
        return successor if successor and not successor.is_open else variable

    def current_id(self, target: str) -> str:
        return self.current(found).id if (found := self.find(target)) else target

    def current_key(self, key: str) -> str:
        """For a key that a corpus gives, which may be of an earlier release."""
        return self.key(found) if self.merges_names and (found := self.by_name.get(key)) else key

    @cached_property
    def _by_id(self) -> dict[str, Variable]:
        return {variable.id: variable for variable in self.variables}

    def find(self, target: str) -> Variable | None:
        """The variable called `node.name`, or `name` on its best node."""
        return self._by_id.get(target) or self.by_name.get(target)

    def variable(self, target: str) -> Variable:
        if found := self.find(target):
            return found
        near = did_you_mean(target, self._by_id if "." in target else self.by_name)
        raise SsmError(f"{self.name} {self.version} has no variable {target!r}.{near}")
