"""Appends to the history, and reads it. Nothing in it is ever changed."""

import getpass
import sqlite3
from collections.abc import Callable, Iterable
from functools import reduce
from operator import or_

import msgspec
from sqlite_utils import Database

from ssm_local.decisions.decision import (
    CellDecision,
    ConstantDecision,
    Decision,
    NoteDecision,
    decision_types,
)
from ssm_local.decisions.entry import Action, Entry, Traits
from ssm_local.decisions.sealing import Seal
from ssm_local.store.key import read_key
from ssm_local.store.runs import now

# The fields that may be typed, or drawn from a cell.
_ENCRYPTED: dict[type[Decision], str] = {
    NoteDecision: "text",
    ConstantDecision: "value",
    CellDecision: "value",
}
_DECISIONS = msgspec.json.Decoder(reduce(or_, decision_types()))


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
    try:
        return [
            Entry(
                number, of_run, made, person, Action(action), step,
                decision and _ciphered(_DECISIONS.decode(decision), seal.decrypted),
                traits and msgspec.json.decode(traits, type=Traits),
            )
            for number, of_run, made, person, action, step, decision, traits in rows
        ]  # fmt: skip
    except ValueError:
        raise sqlite3.DatabaseError from None


def _next_id(db: Database) -> int:
    return int(db.execute("SELECT coalesce(max(id), 0) + 1 FROM history").fetchone()[0])


def _insert(db: Database, entries: Iterable[Entry]) -> None:
    seal = Seal(read_key(db))
    db.conn.executemany(
        f"INSERT INTO history ({', '.join(Entry._fields)}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        [
            (
                *entry[:-2],
                _json(entry.decision and _ciphered(entry.decision, seal.encrypted)),
                _json(entry.traits),
            )
            for entry in entries
        ],
    )


def _ciphered(decision: Decision, cipher: Callable[[str], str]) -> Decision:
    field = _ENCRYPTED.get(type(decision))
    text = field and getattr(decision, field)
    return msgspec.structs.replace(decision, **{field: cipher(text)}) if field and text else decision


def _json(stored: Decision | Traits | None) -> str | None:
    return None if stored is None else msgspec.json.encode(stored).decode()


def _person() -> str:
    try:
        return getpass.getuser()
    except (ImportError, KeyError, OSError):  # A container's user may have no name.
        return "unknown"
