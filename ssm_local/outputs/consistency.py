"""Checks across variables, for what a schema lets pass although it cannot be true."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ssm_local.outputs.cohort import Cohort
from ssm_local.outputs.findings import Finding, Severity, Topic, rows_at
from ssm_local.outputs.records import Record
from ssm_local.values.absence import absence

_SLACK_DAYS = 31  # Intervals worked out from months are no closer than this.
_FOLLOW_UP = ("days_to_follow_up", "days_to_last_follow_up", "days_to_last_known_disease_status")
_EVENTS = ("days_to_recurrence", "days_to_progression", "days_to_treatment_start")


class _Context(NamedTuple):
    record: Record
    demographic: Record | None

    def number(self, name: str) -> float:
        """The number in the record, or else in the case's demographic. NaN fails every comparison."""
        values = self.record.values.get(name) or (
            self.demographic.values.get(name) if self.demographic else ()
        )
        return values[0] if values and isinstance(values[0], int | float) else float("nan")

    def says(self, name: str) -> str:
        text = "".join(map(str, self.record.values.get(name, ())))
        return "" if absence(text) else text


class Check(NamedTuple):
    variables: tuple[str, ...]
    fails: Callable[[_Context, str], bool]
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
        (*_FOLLOW_UP, *_EVENTS),
        lambda c, name: c.number(name) > c.number("days_to_death") + _SLACK_DAYS,
        "it falls after the death",
        "correct the cells or their units",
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
    for record in records:
        case = record
        while case.parent:
            case = case.parent
        context = _Context(record, demographics.get(case))
        for label, check in CHECKS.items():
            for name in check.variables:
                if record.values.get(name) and check.fails(context, name):
                    failed[label, f"{record.node}.{name}", record.group] += record.rows
    for (label, target, group), rows in failed.items():
        check = CHECKS[label]
        columns = tuple(
            link.column for link in cohort.mapping.links if (link.target, link.group) == (target, group)
        )
        severity, message, fix = (
            Severity.ERROR,
            check.message,
            f"{check.fix}; if it is true, --accept {label}",
        )
        if label in cohort.mapping.accepted:
            severity, message, fix = Severity.NOTE, f"{check.message}, accepted by decision", ""
        yield Finding(severity, Topic.VALIDATION, message, fix, columns, target, group, rows_at(rows))
