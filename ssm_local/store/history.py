"""Appends to the history, and reads it. Nothing in it is ever changed."""

import getpass
import json
from collections.abc import Callable, Iterable
from typing import Any

from sqlite_utils import Database

from ssm_local.decisions.decision import Action, Decision, Entry, Topic, Traits
from ssm_local.decisions.sealing import Seal
from ssm_local.store.key import read_key
from ssm_local.store.runs import now
from ssm_local.tables.profile.column_profile import Kind
from ssm_local.tables.table import ColumnKey

_ENCRYPTED = (Topic.NOTE, Topic.CONSTANT, Topic.CELL)  # Their answers may be typed, or drawn from a cell.


def append_decisions(db: Database, run: int, sealed: Iterable[tuple[Decision, Traits | None]]) -> list[Entry]:
    """Append one step."""
    first, made, person = _next_id(db), now(), _person()
    entries = [
        Entry(number, run, made, person, Action.DECIDE, first, decision, traits)
        for number, (decision, traits) in enumerate(sealed, first)
    ]
    _insert(db, entries)
    return entries


def append_action(db: Database, run: int, action: Action, step: int) -> Entry:
    entry = Entry(_next_id(db), run, now(), _person(), action, step)
    _insert(db, [entry])
    return entry


def read_history(db: Database, run: int | None = None, after: int = 0) -> list[Entry]:
    """The entries with an id above `after`, oldest first."""
    where, values = ("", (after,)) if run is None else ("AND run = ?", (after, run))
    rows = db.execute(
        f"SELECT {', '.join(Entry._fields)} FROM history WHERE id > ? {where} ORDER BY id", values
    )
    seal = Seal(read_key(db))
    return [
        Entry(number, of_run, made, person, Action(action), step, _decision(decision, seal), _traits(traits))
        for number, of_run, made, person, action, step, decision, traits in rows
    ]


def _next_id(db: Database) -> int:
    return int(db.execute("SELECT coalesce(max(id), 0) + 1 FROM history").fetchone()[0])


def _insert(db: Database, entries: Iterable[Entry]) -> None:
    seal = Seal(read_key(db))
    db.conn.executemany(
        f"INSERT INTO history ({', '.join(Entry._fields)}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        [
            (*entry[:-2], _json(_answered(entry.decision, seal.encrypted)), _json(entry.traits))
            for entry in entries
        ],
    )


def _answered(decision: Decision | None, cipher: Callable[[str], str]) -> Decision | None:
    if decision and decision.answer and decision.topic in _ENCRYPTED:
        return decision._replace(answer=cipher(decision.answer))
    return decision


def _json(fields: Decision | Traits | None) -> str | None:
    return json.dumps(fields._asdict()) if fields else None


def _decision(text: str | None, seal: Seal) -> Decision | None:
    if not text:
        return None
    fields: dict[str, Any] = json.loads(text)
    for name in ("column", "other"):
        fields[name] = fields[name] and ColumnKey(*fields[name])
    return _answered(Decision(Topic(fields.pop("topic")), **fields), seal.decrypted)


def _traits(text: str | None) -> Traits | None:
    if not text:
        return None
    fields = json.loads(text)
    cells = {name: tuple(fields[name]) for name in ("categories", "hashes")}
    return Traits(**fields | cells | {"kind": Kind(fields["kind"])})


def _person() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "unknown"
