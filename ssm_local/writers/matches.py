"""A run's column matches as JSON, and as CSV or TSV."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ssm_local.core.files import check_ending, write_text
from ssm_local.core.status import Status
from ssm_local.core.text import delimited_text, mark_for_excel
from ssm_local.matching.result import ColumnMatch
from ssm_local.tables.profile.column_profile import ColumnProfile

DELIMITERS = {".csv": ",", ".tsv": "\t"}
_HEADERS = (
    "source", "target", "status", "confidence", "suggestion", "reason", "occurrence", "standard",
    "decided_by", "matched_to",
)  # fmt: skip


def describe_column(match: ColumnMatch, profile: ColumnProfile) -> dict[str, Any]:
    return {
        "source": match.key.name,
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
    """A doubtful column has a `suggestion` and no `target`. `matched_to` tells an edited target."""
    lines: list[Iterable[str]] = [_HEADERS]
    for match in matches:
        target, suggestion = (match.target, "") if match.status == Status.MATCHED else ("", match.target)
        fields = match.key.name, target, match.status, match.confidence, suggestion, match.reason
        further = match.key.occurrence, standard, match.decided_by, target
        lines.append(["" if field is None else str(field) for field in (*fields, *further)])
    text = delimited_text(lines, DELIMITERS[check_ending(path, DELIMITERS)])
    write_text(path, mark_for_excel(path.suffix, is_ascii=text.isascii) + text, inputs)
