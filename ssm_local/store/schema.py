"""The database's tables. A released migration never changes: a new format is one more migration."""

import json
from typing import Any

from sqlite_utils import Database, Migrations

migrations = Migrations("ssm-local")


@migrations(name="format_1")
def create_tables(db: Database) -> None:
    db.execute("""
        CREATE TABLE runs (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            created TEXT NOT NULL,
            name TEXT NOT NULL,
            path TEXT,
            codebook TEXT,
            layout TEXT NOT NULL,
            rows INTEGER NOT NULL,
            standard TEXT NOT NULL,
            versions TEXT NOT NULL,
            -- The rest stay null until the run is opened for review.
            digest TEXT,
            options TEXT,
            place TEXT,
            to_review INTEGER,
            opened TEXT
        )""")
    db.execute("""
        CREATE TABLE columns (
            run INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
            position INTEGER NOT NULL,
            header TEXT NOT NULL,
            occurrence INTEGER NOT NULL,
            kind TEXT NOT NULL,
            status TEXT NOT NULL,
            confidence REAL,
            reason TEXT NOT NULL,
            candidates TEXT NOT NULL,
            retrieved TEXT,
            llm_asked INTEGER NOT NULL,
            llm_selected TEXT,
            PRIMARY KEY (run, position)
        )""")
    db.execute("""
        CREATE TABLE history (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            run INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
            made TEXT NOT NULL,
            person TEXT NOT NULL,
            action TEXT NOT NULL,
            step INTEGER NOT NULL,
            decision TEXT,
            traits TEXT
        )""")
    db.execute("CREATE INDEX history_of_run ON history (run)")
    # An entry never changes, and goes only with its run.
    for change, when in (("UPDATE", ""), ("DELETE", "WHEN EXISTS (SELECT 1 FROM runs WHERE id = OLD.run)")):
        db.execute(f"""
            CREATE TRIGGER history_refuses_{change.lower()} BEFORE {change} ON history {when}
            BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END""")
    db.execute("CREATE TABLE seal (fingerprint TEXT NOT NULL)")  # Of the key: see `key.py`.


@migrations(name="format_2")
def type_the_decisions(db: Database) -> None:
    """Each decision gets the fields of its own type. What is encrypted stays so."""
    (guard,) = db.execute("SELECT sql FROM sqlite_master WHERE name = 'history_refuses_update'").fetchone()
    db.execute("DROP TRIGGER history_refuses_update")
    for number, old in db.execute("SELECT id, decision FROM history WHERE decision IS NOT NULL").fetchall():
        db.execute(
            "UPDATE history SET decision = ? WHERE id = ?", (json.dumps(_typed(**json.loads(old))), number)
        )
    db.execute(guard)


def _typed(
    topic: str, answer: Any, column: Any, target: str, item: str, cell: str, other: Any
) -> dict[str, Any]:
    link, on = {"column": column, "target": target}, bool(answer)
    sealed = {"text": cell, "digest": item.partition(" ")[0]}
    unit, _, reading = (answer or "").removeprefix("as they are").partition(":")
    fields: dict[str, dict[str, Any]] = {
        "column": {"column": column, "target": answer},
        "note": {"column": column, "text": answer or ""},
        "keep": {"column": column, "on": on},
        "link": {**link, "own": item, "on": on},
        "group": {**link, "group": answer or ""},
        "condition": {**link, "other": other, "cell": sealed, "on": on},
        "cell": {**link, "cell": sealed, "value": answer},
        "unit": {
            **link,
            "unit": unit,
            "decimal_mark" if reading in (".", ",") else "date_order": reading or None,
        },
        "several": {**link, "rule": answer},
        "case key": {"column": other},
        "index date": {"column": other, "date_order": answer},
        "site": {"name": answer},
        "constant": {"target": target, "group": item, "value": answer},
        "record per row": {"node": item, "on": on},
        "create parents": {"on": on},
        "check": {"check": item, "on": on},
        "project": {"code": answer or ""},
        "pool": {"run": int(item) if item.isdecimal() else 0, "on": on},
    }
    return {"topic": topic, **fields[topic]}
