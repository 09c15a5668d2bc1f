"""A table with its mapping applied: only what is settled is converted, and the rest is listed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ssm_local.cells.numbers import MISSING_PATTERN
from ssm_local.cells.units import DATE, is_age
from ssm_local.core.errors import SsmError
from ssm_local.core.progress import Progress, silent
from ssm_local.core.status import Status
from ssm_local.harmonize.ages import protect_ages
from ssm_local.harmonize.converting import (
    IN_MAPPING,
    constant_values,
    convert_link,
    count_from_index,
    holds_dates,
    index_days,
)
from ssm_local.harmonize.findings import Finding, Severity, Topic, about, rows_where
from ssm_local.harmonize.merging import merge_columns
from ssm_local.harmonize.mismatch import drift, sensitive_notes
from ssm_local.harmonize.variable_column import Rank, VariableColumn, resolve, uniform
from ssm_local.mapping.header_units import header_units
from ssm_local.mapping.mapping import Link, Mapping
from ssm_local.mapping.proposer import DOUBTS, held_back_as
from ssm_local.mapping.roles import counts_from_elsewhere, index_event
from ssm_local.standards.graph import is_one_per_case
from ssm_local.standards.standard import Standard, Variable
from ssm_local.tables.codes import Codes, Floats, Mask, largest_in_case, matching
from ssm_local.tables.encoded import CodedColumn, EncodedTable

RecordKind = tuple[str, str]  # A node and a group: the feeds of one kind make one record.

CONFLICT_FIX = f"correct the table, or give the link a condition {IN_MAPPING}"
_VITAL_STATUS = "demographic.vital_status"
_BY_VISIT = "if each row is a visit, Dead beats Alive; say so with --record-per-row follow_up"
_KEEP = "if it may be shared, confirm it with --keep-sensitive"
HELD_KEY_FIX = f"choose another with --case-key, or, {_KEEP}"
CONFIRM_KEY_FIX = "confirm it, or choose another, with --case-key"


@dataclass(frozen=True, eq=False)
class Cohort:
    name: str
    standard: Standard
    cells: EncodedTable
    mapping: Mapping
    key: CodedColumn | None  # None when there is no case key that may be written.
    keyless: Mask  # The rows that name no case.
    cases: Codes  # Each row's case. A row that names none is a case of its own.
    applied: dict[Link, VariableColumn]  # Before ages are protected, so for counting alone.
    feeds: list[VariableColumn]
    constants: list[VariableColumn]
    findings: list[Finding]

    @cached_property
    def kinds(self) -> dict[RecordKind, dict[str, list[VariableColumn]]]:
        """The feeds of each kind of record, by variable name."""
        kinds: dict[RecordKind, dict[str, list[VariableColumn]]] = defaultdict(dict)
        for feed in self.feeds:
            kinds[feed.variable.node, feed.group].setdefault(feed.variable.name, []).append(feed)
        return dict(kinds)

    def constants_of(self, node: str, group: str) -> dict[str, VariableColumn]:
        """The node's constants, with the group's own in their place."""
        ours = [feed for feed in self.constants if feed.variable.node == node and feed.group in ("", group)]
        return {feed.variable.name: feed for feed in sorted(ours, key=lambda feed: feed.group)}

    def rows_of(self, kind: RecordKind) -> Mask:
        """The rows that have something to say of this kind of record. A missing cell says nothing."""
        limit = Rank.UNSETTLED if is_one_per_case(self.standard, kind[0]) else Rank.PLACEHOLDER
        rows = np.zeros(len(self.cases), bool)
        for feeds in self.kinds.get(kind, {}).values():
            for feed in feeds:
                rows |= feed.row_ranks < limit
        return rows


def apply_mapping(
    standard: Standard, cells: EncodedTable, mapping: Mapping, name: str, progress: Progress = silent
) -> Cohort:
    cells.load((key for key in mapping.used_columns if key in cells.columns), progress)
    return _Application(standard, cells, mapping).run(name, progress)


def changes_by_visit(feeds: Sequence[VariableColumn], mapping: Mapping) -> bool:
    """Whether they are the vital status at each visit. `resolve` then gives Dead, which sorts last."""
    return [feed.variable.id for feed in feeds] == [_VITAL_STATUS] and "follow_up" in mapping.record_per_row


def _missing(column: CodedColumn) -> Mask:
    return matching(column.distinct, f"^(?:{MISSING_PATTERN})$")[column.codes]


class _Application:
    def __init__(self, standard: Standard, cells: EncodedTable, mapping: Mapping) -> None:
        self._standard, self._cells, self._mapping = standard, cells, mapping
        self._findings: list[Finding] = []

    def run(self, name: str, progress: Progress) -> Cohort:
        mapping = self._mapping
        key, keyless, cases = self._cases
        applied = {}
        for done, link in enumerate(mapping.links):
            progress("Converting cells", done, len(mapping.links))
            if variable := self._usable(link):
                applied[link] = self._feed(link, variable)
        constants = list(self._constants())
        feeds, clashes = merge_columns(applied)
        feeds += list(header_units(feeds, mapping, self._cells, self._standard))
        feeds, changes = protect_ages([*constants, *feeds], cases, self._standard)
        constants, feeds = feeds[: len(constants)], feeds[len(constants) :]
        findings = [
            *self._findings,
            *clashes,
            *changes,
            *self._conflicts(feeds, cases),
            *drift(mapping, self._cells, self._standard),
            *sensitive_notes(mapping, self._cells),
        ]
        findings = [replace(finding, table=name) for finding in findings]
        return Cohort(
            name,
            self._standard,
            self._cells,
            mapping,
            key,
            keyless,
            cases,
            applied,
            feeds,
            constants,
            findings,
        )

    @cached_property
    def _cases(self) -> tuple[CodedColumn | None, Mask, Codes]:
        role, rows = self._mapping.case_key, self._cells.rows
        if role is None:
            return None, np.ones(rows, bool), np.arange(rows)
        if role.column not in self._cells.columns:
            raise SsmError(
                f"{self._cells.table.name} has no column {str(role.column)!r}, the mapping's case key."
            )
        about_key = Finding(Severity.REVIEW, Topic.CASE_KEY, "", columns=(role.column,))
        sensitive = self._cells.sampled_profile(role.column).sensitive
        held = bool(sensitive) and role.column not in self._mapping.keep_sensitive
        if held:
            message, fix = f"left out: the case key may identify people ({sensitive})", HELD_KEY_FIX
            self._findings.append(replace(about_key, topic=Topic.SENSITIVE, message=message, fix=fix))
        elif not role.confirmed:
            message, fix = "taken as the case key", CONFIRM_KEY_FIX
            self._findings.append(replace(about_key, severity=Severity.NOTE, message=message, fix=fix))
        key = self._cells[role.column]
        keyless = _missing(key)
        if keyless.any() and not held:
            severity = Severity.REVIEW if role.confirmed else Severity.NOTE
            message, fix = "the case key is missing", "fill it in"
            fix += ": such a row cannot enter a submission" if self._standard.is_gdc else ""
            self._findings.append(
                replace(about_key, severity=severity, message=message, fix=fix, rows=rows_where(keyless))
            )
        return (
            None if held else key,
            keyless,
            np.where(keyless, len(key.distinct) + keyless.cumsum(), key.codes),
        )

    def _usable(self, link: Link) -> Variable | None:
        """The link's variable, if the link can be applied."""
        variable = self._standard.find(link.target)
        needed = [link.column, *(condition.column for condition in link.when)]
        topic = Topic.COLUMN
        if link.status == Status.NO_MATCH:
            return None
        if absent := [column for column in needed if column not in self._cells.columns]:
            cause, fix = (
                f"the table has no column {str(absent[0])!r}",
                f"rename or remove the link {IN_MAPPING}",
            )
        elif not variable:
            cause = f"{self._standard.name} {self._standard.version} has no such variable"
            fix = f"choose another target {IN_MAPPING}"
        elif sensitive := held_back_as(link, self._mapping, variable, self._cells):
            topic, cause, fix = Topic.SENSITIVE, f"it may identify people ({sensitive})", _KEEP
        elif origin := self._other_origin(link, variable):
            cause = f"it counts from {origin}, which is not the index date"
            fix = f"choose that date with --index-date; or remove the link {IN_MAPPING}"
        elif link.status == Status.REVIEW:
            cause = link.reason if link.reason in DOUBTS else "the match is in review"
            fix = f"confirm, change or remove the link {IN_MAPPING}"
        else:
            return variable
        self._findings.append(about(link, Severity.REVIEW, topic, f"not written: {cause}", fix))
        return None

    def _other_origin(self, link: Link, variable: Variable) -> str:
        is_interval = variable.is_gdc and variable.name.startswith("days_to_") and not is_age(variable)
        is_counted = is_interval and link.values.unit != DATE
        return counts_from_elsewhere(link.column, self._mapping) if is_counted else ""

    def _feed(self, link: Link, variable: Variable) -> VariableColumn:
        feed, findings = convert_link(link, variable, self._cells)
        self._findings += findings
        if not holds_dates(feed):
            return feed
        cause = self._cannot_count(link)
        feed, findings = count_from_index(
            feed, link, np.full(len(feed.codes), np.nan) if cause else self._index
        )
        if cause:
            fix = "confirm the column from which days are counted with --index-date"
            findings = [replace(finding, message=f"not written: {cause}", fix=fix) for finding in findings]
        self._findings += findings
        return feed

    def _cannot_count(self, link: Link) -> str:
        index = self._mapping.index_date
        if not index or index.column not in self._cells.columns:
            return "dates need an index date"
        if not index.confirmed:
            return f"the index date, {str(index.column)!r}, is not confirmed"
        from_birth = link.column != index.column and index_event(self._mapping) == "Diagnosis"
        if link.target == "diagnosis.age_at_diagnosis" and not from_birth:
            return "an age at diagnosis needs dates of birth, and the diagnosis as the index date"
        return ""

    @cached_property
    def _index(self) -> Floats:
        index = self._mapping.index_date
        assert index
        settled = (link.values for link in self._mapping.links_of(index.column))
        orders = (values.date_order for values in settled if values.status == Status.MATCHED)
        days = index_days(replace(index, date_order=index.date_order or next(orders, None)), self._cells)
        if not (self._mapping.case_key and self._mapping.case_key.confirmed):
            return days
        cases = self._cases[2]  # A row that has no index date takes its case's, if the case has only one.
        latest, earliest = largest_in_case(days, cases), -largest_in_case(-days, cases)
        is_blank = _missing(self._cells[index.column])
        return np.where(is_blank & (latest == earliest), latest, days)

    def _constants(self) -> Iterator[VariableColumn]:
        for constant in self._mapping.constants:
            if constant.status == Status.REVIEW:
                message, fix = "not written: the constant is in review", f"confirm it {IN_MAPPING}"
                self._findings.append(
                    Finding(Severity.REVIEW, Topic.COLUMN, message, fix, (), constant.target, constant.group)
                )
            if constant.status != Status.MATCHED:
                continue
            variable = self._standard.variable(constant.target)
            values = constant_values(constant.value, variable)
            yield uniform(
                variable, constant.group, values, Rank.EXACT if values else Rank.EMPTY, self._cells.rows
            )

    def _conflicts(self, feeds: list[VariableColumn], cases: Codes) -> Iterator[Finding]:
        """Values that differ between the rows of a case, in the nodes of which a case has one."""
        role, sizes = self._mapping.case_key, np.bincount(cases)
        if not role or sizes.max(initial=0) < 2:
            return
        severity = Severity.ERROR if role.confirmed else Severity.REVIEW
        for feed in feeds:
            if is_one_per_case(self._standard, feed.variable.node):
                conflicts = resolve([feed], cases, len(sizes)).conflicts
                if conflicts.any() and not changes_by_visit([feed], self._mapping):
                    message, rows = "the rows of a case give different values", rows_where(conflicts[cases])
                    yield Finding(
                        severity,
                        Topic.CONFLICT,
                        message,
                        f"{_BY_VISIT}; or {CONFLICT_FIX}"
                        if feed.variable.id == _VITAL_STATUS
                        else CONFLICT_FIX,
                        feed.columns,
                        feed.variable.id,
                        feed.group,
                        rows,
                    )
