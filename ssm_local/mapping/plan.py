"""A table together with its mapping."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ssm_local.core.files import StrPath
from ssm_local.core.status import Status
from ssm_local.mapping.mapping import Mapping
from ssm_local.mapping.mapping_file import mapping_text
from ssm_local.mapping.private_cells import without_private_cells
from ssm_local.mapping.proposer import Proposer
from ssm_local.mapping.shaping import Shaped, shaped
from ssm_local.standards.standard import Standard
from ssm_local.tables.table import ColumnKey, Table


@dataclass(frozen=True)
class Plan:
    """A table with its mapping, for `check` and `export_mapping`."""

    proposer: Proposer
    mapping: Mapping
    files: tuple[Path | None, ...] = ()  # Of the mapping, the codebook and the standard.
    warning: str = ""  # Of a reviewed run: the decisions on what the standard no longer has.
    db: StrPath | None = None  # The database whose key makes its pseudonyms.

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
