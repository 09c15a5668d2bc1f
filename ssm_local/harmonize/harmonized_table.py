"""Lays out the harmonized table: a row for each input row, and a column for each variable."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ssm_local.core.remedies import edit
from ssm_local.core.text import spreadsheet_safe
from ssm_local.harmonize.cohort import Cohort
from ssm_local.harmonize.findings import Finding, Severity, Topic, about_column, rows_where
from ssm_local.harmonize.variable_column import Rank, Values, VariableColumn, split
from ssm_local.mapping.mapping import GENERATED
from ssm_local.standards.profile import ID
from ssm_local.standards.standard import ValueType, Variable
from ssm_local.tables.arrays import matching, numeric_array, text_array
from ssm_local.tables.codes import Codes

ORIGIN, PART = "cohort", "part"
_VALUES_AT_A_TIME = 20_000
MAY_RUN = r"^\s*[=+@-]"  # Texts that a spreadsheet might take for a formula.


class OutputColumn(NamedTuple):
    type: ValueType
    codes: Codes  # Each row's place in `texts`.
    texts: pa.Array  # An empty text is an empty cell.
    feed: VariableColumn | None = None


@dataclass(frozen=True)
class HarmonizedTable:
    types: dict[str, ValueType]  # Every column, in order.
    parts: list[dict[str, OutputColumn]]  # One for each cohort, with every column.
    findings: list[Finding]
    key: str = ""  # The column that holds the case key.

    @property
    def rows(self) -> int:
        return sum(map(rows_in, self.parts))


def rows_in(part: dict[str, OutputColumn]) -> int:
    return next((len(column.codes) for column in part.values()), 0)


def as_text(values: Values) -> str:
    """Values as text, several joined by `|`."""
    return "|".join(map(_spelt, values))


def _spelt(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def lay_out(cohorts: Sequence[Cohort]) -> HarmonizedTable:
    slots = [list(_slots(cohort)) for cohort in cohorts]
    names = _Names([feeds[0] for of_cohort in slots for feeds in of_cohort], cohorts)
    parts, findings = [], []
    for cohort, of_cohort in zip(cohorts, slots, strict=True):
        part = (
            {ORIGIN: _filled(cohort.name, len(cohort.cases))}
            if len(cohorts) > 1 or cohort.mapping.cohort
            else {}
        )
        if cohort.cells.table.parts:
            part[PART] = OutputColumn(ValueType.TEXT, cohort.cells.row_parts, text_array(cohort.cells.parts))
        if cohort.key and not _key_is_written(cohort):
            part[names.key] = OutputColumn(ValueType.TEXT, cohort.key.codes, cohort.key.distinct)
        for feeds in of_cohort:
            name = names.of(feeds[0])
            for feed in feeds:
                unique = _unused(name, feed, part)
                part[unique] = _column(feed)
                if unique != name:
                    message = f"another column feeds this variable too, so this one is written as {unique!r}"
                    findings.append(_note(cohort, feed, Topic.CONFLICT, message))
        for feed in cohort.carried:
            part[_unused(feed.variable.name, feed, part)] = _column(feed)
        parts.append(part)
    types = _types(parts, first=(ORIGIN, PART, names.key))
    whole = [
        {name: part.get(name) or _filled("", len(cohort.cases)) for name in types}
        for cohort, part in zip(cohorts, parts, strict=True)
    ]
    return HarmonizedTable(types, whole, findings, names.key_in(cohorts[0], slots[0]))


def formula_findings(cohort: Cohort) -> Iterator[Finding]:
    """Where CSV and TSV get a leading apostrophe."""
    message = "a table in CSV or TSV gets a leading ', so that no spreadsheet runs the cell"
    texts = [
        (feed, _column(feed))
        for feed in (*cohort.feeds, *cohort.carried)
        if feed.variable.type == ValueType.TEXT
    ]
    sources = [(feed.columns, column.codes, column.texts) for feed, column in texts]
    if cohort.key and cohort.mapping.case_key:
        sources.append(((cohort.mapping.case_key.column,), cohort.key.codes, cohort.key.distinct))
    for columns, codes, distinct in sources:
        runs = matching(distinct, MAY_RUN).copy()
        for place in np.flatnonzero(runs).tolist():
            runs[place] = spreadsheet_safe(text := distinct[place].as_py()) != text
        if (rows := runs[codes]).any():
            yield Finding(
                Severity.NOTE, Topic.CHANGE, message, (), columns, rows=rows_where(rows), table=cohort.name
            )


def _key_is_written(cohort: Cohort) -> bool:
    """In a standard with no case node, the case key may be written as a variable already."""
    key = cohort.mapping.case_key
    fed = {column for feed in cohort.feeds if not feed.variable.values for column in feed.columns}
    return not cohort.standard.roles.case_id and key is not None and key.column in fed


def _slots(cohort: Cohort) -> Iterator[list[VariableColumn]]:
    """The feeds of each variable in each group, exact first and empty last, with constants filled in."""
    slots: dict[tuple[str, str], list[VariableColumn]] = {}
    for feed in cohort.feeds:
        slots.setdefault((feed.variable.id, feed.group), []).append(feed)
    for feeds in slots.values():
        if len(feeds) > 1:
            feeds.sort(key=lambda f: ((f.row_ranks >= Rank.PLACEHOLDER).all(), Rank.APPROXIMATE in f.ranks))
    fed = {node for node, _ in cohort.kinds}
    alone = [(feed.variable.node, "") for feed in cohort.constants if feed.variable.node not in fed]
    for node, group in dict.fromkeys([*cohort.kinds, *alone]):
        everywhere = not node or cohort.standard.graph.describes_every_case(node)
        for constant in cohort.constants_of(node, group).values():
            rows = np.ones(len(cohort.cases), bool) if everywhere else cohort.rows_of((node, group))
            feeds = slots.get((constant.variable.id, group), [])
            beside = feeds or [feed for each in cohort.kinds.get((node, group), {}).values() for feed in each]
            parts = [column.part for feed in beside for column in feed.columns]
            rows &= cohort.cells.rows_in(*parts or [cohort.mapping.main_part])
            for feed in feeds:
                rows &= feed.row_ranks == Rank.EMPTY
            if feeds:
                feeds[0] = feeds[0].filled_from(constant, rows)
            elif constant.values[0]:
                slots[constant.variable.id, group] = [replace(constant, group=group).emptied(~rows)]
    yield from slots.values()


class _Names:
    """A column is named by its variable, and by its node and group only where that is not enough."""

    def __init__(self, feeds: Sequence[VariableColumn], cohorts: Sequence[Cohort]) -> None:
        keys = [
            cohort.mapping.case_key.column for cohort in cohorts if cohort.key and cohort.mapping.case_key
        ]
        case_id = self._case_id = cohorts[0].standard.find(cohorts[0].standard.roles.case_id)
        self.key = (
            case_id.name
            if case_id
            else (ID if keys[0] == GENERATED else str(keys[0]._replace(part="")))
            if keys
            else ""
        )
        variables = {feed.variable.id: feed.variable for feed in feeds} | (
            {case_id.id: case_id} if case_id and keys else {}
        )
        self._nodes = Counter(variable.name for variable in variables.values())
        self._groups = Counter(target for target, _ in {(feed.variable.id, feed.group) for feed in feeds})

    def key_in(self, cohort: Cohort, slots: Sequence[Sequence[VariableColumn]]) -> str:
        if not _key_is_written(cohort):
            return self.key
        return next(
            self.of(f) for feeds in slots for f in feeds if not set(f.columns).isdisjoint(cohort.mapping.keys)
        )

    def of(self, feed: VariableColumn) -> str:
        name = self._variable(feed.variable)
        return f"{name} ({feed.group})" if feed.group and self._groups[feed.variable.id] > 1 else name

    def _variable(self, variable: Variable) -> str:
        return (
            variable.id if self._nodes[variable.name] > 1 and variable is not self._case_id else variable.name
        )


def _unused(name: str, feed: VariableColumn, taken: dict[str, OutputColumn]) -> str:
    while name in taken:
        name = f"{name} ({', '.join(map(str, feed.columns))})"
    return name


def _column(feed: VariableColumn) -> OutputColumn:
    numbers, others = split(feed.values)
    several, spelt = any(len(values) > 1 for values in others), map(as_text, others)
    texts = [numeric_array(numbers).cast(pa.string())]
    while some := list(islice(spelt, _VALUES_AT_A_TIME)):
        texts.append(text_array(some))
    return OutputColumn(
        ValueType.TEXT if several else feed.variable.type, feed.codes, pa.concat_arrays(texts), feed
    )


def _filled(text: str, rows: int) -> OutputColumn:
    return OutputColumn(ValueType.TEXT, np.zeros(rows, np.uint8), text_array([text]))


def _types(parts: Sequence[dict[str, OutputColumn]], first: Sequence[str]) -> dict[str, ValueType]:
    types: dict[str, ValueType] = {}
    for part in parts:
        for name, column in part.items():
            types[name] = column.type if types.get(name, column.type) == column.type else ValueType.TEXT
    return {name: types[name] for name in first if name in types} | types


def _note(cohort: Cohort, feed: VariableColumn, topic: Topic, message: str) -> Finding:
    remedy = edit("to keep one alone, remove the other link")
    return replace(about_column(feed, Severity.NOTE, topic, message, remedy), table=cohort.name)
