"""Runs the checks that a standard's profile declares, for what a schema lets pass but cannot be true."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import reduce

import numpy as np

from ssm_local.core.remedies import Remedy, Step
from ssm_local.harmonize.cohort import Cohort, RecordKind
from ssm_local.harmonize.findings import Finding, Severity, Topic, about_column, rows_where
from ssm_local.harmonize.harmonized_table import as_text
from ssm_local.harmonize.variable_column import Rank, VariableColumn, resolve
from ssm_local.standards.profile import RowCheck
from ssm_local.tables.codes import Floats, Mask, filled_within_case, largest_in_case


def failed_checks(cohort: Cohort, severity: Severity) -> Iterator[Finding]:
    """Either of two values may be the wrong one, so both are written."""
    for name, check in cohort.standard.profile.checks.items():
        for kind, fed in cohort.kinds.items() if check.index_event in ("", cohort.index_event) else ():
            beside = _Beside(cohort, kind)
            for column in (column for variable in check.variables for column in fed.get(variable, ())):
                if (rows := _failing(check, column, beside)).any():
                    # A table need not hold what none of its columns feeds.
                    is_moot = (
                        severity != Severity.ERROR
                        and check.lacks
                        and not any(map(beside.columns, check.lacks))
                    )
                    finding = _failure(name, check, column, cohort, Severity.NOTE if is_moot else severity)
                    yield replace(finding, rows=rows_where(rows), table=cohort.name)


class _Beside:
    """What each row says of the variables of one kind of record, and of those that a case has once."""

    def __init__(self, cohort: Cohort, kind: RecordKind) -> None:
        self._cohort = cohort
        nodes = dict.fromkeys(fed.variable.node for fed in (*cohort.feeds, *cohort.constants))
        self._kinds = [kind, *((node, "") for node in nodes if cohort.standard.graph.is_one_per_case(node))]

    def columns(self, name: str) -> list[VariableColumn]:
        for kind in self._kinds:
            constant = self._cohort.constants_of(*kind).get(name)
            if found := self._cohort.kinds.get(kind, {}).get(name) or ([constant] if constant else []):
                return found
        return []

    def number(self, name: float | str) -> Floats | float:
        """The row's number or, if it has none, the one number of its case. NaN fails every comparison."""
        if not isinstance(name, str) or not (columns := self.columns(name)):
            return np.nan if isinstance(name, str) else name
        return filled_within_case(
            reduce(np.fmax, (column.numbers() for column in columns)), self._cohort.cases
        )

    def says(self, name: str, values: Collection[str]) -> Mask:
        cases = self._cohort.cases
        resolved = resolve(self.columns(name), cases, int(cases.max(initial=0)) + 1)
        said = np.array([as_text(given) in values for given in resolved.values])
        return said[resolved.places][cases]

    def has(self, name: str) -> Mask:
        stated = reduce(
            np.logical_or, map(_stated, self.columns(name)), np.zeros(len(self._cohort.cases), bool)
        )
        return largest_in_case(stated.astype(float), self._cohort.cases) > 0


def _stated(column: VariableColumn) -> Mask:
    return column.row_ranks < Rank.PLACEHOLDER


def _failing(check: RowCheck, column: VariableColumn, beside: _Beside) -> Mask:
    rows = _stated(column)
    for name, values in check.says.items():
        rows &= beside.says(name, values)
    for name in check.lacks:
        rows &= ~beside.has(name)
    if check.below is not None:
        rows &= column.numbers() < beside.number(check.below) - check.slack
    if check.above is not None:
        rows &= column.numbers() > beside.number(check.above) + check.slack
    return rows


def _failure(
    name: str, check: RowCheck, column: VariableColumn, cohort: Cohort, severity: Severity
) -> Finding:
    if name in cohort.mapping.accepted:
        return about_column(column, Severity.NOTE, Topic.VALIDATION, f"{check.message}, accepted by decision")
    remedies = Remedy(check.step, check.advice), Remedy(Step.ACCEPT, "if it is true, accept it", name)
    return about_column(column, severity, Topic.VALIDATION, check.message, *remedies)
