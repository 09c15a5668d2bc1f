"""Harmonized tables, GDC submissions, reports and mapping files."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from ssm_local.api.codebooks import TableSource
from ssm_local.api.planning import MappingSource, Plan, plan, read_given, target_for
from ssm_local.api.standards import StandardSource
from ssm_local.core.errors import SsmError
from ssm_local.core.files import StrPath, write_text
from ssm_local.core.progress import Progress, silent
from ssm_local.decisions.options import Choices
from ssm_local.harmonize.checks import CHECKS, inconsistent_rows
from ssm_local.harmonize.cohort import Cohort, apply_mapping
from ssm_local.harmonize.findings import Finding, Severity, Topic, has
from ssm_local.harmonize.harmonized_table import HarmonizedTable, formula_findings, lay_out
from ssm_local.harmonize.pooling import (
    INDEX_DATES_DIFFER,
    SHARED_CASE_IDS,
    one_variable_per_concept,
    pooling_findings,
)
from ssm_local.harmonize.submission import (
    Submission,
    build_submission,
    require_gdc,
    snapshot_notice,
    write_submission,
)
from ssm_local.install import parts
from ssm_local.mapping.mapping import Mapping
from ssm_local.standards.corpus import read_twins
from ssm_local.tables.headers import Headers
from ssm_local.tables.read.files import read_table
from ssm_local.tables.table import ReadOptions
from ssm_local.writers import exchange
from ssm_local.writers import table_files as writers
from ssm_local.writers.report import report_html

ACCEPTABLE = (*CHECKS, INDEX_DATES_DIFFER, SHARED_CASE_IDS)
_MAPPING_FORMATS = {".yaml": "full", ".yml": "full", ".tsv": "sssom", ".csv": "bdi-kit"}


@dataclass(frozen=True)
class Harmonized:
    """What the mappings make of their tables."""

    cohorts: tuple[Cohort, ...]
    table: HarmonizedTable
    submission: Submission | None
    table_findings: tuple[Finding, ...]
    inputs: tuple[Path, ...]
    written: tuple[Path, ...] = ()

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
        return writers.to_arrow_table(self.table)

    def to_json(self) -> dict[str, Any]:
        """What `ssm-local harmonize --json` prints."""
        submission, standard = self.submission, self.cohorts[0].standard
        return {
            "complete": self.is_complete,
            "standard": f"{standard.name} {standard.version}",
            "rows": self.table.rows,
            "columns": list(self.table.types),
            "written": list(map(str, self.written)),
            "submission": submission
            and {
                "valid": submission.is_valid and not self.is_stopped,
                "notice": self.notice,
                "records": {node: len(records) for node, records in submission.records.items()},
            },
            "findings": [finding.to_json() for finding in self.findings],
        }

    def write_table(self, path: StrPath, *, progress: Progress = silent) -> None:
        self._refuse_if_stopped()
        writers.write_table(self.table, Path(path), self.inputs, progress)

    def write_submission(self, folder: StrPath) -> list[Path]:
        self._refuse_if_stopped()
        if not self.submission:
            raise SsmError("A submission needs a project code.")
        return write_submission(self.submission, Path(folder), self.inputs, complete=self.is_complete)

    def write_report(self, path: StrPath) -> None:
        submission = self.submission and replace(self.submission, findings=list(self.findings))
        write_text(
            Path(path), report_html(self.verdict, self.cohorts, self.findings, submission), self.inputs
        )

    def _refuse_if_stopped(self) -> None:
        for finding in self.table_findings:
            if finding.severity == Severity.ERROR:
                raise SsmError(
                    f"Nothing can be exported: {finding.subject or finding.table}: {finding.message}."
                )


def check(plans: Sequence[Plan], project: str | None = None, *, progress: Progress = silent) -> Harmonized:
    """Apply the mappings, pool the tables and, given a project's code, build and validate the submission."""
    if not plans:
        raise SsmError("Give at least one plan.")
    for watch in filter(None, (each.table.watch for each in plans)):
        watch.check()  # A review may have held its table for hours.
    standard = plans[0].standard
    if other := next((each.standard for each in plans if each.standard.name != standard.name), None):
        raise SsmError(f"Tables are pooled under one standard, not under {standard.name} and {other.name}.")
    mappings = dict(zip(_names(plans), (each.mapping for each in plans), strict=True))
    for accepted in (name for mapping in mappings.values() for name in mapping.accepted):
        if accepted not in ACCEPTABLE:
            raise SsmError(
                f"There is no check {accepted!r} to accept. The checks are {', '.join(ACCEPTABLE)}."
            )
    findings: list[Finding] = []
    if len(plans) > 1 and standard.is_gdc:
        mappings, findings = one_variable_per_concept(mappings, standard, read_twins(parts.CORPUS))
    cohorts = tuple(
        apply_mapping(standard, each.proposer.cells, mapping, name, progress)
        for each, (name, mapping) in zip(plans, mappings.items(), strict=True)
    )
    table = lay_out(cohorts)
    for cohort in cohorts:
        findings += [*cohort.findings, *formula_findings(cohort)]
        findings += inconsistent_rows(cohort) if project is None else ()
    findings += [*pooling_findings(cohorts), *table.findings]
    if not table.types:
        fix = "confirm a link in the mapping file"
        findings.append(
            Finding(Severity.ERROR, Topic.COLUMN, "no column is settled", fix, table=cohorts[0].name)
        )
    submission = None if project is None else build_submission(cohorts, project)
    return Harmonized(
        cohorts, table, submission, tuple(findings), tuple(path for each in plans for path in each.inputs)
    )


def harmonize(
    *sources: TableSource,
    mappings: StrPath | Sequence[MappingSource] = (),
    standard: StandardSource | None = None,
    codebook: StrPath | None = None,
    output: StrPath | None = None,
    gdc: StrPath | None = None,
    project: str | None = None,
    report: StrPath | None = None,
    choices: Choices | None = None,
    options: ReadOptions | None = None,
    llm: str = "auto",
    db: StrPath | None = None,
    progress: Progress = silent,
) -> Harmonized:
    """Harmonize files or DataFrames, with one mapping for each, one for all, or none. Writes what it can.

    `output` is the table's file, `gdc` the submission's folder and `report` an HTML file. `project` alone
    validates a submission without writing it. Faults in the data are `findings`, and are not raised.
    """
    mappings = [mappings] if isinstance(mappings, str | os.PathLike) else mappings
    if not sources or len(mappings) not in (0, 1, len(sources)):
        raise SsmError("Give at least one table, with one mapping for each table or one for all.")
    if gdc and not (project and project.strip()):
        raise SsmError("A submission needs a project code.")
    if output:
        writers.check_format(Path(output))
    if output and report and Path(output).resolve() == Path(report).resolve():
        raise SsmError("The table and the report need different names.")
    target = target_for(read_given(mappings[0]) if mappings else None, standard, progress)
    if project is not None:
        require_gdc(target.standard)
    shared = len(mappings) == 1 < len(sources)
    each = _shared(mappings[0], sources, options) if shared else mappings or [None] * len(sources)
    plans = [
        plan(
            source,
            mapping,
            standard=target,
            codebook=codebook,
            options=options,
            choices=choices,
            derive=project is not None,
            llm=llm,
            db=db,
            progress=progress,
        )
        for source, mapping in zip(sources, each, strict=True)
    ]
    result = check(plans, project, progress=progress)
    files = [Path(mapping) for mapping in mappings if isinstance(mapping, str | os.PathLike)]
    result = replace(result, inputs=(*result.inputs, *files))
    written: list[Path] = []
    if output and not result.is_stopped:
        result.write_table(output, progress=progress)
        written.append(Path(output))
    if gdc and not result.has_errors:
        result.write_submission(gdc)
        written.append(Path(gdc))
    if report:
        result.write_report(report)
        written.append(Path(report))
    return replace(result, written=tuple(written))


def mapping_format(path: StrPath) -> str:
    if found := _MAPPING_FORMATS.get(Path(path).suffix.lower()):
        return found
    raise SsmError("End the name in .yaml for the full mapping, .tsv for SSSOM, or .csv for bdi-kit.")


def export_mapping(plan: Plan, path: StrPath) -> None:
    """Write the full mapping to `.yaml`, or what is settled to `.tsv` (SSSOM) or `.csv` (bdi-kit)."""
    match mapping_format(path):
        case "sssom":
            text = exchange.sssom_text(plan.mapping, plan.standard, plan.table.name)
        case "bdi-kit":
            text = exchange.bdi_kit_text(plan.mapping, plan.standard)
        case _:
            text = plan.to_yaml()
    write_text(Path(path), text, plan.inputs)


def _names(plans: Sequence[Plan]) -> list[str]:
    """Each cohort's name: its file's, or its path where that would not tell it from another."""
    counts = Counter(each.table.name for each in plans)
    names = [
        each.table.name
        if counts[each.table.name] == 1
        else str(each.table.path or f"{each.table.name} {number}")
        for number, each in enumerate(plans, 1)
    ]
    if len(set(names)) < len(names):
        raise SsmError("A table is given twice.")
    return names


def _shared(
    mapping: MappingSource, sources: Sequence[TableSource], options: ReadOptions | None
) -> list[MappingSource]:
    """One mapping for several tables. Each gets the pairs that name its columns."""
    given = read_given(mapping)
    if given is None or isinstance(given, Mapping):
        return [given] * len(sources)
    headers = [Headers(column.key for column in read_table(source, options).columns) for source in sources]
    own = [[pair for pair in given if each.find(pair.source, pair.occurrence)] for each in headers]
    named = {pair for pairs in own for pair in pairs}
    for pair in given:
        if pair not in named:
            raise SsmError(f"No table has the column {pair.source!r}.")
    return list(own)
