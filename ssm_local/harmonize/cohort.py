"""A table with its mapping applied: only what is settled is converted, and the rest is listed."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pyarrow as pa

from ssm_local.cells.missing import is_missing
from ssm_local.cells.units import DATE
from ssm_local.core.errors import SsmError
from ssm_local.core.progress import Progress, silent
from ssm_local.core.remedies import Remedy, Step, correct, edit, option
from ssm_local.core.status import DecidedBy, Status
from ssm_local.harmonize.converting import (
    constant_values,
    convert_link,
    count_from_index,
    holds_dates,
    index_days,
)
from ssm_local.harmonize.findings import Finding, Severity, Topic, about, about_column, rows_where
from ssm_local.harmonize.merging import merge_columns
from ssm_local.harmonize.mismatch import mismatches
from ssm_local.harmonize.selection import selected
from ssm_local.harmonize.variable_column import Rank, VariableColumn, resolve, uniform
from ssm_local.mapping.derived_cells import BoundFormula
from ssm_local.mapping.embedded_keys import with_key_replaced
from ssm_local.mapping.held_back import HOLDS_KEY, as_copy, gets_pseudonyms, held_back_as, key_held_back_as
from ssm_local.mapping.link_cells import is_replaced
from ssm_local.mapping.mapping import GENERATED, Link, Mapping
from ssm_local.mapping.shaping import Shaped
from ssm_local.meaning.origins import BIRTH, DIAGNOSIS
from ssm_local.standards.standard import Standard, ValueType, Variable
from ssm_local.standards.table_profile import fits
from ssm_local.tables.arrays import matching, text_array
from ssm_local.tables.codes import Codes, Floats, Mask, filled_within_case
from ssm_local.tables.encoded import CodedColumn
from ssm_local.tables.table import ColumnKey
from ssm_local.values.value_map import ValueMap

RecordKind = tuple[str, str]  # A node and a group: the feeds of one kind make one record.
Pseudonymize = Callable[[CodedColumn], pa.Array]  # Gives a text for each distinct cell of a case key.


SETTLE_CONFLICT = correct("correct the table"), edit("give the link a condition")
_KEEP = Remedy(Step.KEEP_SENSITIVE, "if it may be shared, let it through")
SETTLE_HELD_KEY = (
    Remedy(Step.PSEUDONYMIZE, "write pseudonyms"),
    Remedy(Step.CASE_KEY, "choose another"),
    _KEEP,
)
CONFIRM_KEY = Remedy(Step.CASE_KEY, "confirm it, or choose another,")


@dataclass(frozen=True, eq=False)
class Cohort:
    name: str
    standard: Standard
    cells: Shaped
    mapping: Mapping
    key: CodedColumn | None  # As it is written, so perhaps as pseudonyms. None when it may not be.
    keyless: Mask  # The rows that name no case.
    cases: Codes  # Each row's case. A row that names none is a case of its own.
    applied: dict[Link, VariableColumn]  # Before ages are protected, so for counting alone.
    feeds: list[VariableColumn]
    constants: list[VariableColumn]
    findings: list[Finding]
    denied: Sequence[Finding] = ()  # The checks that its rows fail. In a submission they are errors.
    age_at_index: Floats | None = None  # Of each row, in days, where ages are protected.
    carried: Sequence[VariableColumn] = ()  # For the harmonized table alone.
    left_out: Sequence[Finding] = ()  # On the file's rows that it does not hold.

    @cached_property
    def kinds(self) -> dict[RecordKind, dict[str, list[VariableColumn]]]:
        """The feeds of each kind of record, by variable name."""
        kinds: dict[RecordKind, dict[str, list[VariableColumn]]] = defaultdict(dict)
        for feed in self.feeds:
            kinds[feed.variable.node, feed.group].setdefault(feed.variable.name, []).append(feed)
        return dict(kinds)

    @property
    def index_event(self) -> str:
        return self.mapping.index_event(self.standard.roles.index_event)

    def has_row_records(self, node: str) -> Mask:
        """The rows that are each a record of the node."""
        return self.cells.rows_in(*(p for p in self.cells.parts if self.mapping.has_record_per_row(node, p)))

    def constants_of(self, node: str, group: str) -> dict[str, VariableColumn]:
        """The node's constants, with the group's own in their place."""
        ours = [feed for feed in self.constants if feed.variable.node == node and feed.group in ("", group)]
        return {feed.variable.name: feed for feed in sorted(ours, key=lambda feed: feed.group)}

    def rows_of(self, kind: RecordKind) -> Mask:
        """The rows that have something to say of this kind of record. A missing cell says nothing."""
        limit = Rank.UNSETTLED if self.standard.graph.is_one_per_case(kind[0]) else Rank.PLACEHOLDER
        rows = np.zeros(len(self.cases), bool)
        for feeds in self.kinds.get(kind, {}).values():
            for feed in feeds:
                rows |= feed.row_ranks < limit
        return rows


def apply_mapping(
    standard: Standard,
    cells: Shaped,
    mapping: Mapping,
    name: str,
    progress: Progress = silent,
    pseudonymize: Pseudonymize | None = None,
) -> Cohort:
    """`checked` must follow, before anything is written."""
    cells.load((key for key in mapping.used_columns if key in cells.columns), progress)
    if mapping.prefix_ids and not mapping.cohort:
        raise SsmError(
            f"Identifiers take the cohort's name as their prefix. Give it with {option('cohorts')}."
        )
    cells, left_out = selected(cells, mapping, standard)
    cohort = _Application(standard, cells, mapping, pseudonymize).run(name, progress)
    return replace(cohort, left_out=[replace(finding, table=name) for finding in left_out])


def changes_by_visit(feeds: Sequence[VariableColumn], mapping: Mapping, standard: Standard) -> bool:
    """Whether they are the vital status at each visit. `resolve` then gives Dead, which sorts last."""
    is_status = [feed.variable.id for feed in feeds] == [standard.roles.vital_status]
    visit = standard.profile.graph.visit
    return is_status and all(mapping.has_record_per_row(visit, column.part) for column in feeds[0].columns)


class _Application:
    def __init__(
        self, standard: Standard, cells: Shaped, mapping: Mapping, pseudonymize: Pseudonymize | None
    ) -> None:
        self._standard, self._cells, self._mapping = standard, cells, mapping
        self._pseudonymize = pseudonymize
        self._findings: list[Finding] = []

    def run(self, name: str, progress: Progress) -> Cohort:
        mapping = self._mapping
        key, keyless, cases = self._cases
        applied = {}
        for done, link in enumerate(mapping.links):
            progress("Converting cells", done, len(mapping.links))
            if variable := self._usable(link):
                applied[link] = self._feed(link, variable)
        constants, carried = list(self._constants()), list(self._carried())
        feeds, clashes = merge_columns(applied)
        feeds += merge_columns(dict(self._implied(applied)))[0]
        findings = [
            *self._findings,
            *clashes,
            *self._conflicts(feeds, cases),
            *mismatches(mapping, self._cells, self._standard),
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
            carried=carried,
        )

    @cached_property
    def _cases(self) -> tuple[CodedColumn | None, Mask, Codes]:
        role, rows = self._mapping.case_key, self._cells.rows
        if role is None:
            if self._mapping.pseudonymize:
                remedy = Remedy(Step.CASE_KEY, "name its column")
                self._findings.append(
                    Finding(Severity.ERROR, Topic.CASE_KEY, "pseudonyms need a case key", (remedy,))
                )
            return None, np.ones(rows, bool), np.arange(rows)
        if role.column not in self._cells.columns:
            raise SsmError(
                f"{self._cells.table.name} has no column {str(role.column)!r}, the mapping's case key."
            )
        key, held = self._cells[role.column], key_held_back_as(self._mapping, self._cells)
        keyless = key.missing
        about_key = partial(Finding, topic=Topic.CASE_KEY, columns=(role.column,))
        if self._mapping.pseudonymize:
            assert self._pseudonymize
            key = CodedColumn(key.codes, self._pseudonymize(key))
            self._findings.append(about_key(Severity.NOTE, message="written as pseudonyms"))
        if self._mapping.prefix_ids:
            prefix = f"{self._mapping.cohort}-"
            ids = ["" if is_missing(text) else prefix + text for text in key.distinct.to_pylist()]
            key = CodedColumn(key.codes, text_array(ids))
        if role.column == GENERATED:
            message = "each row is a case, named by its number: a later extract must keep the rows' order"
            self._findings.append(Finding(Severity.NOTE, Topic.CASE_KEY, message))
        if held:
            message = f"left out: the case key may identify people ({held})"
            self._findings.append(
                about_key(Severity.REVIEW, topic=Topic.SENSITIVE, message=message, remedies=SETTLE_HELD_KEY)
            )
        elif not role.confirmed:
            self._findings.append(
                about_key(Severity.NOTE, message="taken as the case key", remedies=(CONFIRM_KEY,))
            )
        if keyless.any() and not held:
            severity = Severity.REVIEW if role.confirmed else Severity.NOTE
            remedy = correct(
                "fill it in" + ": such a row cannot enter a submission" * self._standard.profile.exports
            )
            self._findings.append(
                about_key(
                    severity, message="the case key is missing", remedies=(remedy,), rows=rows_where(keyless)
                )
            )
        return (
            None if held else key,
            keyless,
            np.where(keyless, len(key.distinct) + keyless.cumsum(), key.codes),
        )

    def _usable(self, link: Link) -> Variable | None:
        """The link's variable, if the link can be applied."""
        variable = self._standard.find(link.target)
        needed = [link.column, *link.other_columns]
        topic = Topic.COLUMN
        if link.status == Status.NO_MATCH:
            return None
        if variable and self._is_numbered_in_export(link, variable):
            message = "not written to the harmonized table: the variable takes a number"
            self._findings.append(about(link, Severity.NOTE, Topic.CASE_KEY, message))
            return None
        if is_replaced(link, self._mapping, self._cells):
            self._findings.append(
                about(link, Severity.NOTE, Topic.DERIVED, "a formula of this column takes its place")
            )
            return None
        if link.status == Status.REVIEW and self._mapping.is_derived(link.column):
            remedy = Remedy(Step.DERIVE, "to write it, accept it", str(link.column))
            message = f"can be derived: {link.reason or 'its formula is in review'}"
            self._findings.append(about(link, Severity.NOTE, Topic.DERIVED, message, remedy))
            return None
        if link.column not in self._cells.columns and self._mapping.is_derived(link.column):
            cause, remedies = self._fault_of_formula(link.column), [edit("correct the formula")]
        elif absent := [column for column in needed if column not in self._cells.columns]:
            cause, remedies = (
                f"the table has no column {str(absent[0])!r}",
                [edit("rename or remove the link")],
            )
        elif not variable:
            cause = f"{self._standard.name} {self._standard.version} has no such variable"
            remedies = [edit("choose another target")]
        elif sensitive := held_back_as(link, self._mapping, variable, self._cells):
            topic, cause, remedies = Topic.SENSITIVE, f"it may identify people ({sensitive})", [_KEEP]
            if sensitive == HOLDS_KEY and self._mapping.pseudonymize:
                topic, cause, remedies = Topic.COLUMN, "a pseudonym is no number", [edit("remove the link")]
        elif self._counts_from_elsewhere(link):
            cause = f"it counts from {link.origin.lower()}, which is not the index date"
            remedies = [Remedy(Step.INDEX_DATE, "choose that date"), edit("remove the link")]
        elif link.status == Status.REVIEW:
            cause = "; ".join(link.cautions) or "the match is in review"
            remedies = [edit("confirm, change or remove the link")]
        else:
            return variable
        self._findings.append(about(link, Severity.REVIEW, topic, f"not written: {cause}", *remedies))
        return None

    def _is_numbered_in_export(self, link: Link, variable: Variable) -> bool:
        """Whether it takes a case key of text to a patient's id that is a number."""
        is_id = variable.is_numeric and fits(variable, self._standard.profile.tables.patient_id)
        if not (is_id and link.column in self._mapping.keys and link.column in self._cells.columns):
            return False
        return self._mapping.pseudonymize or bool(matching(self._cells[link.column].distinct, r"\pL").any())

    def _fault_of_formula(self, column: ColumnKey) -> str:
        try:
            for each in (each for each in self._mapping.derived if each.column == column):
                BoundFormula(each.formula, self._cells.base, self._mapping, self._standard)
        except SsmError as error:
            return f"its formula cannot be used. {str(error).rstrip('.')}"
        return "its formula cannot be used"

    def _carried(self) -> Iterator[VariableColumn]:
        for column in self._mapping.carry:
            link, variable = as_copy(column)
            if column not in self._cells.columns:
                topic, cause, remedy = (
                    Topic.COLUMN,
                    "the table has no such column",
                    edit("remove it from `carry`"),
                )
            elif held := held_back_as(link, self._mapping, variable, self._cells):
                topic, cause, remedy = Topic.SENSITIVE, f"it may identify people ({held})", _KEEP
            else:
                yield self._feed(link, variable)
                continue
            self._findings.append(
                Finding(Severity.REVIEW, topic, f"not carried along: {cause}", (remedy,), (column,))
            )

    def _counts_from_elsewhere(self, link: Link) -> bool:
        if not link.origin or link.values.unit == DATE:
            return False
        index, day_0 = self._mapping.index_date, self._mapping.index_event(self._standard.roles.index_event)
        is_known = day_0 and not (index and not index.confirmed)
        return link.origin == BIRTH or bool(is_known and day_0.casefold() != link.origin.casefold())

    def _implied(self, applied: dict[Link, VariableColumn]) -> Iterator[tuple[Link, VariableColumn]]:
        """What links imply beside each of their values, unless a link or a constant gives that variable."""
        given = {(link.target, link.group) for link in self._mapping.links}
        constants = {(constant.target, constant.group) for constant in self._mapping.constants}
        for link, feed in applied.items():
            for target, value in link.implies:
                variable = self._standard.variable(target)
                if (variable.id, link.group) not in given | constants and (variable.id, "") not in constants:
                    values = constant_values(value, variable)
                    everywhere = uniform(variable, link.group, values, Rank.EXACT, self._cells.rows)
                    beside = replace(everywhere, columns=feed.columns).emptied(
                        feed.row_ranks >= Rank.PLACEHOLDER
                    )
                    yield replace(link, target=variable.id), beside

    def _feed(self, link: Link, variable: Variable) -> VariableColumn:
        role, key, column = self._mapping.case_key, self._cases[0], None
        if role and key and gets_pseudonyms(link, self._mapping, variable, self._cells):
            link = replace(link, values=ValueMap()) if link.column in self._mapping.keys else link
            column = with_key_replaced(self._cells[link.column], self._cells[role.column], key.distinct)
            self._findings.append(
                about(link, Severity.NOTE, Topic.CHANGE, "pseudonyms stand for the case key in it")
            )
        elif key and self._mapping.prefix_ids and link.column in self._mapping.keys and not variable.values:
            column = key
        read_as = variable
        if self._standard.profile.tables.coding_of(variable) and any(c.value for c in link.values.cells):
            read_as = replace(
                variable, type=ValueType.CATEGORY
            )  # A new number is a code, and no concept's id.
        feed, findings = convert_link(link, read_as, self._cells, column)
        if read_as is not variable:
            ids = [
                tuple(v for value in vs for v in constant_values(str(value), variable)) for vs in feed.values
            ]
            feed = replace(feed, variable=variable, values=ids)
        self._findings += findings
        if (failed := self._cells.failures(link.column)).any():
            message = "not written: the formula cannot be worked out from these cells"
            remedies = correct("correct them"), edit("settle its inputs, or change the formula,")
            finding = about(link, Severity.REVIEW, Topic.DERIVED, message, *remedies)
            self._findings.append(replace(finding, rows=rows_where(failed)))
            feed = feed.emptied(failed, Rank.UNSETTLED)
        if not holds_dates(feed):
            return feed
        cause = self._cannot_count(link)
        feed, findings = count_from_index(
            feed, link, np.full(len(feed.codes), np.nan) if cause else self._index
        )
        if cause:
            remedy = Remedy(Step.INDEX_DATE, "confirm the column from which days are counted")
            findings = [replace(f, message=f"not written: {cause}", remedies=(remedy,)) for f in findings]
        self._findings += findings
        return feed

    def _cannot_count(self, link: Link) -> str:
        index = self._mapping.index_date
        if not index or index.column not in self._cells.columns:
            return "dates need an index date"
        if not index.confirmed:
            return f"the index date, {str(index.column)!r}, is not confirmed"
        roles = self._standard.roles
        from_birth = link.column != index.column and self._mapping.index_event(roles.index_event) == DIAGNOSIS
        if link.target == roles.age_at_diagnosis and not from_birth:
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
        return np.where(self._cells[index.column].missing, filled_within_case(days, self._cases[2]), days)

    def _constants(self) -> Iterator[VariableColumn]:
        # A constant stands in for an empty cell, and never for a column that has gone.
        gone = {link.target for link in self._mapping.links if link.column not in self._cells.columns}
        for constant in (constant for constant in self._mapping.constants if constant.target not in gone):
            if constant.status == Status.REVIEW:
                message, remedies = "not written: the constant is in review", (edit("confirm it"),)
                self._findings.append(
                    Finding(
                        Severity.REVIEW, Topic.COLUMN, message, remedies, (), constant.target, constant.group
                    )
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
        is_decided = role.confirmed and role.decided_by != DecidedBy.MODEL
        severity, standard = Severity.ERROR if is_decided else Severity.REVIEW, self._standard
        by_visit = Remedy(
            Step.RECORD_PER_ROW,
            "if each row is a visit, Dead beats Alive: say so",
            standard.profile.graph.visit,
        )
        for feed in feeds:
            if standard.graph.is_one_per_case(feed.variable.node):
                conflicts = resolve([feed], cases, len(sizes)).conflicts
                if conflicts.any() and not changes_by_visit([feed], self._mapping, standard):
                    first = (
                        [by_visit]
                        if by_visit.value and feed.variable.id == standard.roles.vital_status
                        else []
                    )
                    message, rows = (
                        "the rows of a case give different values",
                        rows_where(
                            conflicts[cases] & self._cells.rows_in(*(column.part for column in feed.columns))
                        ),
                    )
                    yield about_column(
                        feed, severity, Topic.CONFLICT, message, *first, *SETTLE_CONFLICT, rows=rows
                    )
