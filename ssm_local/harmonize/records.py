"""Turns a cohort's rows into the standard's records, each linked to its parent."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ssm_local.cells.missing import absence
from ssm_local.core.remedies import Remedy, Step, edit
from ssm_local.core.text import words
from ssm_local.harmonize.cohort import SETTLE_CONFLICT, Cohort, RecordKind, changes_by_visit
from ssm_local.harmonize.findings import Finding, Rows, Severity, Topic, about_column, rows_at, rows_where
from ssm_local.harmonize.harmonized_table import as_text
from ssm_local.harmonize.variable_column import Rank, Values, VariableColumn, resolve
from ssm_local.standards.profile import ID
from ssm_local.tables.codes import Codes, Mask


@dataclass(eq=False)
class Record:
    node: str
    group: str
    parent: Record | None
    rows: list[int]  # Counted from 0.
    values: dict[str, Values]  # A variable that is fed, and has no value here, holds ().
    id: str = ""
    stem: str = ""  # What its children's identifiers start with.


@dataclass(eq=False)
class _Layer:
    """All the records of one kind."""

    kind: RecordKind
    parent: _Layer | None
    owners: Codes  # Each row's record.
    stated: Mask  # The records that a cell or a constant calls for.
    needed: Mask  # The records that another hangs from.
    several_per_parent: bool
    records: dict[int, Record] = field(default_factory=dict)


def build_records(cohort: Cohort) -> tuple[list[Record], list[Finding]]:
    """The cohort must have a case key, and feeds for submittable variables alone."""
    builder = _Builder(cohort)
    return list(builder.records()), builder.findings


class _Builder:
    def __init__(self, cohort: Cohort) -> None:
        self._cohort = cohort
        self._standard = cohort.standard
        self._layers: dict[RecordKind, _Layer] = {}  # Parents come before their children.
        self.findings: list[Finding] = []

    def records(self) -> Iterator[Record]:
        cohort = self._cohort
        fed = {node for node, _ in cohort.kinds}
        unfed = {feed.variable.node for feed in cohort.constants} - fed
        alone = [(node, "") for node in sorted(unfed) if self._standard.graph.describes_every_case(node)]
        for kind in ((self._standard.graph.case, ""), *cohort.kinds, *alone):
            self._layer(kind)
        for layer in reversed(self._layers.values()):
            if layer.parent:
                layer.parent.needed[layer.parent.owners[(layer.stated | layer.needed)[layer.owners]]] = True
        for layer in self._layers.values():
            self._note_missing_parents(layer)
            yield from self._build(layer)

    def _layer(self, kind: RecordKind) -> _Layer:
        if kind in self._layers:
            return self._layers[kind]
        cohort, (node, group) = self._cohort, kind
        parent = self._layer(self._parent_kind(kind)) if node != self._standard.graph.case else None
        rows = len(cohort.cases)
        own = None  # What tells apart the records of one parent.
        if not self._standard.graph.is_one_per_case(node):
            if ids := cohort.kinds.get(kind, {}).get(ID):
                own = resolve(ids, np.arange(rows), rows).places
            elif node in cohort.mapping.record_per_row:
                own = np.arange(rows)
        owners = parent.owners if parent else cohort.cases
        if own is not None or not parent:
            keys = owners.astype(np.int64) * (rows + 1) + (0 if own is None else own)
            owners = np.unique(keys, return_inverse=True)[1]
        stated = np.zeros(int(owners.max(initial=-1)) + 1, bool)
        everywhere = node == self._standard.graph.case or self._constants_make_records(node, group)
        stated[owners[~cohort.keyless & (everywhere | cohort.rows_of(kind))]] = True
        self._layers[kind] = _Layer(kind, parent, owners, stated, np.zeros_like(stated), own is not None)
        return self._layers[kind]

    def _constants_make_records(self, node: str, group: str) -> bool:
        given = [feed.values[0] for feed in self._cohort.constants_of(node, group).values() if feed.values[0]]
        if self._standard.graph.is_one_per_case(node):
            return bool(given)
        telling = any(not absence(as_text(values)) and not isinstance(values[0], bool) for values in given)
        return (
            telling
            and not group
            and self._standard.graph.describes_every_case(node)
            and node not in self._cohort.mapping.record_per_row
        )

    def _parent_kind(self, kind: RecordKind) -> RecordKind:
        """The parent's record of the same group, or else the one with no group, or else the only one."""
        node = self._standard.graph.ancestors(kind[0])[0]
        groups = [group for other, group in self._cohort.kinds if other == node]
        if kind[1] in groups or "" in groups or not groups:
            return node, kind[1] if kind[1] in groups else ""
        if len(groups) > 1:
            message, remedy = f"it could belong to several {node} records", edit("give it its parent's group")
            self.findings.append(Finding(Severity.ERROR, Topic.VALIDATION, message, (remedy,), (), *kind))
        return node, groups[0]

    def _note_missing_parents(self, layer: _Layer) -> None:
        missing = (layer.needed & ~layer.stated)[layer.owners]
        if not missing.any():
            return
        remedies: tuple[Remedy, ...] = ()
        severity, message = Severity.NOTE, "created, for other records to hang from"
        if not self._cohort.mapping.create_parents:
            severity, message = Severity.ERROR, "other records need this parent, which no cell gives"
            remedies = (Remedy(Step.CREATE_PARENTS, "confirm that it is to be created"),)
        self.findings.append(
            Finding(severity, Topic.REQUIRED, message, remedies, (), *layer.kind, rows_where(missing))
        )

    def _build(self, layer: _Layer) -> Iterator[Record]:
        node, group = layer.kind
        present = layer.stated | layer.needed
        rows: dict[int, list[int]] = defaultdict(list)
        for row in np.flatnonzero(present[layer.owners]).tolist():
            rows[int(layer.owners[row])].append(row)
        columns = self._columns(layer, rows)
        for owner, own_rows in rows.items():
            parent = layer.parent.records[int(layer.parent.owners[own_rows[0]])] if layer.parent else None
            values = {name: column[owner] for name, column in columns.items()}
            layer.records[owner] = Record(node, group, parent, own_rows, values)
        records = list(layer.records.values())
        if layer.several_per_parent:
            records.sort(key=_in_time)
        yield from self._named(layer, self._split(layer, records))

    def _columns(self, layer: _Layer, rows: dict[int, list[int]]) -> dict[str, list[Values]]:
        """Each variable's value in each record."""
        cohort, count = self._cohort, len(layer.stated)
        constants = cohort.constants_of(*layer.kind)
        columns = {name: [feed.values[0]] * count for name, feed in constants.items()}
        for name, feeds in cohort.kinds.get(layer.kind, {}).items():
            places, values, ranks, conflicts = resolve(feeds, layer.owners, count)
            column = [values[place] for place in places.tolist()]
            conflicts &= layer.stated
            if feeds[0].variable.is_array:
                for owner in np.flatnonzero(conflicts).tolist():
                    column[owner] = _all_values(feeds, rows[owner])
            elif conflicts.any() and not changes_by_visit(feeds, cohort.mapping, self._standard):
                self._note_conflict(layer, feeds, rows_where(conflicts[layer.owners]))
            for owner in np.flatnonzero(ranks == Rank.EMPTY).tolist() if name in constants else ():
                column[owner] = constants[name].values[0]
            columns[name] = column
        return columns

    def _note_conflict(self, layer: _Layer, feeds: Sequence[VariableColumn], rows: Rows) -> None:
        node = layer.kind[0]
        message, remedies = "the rows of a case give different values", [*SETTLE_CONFLICT]
        repeats = not self._standard.graph.is_one_per_case(node)
        if len(feeds) > 1:
            message = "two columns give different values"
            remedies = [edit(f"remove one link{', or give each a group,' if repeats else ''}")]
        elif repeats:
            remedies.insert(
                0, Remedy(Step.RECORD_PER_ROW, "if each row is a record of its own, say so", node)
            )
        columns = tuple(column for feed in feeds for column in feed.columns)
        finding = about_column(feeds[0], Severity.ERROR, Topic.CONFLICT, message, *remedies, rows=rows)
        self.findings.append(replace(finding, columns=columns))

    def _split(self, layer: _Layer, records: list[Record]) -> Iterator[Record]:
        """A record for each part of its split cells. The parts of different cells pair up in order."""
        node = layer.kind[0]
        fed = self._cohort.kinds.get(layer.kind, {})
        split = [
            name
            for name, feeds in fed.items()
            if not feeds[0].variable.is_array and any(len(record.values[name]) > 1 for record in records)
        ]
        if split and (self._standard.graph.describes_every_case(node) or layer.needed.any() or ID in fed):
            for name in split:
                rows = rows_at(
                    row for record in records if len(record.values[name]) > 1 for row in record.rows
                )
                message, remedy = (
                    "a cell is split, but the record takes one value",
                    edit("choose another `several`"),
                )
                self.findings.append(
                    about_column(fed[name][0], Severity.ERROR, Topic.CELLS, message, remedy, rows=rows)
                )
            split = []
        for record in records:
            parts = max((len(record.values[name]) for name in split), default=1)
            if parts < 2:
                yield record
                continue
            for part in range(parts):
                yield replace(
                    record,
                    values=record.values | {name: record.values[name][part : part + 1] for name in split},
                )

    def _named(self, layer: _Layer, records: Iterator[Record]) -> Iterator[Record]:
        """Identifiers come from the case, the node and the group, so that they outlast a new extract."""
        key, taken = self._cohort.key, Counter[str]()
        case_ids = key.distinct.to_pylist() if key and not layer.parent else []
        for record in records:
            given = as_text(record.values.pop(ID, ()))
            if record.parent:
                name = "_".join((record.parent.stem, record.node, *words(record.group)))
                taken[name] += not given
                record.id = given or (name if taken[name] == 1 else f"{name}_{taken[name]}")
                record.stem = record.id if layer.several_per_parent or record.group else record.parent.stem
            elif key:
                record.id = record.stem = case_ids[key.codes[record.rows[0]]]
            yield record


def _in_time(record: Record) -> tuple[list[float], str]:
    """An order that the order of the rows does not affect, and that later visits only add to."""
    days = [
        value for name, values in record.values.items() if name.startswith("days_to_") for value in values
    ]
    return [day for day in days if isinstance(day, int | float)], repr(record.values)


def _all_values(feeds: Sequence[VariableColumn], rows: Sequence[int]) -> Values:
    telling = [
        feed.values[code]
        for feed in feeds
        for code in feed.codes[rows]
        if feed.ranks[code] < Rank.PLACEHOLDER
    ]
    return tuple(sorted({value for values in telling for value in values}, key=str))
