"""What harmonizing has to tell a person, each item pointing at its cause."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from ssm_local.core.remedies import Remedy
from ssm_local.harmonize.variable_column import VariableColumn
from ssm_local.mapping.mapping import Link
from ssm_local.standards.public_words import is_public, public_among
from ssm_local.tables.codes import Mask
from ssm_local.tables.table import ColumnKey

NOT_SHOWN = "(not shown)"
_ROWS_KEPT = 1000
_ROWS_SHOWN = 5


class Rows(NamedTuple):
    total: int
    first: tuple[int, ...]  # Counted from 1, below the header.

    def __str__(self) -> str:
        shown = ", ".join(map(str, self.first[:_ROWS_SHOWN]))
        more = f" and {self.total - _ROWS_SHOWN:,} more" if self.total > _ROWS_SHOWN else ""
        return f"{'row' if self.total == 1 else 'rows'} {shown}{more}" if self.total else ""


NO_ROWS = Rows(0, ())


def rows_where(mask: Mask) -> Rows:
    positions = np.flatnonzero(mask)
    return Rows(len(positions), tuple((positions[:_ROWS_KEPT] + 1).tolist()))


def rows_at(positions: Iterable[int]) -> Rows:
    numbers = sorted({position + 1 for position in positions})
    return Rows(len(numbers), tuple(numbers[:_ROWS_KEPT]))


class Severity(StrEnum):
    ERROR = "error"  # Stops an export.
    REVIEW = "review"  # Something was left out, so the output is incomplete.
    NOTE = "note"  # What was done.


class Topic(StrEnum):
    COLUMN = "column"
    CELLS = "cells"
    CHANGE = "change"
    SENSITIVE = "sensitive"
    CASE_KEY = "case key"
    INDEX_DATE = "index date"
    CONFLICT = "conflict"
    POOLING = "pooling"
    REQUIRED = "required"
    VALIDATION = "validation"


@dataclass(frozen=True)
class Finding:
    severity: Severity
    topic: Topic
    message: str  # Quotes no cell.
    remedies: tuple[Remedy, ...] = ()  # The ways to settle it, the most harmless first.
    columns: tuple[ColumnKey, ...] = ()
    target: str = ""  # `node.name`, or a node.
    group: str = ""
    rows: Rows = NO_ROWS
    cells: tuple[str, ...] = ()  # Of those given, it keeps the public ones.
    table: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "cells", tuple(public_among(self.cells)))

    @property
    def fix(self) -> str:
        """The remedies in words."""
        return "; or ".join(map(str, self.remedies))

    def to_json(self) -> dict[str, object]:
        rows = {"count": self.rows.total, "rows": self.rows.first}
        remedies = {"fix": self.fix, "remedies": [remedy._asdict() for remedy in self.remedies]}
        return vars(self) | rows | remedies | {"columns": [column.header for column in self.columns]}

    @property
    def subject(self) -> str:
        target = f"{self.target} ({self.group})" if self.group else self.target
        return " -> ".join(filter(None, (", ".join(map(str, self.columns)), target)))


def about(link: Link, severity: Severity, topic: Topic, message: str, *remedies: Remedy) -> Finding:
    return Finding(severity, topic, message, remedies, (link.column,), link.target, link.group)


def conditions_of(link: Link) -> str:
    """The link's conditions in words, with no cell that is not public."""
    return " and ".join(
        str(replace(when, cells=tuple(cell if is_public(cell) else NOT_SHOWN for cell in when.cells)))
        for when in link.when
    )


def has(findings: Iterable[Finding], severity: Severity) -> bool:
    return any(finding.severity == severity for finding in findings)


def about_column(
    fed: VariableColumn,
    severity: Severity,
    topic: Topic,
    message: str,
    *remedies: Remedy,
    rows: Rows = NO_ROWS,
) -> Finding:
    return Finding(severity, topic, message, remedies, fed.columns, fed.variable.id, fed.group, rows)
