"""A submission of linked records, built and validated in memory."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ssm_local.core.errors import SsmError
from ssm_local.core.remedies import Remedy, Step, correct, edit, option
from ssm_local.core.status import Status
from ssm_local.harmonize.ages import shorten_intervals
from ssm_local.harmonize.checks import incomplete
from ssm_local.harmonize.cohort import CONFIRM_KEY, SETTLE_HELD_KEY, Cohort
from ssm_local.harmonize.converting import convert_constant
from ssm_local.harmonize.findings import Finding, Severity, Topic, about_column, has, rows_at
from ssm_local.harmonize.records import Record, build_records
from ssm_local.harmonize.validation import schema_failures
from ssm_local.harmonize.variable_column import Rank, VariableColumn, uniform
from ssm_local.standards.profile import ID
from ssm_local.standards.standard import Standard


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


def require_records(standard: Standard) -> None:
    if not standard.profile.writer:
        raise SsmError(
            f"{standard.name} has no linked records, so no submission. Write the harmonized table."
        )


def build_submission(cohorts: Sequence[Cohort], project: str) -> Submission:
    standard = cohorts[0].standard
    require_records(standard)
    for node in (node for cohort in cohorts for node in cohort.mapping.record_per_row):
        if not standard.graph.parent_of(node) or standard.graph.is_one_per_case(node):
            raise SsmError(f"{option('record_per_row')} needs a node that repeats, not {node!r}.")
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
        findings.append(Finding(Severity.ERROR, Topic.CASE_KEY, "no row names a case", (CONFIRM_KEY,)))
    nodes = sorted(by_node, key=lambda node: (len(standard.graph.ancestors(node)), node))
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
    shortened, changes = shorten_intervals([*constants, *feeds], cohort.age_at_index)
    cohort = replace(cohort, feeds=shortened[len(constants) :], constants=shortened[: len(constants)])
    records, findings = build_records(cohort)
    findings += [*changes, *schema_failures(records, cohort, project), *incomplete(cohort, Severity.ERROR)]
    findings += (
        replace(f, severity=Severity.ERROR) if f.severity == Severity.REVIEW else f for f in cohort.denied
    )
    return records, [*left_out.values(), *findings, *_idle_constants(cohort, records)]


def _lack_of_key(cohort: Cohort) -> Finding | None:
    role, case_id = cohort.mapping.case_key, cohort.standard.roles.case_id
    if not role:
        message, remedies = "a submission needs a case key", [Remedy(Step.CASE_KEY, "name its column")]
    elif not cohort.key:
        message, remedies = "the case key is held back, since it may identify people", [*SETTLE_HELD_KEY]
    elif not role.confirmed:
        message, remedies = "the case key is not confirmed", [CONFIRM_KEY]
    else:
        return None
    return Finding(
        Severity.ERROR, Topic.CASE_KEY, message, tuple(remedies), (role.column,) if role else (), case_id
    )


def _left_out(feed: VariableColumn, standard: Standard) -> Finding | None:
    variable, graph = feed.variable, standard.graph
    severity, remedies = Severity.NOTE, []
    if not variable.submittable or graph.case not in (variable.node, *graph.ancestors(variable.node)):
        cause = f"{standard.name} takes no {variable.node} records with a case"
    elif variable.id == standard.roles.case_id:
        cause = "the case key identifies the case"
    elif variable.retired:
        live = standard.by_name[variable.name]
        severity, cause = Severity.REVIEW, "the variable is retired"
        remedies = [edit(f"choose {'another target' if live.retired else live.id}")]
    else:
        return None
    return about_column(feed, severity, Topic.COLUMN, f"not submitted: {cause}", *remedies)


def _implied_constants(cohort: Cohort) -> Iterator[VariableColumn]:
    """What a confirmed site and index date say of every case."""
    mapping, roles = cohort.mapping, cohort.standard.roles
    implied = {
        roles.site: mapping.site.name if mapping.site and mapping.site.confirmed else "",
        roles.index_event: cohort.index_event if mapping.index_date and mapping.index_date.confirmed else "",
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
    kinds |= {(parent, "") for node, _ in kinds for parent in (node, *cohort.standard.graph.ancestors(node))}
    for feed in cohort.constants:
        if (feed.variable.node, feed.group) not in kinds:
            message = "not submitted: no column makes a record for this constant"
            severity = Severity.REVIEW if feed.group else Severity.NOTE
            yield about_column(feed, severity, Topic.COLUMN, message, edit("link one, or correct the group,"))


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
        message, remedy = (
            "another record has the same identifier",
            correct("make them differ, or submit the cohorts apart"),
        )
        yield Finding(
            Severity.ERROR, Topic.VALIDATION, message, (remedy,), (), f"{node}.{ID}", "", rows_at(rows)
        )
