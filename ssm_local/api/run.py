"""One table matched against one standard."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ssm_local.api.arguments import checked
from ssm_local.api.standards import load_target
from ssm_local.api.target import Target
from ssm_local.core.files import StrPath
from ssm_local.core.status import Status
from ssm_local.core.views import Viewed
from ssm_local.matching.judge import Judge
from ssm_local.matching.result import ColumnMatch
from ssm_local.tables.profile.column_profile import ColumnProfile
from ssm_local.tables.table import Table

if TYPE_CHECKING:
    from ssm_local.matching.retrieve import Retrieval


@dataclass(frozen=True, repr=False)
class Run(Viewed):
    """One table matched against one standard."""

    # As in the file that `to_csv` writes, so that the DataFrame can be edited and given as a mapping.
    HEADINGS = "source target status confidence suggestion reason occurrence decided_by matched_to"

    table: Table
    profiles: tuple[ColumnProfile, ...] = field(repr=False)
    columns: tuple[ColumnMatch, ...]
    standard: str  # Its name.
    versions: Mapping[str, str]  # Of the dictionary, the models and ssm-local.
    retrievals: tuple[Retrieval, ...] = field(repr=False)
    id: int | None = None  # In the database.
    target: Target = field(default_factory=load_target, repr=False, compare=False)
    codebook: Path | None = None
    db: StrPath | None = field(default=None, compare=False)  # The one that `match` was given.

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

    @checked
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

    def _summary(self) -> str:
        counts = Counter(match.status for match in self.columns)
        return (
            f"{self.table.name} to {self.standard}. {counts[Status.MATCHED]:,} matched, "
            f"{counts[Status.REVIEW]:,} to review, {counts[Status.NO_MATCH]:,} with no match"
        )

    def _rows(self) -> Iterator[tuple[object, ...]]:
        for m in self.columns:
            target, suggestion = (m.target, "") if m.status == Status.MATCHED else ("", m.target or "")
            about = m.reason, m.key.occurrence, m.decided_by, target
            yield m.key.name, target, m.status, m.confidence, suggestion, *about

    @cached_property
    def judge(self) -> Judge:
        profiles = {profile.column.key: profile for profile in self.profiles}
        return self.target.judge(profiles.__getitem__)
