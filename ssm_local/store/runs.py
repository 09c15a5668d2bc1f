"""Saves a run, and finds it again. None of its cells is kept."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from sqlite_utils import Database

from ssm_local.core.status import Status
from ssm_local.matching.result import Candidate, ColumnMatch
from ssm_local.tables.profile.column_profile import ColumnProfile
from ssm_local.tables.table import ColumnKey, ReadOptions, Table

_GDC = "gdc"  # The id of the standard of a run whose versions name none.


class Place(NamedTuple):
    """Where a review stands."""

    tab: str = "columns"
    column: ColumnKey | None = None
    target: str = ""


@dataclass(frozen=True)
class SavedRun:
    """A run in the database."""

    id: int
    name: str
    path: Path | None
    layout: ReadOptions  # How the file was read.
    options: ReadOptions  # How the person asked for it to be read.
    digest: str | None  # Of the file when it was last reviewed; None if it never was.
    versions: Mapping[str, str]
    place: Place
    opened: str  # When it last was, in UTC.
    columns: int
    to_review: int
    decisions: int
    standard: str = "GDC"
    codebook: Path | None = None

    @property
    def standard_id(self) -> str:
        return self.versions.get("standard", _GDC)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def save_run(
    db: Database,
    table: Table,
    profiles: Sequence[ColumnProfile],
    matches: Sequence[ColumnMatch],
    standard: str,
    versions: Mapping[str, str],
    run_id: int | None = None,
    codebook: Path | None = None,
) -> int:
    """Save the machine's matches as a new run, or in place of those of `run_id`, whose history stays."""
    run = {
        "name": table.name,
        "path": _stored(table.path) if table.path else None,
        "layout": json.dumps(asdict(table.layout)),
        "rows": profiles[0].rows,
        "standard": standard,
        "versions": json.dumps(dict(versions)),
        "codebook": _stored(codebook) if codebook else None,
    }
    if run_id is None:
        run_id = _put(db, "runs", [{"created": now(), **run}])
    else:
        _update(db, run_id, run)
        db.execute("DELETE FROM columns WHERE run = ?", (run_id,))
    _put(db, "columns", [_row(run_id, *pair) for pair in zip(profiles, matches, strict=True)])
    return run_id


def save_match(
    db: Database, run_id: int, profile: ColumnProfile, match: ColumnMatch, versions: Mapping[str, str]
) -> None:
    """Save one column again, once the language model has voted on it."""
    _put(db, "columns", [_row(run_id, profile, match)])
    _update(db, run_id, {"versions": json.dumps(dict(versions))})


def save_source(db: Database, run_id: int, digest: str, options: ReadOptions) -> None:
    _update(db, run_id, {"digest": digest, "options": json.dumps(asdict(options)), "opened": now()})


def save_progress(db: Database, run_id: int, place: Place, to_review: int) -> None:
    _update(db, run_id, {"place": json.dumps(place), "to_review": to_review, "opened": now()})


def has_decisions(db: Database) -> bool:
    return db.execute("SELECT 1 FROM history LIMIT 1").fetchone() is not None


def read_digests(db: Database) -> dict[int, str]:
    return dict(db.execute("SELECT id, digest FROM runs WHERE digest IS NOT NULL").fetchall())


def read_standard_ids(db: Database) -> dict[int, str]:
    """The id of each run's standard."""
    rows = db.execute("SELECT id, versions FROM runs")
    return {number: json.loads(versions).get("standard", _GDC) for number, versions in rows}


def read_runs(db: Database, *, run_id: int | None = None, path: Path | None = None) -> list[SavedRun]:
    """The runs, or those with this id or path, the last one opened first."""
    rows = db.query(
        """
        SELECT runs.*,
            (SELECT count(*) FROM columns WHERE run = runs.id) AS columns,
            (SELECT count(*) FROM columns WHERE run = runs.id AND status = 'review') AS doubtful,
            (SELECT count(*) FROM history WHERE run = runs.id AND action = 'decide') AS decisions
        FROM runs WHERE (:id IS NULL OR id = :id) AND (:path IS NULL OR path = :path)
        ORDER BY coalesce(opened, created) DESC, id DESC""",
        {"id": run_id, "path": path and _stored(path)},
    )
    return [_saved(row) for row in rows]


def read_voted(db: Database, run_id: int) -> dict[ColumnKey, ColumnMatch]:
    """The matches on which the language model has voted."""
    matches = (
        ColumnMatch(
            ColumnKey(row["header"], row["occurrence"]),
            Status(row["status"]),
            row["confidence"],
            tuple(Candidate(*candidate) for candidate in json.loads(row["candidates"])),
            row["reason"],
            row["retrieved"],
            llm_asked=True,
            llm_selected=row["llm_selected"],
        )
        for row in db.query("SELECT * FROM columns WHERE run = ? AND llm_asked", (run_id,))
    )
    return {match.key: match for match in matches}


def _stored(path: Path) -> str | bytes:
    """SQLite's text is UTF-8, which a file's name need not be."""
    name = str(path.resolve())
    return name if name == name.encode(errors="replace").decode() else os.fsencode(name)


def _saved(row: Mapping[str, Any]) -> SavedRun:
    tab, column, target = json.loads(row["place"]) if row["place"] else Place()
    return SavedRun(
        row["id"],
        row["name"],
        row["path"] and Path(os.fsdecode(row["path"])),
        ReadOptions(**json.loads(row["layout"])),
        ReadOptions(**json.loads(row["options"] or row["layout"])),
        row["digest"],
        json.loads(row["versions"]),
        Place(tab, column and ColumnKey(*column), target),
        row["opened"] or row["created"],
        row["columns"],
        row["doubtful"] if row["to_review"] is None else row["to_review"],
        row["decisions"],
        row["standard"],
        row["codebook"] and Path(os.fsdecode(row["codebook"])),
    )


def _row(run_id: int, profile: ColumnProfile, match: ColumnMatch) -> dict[str, object]:
    return {
        "run": run_id,
        "position": profile.column.position,
        "header": match.key.header,
        "occurrence": match.key.occurrence,
        "kind": profile.kind.value,
        "status": match.status.value,
        "confidence": match.confidence,
        "reason": match.reason,
        "candidates": json.dumps([(candidate.target, candidate.score) for candidate in match.candidates]),
        "retrieved": match.retrieved,
        "llm_asked": match.llm_asked,
        "llm_selected": match.llm_selected,
    }


def _put(db: Database, table: str, rows: Sequence[Mapping[str, object]]) -> int:
    """Insert or replace the rows, and return the last one's id."""
    names = list(rows[0])
    values = ", ".join(f":{name}" for name in names)
    db.conn.executemany(f"INSERT OR REPLACE INTO {table} ({', '.join(names)}) VALUES ({values})", rows)
    return int(db.execute("SELECT last_insert_rowid()").fetchone()[0])


def _update(db: Database, run_id: int, fields: Mapping[str, object]) -> None:
    changes = ", ".join(f"{name} = ?" for name in fields)
    db.execute(f"UPDATE runs SET {changes} WHERE id = ?", (*fields.values(), run_id))
