"""What harmonizing has to tell a person, each item pointing at its cause."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import groupby, repeat
from typing import NamedTuple

import numpy as np

from ssm_local.core.remedies import Remedy
from ssm_local.formulas.formula import TOKEN
from ssm_local.harmonize.variable_column import VariableColumn
from ssm_local.mapping.mapping import Link
from ssm_local.standards.public_words import is_public, public_among
from ssm_local.tables.codes import Mask
from ssm_local.tables.encoded import EncodedTable
from ssm_local.tables.table import ColumnKey

NOT_SHOWN = "(not shown)"
_ROWS_KEPT = 1000
_ROWS_SHOWN = 5


class Rows(NamedTuple):
    total: int
    first: tuple[int, ...]  # Counted from 1, below the header.
    parts: tuple[str, ...] = ()  # In a study, the part of each of those.

    def __str__(self) -> str:
        by_part = groupby(
            zip(self.parts or repeat(""), self.first[:_ROWS_SHOWN], strict=False), lambda row: row[0]
        )
        shown = "; ".join(
            ", ".join(str(number) for _, number in rows) + (f" of {part}" if part else "")
            for part, rows in by_part
        )
        more = f" and {self.total - _ROWS_SHOWN:,} more" if self.total > _ROWS_SHOWN else ""
        return f"{'row' if self.total == 1 else 'rows'} {shown}{more}" if self.total else ""


NO_ROWS = Rows(0, ())


def rows_where(mask: Mask) -> Rows:
    positions = np.flatnonzero(mask)
    return Rows(len(positions), tuple((positions[:_ROWS_KEPT] + 1).tolist()))


def in_the_file(rows: Rows, cells: EncodedTable) -> Rows:
    """Rows that were counted among the cells, by their parts and their numbers there."""
    places, names = np.array(rows.first, np.int64) - 1, cells.parts
    parts = tuple(names[part] for part in cells.row_parts[places].tolist()) if cells.table.parts else ()
    return Rows(rows.total, tuple(cells.row_numbers[places].tolist()), parts)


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
    ROWS = "rows"
    DERIVED = "derived"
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
        rows |= {"parts": self.rows.parts} if self.rows.parts else {}
        remedies = {"fix": self.fix, "remedies": [remedy._asdict() for remedy in self.remedies]}
        return vars(self) | rows | remedies | {"columns": [column.name for column in self.columns]}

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


def shown_formula(formula: str) -> str:
    """With no text that is not public, and no number that could be a patient's."""

    def shown(found: re.Match[str]) -> str:
        return found[0] if found["cell"] or found["value"] or is_public(found[0].strip("'\"")) else NOT_SHOWN

    return re.sub(rf"{TOKEN.pattern}|(?<![\w.])\d{{4,}}", shown, formula)
