"""Saves a run. Of its cells, only recurring categories are kept."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime

from sqlite_utils import Database

from ssm_local.matching.result import ColumnMatch
from ssm_local.tables.profile import Kind, Profile
from ssm_local.tables.table import Table

_RECURS_FROM = 3  # Rows.


def save_run(
    db: Database,
    table: Table,
    profiles: Sequence[Profile],
    matches: Sequence[ColumnMatch],
    standard: str,
    versions: Mapping[str, str],
) -> int:
    run = {
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "name": table.name,
        "path": str(table.path.resolve()) if table.path else None,
        "layout": asdict(table.layout),
        "rows": profiles[0].rows,
        "standard": standard,
        "versions": dict(versions),
    }
    run_id: int = db.table("runs").insert(run, pk="id").last_pk
    db.table("columns").insert_all(
        {
            "run": run_id,
            "position": profile.column.position,
            "header": match.key.header,
            "occurrence": match.key.occurrence,
            "kind": profile.kind.value,
            "categories": json.dumps(recurring_categories(profile)),
            "status": match.status.value,
            "confidence": match.confidence,
            "reason": match.reason,
            "candidates": json.dumps([(candidate.target, candidate.score) for candidate in match.candidates]),
            "retrieved": match.retrieved,
            "llm_asked": match.llm_asked,
            "llm_selected": match.llm_selected,
        }
        for profile, match in zip(profiles, matches, strict=True)
    )
    return run_id


def recurring_categories(profile: Profile) -> list[str]:
    """The cells that may be stored as they are."""
    if profile.kind != Kind.CATEGORY or profile.sensitive:
        return []
    return [cell for cell, count in profile.frequent if count >= _RECURS_FROM]
