"""A run under review. Each decision is on disk when the call that makes it returns."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from sqlite_utils import Database

from ssm_local.api.matching import Run, select_among_candidates
from ssm_local.api.memory import columns_of
from ssm_local.core.errors import SsmError
from ssm_local.core.files import StrPath
from ssm_local.core.progress import Progress, silent
from ssm_local.core.status import DecidedBy, Status
from ssm_local.decisions.decision import Action, Decision, Topic, Traits
from ssm_local.decisions.describe import describe_step
from ssm_local.decisions.history import History
from ssm_local.decisions.memory import REMEMBERED_TOPICS, Memory
from ssm_local.decisions.outdated import outdated, with_label
from ssm_local.matching.result import ColumnMatch
from ssm_local.matching.select import LlmMode
from ssm_local.store.database import transaction
from ssm_local.store.history import append_action, append_decisions, read_history
from ssm_local.store.runs import Place, read_digests, save_match, save_progress
from ssm_local.tables.table import ColumnKey

if TYPE_CHECKING:
    from ssm_local.api.exporting import Drafter
    from ssm_local.standards.standard import Standard


class Review:
    """Change it from one thread. `refinements` and `drafter` do slow work, which another thread may run."""

    def __init__(self, run: Run, history: History, memory: Memory, db: StrPath | None, place: Place) -> None:
        assert run.id is not None
        self.run, self.id, self.history, self.db, self.place = run, run.id, history, db, place
        self.memory, self.seal, self.digest = memory, memory.seal, run.table.digest
        self.columns = columns_of(run, memory, history)
        self.version = 0  # Grows with every change.

    @property
    def standard(self) -> Standard:
        return self.run.target.standard

    @cached_property
    def drafter(self) -> Drafter:
        """What makes the run's mapping and its exports."""
        from ssm_local.api.exporting import Drafter

        return Drafter(self)

    def decide(self, decisions: Iterable[Decision]) -> list[Decision]:
        """Record decisions as one step, which one `undo` takes back. Returns them as they were stored."""
        sealed = [self._sealed(with_label(decision, self.standard)) for decision in decisions]
        if sealed:
            self._append(lambda database: append_decisions(database, self.id, sealed))
        return [decision for decision, _ in sealed]

    def undo(self) -> list[Decision]:
        """Returns the decisions that were taken back."""
        return self._turn(Action.UNDO, self.history.done)

    def redo(self) -> list[Decision]:
        return self._turn(Action.REDO, self.history.undone)

    def warning(self) -> str:
        """Tells of the decisions whose variable or value the standard no longer has. They are kept."""
        gone = outdated(self.history.decisions().values(), self.standard) if self.history.standing else []
        if not gone:
            return ""
        which = describe_step(gone, hide_cells=True)
        return f"Gone from {self.standard.name} {self.standard.version}, so decide again: {which}."

    def note(self, column: ColumnKey) -> str:
        return self.history.answer(Decision(Topic.NOTE, column=column)) or ""

    def save_place(self) -> None:
        """Keep `place` and the progress, for the list of runs and for when the run is opened again."""
        with self._transaction() as database:
            save_progress(database, self.id, self.place, self.columns.counts[Status.REVIEW])

    def refinements(
        self, llm: LlmMode | str, llm_k: int = 10, progress: Progress = silent
    ) -> Iterator[ColumnMatch]:
        """The machine's second thoughts, one column at a time, for `revise`. Each vote is saved."""
        placed: Callable[[ColumnMatch], ColumnMatch] = self.drafter.placed
        run = self.run
        yield from (new for old in run.columns if (new := placed(old)) != old)
        settled = {m.key for m in self.columns.matches if m.llm_asked or m.decided_by != DecidedBy.MODEL}
        for revised in select_among_candidates(run, LlmMode(llm), llm_k, progress, settled):
            for old, new, profile in zip(run.columns, revised.columns, run.profiles, strict=True):
                if new is not old:
                    with self._transaction() as database:
                        save_match(database, self.id, profile, new, revised.versions)
                    yield placed(new)
            run, self.run = revised, replace(self.run, versions=revised.versions)

    def revise(self, match: ColumnMatch) -> None:
        self.columns.revise(match)
        self.version += 1

    def refine(self, llm: LlmMode | str = LlmMode.OFF, progress: Progress = silent) -> Review:
        """Take all the refinements at once."""
        for match in self.refinements(llm, progress=progress):
            self.revise(match)
        return self

    def _turn(self, action: Action, steps: Sequence[int]) -> list[Decision]:
        if not steps:
            return []
        step = steps[-1]
        self._append(lambda database: append_action(database, self.id, action, step))
        return self.history.decisions_of(step)

    def _append(self, write: Callable[[Database], object]) -> None:
        """The review takes the new entries from the database, with any that another window has added."""
        known = self.history.entries
        with self._transaction() as database:
            write(database)
            entries = read_history(database, self.id, after=known[-1].id if known else 0)
        self.history.extend(entries)
        steps = {entry.step for entry in entries}
        self.columns.reconsider(decision for step in steps for decision in self.history.decisions_of(step))
        self.version += 1

    @contextmanager
    def _transaction(self) -> Iterator[Database]:
        with transaction(self.db) as database:
            if read_digests(database).get(self.id) != self.digest:
                raise SsmError(
                    f"Run {self.id} has been erased, or opened on a changed file, so nothing more is saved "
                    "here. Open the table again."
                )
            yield database

    def _sealed(self, decision: Decision) -> tuple[Decision, Traits | None]:
        position = self.columns.positions.get(decision.other or decision.column or ColumnKey("", 0))
        if position is None:
            return self.seal.sealed(decision, ()), None
        categories = self.run.profiles[position].recurring_categories if decision.cell else ()
        traits = self.columns.traits[position] if decision.topic in REMEMBERED_TOPICS else None
        return self.seal.sealed(decision, categories), traits
