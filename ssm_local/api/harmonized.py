"""Applies plans, and writes what they make: tables, submissions, reports and mapping files."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping as Lookup
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ssm_local.api.arguments import checked as with_checked_arguments
from ssm_local.api.views import HarmonizedView
from ssm_local.core.errors import SsmError
from ssm_local.core.files import StrPath, check_ending, write_text
from ssm_local.core.progress import Progress, silent
from ssm_local.core.remedies import edit, option
from ssm_local.core.status import Status
from ssm_local.core.text import printable
from ssm_local.destinations.table_set import TABLE_CHECKS, TableSet, build_tables
from ssm_local.harmonize.changes import changes_since
from ssm_local.harmonize.checks import GENERAL_CHECKS, checked, incomplete, unfed_required
from ssm_local.harmonize.cohort import Cohort, apply_mapping
from ssm_local.harmonize.findings import Finding, Severity, Topic, has, in_the_file
from ssm_local.harmonize.harmonized_table import HarmonizedTable, formula_findings, lay_out
from ssm_local.harmonize.pooling import (
    POOLING_CHECKS,
    on_one_scale,
    one_variable_per_concept,
    pooling_findings,
)
from ssm_local.harmonize.reading import open_questions, reading_findings
from ssm_local.harmonize.receiver_rules import acceptable_rules
from ssm_local.harmonize.submission import Submission, build_submission, snapshot_notice
from ssm_local.install import parts
from ssm_local.mapping.mapping_file import mapping_text
from ssm_local.mapping.plan import Plan
from ssm_local.mapping.private_cells import without_private_cells
from ssm_local.standards.corpus import read_twins
from ssm_local.standards.formats.assemble import some_of
from ssm_local.tables.questions import ReadingQuestionError
from ssm_local.tables.read.files import read_table
from ssm_local.writers import exchange, table_files
from ssm_local.writers.own_tables import format_of, write_tables
from ssm_local.writers.report import report_html
from ssm_local.writers.submission_files import write_submission

if TYPE_CHECKING:
    from ssm_local.store.pseudonyms import Pseudonyms

REPORT_ENDINGS = (".html", ".htm")
_MAPPING_FORMATS = {".yaml": "full", ".yml": "full", ".tsv": "sssom", ".csv": "bdi-kit", ".xlsx": "workbook"}


@dataclass(frozen=True, repr=False)
class Harmonized(HarmonizedView):
    """What the mappings make of their tables."""

    cohorts: tuple[Cohort, ...]
    table: HarmonizedTable
    submission: Submission | TableSet | None
    table_findings: tuple[Finding, ...]
    inputs: tuple[Path, ...]
    written: tuple[Path, ...] = ()
    questions: tuple[ReadingQuestionError, ...] = ()  # On how to read a file. Each is also an error.
    # Of each cohort that has pseudonyms.
    pseudonyms: Lookup[Cohort, Pseudonyms] = field(default_factory=dict, repr=False)

    @property
    def findings(self) -> tuple[Finding, ...]:
        of_submission = self.submission.findings if self.submission else ()
        return tuple(dict.fromkeys((*self.table_findings, *of_submission)))

    @property
    def is_stopped(self) -> bool:
        """Whether an error, such as a conflict within a case, stops every export."""
        return has(self.table_findings, Severity.ERROR)

    @property
    def has_errors(self) -> bool:
        return has(self.findings, Severity.ERROR)

    @property
    def is_complete(self) -> bool:
        """Whether there is no error, and nothing is left to review."""
        return not self.has_errors and not has(self.findings, Severity.REVIEW)

    @property
    def verdict(self) -> str:
        counts = Counter(finding.severity for finding in self.findings)
        if self.has_errors:
            what = (
                "Nothing can be exported"
                if self.is_stopped
                else "The submission is not valid, so it is not written"
            )
            return f"{what}: {counts[Severity.ERROR]:,} to correct."
        if not self.is_complete:
            return f"Incomplete: {counts[Severity.REVIEW]:,} left to review."
        return "Complete: nothing is left to review."

    @property
    def notice(self) -> str:
        """Says so if a submission was validated against the shipped release of the GDC."""
        return snapshot_notice(self.submission.standard) if self.submission else ""

    def to_arrow(self) -> pa.Table:
        self._refuse_if_stopped()
        self._record_pseudonyms()
        return table_files.to_arrow_table(self.table)

    def to_json(self) -> dict[str, Any]:
        """What `ssm-local harmonize --json` prints."""
        submission, standard = self.submission, self.cohorts[0].standard
        return {
            "complete": self.is_complete,
            "standard": f"{standard.name} {standard.version}",
            "rows": self.table.rows,
            "columns": list(self.table.types),
            "written": list(map(str, self.written)),
            "pseudonyms_file": self.pseudonyms_file and str(self.pseudonyms_file),
            "submission": submission
            and {
                "valid": submission.is_valid and not self.is_stopped,
                "notice": self.notice,
                "records": {node: len(records) for node, records in submission.records.items()},
            },
            "findings": [finding.to_json() for finding in self.findings],
        }

    @with_checked_arguments
    def write_table(self, path: StrPath, *, progress: Progress = silent) -> None:
        self._refuse_if_stopped()
        self.check_places(path)
        self._record_pseudonyms()
        table_files.write_table(self.table, Path(path), self.inputs, progress)

    @with_checked_arguments
    def write_submission(self, folder: StrPath, export_format: str | None = None) -> list[Path]:
        """Write the standard's own files. `export_format` is `csv` or `xpt`, where it has both."""
        self._refuse_if_stopped()
        result, standard = self.with_tables(), self.cohorts[0].standard
        submission, complete = result.submission, result.is_complete
        if not submission or (standard.profile.needs_project and not submission.project):
            raise SsmError("A submission needs a project code.")
        format_of(standard, export_format)
        self.check_places(folder=folder)
        self._record_pseudonyms()
        if isinstance(submission, TableSet):
            return write_tables(submission, Path(folder), export_format, self.inputs, complete=complete)
        return write_submission(submission, Path(folder), self.inputs, complete=complete)

    def with_tables(self, project: str = "") -> Harmonized:
        """With the standard's own tables built and checked, if it has such tables."""
        if self.submission or not self.cohorts[0].standard.profile.tables.formats:
            return self
        tables = build_tables(self.cohorts, project)
        tables = replace(tables, findings=_located(tables.findings, self.cohorts))
        others = (finding for finding in self.table_findings if finding.topic != Topic.REQUIRED)
        return replace(self, submission=tables, table_findings=tuple(others))

    @with_checked_arguments
    def write_report(self, path: StrPath, *, since: StrPath | None = None) -> None:
        """`since` is a harmonized table that was written earlier. The report then says what has changed."""
        check_ending(Path(path), REPORT_ENDINGS)
        self.check_places(path)
        submission = self.submission and replace(self.submission, findings=list(self.findings))
        changes = changes_since(read_table(since), self.table, self.cohorts) if since else None
        page = report_html(self.verdict, self.cohorts, self.findings, submission, self.table, changes)
        write_text(Path(path), page, (*self.inputs, Path(since) if since else None))

    @property
    def pseudonyms_file(self) -> Path | None:
        """The file that links the pseudonyms back, if there are any. Writing data adds to it."""
        return next((each.file for each in self.pseudonyms.values()), None)

    def check_places(self, *files: StrPath | None, folder: StrPath | None = None) -> None:
        """Refuse exports that would share a folder with the file that links pseudonyms back."""
        for each in self.pseudonyms.values():
            for path in filter(None, (*files, folder)):
                each.keep_apart_from(Path(path), is_folder=path is folder)

    def _record_pseudonyms(self) -> None:
        for cohort, each in self.pseudonyms.items():
            if cohort.key and (role := cohort.mapping.case_key):
                links = zip(
                    cohort.key.distinct.to_pylist(),
                    cohort.cells[role.column].distinct.to_pylist(),
                    strict=True,
                )
                each.record((pseudonym, key) for pseudonym, key in links if pseudonym)

    def _refuse_if_stopped(self) -> None:
        if self.questions:
            raise self.questions[0]
        for finding in self.table_findings:
            if finding.severity == Severity.ERROR:
                raise SsmError(
                    f"Nothing can be exported: {finding.subject or finding.table}: {finding.message}."
                )


def check(plans: Sequence[Plan], project: str | None = None, *, progress: Progress = silent) -> Harmonized:
    """Apply the mappings, pool the tables and, given a project's code, build and validate the submission."""
    if not plans:
        raise SsmError("Give at least one plan.")
    for watch in (watch for each in plans for watch in each.table.watches):
        watch.check()  # A review may have held its table for hours.
    standard = plans[0].standard
    if other := next((each.standard for each in plans if each.standard.name != standard.name), None):
        raise SsmError(f"Tables are pooled under one standard, not under {standard.name} and {other.name}.")
    mappings = dict(zip(_names(plans), (each.mapping for each in plans), strict=True))
    general = (*GENERAL_CHECKS, *POOLING_CHECKS, *TABLE_CHECKS)
    acceptable = (*standard.profile.checks, *general, *acceptable_rules(standard))
    submitted = None if standard.profile.tables.formats else project
    for accepted in (name for mapping in mappings.values() for name in mapping.accepted):
        if accepted not in acceptable:
            raise SsmError(
                f"There is no check {accepted!r} to accept. The checks are {', '.join(acceptable)}."
            )
    findings: list[Finding] = []
    if len(plans) > 1 and standard.profile.graph.of_the_patient:
        mappings, findings = one_variable_per_concept(mappings, standard, read_twins(parts.CORPUS))
    makers = list(map(_pseudonyms_of, plans))
    applied = [
        apply_mapping(standard, each.cells, mapping, name, progress, maker.of if maker else None)
        for each, maker, (name, mapping) in zip(plans, makers, mappings.items(), strict=True)
    ]
    cohorts = tuple(map(checked, on_one_scale(applied) if len(plans) > 1 else applied))
    table = lay_out(cohorts)
    questions: list[ReadingQuestionError] = []
    for cohort, part in zip(cohorts, table.parts, strict=True):
        questions += open_questions(cohort, part)
        findings += [*reading_findings(cohort, part), *cohort.findings, *formula_findings(cohort)]
        findings += (
            [*cohort.denied, *incomplete(cohort, Severity.REVIEW), *unfed_required(cohort)]
            if submitted is None
            else ()
        )
    findings += [*pooling_findings(cohorts), *table.findings]
    if not table.types:
        remedies = (edit("confirm a link"),)
        findings.append(
            Finding(Severity.ERROR, Topic.COLUMN, "no column is settled", remedies, table=cohorts[0].name)
        )
    submission = None if submitted is None else build_submission(cohorts, submitted)
    findings = [*(finding for cohort in cohorts for finding in cohort.left_out), *_located(findings, cohorts)]
    submission = submission and replace(submission, findings=_located(submission.findings, cohorts))
    inputs = tuple(path for each in plans for path in each.inputs)
    used = {cohort: maker for cohort, maker in zip(cohorts, makers, strict=True) if maker}
    result = Harmonized(cohorts, table, submission, tuple(findings), inputs, (), tuple(questions), used)
    return result if project is None else result.with_tables(project)


def _located(findings: Sequence[Finding], cohorts: Sequence[Cohort]) -> list[Finding]:
    cells = {cohort.name: cohort.cells for cohort in cohorts}
    return [replace(f, rows=in_the_file(f.rows, cells[f.table])) if f.rows.total else f for f in findings]


def mapping_format(path: StrPath) -> str:
    if found := _MAPPING_FORMATS.get(Path(path).suffix.lower()):
        return found
    raise SsmError("End the name in .yaml (full), .xlsx (for a clinician), .tsv (SSSOM) or .csv (bdi-kit).")


def export_mapping(plan: Plan, path: StrPath) -> str:
    """Write the full mapping to `.yaml`, or what is settled to `.tsv` (SSSOM) or `.csv` (bdi-kit).

    `.xlsx` is a workbook for a clinician to answer.
    Says what was left out, such as cells that may identify someone, or returns "".
    """
    if (kind := mapping_format(path)) == "workbook":
        from ssm_local.api.workbooks import write_workbook

        return write_workbook(plan, Path(path))
    shared = without_private_cells(plan.mapping, plan.standard, plan.cells, even_if_settled=kind != "full")
    said = []
    match kind:
        case "sssom":
            text = exchange.sssom_text(shared, plan.standard, plan.table.name)
        case "bdi-kit":
            result = check([plan])
            lookups = list(exchange.bdi_kit_lookups(shared, result.cohorts[0], result.table.parts[0]))
            text = exchange.bdi_kit_text(lookups)
            if lacking := {str(link.column): None for link, _, values in lookups if values is None}:
                said.append(f"Left out, since their values depend on other cells: {some_of(lacking)}.")
        case _:
            text = mapping_text(shared)
    plan.table.check_copy(text)
    write_text(Path(path), text, plan.inputs)
    left_out = {
        str(whole.column): None
        for whole, link in zip(plan.mapping.links, shared.links, strict=True)
        if whole.status == Status.MATCHED
        and any(
            kind == "full" or (cell.status == Status.MATCHED and cell.value)
            for cell in {*whole.values.cells} - {*link.values.cells}
        )
    }
    if left_out:
        said.append(f"Cells that may identify someone are not listed, of: {some_of(left_out)}.")
    return " ".join(said)


def _pseudonyms_of(plan: Plan) -> Pseudonyms | None:
    if not plan.mapping.pseudonymize:
        return None
    from ssm_local.store.pseudonyms import Pseudonyms

    return Pseudonyms(plan.db)


def _names(plans: Sequence[Plan]) -> list[str]:
    """Each cohort's own name, or its file's, or its path where that would not tell it from another."""
    counts = Counter(each.table.name for each in plans)
    names = [
        each.mapping.cohort
        or (
            each.table.name
            if counts[each.table.name] == 1
            else printable(str(each.table.path or f"{each.table.name} {number}"))
        )
        for number, each in enumerate(plans, 1)
    ]
    if len(set(names)) < len(names):
        is_named = any(each.mapping.cohort for each in plans)
        raise SsmError(
            f"Give each cohort a name of its own, with {option('cohorts')}."
            if is_named
            else "A table is given twice."
        )
    return names
