"""Mapping a table's cells to permissible values, and its numbers to the variables' units."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ssm_local.api.codebooks import TableSource
from ssm_local.api.frames import DictionarySource
from ssm_local.api.given import MappingSource
from ssm_local.api.planning import plan
from ssm_local.api.standards import StandardSource
from ssm_local.core.files import StrPath
from ssm_local.core.progress import Progress, silent
from ssm_local.core.status import Status
from ssm_local.core.views import Viewed
from ssm_local.decisions.options import Choices
from ssm_local.harmonize.harmonized_table import as_text
from ssm_local.mapping.held_back import held_back_as
from ssm_local.mapping.mapping import Link
from ssm_local.mapping.plan import Plan
from ssm_local.standards.standard import Variable
from ssm_local.tables.table import ColumnKey, ReadOptions
from ssm_local.values.listing import ListedCell, list_cells
from ssm_local.values.value_map import CellMapping, Setting


@dataclass(frozen=True)
class MappedColumn:
    """One column feeding one variable."""

    link: Link
    variable: Variable = field(repr=False)
    cells: tuple[ListedCell, ...]

    @property
    def column(self) -> ColumnKey:
        return self.link.column


@dataclass(frozen=True, repr=False)
class MappedValues(Viewed):
    """What becomes of the cells of each settled column."""

    HEADINGS = "column variable cell value rows status confidence reason"

    plan: Plan = field(repr=False)
    columns: tuple[MappedColumn, ...]

    @property
    def needs_site(self) -> bool:
        """Whether confirming the cohort's site would settle some cell."""
        return any(cell.waits_for == Setting.SITE for column in self.columns for cell in column.cells)

    def to_json(self) -> dict[str, Any]:
        """What `ssm-local values --json` prints."""
        site = self.plan.mapping.site
        return {
            "table": self.plan.table.name,
            "standard": self.plan.standard.name,
            "version": self.plan.standard.version,
            "site": site and {"name": site.name, "confirmed": site.confirmed},
            "units": [_describe_unit(column) for column in self.columns if column.link.values.reason],
            "values": [_describe_cell(column, cell) for column in self.columns for cell in column.cells],
        }

    def _summary(self) -> str:
        statuses = [cell.status for column in self.columns for cell in column.cells]
        return (
            f"{self.plan.table.name} to {self.plan.standard.name}. {len(statuses):,} distinct cells, "
            f"{statuses.count(Status.REVIEW):,} to review"
        )

    def _rows(
        self, shows: Callable[[Link, ListedCell], bool] = lambda *_: True
    ) -> Iterator[tuple[object, ...]]:
        for column in self.columns:
            for cell in column.cells:
                is_shown = shows(column.link, cell)
                if is_shown or cell.status == Status.REVIEW:
                    value = _describe_cell(column, cell)["value"]
                    said = (cell.raw, value) if is_shown else ("(not shown)", None)
                    about = cell.rows, cell.status, cell.confidence, cell.reason
                    yield str(column.column), column.link.target, *said, *about

    def _rows_shown(self) -> Iterator[tuple[object, ...]]:
        from ssm_local.clinician.public import Public

        public = Public(self.plan)

        def shows(link: Link, cell: ListedCell) -> bool:
            values = [as_text((value,)) for value in cell.values] or [""]
            return all(public.shows_value(link, CellMapping(cell.raw, v, cell.status)) for v in values)

        return self._rows(shows)


def map_values(
    source: TableSource,
    mapping: MappingSource = None,
    *,
    standard: StandardSource | None = None,
    codebook: DictionarySource | None = None,
    options: ReadOptions | None = None,
    choices: Choices | None = None,
    llm: str = "auto",
    db: StrPath | None = None,
    progress: Progress = silent,
) -> MappedValues:
    """Map the cells of a file or a DataFrame exactly as `harmonize` would.

    `mapping` gives pairs or a full mapping; with none, the columns are matched first.
    """
    planned = plan(
        source,
        mapping,
        standard=standard,
        codebook=codebook,
        options=options,
        choices=choices,
        llm=llm,
        db=db,
        progress=progress,
    )
    return MappedValues(planned, tuple(_columns(planned)))


def _columns(planned: Plan) -> Iterator[MappedColumn]:
    cells, mapping = planned.cells, planned.mapping
    for link in mapping.links:
        variable = planned.standard.find(link.target)
        usable = link.status == Status.MATCHED and link.column in cells.columns
        if variable and usable and not held_back_as(link, mapping, variable, cells):
            yield MappedColumn(link, variable, list_cells(cells.counts(link.column), link.values, variable))


def _describe_unit(column: MappedColumn) -> dict[str, Any]:
    values = column.link.values
    return {
        "source": column.column.name,
        "target": column.link.target,
        "unit": values.unit,
        "target_unit": column.variable.unit or None,
        "date_order": values.date_order,
        "status": values.status,
        "reason": values.reason,
    }


def _describe_cell(column: MappedColumn, cell: ListedCell) -> dict[str, Any]:
    return {
        "source": column.column.name,
        "target": column.link.target,
        "raw": cell.raw,
        "rows": cell.rows,
        "value": cell.values[0] if len(cell.values) == 1 else list(cell.values) or None,
        "status": cell.status,
        "confidence": cell.confidence,
        "reason": cell.reason,
        "candidates": [{"value": value, "score": score} for value, score in cell.candidates],
    }
