"""One table matched against one standard."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ssm_local.api.standards import load_target
from ssm_local.api.target import Target
from ssm_local.core.files import StrPath
from ssm_local.matching.judge import Judge
from ssm_local.matching.result import ColumnMatch
from ssm_local.tables.profile.column_profile import ColumnProfile
from ssm_local.tables.table import Table

if TYPE_CHECKING:
    from ssm_local.matching.retrieve import Retrieval


@dataclass(frozen=True)
class Run:
    """One table matched against one standard."""

    table: Table
    profiles: tuple[ColumnProfile, ...] = field(repr=False)
    columns: tuple[ColumnMatch, ...]
    standard: str  # Its name.
    versions: Mapping[str, str]  # Of the dictionary, the models and ssm-local.
    retrievals: tuple[Retrieval, ...] = field(repr=False)
    id: int | None = None  # In the database.
    target: Target = field(default_factory=load_target, repr=False, compare=False)
    codebook: Path | None = None

    def to_json(self) -> dict[str, Any]:
        """What `ssm-local match --json` prints. It holds no cell."""
        from ssm_local.writers.matches import describe_column

        return {
            "run": self.id,
            "table": self.table.name,
            "rows": sum({profile.column.key.part: profile.rows for profile in self.profiles}.values()),
            "notes": self.table.notes,
            "standard": self.standard,
            "versions": dict(self.versions),
            "columns": list(map(describe_column, self.columns, self.profiles)),
        }

    def to_csv(self, path: StrPath) -> None:
        """Write what `ssm-local match -o` does: one row for each column."""
        from ssm_local.writers.matches import write_matches

        inputs = (
            self.table.path,
            *(part.path for part in self.table.parts),
            self.codebook,
            self.target.origin,
        )
        write_matches(self.columns, f"{self.standard} {self.versions['dictionary']}", Path(path), inputs)

    @cached_property
    def judge(self) -> Judge:
        profiles = {profile.column.key: profile for profile in self.profiles}
        return self.target.judge(profiles.__getitem__)
