"""A submission of linked records, built and validated in memory."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ssm_local.core.errors import SsmError
from ssm_local.core.remedies import Remedy, Step, correct, edit, option
from ssm_local.core.status import Status
from ssm_local.harmonize.ages import shorten_intervals
from ssm_local.harmonize.checks import incomplete
from ssm_local.harmonize.cohort import CONFIRM_KEY, SETTLE_HELD_KEY, Cohort
from ssm_local.harmonize.converting import convert_constant
from ssm_local.harmonize.current_release import in_current_release, removed_since, with_copies
from ssm_local.harmonize.findings import Finding, Severity, Topic, about_column, has, rows_where
from ssm_local.harmonize.receiver_rules import held_to_rules, project_failures
from ssm_local.harmonize.record_sets import Records, RecordSet
from ssm_local.harmonize.records import build_records
from ssm_local.harmonize.row_identity import labels_of
from ssm_local.harmonize.validation import schema_failures
from ssm_local.harmonize.variable_column import Rank, VariableColumn, uniform
from ssm_local.mapping.rows import can_be_per_row
from ssm_local.standards.profile import ID
from ssm_local.standards.standard import Standard
from ssm_local.tables.codes import Mask

_UPDATE = "`ssm-local standards update`"


@dataclass(frozen=True)
class Submission:
    standard: Standard
    project: str
    records: dict[str, Records]  # By node, parents first.
    findings: list[Finding]

    @property
    def is_valid(self) -> bool:
        return bool(self.records) and not has(self.findings, Severity.ERROR)


def snapshot_notice(standard: Standard) -> str:
    """What a submission's validity leaves open."""
    if not standard.is_snapshot:
        return ""
    said = [f"{standard.name} {standard.version} is a snapshot of the dictionary, not its current release."]
    if assumed := sorted(variable.name for variable in standard.variables if variable.is_assumed):
        count = sum(variable.is_open for variable in standard.variables)
        said.append(
            f"The published changes leave open the values of {', '.join(assumed)}, which are assumed, and "
            f"the types of {count} other new variables, which cannot be submitted."
        )
    return " ".join((*said, f"{_UPDATE} fetches the real release."))


def require_records(standard: Standard) -> None:
    if not standard.profile.writer:
        raise SsmError(
            f"{standard.name} has no linked records, so no submission. Write the harmonized table."
        )


def build_submission(cohorts: Sequence[Cohort], project: str) -> Submission:
    standard = cohorts[0].standard
    require_records(standard)
    for cohort in cohorts:
        for entry in cohort.mapping.record_per_row:
            part, _, node = entry.rpartition(": ")
            if not can_be_per_row(node, standard):
                raise SsmError(f"{option('record_per_row')} needs a node that repeats, not {node!r}.")
            if (
                part
                and part not in cohort.cells.parts
                and all(key.name.rpartition(": ")[0] != part for key in cohort.mapping.keys)
            ):
                raise SsmError(f"{option('record_per_row')} names {part!r}, which is no part of the study.")
    by_node: dict[str, Records] = defaultdict(lambda: Records([]))
    findings = list(project_failures(project, cohorts))
    taken: dict[str, Counter[str]] = defaultdict(Counter)
    for cohort in cohorts:
        records, found = _of_cohort(cohort, project)
        found += _repeated_ids(records, taken, standard)
        findings += [replace(finding, table=cohort.name) for finding in found]
        for each in records:
            by_node[each.node].sets.append(each)
    if not by_node and not findings:
        findings.append(Finding(Severity.ERROR, Topic.CASE_KEY, "no row names a case", (CONFIRM_KEY,)))
    nodes = sorted(by_node, key=lambda node: (len(standard.graph.ancestors(node)), node))
    return Submission(standard, project, {node: by_node[node] for node in nodes}, findings)


def _of_cohort(cohort: Cohort, project: str) -> tuple[list[RecordSet], list[Finding]]:
    if no_key := _lack_of_key(cohort):
        return [], [no_key]
    standard, of_feeds = cohort.standard, list[Finding]()

    def submitted(feeds: Sequence[VariableColumn]) -> Iterator[VariableColumn]:
        for feed, found in (in_current_release(feed, standard) for feed in feeds):
            left_out = _left_out(feed, standard)
            of_feeds.extend([left_out] if left_out else found)
            yield from () if left_out else (feed,)

    feeds = list(submitted(cohort.feeds))
    constants = [*_implied_constants(cohort), *submitted(cohort.constants)]
    shortened, changes = shorten_intervals([*constants, *feeds], cohort.age_at_index)
    cohort = replace(cohort, feeds=shortened[len(constants) :], constants=shortened[: len(constants)])
    records, findings = build_records(cohort)
    records, broken = held_to_rules([with_copies(each, standard) for each in records], cohort)
    findings += [
        *changes,
        *broken,
        *removed_since(records, standard),
        *schema_failures(records, cohort, project),
        *incomplete(cohort, Severity.ERROR),
    ]
    findings += (
        replace(f, severity=Severity.ERROR) if f.severity == Severity.REVIEW else f for f in cohort.denied
    )
    for column in set(cohort.mapping.identified_by) - set(labels_of(cohort)):
        message = "it cannot go into identifiers: it is absent, holds dates or may identify people"
        findings.append(
            Finding(Severity.ERROR, Topic.ROWS, message, (edit("remove it from `identified_by`"),), (column,))
        )
    return records, [*of_feeds, *findings, *_idle_constants(cohort, records)]


def _lack_of_key(cohort: Cohort) -> Finding | None:
    role, case_id = cohort.mapping.case_key, cohort.standard.roles.case_id
    if not role:
        message, remedies = "a submission needs a case key", [Remedy(Step.CASE_KEY, "name its column")]
        remedies += (
            []
            if cohort.cells.table.parts
            else [Remedy(Step.GENERATE_IDS, "if each row is a patient, number them")]
        )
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
    elif (unknown := standard.find(variable.successor) or variable).is_open:
        severity = Severity.REVIEW
        cause = f"the type and values of {unknown.name} are not published"
        cause += "" if unknown is variable else ", and it has taken this variable's place"
        remedies = [correct(f"fetch the real release with {_UPDATE}")]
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


def _idle_constants(cohort: Cohort, records: Sequence[RecordSet]) -> Iterator[Finding]:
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


def _repeated_ids(
    sets: Sequence[RecordSet], taken: dict[str, Counter[str]], standard: Standard
) -> Iterator[Finding]:
    """`taken` counts the identifiers of earlier cohorts, and gains these."""

    def counts(node: str) -> Counter[str]:
        return taken["" if standard.submission_rules else node]  # Then no two nodes share one either.

    for each in sets:
        counts(each.node).update(each.ids)
    repeated: dict[str, Mask] = {}
    for each in (each for each in sets if counts(each.node).total() > len(counts(each.node))):
        own, parents = counts(each.node), counts(next(iter(standard.graph.ancestors(each.node)), ""))
        which = [
            own[name] > 1 >= parents[parent] for name, parent in zip(each.ids, each.parent_ids, strict=True)
        ]
        repeated[each.node] = each.rows(np.array(which)) | repeated.get(each.node, False)
    message = "another record has the same identifier"
    remedies = (correct("make them differ, or submit the cohorts apart"),)
    for node, rows in repeated.items():
        if rows.any():
            yield Finding(
                Severity.ERROR, Topic.VALIDATION, message, remedies, (), f"{node}.{ID}", "", rows_where(rows)
            )
