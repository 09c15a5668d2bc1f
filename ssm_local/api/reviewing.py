"""A run under review. Each decision is on disk when the call that makes it returns."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from sqlite_utils import Database

from ssm_local.api.exports import (
    AS_XPT,
    BDI_KIT,
    MAPPING,
    MATCHES,
    OWN_FILES,
    SSSOM,
    SUBMISSION,
    TABLE,
    WORKBOOK,
    Export,
)
from ssm_local.api.matching import select_among_candidates
from ssm_local.api.memory import columns_of, histories, with_memory
from ssm_local.api.run import Run
from ssm_local.core.errors import SsmError
from ssm_local.core.files import StrPath
from ssm_local.core.progress import Progress, silent
from ssm_local.core.status import DecidedBy, Status
from ssm_local.decisions.decision import (
    CaseKeyDecision,
    ColumnDecision,
    Decision,
    NoteDecision,
    PoolDecision,
    ProjectDecision,
)
from ssm_local.decisions.describe import describe_step
from ssm_local.decisions.entry import Action, Traits
from ssm_local.decisions.history import History
from ssm_local.decisions.memory import Memory, Remembered
from ssm_local.decisions.outdated import outdated, with_label
from ssm_local.decisions.sealing import unsealed
from ssm_local.matching.result import ColumnMatch
from ssm_local.matching.select import LlmMode
from ssm_local.standards.standard import Standard
from ssm_local.store.database import transaction
from ssm_local.store.history import append_action, append_decisions, read_history
from ssm_local.store.runs import Place, read_digests, save_match, save_progress
from ssm_local.tables.table import ColumnKey

if TYPE_CHECKING:
    from ssm_local.api.harmonized import Harmonized
    from ssm_local.decisions.interpreter import Interpreter
    from ssm_local.decisions.options import Choices
    from ssm_local.mapping.plan import Plan
    from ssm_local.review.wording import Written


_ANY_PROJECT = "PROJECT"  # A submission is validated before its project is known.


@dataclass(frozen=True)
class Snapshot:
    """A review at one moment. Another thread may work on it while the review moves on."""

    version: int
    matches: tuple[ColumnMatch, ...]
    decisions: tuple[Decision, ...]

    @property
    def project(self) -> str | None:
        return next((d.code for d in self.decisions if isinstance(d, ProjectDecision)), None)

    @property
    def pooled(self) -> list[int]:
        return [d.run for d in self.decisions if isinstance(d, PoolDecision) and d.on]


class Review:
    """Change it from one thread. Another thread may run `refinements` and whatever takes a snapshot."""

    def __init__(
        self,
        run: Run,
        history: History,
        memory: Memory,
        db: StrPath | None,
        place: Place,
        plan_of: Callable[[int], Plan],
    ) -> None:
        """`plan_of` gives the plan of another run, for pooling."""
        assert run.id is not None
        self.run, self.id, self.history, self.db, self.place = run, run.id, history, db, place
        self.memory, self.seal, self.digest = memory, memory.seal, run.table.digest
        self.columns = columns_of(run, memory, history)
        self.version = 0  # Grows with every change.
        self._plan_of, self._lock = plan_of, Lock()
        self._last: tuple[int, Plan] | None = None
        self._pooled: dict[int, tuple[int, Plan]] = {}  # With the length of the run's history.
        self._cells_by_digest = cache(
            lambda key: self.seal.by_digest(self._interpreter.proposer.cells.counts(key))
        )

    @property
    def standard(self) -> Standard:
        return self.run.target.standard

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
        gone = outdated(self.history.decisions(), self.standard) if self.history.standing else []
        if not gone:
            return ""
        which = describe_step(gone, hide_cells=True)
        return f"Gone from {self.standard.name} {self.standard.version}, so decide again: {which}."

    def note(self, column: ColumnKey) -> str:
        entry = self.history.standing_on(NoteDecision, column)
        return entry.decision.text if entry and isinstance(entry.decision, NoteDecision) else ""

    def save_place(self) -> None:
        """Keep `place` and the progress, for the list of runs and for when the run is opened again."""
        with self._transaction() as database:
            save_progress(database, self.id, self.place, self.columns.counts[Status.REVIEW])

    def refinements(
        self, llm: LlmMode | str, llm_k: int = 10, progress: Progress = silent
    ) -> Iterator[ColumnMatch]:
        """The machine's second thoughts, one column at a time, for `revise`. Each vote is saved."""
        run = self.run
        settled = {m.key for m in self.columns.matches if m.llm_asked or m.decided_by != DecidedBy.MODEL}
        for revised in select_among_candidates(run, LlmMode(llm), llm_k, progress, settled):
            for old, new, profile in zip(run.columns, revised.columns, run.profiles, strict=True):
                if new is not old:
                    with self._transaction() as database:
                        save_match(database, self.id, profile, new, revised.versions)
                    yield new
            run, self.run = revised, replace(self.run, versions=revised.versions)

    def revise(self, *matches: ColumnMatch) -> None:
        self.columns.revise(*matches)
        self.version += 1

    def likely(self, column: ColumnKey) -> list[str]:
        """The variables that the column may feed, the likeliest first, far past its candidates."""
        position = self.columns.positions[column]
        deeper = (
            option for found in self.run.retrievals[position : position + 1] for option in found.options
        )
        candidates = self.columns.matches[position].candidates
        return [*(found.target for found in candidates), *(option.slot.target for option in deeper)]

    def written(self, column: ColumnKey, target: str) -> Written:
        """What would be written if the column fed the variable. Another thread may ask."""
        from ssm_local.review.written import written

        with self._lock:
            proposer = self._interpreter.proposer
            around = self._last[1].mapping if self._last else proposer.empty()
            return written(proposer, around, column, self.standard.variable(target))

    def refine(self, llm: LlmMode | str = LlmMode.OFF, progress: Progress = silent) -> Review:
        """Take all the refinements at once."""
        for match in self.refinements(llm, progress=progress):
            self.revise(match)
        return self

    def snapshot(self) -> Snapshot:
        """The matches hold the decisions on columns. A case key holds only while its match does."""
        matches, case_id = self.columns.matches, self.standard.roles.case_id
        keys = {match.key for match in matches if match.target == case_id and match.status == Status.MATCHED}
        decisions = (
            decision
            for decision in self.history.decisions()
            if not isinstance(decision, ColumnDecision)
            and not (isinstance(decision, CaseKeyDecision) and case_id and decision.column not in keys)
        )
        return Snapshot(self.version, tuple(matches), tuple(decisions))

    def plan(self, snapshot: Snapshot | None = None, progress: Progress = silent) -> Plan:
        snapshot = snapshot or self.snapshot()
        with self._lock:
            if not self._last or self._last[0] != snapshot.version:
                self._last = (
                    snapshot.version,
                    self._interpreted(snapshot.matches, snapshot.decisions, progress),
                )
            return self._last[1]

    def plans(
        self, snapshot: Snapshot | None = None, choices: Choices | None = None, progress: Progress = silent
    ) -> list[Plan]:
        """The run's plan, then those of the runs pooled with it. `choices` hold for this call alone."""
        from ssm_local.decisions.options import decisions_in_options

        snapshot = snapshot or self.snapshot()
        if choices:
            further = [*decisions_in_options(choices, self._interpreter.proposer.cells, self.standard)]
            key = next((each.column for each in further if isinstance(each, CaseKeyDecision)), None)
            matches = self.run.judge(snapshot.matches, key)
            own = self._interpreted(matches, [*snapshot.decisions, *further], progress)
        else:
            own = self.plan(snapshot, progress)
        for number in snapshot.pooled:  # Another window may have decided more in it.
            length = sum(len(history.entries) for history in histories(number, self.db).values())
            if number not in self._pooled or self._pooled[number][0] != length:
                self._pooled[number] = length, self._plan_of(number)
        pooled = [self._pooled[number][1] for number in snapshot.pooled]
        if own.mapping.pseudonymize:  # It holds for the whole export.
            pooled = [replace(each, mapping=replace(each.mapping, pseudonymize=True)) for each in pooled]
        return [own, *pooled]

    def check(self, snapshot: Snapshot | None = None, progress: Progress = silent) -> Harmonized:
        """Everything that stands between the run and a complete table or a valid submission."""
        from ssm_local.api.harmonized import check
        from ssm_local.harmonize.findings import Severity, Topic

        snapshot = snapshot or self.snapshot()
        project = (snapshot.project or _ANY_PROJECT) if self.standard.profile.exports else None
        plans = self.plans(snapshot, progress=progress)
        result = check(plans, project, progress=progress)
        if not result.submission or all(f.topic != Topic.CASE_KEY for f in result.submission.findings):
            return result
        # No record is built without a case key, so a stand-in shows the errors that would come next.
        with suppress(SsmError):
            if trial := check([*map(_with_some_key, plans)], project, progress=progress).submission:
                later = (
                    f for f in trial.findings if f.severity == Severity.ERROR and f.topic == Topic.REQUIRED
                )
                findings = [*result.submission.findings, *later]
                return replace(result, submission=replace(result.submission, findings=findings))
        return result

    def export(
        self,
        export: Export,
        path: Path,
        snapshot: Snapshot | None = None,
        progress: Progress = silent,
        since: Path | None = None,
    ) -> str:
        """Write it, and return the verdict on what was written."""
        from ssm_local.api.harmonized import check, export_mapping

        snapshot = snapshot or self.snapshot()
        if export == MATCHES:
            replace(self.run, columns=snapshot.matches).to_csv(path)
            return ""
        if export in (MAPPING, SSSOM, BDI_KIT, WORKBOOK):
            verdict = check([plan := self.plan(snapshot, progress)], progress=progress).verdict
            return f"{verdict} {export_mapping(plan, path)}".strip()
        project = None if export == TABLE else snapshot.project
        if export != TABLE and self.standard.profile.tables.formats:
            project = project or ""
        result = check(self.plans(snapshot, progress=progress), project, progress=progress)
        if export in (SUBMISSION, OWN_FILES, AS_XPT):
            result.write_submission(path, "xpt" if export == AS_XPT else None)
        elif export == TABLE:
            result.write_table(path, progress=progress)
        else:
            result.write_report(path, since=since)
        links = f"{result.pseudonyms_file} links the pseudonyms back." if result.pseudonyms_file else ""
        return " ".join(filter(None, (result.verdict, result.notice, links)))

    def decisions_in(self, mapping_file: Path, progress: Progress = silent) -> list[Decision]:
        """What a person has settled about this table in a full mapping or a `source,target` file."""
        from ssm_local.api.planning import decisions_in_file

        return decisions_in_file(mapping_file, self._interpreter.proposer, progress, self.plan)

    @cached_property
    def _interpreter(self) -> Interpreter:
        from ssm_local.api.planning import proposer_for
        from ssm_local.decisions.interpreter import Interpreter

        proposer = proposer_for(self.run.table, self.run.target)
        proposer.cells.remember(self.run.profiles)
        return Interpreter(with_memory(proposer, self.memory, self.digest))

    def _interpreted(
        self, matches: Sequence[ColumnMatch], decisions: Iterable[Decision], progress: Progress
    ) -> Plan:
        from ssm_local.mapping.plan import Plan

        proposer, decisions = self._interpreter.proposer, list(map(self.seal.with_formula, decisions))
        present = [each for each in decisions if all(key in self.columns.positions for key in each.columns)]
        opened = [unsealed(each, self._cells_by_digest) for each in present]
        mapping = self._interpreter(matches, opened, progress)
        if len(present) < len(decisions):  # A derived column's cells are known once its formula is.
            cells = proposer.seeing(mapping).cells
            digests = cache(lambda key: self.seal.by_digest(cells.counts(key)))
            opened += [
                unsealed(each, digests)
                for each in decisions
                if any(key in cells.sources for key in each.columns)
                and all(key in cells.columns for key in each.columns)
            ]
            mapping = self._interpreter(matches, opened, progress)
        mapping = replace(mapping, made_with=tuple(self.run.versions.items()))
        files = self.run.codebook, self.run.target.origin
        return Plan(self._interpreter.proposer, mapping, files, self.warning(), self.db)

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
        position = self.columns.positions.get(decision.columns[-1]) if decision.columns else None
        if position is None:
            return self.seal.sealed(decision, ()), None
        traits = self.columns.traits(decision) if isinstance(decision, Remembered) else None
        return self.seal.sealed(decision, self.run.profiles[position].recurring_categories), traits


def _with_some_key(plan: Plan) -> Plan:
    """Only for checking: its key is taken as confirmed and shared, or else its rows are numbered."""
    from ssm_local.mapping.mapping import GENERATED, CaseKey

    mapping = plan.mapping
    key = CaseKey(mapping.case_key.column if mapping.case_key else GENERATED)
    shared = (*mapping.keep_sensitive, key.column)
    return replace(plan, mapping=replace(mapping, case_key=key, keep_sensitive=shared, pseudonymize=False))
