"""Past decisions: listing them, forgetting them, and using them again."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from sqlite_utils import Database

from ssm_local.api.standards import GDC, Target
from ssm_local.core.errors import SsmError
from ssm_local.core.files import StrPath
from ssm_local.decisions.decision import AboutColumn
from ssm_local.decisions.describe import describe, describe_entry
from ssm_local.decisions.entry import Action, Entry
from ssm_local.decisions.history import History
from ssm_local.decisions.memory import Memory, Precedent, known_as
from ssm_local.decisions.sealing import Seal
from ssm_local.decisions.standing import Columns
from ssm_local.decisions.traits import LEAST_FITTING
from ssm_local.matching.column_text import text_of_column
from ssm_local.matching.tokens import cell_keys
from ssm_local.standards.standard import Variable
from ssm_local.store.database import transaction
from ssm_local.store.history import append_action, read_history
from ssm_local.store.key import read_key
from ssm_local.store.runs import has_decisions, read_digests, read_standard_ids
from ssm_local.tables.profile.column_profile import ColumnProfile
from ssm_local.tables.table import ColumnKey

if TYPE_CHECKING:
    from ssm_local.api.run import Run
    from ssm_local.mapping.proposer import Proposer


class ListedDecision(NamedTuple):
    """A decision, or the undoing, redoing or forgetting of one."""

    id: int
    run: int
    when: str  # In UTC.
    who: str  # The login name.
    action: str  # `decide`, `undo`, `redo` or `forget`.
    topic: str | None  # Such as `column`, `cell` or `unit`.
    source: str | None  # The header of the column that it is about.
    text: str


def read_memory(database: Database, standard_id: str = GDC, without_run: int | None = None) -> Memory:
    """The decisions made against one standard. Another's mean nothing to it, even under the same names."""
    standards = read_standard_ids(database)
    entries = (entry for entry in read_history(database) if standards[entry.run] == standard_id)
    return Memory(Seal(read_key(database)), entries, read_digests(database), without_run)


def _memories(database: Database) -> list[Memory]:
    return [read_memory(database, standard) for standard in {*read_standard_ids(database).values()}]


def _latest(database: Database) -> list[Precedent]:
    """Of every standard, newest first."""
    latest = (found for memory in _memories(database) for found in memory.latest())
    return sorted(latest, key=lambda found: -found.entry.id)


@contextmanager
def keeping_forgotten(database: Database) -> Iterator[None]:
    """For erasing runs, which may hold the entry that had another run's decision forgotten."""
    memories = []
    with suppress(SsmError):  # The key is lost, and with it every decision.
        memories = _memories(database) if has_decisions(database) else []
    before = {found.entry.id for memory in memories for found in memory.precedents}
    yield
    for found in _latest(database) if memories else ():
        if found.entry.id not in before:
            append_action(database, found.entry.run, Action.FORGET, found.entry.id)


def columns_of(run: Run, memory: Memory, history: History | None = None) -> Columns:
    knows_cells = partial(_knows_cells, run.target)
    return Columns(run.columns, run.profiles, run.judge, knows_cells, memory, history)


def _knows_cells(target: Target, profile: ColumnProfile, variable: Variable) -> bool:
    index, slots_own = target.index, target.standard.matchable.get(target.standard.key(variable), variable)
    shares = index.example_cells.dot(cell_keys(text_of_column(profile).cells), len(index.starts))
    np.maximum.at(by_slot := np.zeros(len(index.slots)), index.class_slots, shares)
    return any(
        share >= LEAST_FITTING
        for slot, share in zip(index.slots, by_slot, strict=True)
        if slot.target == slots_own.id
    )


def remembered(db: StrPath | None = None) -> list[Precedent]:
    with transaction(db) as database:
        return _latest(database)


def list_decisions(*, db: StrPath | None = None) -> list[ListedDecision]:
    """The decisions that later files will be given, newest first."""
    return [_listed(found.entry, describe(found.decision)) for found in remembered(db)]


def decision_history(run: int | None = None, *, db: StrPath | None = None) -> list[ListedDecision]:
    """Every decision, undo and redo, of one run or of all, oldest first."""
    each = histories(run, db).values()
    return sorted(
        _listed(entry, describe_entry(entry, of_run)) for of_run in each for entry in of_run.entries
    )


def _listed(entry: Entry, text: str) -> ListedDecision:
    topic = entry.decision.topic if entry.decision else None
    header = entry.decision.column.name if isinstance(entry.decision, AboutColumn) else None
    return ListedDecision(entry.id, entry.run, entry.made, entry.person, entry.action, topic, header, text)


def forget_decisions(
    ids: Collection[int] = (),
    *,
    columns: Collection[str] = (),
    everything: bool = False,
    db: StrPath | None = None,
) -> int:
    """Stop using decisions for later files, and return how many.

    Name them by id, or by their columns' headers. Each stays in force in its own run, and in the history.
    """
    headers = {known_as(ColumnKey(header)).header: header for header in columns}
    with transaction(db) as database:
        known = _latest(database)
        chosen = [p for p in known if everything or p.entry.id in ids or known_as(p.column).header in headers]
        unknown = [f"numbered {number}" for number in {*ids} - {found.entry.id for found in chosen}]
        unknown += [
            f"about {headers[h]!r}" for h in headers.keys() - {known_as(p.column).header for p in chosen}
        ]
        if unknown:
            raise SsmError(f"No remembered decision is {unknown[0]}. `ssm-local decisions list` shows them.")
        for precedent in chosen:
            append_action(database, precedent.entry.run, Action.FORGET, precedent.entry.id)
    return len(chosen)


def histories(run: int | None = None, db: StrPath | None = None) -> dict[int, History]:
    """The history of one run or of all, by run."""
    found: dict[int, list[Entry]] = {}
    with transaction(db) as database:
        for entry in read_history(database, run):
            found.setdefault(entry.run, []).append(entry)
    return {number: History(entries) for number, entries in found.items()}


def remembering(proposer: Proposer, db: StrPath | None = None, standard_id: str = GDC) -> Proposer:
    """The proposer, with its proposals for cells and units revised by the decisions in the database."""
    with transaction(db) as database:
        if not has_decisions(database):
            return proposer
        memory = read_memory(database, standard_id)
    return with_memory(proposer, memory, proposer.cells.table.digest or None)


def with_memory(proposer: Proposer, memory: Memory, digest: str | None) -> Proposer:
    """It also keeps each proposal, so that a mapping can be built again after every decision."""
    from ssm_local.decisions.recall import Recall

    proposals = Recall(memory, digest).around(proposer.propose_values)
    return replace(proposer, propose_values=proposals)
