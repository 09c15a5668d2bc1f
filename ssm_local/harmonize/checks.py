"""Checks across variables, for what a schema lets pass although it cannot be true."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ssm_local.cells.missing import absence
from ssm_local.harmonize.cohort import Cohort, RecordKind
from ssm_local.harmonize.findings import Finding, Rows, Severity, Topic, rows_at, rows_where
from ssm_local.harmonize.records import Record
from ssm_local.mapping.roles import index_event
from ssm_local.tables.codes import Floats, Mask

_SLACK_DAYS = 31  # Intervals worked out from months are no closer than this.
_FOLLOW_UP = ("days_to_follow_up", "days_to_last_follow_up", "days_to_last_known_disease_status")
_RELAPSES = ("days_to_recurrence", "days_to_progression")


class _Context(NamedTuple):
    record: Record
    demographic: Record | None
    day_of_diagnosis: float

    def number(self, name: str) -> float:
        """The number in the record, or else in the case's demographic. NaN fails every comparison."""
        values = self.record.values.get(name) or (
            self.demographic.values.get(name) if self.demographic else ()
        )
        return values[0] if values and isinstance(values[0], int | float) else math.nan

    def says(self, name: str) -> str:
        text = "".join(map(str, self.record.values.get(name, ())))
        return "" if absence(text) else text


class _RowContext(NamedTuple):
    """Every row of a table at once, for one kind of record. It compares numbers alone."""

    cohort: Cohort
    kind: RecordKind
    day_of_diagnosis: float

    def number(self, name: str) -> Floats | float:
        kinds = self.cohort.kinds
        feeds = kinds[self.kind].get(name) or kinds.get(("demographic", ""), {}).get(name)
        return feeds[0].numbers() if feeds else math.nan

    def says(self, name: str) -> str:
        return ""


class Check(NamedTuple):
    variables: tuple[str, ...]
    fails: Callable[[_Context | _RowContext, str], bool | Mask]
    message: str
    fix: str


CHECKS = {
    "death_without_time": Check(
        ("vital_status",),
        lambda c, name: (
            c.says(name) == "Dead" and not c.says("days_to_death") and not c.says("year_of_death")
        ),
        "a death with no time",
        "feed demographic.days_to_death, perhaps from the follow-up time on the condition of death",
    ),
    "alive_with_death": Check(
        ("cause_of_death", "days_to_death", "year_of_death"),
        lambda c, name: c.says("vital_status") == "Alive" and bool(c.says(name)),
        "a cause or time of death for a living patient",
        "correct the table, or give the link a condition on the vital status",
    ),
    "negative_follow_up": Check(
        (*_FOLLOW_UP, "days_to_death"),
        lambda c, name: c.number(name) < 0,
        "a negative follow-up",
        "correct the cell or the index date, or leave the cell empty",
    ),
    "event_after_death": Check(
        (*_FOLLOW_UP, *_RELAPSES, "days_to_treatment_start"),
        lambda c, name: c.number(name) > c.number("days_to_death") + _SLACK_DAYS,
        "it falls after the death",
        "correct the cells or their units",
    ),
    "relapse_before_diagnosis": Check(
        _RELAPSES,
        lambda c, name: c.number(name) < c.day_of_diagnosis,
        "it falls before the diagnosis",
        "correct the cell or the index date",
    ),
    "end_before_start": Check(
        ("days_to_treatment_end",),
        lambda c, name: c.number(name) < c.number("days_to_treatment_start"),
        "a treatment that ends before it starts",
        "correct the cells",
    ),
    "more_nodes_than_tested": Check(
        ("lymph_nodes_positive",),
        lambda c, name: c.number(name) > c.number("lymph_nodes_tested"),
        "more positive lymph nodes than were tested",
        "correct the cells, or swap the links",
    ),
}


def inconsistencies(records: Sequence[Record], cohort: Cohort) -> Iterator[Finding]:
    demographics = {record.parent: record for record in records if record.node == "demographic"}
    failed: dict[tuple[str, str, str], list[int]] = defaultdict(list)
    day_of_diagnosis = _day_of_diagnosis(cohort)
    for record in records:
        case = record
        while case.parent:
            case = case.parent
        context = _Context(record, demographics.get(case), day_of_diagnosis)
        for label, check in CHECKS.items():
            for name in check.variables:
                if record.values.get(name) and check.fails(context, name):
                    failed[label, f"{record.node}.{name}", record.group] += record.rows
    for (label, target, group), rows in failed.items():
        yield _failure(label, cohort, target, group, rows_at(rows), Severity.ERROR)


def inconsistent_rows(cohort: Cohort) -> Iterator[Finding]:
    """For a table that makes no submission. Either number may be the wrong one, so both are written."""
    for kind, feeds in cohort.kinds.items() if cohort.standard.is_gdc else ():
        context = _RowContext(cohort, kind, _day_of_diagnosis(cohort))
        for label, check in CHECKS.items():
            for name in filter(feeds.__contains__, check.variables):
                if (rows := np.asarray(check.fails(context, name))).any():
                    yield _failure(
                        label, cohort, f"{kind[0]}.{name}", kind[1], rows_where(rows), Severity.REVIEW
                    )


def _day_of_diagnosis(cohort: Cohort) -> float:
    return 0 if index_event(cohort.mapping) == "Diagnosis" else math.nan


def _failure(label: str, cohort: Cohort, target: str, group: str, rows: Rows, severity: Severity) -> Finding:
    check, mapping = CHECKS[label], cohort.mapping
    columns = tuple(link.column for link in mapping.links if (link.target, link.group) == (target, group))
    message, fix = check.message, f"{check.fix}; if it is true, --accept {label}"
    if label in mapping.accepted:
        severity, message, fix = Severity.NOTE, f"{message}, accepted by decision", ""
    return Finding(severity, Topic.VALIDATION, message, fix, columns, target, group, rows, table=cohort.name)
