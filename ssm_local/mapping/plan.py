"""A table together with its mapping."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ssm_local.core.files import StrPath
from ssm_local.core.status import Status
from ssm_local.core.views import Viewed
from ssm_local.mapping.mapping import Mapping
from ssm_local.mapping.mapping_file import mapping_text
from ssm_local.mapping.private_cells import without_private_cells
from ssm_local.mapping.proposer import Proposer
from ssm_local.mapping.shaping import Shaped, shaped
from ssm_local.standards.standard import Standard
from ssm_local.tables.table import ColumnKey, Table


@dataclass(frozen=True, repr=False)
class Plan(Viewed):
    """A table with its mapping, for `decide`, `check` and `export_mapping`."""

    HEADINGS = "column variable status confidence decided_by unit cells_to_review reason"

    proposer: Proposer
    mapping: Mapping
    files: tuple[Path | None, ...] = ()  # Of the mapping, the codebook and the standard.
    warning: str = ""  # Of a reviewed run: the decisions on what the standard no longer has.
    db: StrPath | None = None  # The database whose key makes its pseudonyms.
    comments: tuple[tuple[str, str], ...] = ()  # Of an answered workbook: a header, and what was said.

    @property
    def inputs(self) -> tuple[Path, ...]:
        """The files that no output may replace."""
        return tuple(
            path for path in (self.table.path, *(part.path for part in self.table.parts), *self.files) if path
        )

    @property
    def table(self) -> Table:
        return self.proposer.cells.table

    @property
    def standard(self) -> Standard:
        return self.proposer.standard

    @cached_property
    def cells(self) -> Shaped:
        return shaped(self.proposer.cells, self.mapping, self.standard)

    @cached_property
    def targets(self) -> dict[ColumnKey, str]:
        """Each settled column's own variable."""
        key, case_id = self.mapping.case_key, self.standard.roles.case_id
        own = {x.column: x.target for x in self.mapping.links if x.status == Status.MATCHED and not x.follows}
        return ({key.column: case_id} if key and key.confirmed and case_id else {}) | own

    def to_yaml(self) -> str:
        """The text of the full mapping file. It lists no identifying cell that a person has not settled."""
        return mapping_text(without_private_cells(self.mapping, self.standard, self.cells))

    def _summary(self) -> str:
        links, left_out = self.mapping.links, len(self.mapping.no_match)
        doubted = sum(link.status == Status.REVIEW for link in links)
        cells = sum(cell.status == Status.REVIEW for link in links for cell in link.values.cells)
        units = sum(link.values.status == Status.REVIEW for link in links)
        return (
            f"{self.table.name} to {self.standard.name}. Links: {len(links):,}; columns left out: "
            f"{left_out:,}; to review: {doubted:,} links, {cells:,} cells, {units:,} units"
        )

    def _rows(self) -> Iterator[tuple[object, ...]]:
        mapping, case_id = self.mapping, self.standard.roles.case_id or None
        for key in filter(None, (mapping.case_key, *mapping.joins)):
            status = Status.MATCHED if key.confirmed else Status.REVIEW
            yield str(key.column), case_id, status, None, key.decided_by, None, 0, "the case key"
        for link in mapping.links:
            standing, values = (link.status, link.confidence, link.decided_by), link.values
            unit = values.unit if values.status == Status.MATCHED else f"{values.unit or ''}?"
            doubted = sum(cell.status == Status.REVIEW for cell in values.cells)
            yield str(link.column), link.target, *standing, unit, doubted, link.reason
        for entry in mapping.no_match:
            yield str(entry.column), None, Status.NO_MATCH, None, entry.decided_by, None, 0, ""
