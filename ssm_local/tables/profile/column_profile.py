"""What is known of a column after one pass over its cells."""

from dataclasses import dataclass
from enum import StrEnum

from ssm_local.tables.table import Column

RECURS_FROM = 3  # Rows. A rarer cell is never stored.


class Kind(StrEnum):
    EMPTY = "empty"
    INTEGER = "integer"
    NUMBER = "number"
    DATE = "date"
    CATEGORY = "category"
    IDENTIFIER = "identifier"
    TEXT = "text"


@dataclass(frozen=True)
class Numbers:
    minimum: float
    maximum: float
    mean: float
    median: float
    deviation: float
    histogram: tuple[int, ...] = ()  # Counts in equal bins from the minimum to the maximum.


@dataclass(frozen=True)
class ColumnProfile:
    column: Column
    kind: Kind
    rows: int
    missing: int  # Empty cells and missing-value markers.
    distinct: int  # Of the cells that are not missing.
    # Stripped cells that are not missing, with their counts, commonest first. Row order never affects it.
    frequent: tuple[tuple[str, int], ...]
    markers: tuple[tuple[str, int], ...] = ()  # The missing-value markers met, with their counts.
    complete: bool = True  # Whether `frequent` holds every distinct cell. If not, `distinct` is an estimate.
    numbers: Numbers | None = None
    decimal_mark: str = "."
    # What identifying data it seems to hold: "name", "record number", "address", "phone number", "date", ...
    sensitive: str = ""
    # Whether cells such as `1,250` fit either decimal mark, and nothing in the table tells which is meant.
    ambiguous_mark: bool = False

    @property
    def missing_share(self) -> float:
        return self.missing / self.rows if self.rows else 1.0

    @property
    def recurring_categories(self) -> list[str]:
        """The cells that may be stored as they are."""
        if self.kind != Kind.CATEGORY or self.sensitive:
            return []
        return [cell for cell, count in self.frequent if count >= RECURS_FROM]
