"""What a person can decide. Keys, options, pairs and imported files all become these."""

from typing import ClassVar

from msgspec import Struct, structs

from ssm_local.tables.table import ColumnKey
from ssm_local.values.value_map import Several

Subject = tuple[object, ...]


class Cell(Struct, frozen=True):
    """A cell that a decision is about. The database keeps its digest, and its text only if that is public."""

    text: str = ""
    digest: str = ""


class Decision(Struct, frozen=True, tag_field="topic"):
    """It replaces any earlier one on its subject: its type and its first `SUBJECT` fields."""

    SUBJECT: ClassVar[int] = 0

    @property
    def topic(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def subject(self) -> Subject:
        named = structs.astuple(self)[: self.SUBJECT]
        return type(self), *(part.digest or part.text if isinstance(part, Cell) else part for part in named)

    @property
    def columns(self) -> list[ColumnKey]:
        return [part for part in structs.astuple(self) if isinstance(part, ColumnKey)]


class AboutColumn(Decision, frozen=True):
    SUBJECT: ClassVar[int] = 1
    column: ColumnKey


class AboutLink(AboutColumn, frozen=True):
    SUBJECT: ClassVar[int] = 2
    target: str


class ColumnDecision(AboutColumn, frozen=True, tag="column"):
    target: str | None  # The column's own variable, or None for no match.
    once: bool = False  # It holds for its run alone, and is not remembered.


class NoteDecision(AboutColumn, frozen=True, tag="note"):
    text: str


class ShareDecision(AboutColumn, frozen=True, tag="keep"):
    """Lets through a column that looks identifying."""

    on: bool = True


class LinkDecision(AboutLink, frozen=True, tag="link"):
    """Whether the column feeds `target` besides its `own` variable."""

    SUBJECT: ClassVar[int] = 3
    own: str
    on: bool = True


class GroupDecision(AboutLink, frozen=True, tag="group"):
    group: str


class ConditionDecision(AboutLink, frozen=True, tag="condition"):
    """The link holds where the `other` column has the cell."""

    SUBJECT: ClassVar[int] = 4
    other: ColumnKey
    cell: Cell
    on: bool = True


class CellDecision(AboutLink, frozen=True, tag="cell"):
    SUBJECT: ClassVar[int] = 3
    cell: Cell
    value: str | None  # None leaves it empty.


class UnitDecision(AboutLink, frozen=True, tag="unit"):
    """With no target, it holds for each link of the column that the unit suits."""

    unit: str  # Empty keeps the numbers as they are.
    decimal_mark: str | None = None
    date_order: str | None = None


class SeveralDecision(AboutLink, frozen=True, tag="several"):
    rule: Several


class CaseKeyDecision(Decision, frozen=True, tag="case key"):
    column: ColumnKey


class PseudonymDecision(Decision, frozen=True, tag="pseudonymize"):
    on: bool = True


class IndexDateDecision(Decision, frozen=True, tag="index date"):
    column: ColumnKey
    date_order: str | None = None


class SiteDecision(Decision, frozen=True, tag="site"):
    name: str | None  # None says that the cohort spans several.


class ConstantDecision(Decision, frozen=True, tag="constant"):
    SUBJECT: ClassVar[int] = 2
    target: str
    group: str
    value: str | None  # None removes the constant, and "" says that the variable is null.


class RecordPerRowDecision(Decision, frozen=True, tag="record per row"):
    SUBJECT: ClassVar[int] = 1
    node: str  # In a study, perhaps after its part: `Labs: molecular_test`.
    on: bool = True
    stable_ids: bool = False  # Those that earlier releases stored number their records.


class JoinDecision(AboutColumn, frozen=True, tag="join"):
    """The column is the case key of its part of a study."""


class GeneratedIdsDecision(Decision, frozen=True, tag="generate ids"):
    on: bool = True


class LabelDecision(AboutColumn, frozen=True, tag="identify by"):
    """The column tells a case's rows apart."""

    on: bool = True


class CarryDecision(AboutColumn, frozen=True, tag="carry"):
    on: bool = True


class FormulaDecision(Decision, frozen=True, tag="formula"):
    SUBJECT: ClassVar[int] = 1
    name: str  # Of the derived column, after its part in a study.
    formula: str | None  # None drops the column, and "" takes the formula that is proposed.
    target: str = ""


class FilterDecision(Decision, frozen=True, tag="keep rows"):
    formula: str | None


class CohortDecision(Decision, frozen=True, tag="cohort"):
    name: str


class PrefixDecision(Decision, frozen=True, tag="prefix ids"):
    on: bool = True


class ParentsDecision(Decision, frozen=True, tag="create parents"):
    on: bool = True


class CheckDecision(Decision, frozen=True, tag="check"):
    """Accepts the failures of a check as true."""

    SUBJECT: ClassVar[int] = 1
    check: str
    on: bool = True


class ProjectDecision(Decision, frozen=True, tag="project"):
    code: str


class PoolDecision(Decision, frozen=True, tag="pool"):
    """Exports include another run."""

    SUBJECT: ClassVar[int] = 1
    run: int
    on: bool = True


class DefaultsDecision(Decision, frozen=True, tag="defaults"):
    """For every link that has no answer of its own."""

    several: Several | None = None
    date_order: str | None = None
    not_reported: bool = False  # Say so in each required variable that has no value.


def decision_types(base: type[Decision] = Decision) -> list[type[Decision]]:
    """The types that can be stored."""
    subtypes = base.__subclasses__()
    return [found for subtype in subtypes for found in decision_types(subtype)] if subtypes else [base]
