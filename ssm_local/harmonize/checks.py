"""The row is evidence: what a schema lets pass, but the rest of the row denies, is not written."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import reduce
from itertools import product

import numpy as np

from ssm_local.core.remedies import Remedy, Step, correct, edit
from ssm_local.core.status import DecidedBy
from ssm_local.harmonize.ages import OLDEST_DAYS, over_89, protect_ages
from ssm_local.harmonize.cohort import Cohort, RecordKind
from ssm_local.harmonize.findings import Finding, Severity, Topic, about_column, rows_where
from ssm_local.harmonize.harmonized_table import as_text
from ssm_local.harmonize.variable_column import Rank, VariableColumn, resolve
from ssm_local.standards.profile import RowCheck
from ssm_local.standards.standard import Terminology
from ssm_local.tables.codes import Floats, Mask, filled_within_case, largest_in_case
from ssm_local.values.categories import icdo

GENERAL_CHECKS = COLUMNS_DISAGREE, CODE_DISAGREES, REQUIRED_ABSENT = (
    "columns_disagree",
    "code_disagrees",
    "required_absent",
)
_Failure = tuple[str, list[VariableColumn], Mask, str, Remedy]  # The check, what fails, where, and why.


def checked(cohort: Cohort) -> Cohort:
    """The cohort as it may be written: what its rows deny is left out, and its ages are protected."""
    cohort = _without_old_birth_bands(_without_old_ages(_without_nameless(_withheld(cohort))))
    count = len(cohort.constants)
    feeds, changes, ages = protect_ages([*cohort.constants, *cohort.feeds], cohort.cases, cohort.standard)
    findings = [*cohort.findings, *(replace(finding, table=cohort.name) for finding in changes)]
    return replace(cohort, constants=feeds[:count], feeds=feeds[count:], findings=findings, age_at_index=ages)


def _withheld(cohort: Cohort) -> Cohort:
    """The cohort without the values that fail a check, unless a person has accepted that check."""
    failing: dict[VariableColumn, Mask] = defaultdict(lambda: np.zeros(len(cohort.cases), bool))
    findings = []
    for name, columns, rows, message, remedy in (
        *_declared(cohort, lacks=False),
        *_disagreeing(cohort),
        *_miscoded(cohort),
    ):
        if not rows.any():
            continue
        findings.append(
            _finding(name, columns, rows, message, remedy, cohort, Severity.REVIEW, "not written: ")
        )
        for column in columns if name not in cohort.mapping.accepted else ():
            failing[column] |= rows
    feeds = [
        feed.emptied(failing[feed], Rank.UNSETTLED) if feed in failing else feed for feed in cohort.feeds
    ]
    return replace(cohort, feeds=feeds, denied=findings)


def _without_nameless(cohort: Cohort) -> Cohort:
    """Where a column names each row's test, a row whose test is not written makes no record."""
    roles, nameless, findings = cohort.standard.roles, dict[VariableColumn, Mask](), []
    for kind, fed in cohort.kinds.items():
        feeds = [feed for each in fed.values() for feed in each]
        names = [feed for feed in feeds if feed.variable.id in roles.test_names]
        is_given = any(
            c.variable.id in roles.test_names and c.group for c in cohort.constants_of(*kind).values()
        )
        results = [feed for feed in feeds if feed.variable.id in (roles.test_value, roles.test_result)]
        if not (names and results) or is_given:
            continue
        rows = cohort.rows_of(kind) & np.all([feed.row_ranks >= Rank.PLACEHOLDER for feed in names], axis=0)
        if rows.any():
            nameless |= {feed: rows for feed in feeds if feed not in names}
            message = "not written: the row's test has no value, so its result would be of nothing"
            finding = about_column(results[0], Severity.NOTE, Topic.CHANGE, message, rows=rows_where(rows))
            findings.append(replace(finding, table=cohort.name))
    feeds = [feed.emptied(nameless[feed]) if feed in nameless else feed for feed in cohort.feeds]
    return replace(cohort, feeds=feeds, findings=[*cohort.findings, *findings])


def _without_old_ages(cohort: Cohort) -> Cohort:
    """A column that is carried along has no cap, so its ages over 89 are left out where others are capped."""
    carried, findings = [], []
    for feed in cohort.carried:
        rows = over_89(feed) & bool(cohort.standard.profile.writer)
        carried.append(feed.emptied(rows))
        if rows.any():
            message = "left empty: an age over 89 may identify people"
            findings.append(
                Finding(
                    Severity.NOTE,
                    Topic.CHANGE,
                    message,
                    (),
                    feed.columns,
                    rows=rows_where(rows),
                    table=cohort.name,
                )
            )
    return replace(cohort, carried=carried, findings=[*cohort.findings, *findings])


def _without_old_birth_bands(cohort: Cohort) -> Cohort:
    """A band of birth years is left out wherever its first year would be."""
    year, findings = cohort.standard.find(cohort.standard.roles.year_of_birth), list(cohort.findings)

    def protected(band: VariableColumn) -> VariableColumn:
        if not year or band.variable.vocabulary != Terminology.BIRTH_YEARS:
            return band
        firsts = [tuple(map(int, re.findall(r"\d{4}", as_text(values))[:1])) for values in band.values]
        born = replace(band, variable=year, values=firsts)
        beside = [*cohort.constants, *cohort.feeds]
        kept = protect_ages([born, *beside], cohort.cases, cohort.standard)[0][0]
        rows = np.isnan(kept.numbers()) & ~np.isnan(born.numbers())
        if rows.any():
            message = "left empty: it would give away an age over 89"
            finding = about_column(band, Severity.NOTE, Topic.CHANGE, message, rows=rows_where(rows))
            findings.append(replace(finding, table=cohort.name))
        return band.emptied(rows)

    feeds, constants = (list(map(protected, each)) for each in (cohort.feeds, cohort.constants))
    return replace(cohort, feeds=feeds, constants=constants, findings=findings)


def incomplete(cohort: Cohort, severity: Severity) -> Iterator[Finding]:
    """The values that need another beside them. They are true all the same, so they are written."""
    for name, columns, rows, message, remedy in _declared(cohort, lacks=True):
        if rows.any():
            # A table need not hold what none of its columns feeds.
            fed = {feed.variable.name for feed in cohort.feeds}
            is_moot = severity != Severity.ERROR and fed.isdisjoint(
                cohort.standard.profile.checks[name].lacks
            )
            yield _finding(
                name, columns, rows, message, remedy, cohort, Severity.NOTE if is_moot else severity
            )


def unfed_required(cohort: Cohort) -> Iterator[Finding]:
    """On a standard that has no submission to refuse it, for the nodes that the table feeds."""
    standard, mapping = cohort.standard, cohort.mapping
    nodes = {feed.variable.node for feed in cohort.feeds}
    given = {link.target for link in mapping.intended_links} | {
        constant.target for constant in mapping.constants
    }
    severity = Severity.NOTE if REQUIRED_ABSENT in mapping.accepted else Severity.REVIEW
    remedies = (
        edit("link a column to it, or give it a constant,"),
        Remedy(Step.ACCEPT, "accept it", REQUIRED_ABSENT),
    )
    for variable in () if standard.profile.writer else standard.variables:
        if variable.required and variable.node in nodes and variable.id not in given:
            message = "the standard requires it, and nothing feeds it"
            yield Finding(severity, Topic.REQUIRED, message, remedies, target=variable.id, table=cohort.name)


def _declared(cohort: Cohort, *, lacks: bool) -> Iterator[_Failure]:
    """The checks of the standard's profile."""
    for name, check in cohort.standard.profile.checks.items():
        if bool(check.lacks) == lacks and check.index_event in ("", cohort.index_event):
            for kind, fed in cohort.kinds.items():
                for column in (column for variable in check.variables for column in fed.get(variable, ())):
                    rows = _failing(check, column, _Beside(cohort, kind))
                    yield name, [column], rows, check.message, Remedy(check.step, check.advice)


def _disagreeing(cohort: Cohort) -> Iterator[_Failure]:
    """Two columns for one variable. A person may have meant each to be a record of its own."""
    proposed = {
        link.column
        for link in cohort.mapping.links
        if link.decided_by == DecidedBy.MODEL and not link.follows
    }
    every_row = np.arange(len(cohort.cases))
    for (node, _), fed in cohort.kinds.items():
        for columns in fed.values():
            is_one = cohort.standard.graph.is_one_per_case(node) or any(
                proposed & {*each.columns} for each in columns
            )
            if len(columns) > 1 and is_one:
                rows = resolve(columns, every_row, len(every_row)).conflicts
                yield (
                    COLUMNS_DISAGREE,
                    columns,
                    rows,
                    "the columns give different values",
                    edit("remove one link"),
                )


def _miscoded(cohort: Cohort) -> Iterator[_Failure]:
    """A diagnosis beside the morphology code of another family of tumors."""
    given = (*cohort.feeds, *cohort.constants)
    terms, codes = (
        [each for each in given if each.variable.vocabulary == kind]
        for kind in (Terminology.HISTOLOGY, Terminology.MORPHOLOGY)
    )
    by_diagnosis = icdo.codes_by_diagnosis(cohort.standard) if terms and codes else {}
    for term, code in product(terms, codes):
        if term.group == code.group:
            pairs, places = np.unique(
                term.codes.astype(np.int64) * len(code.values) + code.codes, return_inverse=True
            )
            said = (
                (as_text(term.values[a]), as_text(code.values[b]))
                for a, b in zip(*np.divmod(pairs, len(code.values)), strict=True)
            )
            rows = np.array([icdo.disagree(*pair, by_diagnosis) for pair in said], bool)[places]
            yield (
                CODE_DISAGREES,
                [term, code],
                rows,
                "the diagnosis and its morphology code disagree",
                correct("correct one"),
            )


class _Beside:
    """What each row says of one kind of record and, where that has no such variable, of the patient."""

    def __init__(self, cohort: Cohort, kind: RecordKind) -> None:
        self._cohort = cohort
        graph, nodes = (
            cohort.standard.graph,
            dict.fromkeys(fed.variable.node for fed in (*cohort.feeds, *cohort.constants)),
        )
        shared = (
            node
            for node in nodes
            if graph.is_one_per_case(node) or node in cohort.standard.profile.graph.of_the_patient
        )
        self._kinds = [kind, *((node, "") for node in shared)]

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
        said = np.array([as_text(given).casefold() in map(str.casefold, values) for given in resolved.values])
        return said[resolved.places][cases]

    def has(self, name: str) -> Mask:
        given = (np.isin(column.row_ranks, (Rank.EXACT, Rank.APPROXIMATE)) for column in self.columns(name))
        stated = reduce(np.logical_or, given, np.zeros(len(self._cohort.cases), bool))
        return largest_in_case(stated.astype(float), self._cohort.cases) > 0


def _failing(check: RowCheck, column: VariableColumn, beside: _Beside) -> Mask:
    rows: Mask = column.row_ranks < Rank.PLACEHOLDER
    for name, values in check.says.items():
        rows &= beside.says(name, values)
    for name in check.lacks:
        rows &= ~beside.has(name)
    if check.below is not None:
        rows &= column.numbers() < beside.number(check.below) - check.slack
    if check.above is not None:
        rows &= column.numbers() > beside.number(check.above) + check.slack
    if check.near:
        expected = sum(weight * beside.number(name) for name, weight in check.near.items())
        expected += sum(np.nan_to_num(beside.number(name)) for name in check.plus)
        # The source may have capped either age.
        rows &= (
            abs(np.minimum(column.numbers(), OLDEST_DAYS) - np.minimum(expected, OLDEST_DAYS)) > check.slack
        )
    return rows


def _finding(
    name: str,
    columns: list[VariableColumn],
    rows: Mask,
    message: str,
    remedy: Remedy,
    cohort: Cohort,
    severity: Severity,
    outcome: str = "",
) -> Finding:
    remedies = remedy, Remedy(Step.ACCEPT, "if it is true, accept it", name)
    finding = about_column(
        columns[0],
        severity,
        Topic.CONFLICT if len(columns) > 1 else Topic.VALIDATION,
        outcome + message,
        *remedies,
        rows=rows_where(rows),
    )
    if name in cohort.mapping.accepted:
        message = f"{message}, accepted by decision"
        finding = replace(finding, severity=Severity.NOTE, message=message, remedies=())
    return replace(
        finding, columns=tuple(key for column in columns for key in column.columns), table=cohort.name
    )
