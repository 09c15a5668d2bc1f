"""A run's column matches as JSON and as CSV."""

import csv
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ssm_local.core.files import atomic_write
from ssm_local.core.status import Status
from ssm_local.core.text import spreadsheet_safe
from ssm_local.matching.result import ColumnMatch
from ssm_local.tables.profile.column_profile import ColumnProfile


def describe_column(match: ColumnMatch, profile: ColumnProfile) -> dict[str, Any]:
    return {
        "source": match.key.header,
        "occurrence": match.key.occurrence,
        **({"context": profile.column.context} if profile.column.context else {}),
        "status": match.status,
        "confidence": match.confidence,
        "target": match.target,
        "reason": match.reason,
        "decided_by": match.decided_by,
        "retrieved": match.retrieved,
        "llm_asked": match.llm_asked,
        "llm_selected": match.llm_selected,
        "candidates": [asdict(candidate) for candidate in match.candidates],
        "profile": {"kind": profile.kind, "missing": profile.missing, "distinct": profile.distinct},
    }


def write_matches(
    matches: Iterable[ColumnMatch], standard: str, path: Path, inputs: Iterable[Path | None]
) -> None:
    """Read back, a filled `target` counts as confirmed, so a doubtful one is only a `suggestion`."""
    with atomic_write(path, inputs) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(
            ("source", "target", "status", "confidence", "suggestion", "reason", "occurrence", "standard")
        )
        for match in matches:
            target, suggestion = (match.target, "") if match.status == Status.MATCHED else ("", match.target)
            target, suggestion = spreadsheet_safe(target or ""), spreadsheet_safe(suggestion or "")
            source, reason = spreadsheet_safe(match.key.header), spreadsheet_safe(match.reason)
            writer.writerow(
                (
                    source,
                    target,
                    match.status,
                    match.confidence,
                    suggestion,
                    reason,
                    match.key.occurrence,
                    standard,
                )
            )
