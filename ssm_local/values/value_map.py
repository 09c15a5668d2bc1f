"""How one column's cells become one variable's values."""

from dataclasses import dataclass
from enum import StrEnum

from ssm_local.cells.units import Factor, conversion, own_factor
from ssm_local.core.status import DecidedBy, Status
from ssm_local.standards.standard import Variable
from ssm_local.tables.table import ColumnKey


class Several(StrEnum):
    """What to do with a cell that holds several values."""

    SPLIT = "split"
    FIRST = "first"
    MIN = "min"
    MAX = "max"
    MEAN = "mean"
    SUM = "sum"
    OMIT = "omit"


class Setting(StrEnum):
    """A decision that settles many cells at once."""

    SITE = "site"
    SEVERAL = "several"


@dataclass(frozen=True)
class CellMapping:
    raw: str  # The cell, stripped.
    value: str | None  # The best guess. None with a status other than `review` means: leave empty.
    status: Status
    confidence: float | None = None  # None for a person's decision.
    reason: str = ""
    candidates: tuple[tuple[str, float], ...] = ()
    decided_by: DecidedBy = DecidedBy.MODEL
    waits_for: Setting | None = None


@dataclass(frozen=True)
class ValueMap:
    cells: tuple[CellMapping, ...] = ()  # Categories, and the cells of other columns that need a word.
    unit: str | None = None  # The column's unit, such as "years", "lb", "fraction" or "date".
    date_order: str | None = None  # "dmy", "mdy" or "ymd".
    decimal_mark: str = "."
    several: Several | None = None  # None until a person chooses.
    status: Status = Status.MATCHED  # Of the unit and the date order. Each cell has its own.
    reason: str = ""
    decided_by: DecidedBy = DecidedBy.MODEL
    negate: bool = False  # The column counts backwards, as days to birth do where the variable is an age.
    is_checkbox: bool = False  # The column is one choice among several, which make one variable.
    # From the column's concept: the units that only it converts, and what a living patient can have.
    factors: tuple[tuple[str, Factor], ...] = ()
    plausible: tuple[float, float] | None = None
    unit_column: ColumnKey | None = None  # It gives each row's unit.
    # What the map was made for, by which a change in the table or the standard is noticed:
    typical: float | None = None  # About the median of the column's numbers.
    to_unit: str = ""  # The variable's unit.
    labels: tuple[tuple[str, str], ...] = ()  # Of the variable's codes that its cells give.

    def unit_choices(self, variable: Variable) -> list[str]:
        return list(dict.fromkeys((*variable.unit_choices, *(unit for unit, _ in self.factors))))

    def factor(self, unit: str, variable: Variable) -> Factor | None:
        """From a unit, or a person's own factor, to the variable's unit."""
        by_concept = (step.then(last) for other, last in self.factors if (step := conversion(unit, other)))
        return (
            dict(self.factors).get(unit)
            or own_factor(unit)
            or conversion(unit, variable.unit)
            or next(by_concept, None)
        )
