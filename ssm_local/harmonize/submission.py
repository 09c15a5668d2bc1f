"""A GDC submission: built and validated in memory, and written only when it is valid."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ssm_local import __version__
from ssm_local.core.errors import SsmError
from ssm_local.core.files import atomic_folder, check_replaceable, flush, is_among, stand_in, writing
from ssm_local.core.scratch import clear_scratch, scratch_in
from ssm_local.core.status import Status
from ssm_local.core.text import delimited_field
from ssm_local.harmonize.checks import inconsistencies
from ssm_local.harmonize.cohort import CONFIRM_KEY_FIX, HELD_KEY_FIX, Cohort
from ssm_local.harmonize.converting import IN_MAPPING, convert_constant
from ssm_local.harmonize.findings import Finding, Severity, Topic, has, rows_at
from ssm_local.harmonize.harmonized_table import as_text
from ssm_local.harmonize.records import ID, Record, build_records
from ssm_local.harmonize.validation import schema_failures
from ssm_local.harmonize.variable_column import Rank, VariableColumn, uniform
from ssm_local.mapping.mapping import CASE_ID, INDEX_EVENT, PRIMARY_SITE
from ssm_local.mapping.roles import index_event
from ssm_local.standards.graph import CASE, ancestors, is_one_per_case, parent_of
from ssm_local.standards.standard import Standard

MANIFEST = "submission.json"
UNFINISHED = "UNFINISHED.json"  # In the folder while one submission replaces another.


@dataclass(frozen=True)
class Submission:
    standard: Standard
    project: str
    records: dict[str, list[Record]]  # By node, parents first.
    findings: list[Finding]

    @property
    def is_valid(self) -> bool:
        return bool(self.records) and not has(self.findings, Severity.ERROR)


def snapshot_notice(standard: Standard) -> str:
    notice = f"{standard.name} {standard.version} is a snapshot of the dictionary, not its current release."
    return notice if standard.is_snapshot else ""


def require_gdc(standard: Standard) -> None:
    if not standard.is_gdc:
        raise SsmError(f"A submission is only for the GDC. For {standard.name}, write the harmonized table.")


def build_submission(cohorts: Sequence[Cohort], project: str) -> Submission:
    standard = cohorts[0].standard
    require_gdc(standard)
    for node in (node for cohort in cohorts for node in cohort.mapping.record_per_row):
        if not parent_of(standard, node) or is_one_per_case(standard, node):
            raise SsmError(f"--record-per-row needs a node that repeats, such as follow_up, not {node!r}.")
    by_node: dict[str, list[Record]] = defaultdict(list)
    findings: list[Finding] = []
    taken = Counter[tuple[str, str]]()
    for cohort in cohorts:
        records, found = _of_cohort(cohort, project)
        found += _repeated_ids(records, taken)
        findings += [replace(finding, table=cohort.name) for finding in found]
        for record in records:
            by_node[record.node].append(record)
    if not by_node and not findings:
        findings.append(Finding(Severity.ERROR, Topic.CASE_KEY, "no row names a case", "check --case-key"))
    nodes = sorted(by_node, key=lambda node: (len(ancestors(standard, node)), node))
    return Submission(standard, project, {node: by_node[node] for node in nodes}, findings)


def _of_cohort(cohort: Cohort, project: str) -> tuple[list[Record], list[Finding]]:
    if no_key := _lack_of_key(cohort):
        return [], [no_key]
    left_out = {
        feed: finding
        for feed in (*cohort.feeds, *cohort.constants)
        if (finding := _left_out(feed, cohort.standard))
    }
    feeds = [feed for feed in cohort.feeds if feed not in left_out]
    constants = [*_implied_constants(cohort), *(feed for feed in cohort.constants if feed not in left_out)]
    cohort = replace(cohort, feeds=feeds, constants=constants)
    records, findings = build_records(cohort)
    findings += [*schema_failures(records, cohort, project), *inconsistencies(records, cohort)]
    return records, [*left_out.values(), *findings, *_idle_constants(cohort, records)]


def _lack_of_key(cohort: Cohort) -> Finding | None:
    role = cohort.mapping.case_key
    if not role:
        message, fix = "a submission needs a case key", "name its column with --case-key"
    elif not cohort.key:
        message, fix = "the case key is held back, since it may identify people", HELD_KEY_FIX
    elif not role.confirmed:
        message, fix = "the case key is not confirmed", CONFIRM_KEY_FIX
    else:
        return None
    return Finding(Severity.ERROR, Topic.CASE_KEY, message, fix, (role.column,) if role else (), CASE_ID)


def _left_out(feed: VariableColumn, standard: Standard) -> Finding | None:
    variable = feed.variable
    severity, fix = Severity.NOTE, ""
    if not variable.submittable or CASE not in (variable.node, *ancestors(standard, variable.node)):
        cause = f"the GDC takes no {variable.node} records with a case"
    elif variable.id == CASE_ID:
        cause = "the case key identifies the case"
    elif variable.retired:
        live = standard.by_name[variable.name]
        severity, cause = Severity.REVIEW, "the variable is retired"
        fix = f"choose {'another target' if live.retired else live.id} {IN_MAPPING}"
    else:
        return None
    return Finding(
        severity, Topic.COLUMN, f"not submitted: {cause}", fix, feed.columns, variable.id, feed.group
    )


def _implied_constants(cohort: Cohort) -> Iterator[VariableColumn]:
    """What a confirmed site and index date say of every case."""
    mapping = cohort.mapping
    implied = {
        PRIMARY_SITE: mapping.site.name if mapping.site and mapping.site.confirmed else "",
        INDEX_EVENT: index_event(mapping) if mapping.index_date and mapping.index_date.confirmed else "",
    }
    for target, value in implied.items():
        variable = cohort.standard.find(target)
        if variable and value and (values := convert_constant(value, variable).values):
            yield uniform(variable, "", values, Rank.EXACT, len(cohort.cases))


def _idle_constants(cohort: Cohort, records: Sequence[Record]) -> Iterator[Finding]:
    kinds = {(record.node, record.group) for record in records}
    kinds |= {
        (link.target.partition(".")[0], link.group)
        for link in cohort.mapping.links
        if link.status != Status.NO_MATCH
    }
    kinds |= {(parent, "") for node, _ in kinds for parent in (node, *ancestors(cohort.standard, node))}
    for feed in cohort.constants:
        if (feed.variable.node, feed.group) not in kinds:
            message, fix = (
                "not submitted: no column makes a record for this constant",
                f"link one, or correct the group, {IN_MAPPING}",
            )
            severity = Severity.REVIEW if feed.group else Severity.NOTE
            yield Finding(severity, Topic.COLUMN, message, fix, (), feed.variable.id, feed.group)


def _repeated_ids(records: Sequence[Record], taken: Counter[tuple[str, str]]) -> Iterator[Finding]:
    """`taken` counts the identifiers of earlier cohorts, and gains these."""
    taken.update((record.node, record.id) for record in records)
    repeated: dict[str, list[int]] = defaultdict(list)
    for record in records:
        if taken[record.node, record.id] > 1 and not (
            record.parent and taken[record.parent.node, record.parent.id] > 1
        ):
            repeated[record.node] += record.rows
    for node, rows in repeated.items():
        message, fix = (
            "another record has the same identifier",
            "make them differ, or submit the cohorts apart",
        )
        yield Finding(Severity.ERROR, Topic.VALIDATION, message, fix, (), f"{node}.{ID}", "", rows_at(rows))


def write_submission(
    submission: Submission, folder: Path, inputs: Iterable[Path | None] = (), *, complete: bool = True
) -> list[Path]:
    """Write a TSV for each node, and remove those that only an earlier submission in the folder had."""
    if not submission.is_valid:
        raise SsmError("The submission is not valid, so it is not written.")
    files = {f"{node}.tsv": _tsv(submission, node) for node in submission.records}
    standard = submission.standard
    manifest = {
        "project": submission.project,
        "dictionary": f"{standard.name} {standard.version}",
        "notice": snapshot_notice(standard),
        "written_by": f"ssm-local {__version__}",
        "complete": complete,
        "records": {f"{node}.tsv": len(records) for node, records in submission.records.items()},
    }
    texts = files | {MANIFEST: json.dumps(manifest, indent=2) + "\n"}
    with writing(folder):
        if folder.exists():
            clear_scratch(folder.parent)  # Of the run that made the folder.
            _replace_in(folder, texts, _earlier_files(folder, standard), list(inputs))
        else:
            with atomic_folder(folder) as scratch:
                for name, text in texts.items():
                    (scratch / name).write_bytes(text.encode())
    return [folder / name for name in files]


def _replace_in(folder: Path, texts: dict[str, str], earlier: set[str], inputs: list[Path | None]) -> None:
    """The folder never holds files of two submissions, and holds a manifest only while one is whole."""
    old = [name for name in sorted(earlier | texts.keys()) if name != MANIFEST]
    old = [name for name in old if name in texts or not is_among(folder / name, inputs)]
    for name in (MANIFEST, *old):
        check_replaceable(folder / name, inputs)
    notice = "Writing stopped part-way. Upload nothing from this folder: write the submission again."
    with scratch_in(folder) as scratch:
        for name, text in (texts | {UNFINISHED: json.dumps({"notice": notice, "records": old})}).items():
            stand_in(folder / name, scratch).write_bytes(text.encode())
            flush(scratch / name)
        (scratch / UNFINISHED).replace(folder / UNFINISHED)
        flush(folder)
        for name in (MANIFEST, *old):
            (folder / name).unlink(missing_ok=True)
        for name in texts:  # The manifest is the last.
            flush(folder)
            (scratch / name).replace(folder / name)
        (folder / UNFINISHED).unlink()
        flush(folder)


def _earlier_files(folder: Path, standard: Standard) -> set[str]:
    listed: set[str] = set()
    for name in (MANIFEST, UNFINISHED):
        with suppress(OSError, ValueError, KeyError, TypeError):
            listed.update(json.loads((folder / name).read_bytes())["records"])
    return listed & {f"{node}.tsv" for node in standard.schemas}


def _tsv(submission: Submission, node: str) -> str:
    standard, records = submission.standard, submission.records[node]
    parent = parent_of(standard, node)
    used = {name for record in records for name, values in record.values.items() if values}
    variables = [
        v for v in standard.variables if v.node == node and v.name != ID and (v.required or v.name in used)
    ]
    lines = [["type", ID, f"{parent.link}.{ID}" if parent else "projects.code", *(v.name for v in variables)]]
    for record in sorted(records, key=lambda record: record.id):
        names = (node, record.id, record.parent.id if record.parent else submission.project)
        fields = [
            delimited_field(as_text(record.values.get(v.name, ())), "\t", guarded=not v.values)
            for v in variables
        ]
        lines.append([*(delimited_field(name, "\t") for name in names), *fields])
    return "".join("\t".join(line) + "\n" for line in lines)
