"""A reviewed run's mapping, what is still wrong with it, and its exports."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple

from ssm_local.api import planning
from ssm_local.api.harmonizing import Harmonized, check, export_mapping
from ssm_local.api.memory import histories, with_memory
from ssm_local.api.planning import Plan, proposer_for
from ssm_local.core.errors import SsmError
from ssm_local.core.progress import Progress, silent
from ssm_local.core.status import DecidedBy, Status
from ssm_local.decisions.decision import Decision, Topic
from ssm_local.decisions.from_mapping import decisions_in
from ssm_local.decisions.interpreter import MappingBuilder
from ssm_local.harmonize.submission import require_gdc
from ssm_local.mapping.mapping import Link
from ssm_local.matching.result import ColumnMatch
from ssm_local.review.questions import Draft
from ssm_local.review.value_rows import Sheet, Sheets

if TYPE_CHECKING:
    from ssm_local.api.reviewing import Review

_ANY_PROJECT = "PROJECT"  # A submission is validated before its project is known.


class Export(NamedTuple):
    name: str
    ending: str  # Of the file's usual name.
    detail: str


SUBMISSION = Export(
    "GDC submission", "-gdc", "A folder with a TSV for each node. It is written only if valid."
)
TABLE = Export("Harmonized table", "-harmonized.csv", "A row for each row: .csv, .tsv, .xlsx or .parquet.")
REPORT = Export("Report", "-report.html", "For an auditor: what was mapped, changed and left out.")
MAPPING = Export("Mapping file", "-mapping.yaml", "Everything that `ssm-local harmonize --mapping` needs.")
SSSOM = Export("SSSOM mapping", "-mapping.sssom.tsv", "The settled matches, in the SSSOM exchange format.")
BDI_KIT = Export("bdi-kit mapping", "-bdi-kit.csv", "The settled matches and cells, as bdi-kit reads them.")
MATCHES = Export("Column matches", "-matches.csv", "A row for each column, with its variable and status.")
EXPORTS = (SUBMISSION, TABLE, REPORT, MAPPING, SSSOM, BDI_KIT, MATCHES)


@dataclass(frozen=True)
class Snapshot:
    """A review at one moment. Another thread may work on it while the review moves on."""

    version: int
    matches: tuple[ColumnMatch, ...]
    decisions: tuple[Decision, ...]

    @property
    def project(self) -> str | None:
        return next((decision.answer for decision in self.decisions if decision.topic == Topic.PROJECT), None)

    @property
    def pooled(self) -> list[int]:
        return [int(d.item) for d in self.decisions if d.topic == Topic.POOL and d.answer]


class Drafter:
    def __init__(self, review: Review) -> None:
        self._review = review
        proposer = proposer_for(review.run.table, review.run.target)
        proposer.cells.remember(review.run.profiles)
        self._proposer = with_memory(proposer, review.memory, review.digest)
        self._build, self._sheets, self._lock = MappingBuilder(self._proposer, review.seal), Sheets(), Lock()
        self._last: tuple[int, Draft] | None = None
        self._pooled: dict[int, tuple[int, Plan]] = {}  # With the length of the run's history.

    @property
    def exports(self) -> list[Export]:
        return [export for export in EXPORTS if export != SUBMISSION or self._proposer.standard.is_gdc]

    def snapshot(self) -> Snapshot:
        review = self._review
        return Snapshot(
            review.version, tuple(review.columns.matches), tuple(review.history.decisions().values())
        )

    def placed(self, match: ColumnMatch) -> ColumnMatch:
        """The match as the mapping will take it: `Sample ID`, say, identifies a sample and not the case."""
        if not match.target:
            return match
        old = match.target
        new = self._proposer.placed(Link(match.key, old, decided_by=DecidedBy.MODEL)).target
        if new == old:
            return match
        first, *others = match.candidates
        return replace(
            match,
            candidates=(replace(first, target=new), *(other for other in others if other.target != new)),
            retrieved=new if match.retrieved == old else match.retrieved,
            llm_selected=new if match.llm_selected == old else match.llm_selected,
        )

    def draft(self, snapshot: Snapshot | None = None, progress: Progress = silent) -> Draft:
        snapshot = snapshot or self.snapshot()
        with self._lock:
            if not self._last or self._last[0] != snapshot.version:
                review, matches = self._review, snapshot.matches
                mapping = self._build(matches, snapshot.decisions, progress)
                mapping = replace(mapping, made_with=tuple(review.run.versions.items()))
                targets = {match.key: match.target for match in matches if match.status == Status.MATCHED}
                self._last = snapshot.version, Draft(self._proposer, mapping, targets)
            return self._last[1]

    def plan(self, snapshot: Snapshot | None = None, progress: Progress = silent) -> Plan:
        run = self._review.run
        return Plan(self._proposer, self.draft(snapshot, progress).mapping, (run.codebook, run.target.origin))

    def sheets(self, draft: Draft) -> list[Sheet]:
        with self._lock:
            return self._sheets(draft)

    def coverage(self, snapshot: Snapshot | None = None, progress: Progress = silent) -> Harmonized:
        """Everything that stands between the run and a complete table or, for the GDC, a valid submission."""
        snapshot = snapshot or self.snapshot()
        project = (snapshot.project or _ANY_PROJECT) if self._proposer.standard.is_gdc else None
        return check(self._plans(snapshot, progress), project, progress=progress)

    def export(
        self, export: Export, path: Path, snapshot: Snapshot | None = None, progress: Progress = silent
    ) -> str:
        """Write it, and return the verdict on what was written."""
        snapshot = snapshot or self.snapshot()
        if export == SUBMISSION:
            require_gdc(self._proposer.standard)
        if export == SUBMISSION and not snapshot.project:
            raise SsmError("A submission needs a project code.")
        if export == MATCHES:
            replace(self._review.run, columns=snapshot.matches).to_csv(path)
            return ""
        if export in (MAPPING, SSSOM, BDI_KIT):
            plan = self.plan(snapshot, progress)
            verdict = check([plan], progress=progress).verdict
            export_mapping(plan, path)
            return verdict
        result = check(
            self._plans(snapshot, progress), None if export == TABLE else snapshot.project, progress=progress
        )
        if export == SUBMISSION:
            result.write_submission(path)
        elif export == TABLE:
            result.write_table(path, progress=progress)
        else:
            result.write_report(path)
        return f"{result.verdict} {result.notice}".strip()

    def decisions_in(self, mapping_file: Path, progress: Progress = silent) -> list[Decision]:
        """What a full mapping or a `source,target` file settles about this table."""
        run = self._review.run
        mapping = planning.plan(
            run.table.path,
            mapping_file,
            standard=run.target,
            codebook=run.codebook,
            options=run.table.layout,
            db=self._review.db,
            progress=progress,
        ).mapping
        given = planning.read_given(mapping_file)
        if isinstance(given, Sequence):  # Pairs say nothing of the columns that they leave out.
            unmatched = {pair.source for pair in given if not pair.target}
            mapping = replace(
                mapping, no_match=tuple(e for e in mapping.no_match if e.column.header in unmatched)
            )
        known = {None, *self._proposer.cells.columns}
        return [d for d in decisions_in(mapping, self._proposer.standard) if {d.column, d.other} <= known]

    def _plans(self, snapshot: Snapshot, progress: Progress) -> list[Plan]:
        from ssm_local.api.opening import reviewed_plan

        db = self._review.db
        for number in snapshot.pooled:  # Another window may have decided more in it.
            length = sum(len(history.entries) for history in histories(number, db).values())
            if number not in self._pooled or self._pooled[number][0] != length:
                self._pooled[number] = length, reviewed_plan(number, db=db, progress=progress)
        return [self.plan(snapshot, progress), *(self._pooled[number][1] for number in snapshot.pooled)]
