"""Turns a cohort's rows into the standard's records, each linked to its parent."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssm_local.cells.missing import absence
from ssm_local.core.remedies import Remedy, Step, correct, edit
from ssm_local.harmonize.cohort import SETTLE_CONFLICT, Cohort, RecordKind, changes_by_visit
from ssm_local.harmonize.findings import Finding, Rows, Severity, Topic, about_column, rows_where
from ssm_local.harmonize.harmonized_table import as_text
from ssm_local.harmonize.record_sets import Coded, RecordSet
from ssm_local.harmonize.row_identity import identity_of_rows, slug
from ssm_local.harmonize.variable_column import Rank, Values, VariableColumn, resolve
from ssm_local.standards.profile import ID
from ssm_local.tables.codes import Codes, Mask, combined, firsts_of
from ssm_local.tables.table import in_part


@dataclass(eq=False)
class _Layer:
    """All the records of one kind."""

    kind: RecordKind
    parent: _Layer | None
    owners: Codes  # Each row's record.
    stated: Mask  # The records that a cell or a constant calls for.
    needed: Mask  # The records that another hangs from.
    several_per_parent: bool
    when: Coded | None = None  # Of each row, where rows are records with stable identifiers.
    # By owner: its record's identifier, and what those of its children start with.
    ids: NDArray[Any] = field(default_factory=lambda: np.zeros(0, object))
    stems: NDArray[Any] = field(default_factory=lambda: np.zeros(0, object))


def build_records(cohort: Cohort) -> tuple[list[RecordSet], list[Finding]]:
    """The cohort must have a case key, and feeds for submittable variables alone."""
    builder = _Builder(cohort)
    return [each for each in builder.records() if each.ids], builder.findings


class _Builder:
    def __init__(self, cohort: Cohort) -> None:
        self._cohort = cohort
        self._standard = cohort.standard
        self._layers: dict[RecordKind, _Layer] = {}  # Parents come before their children.
        self.findings: list[Finding] = []

    def records(self) -> Iterator[RecordSet]:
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
            yield self._build(layer)

    def _layer(self, kind: RecordKind) -> _Layer:
        if kind in self._layers:
            return self._layers[kind]
        cohort, (node, group) = self._cohort, kind
        parent = self._layer(self._parent_kind(kind)) if node != self._standard.graph.case else None
        rows = len(cohort.cases)
        own = when = None  # What tells apart the records of one parent.
        if not self._standard.graph.is_one_per_case(node):
            if ids := cohort.kinds.get(kind, {}).get(ID):
                own = resolve(ids, np.arange(rows), rows).places
            elif not cohort.mapping.stable_ids and (per_row := cohort.has_row_records(node)).any():
                own = np.arange(rows) * per_row
            elif identity := identity_of_rows(cohort, kind):
                own, when = identity
        owners = parent.owners if parent else cohort.cases
        if own is not None or not parent:
            keys = owners.astype(np.int64) * (rows + 1) + (0 if own is None else own)
            owners = np.unique(keys, return_inverse=True)[1]
        stated = np.zeros(int(owners.max(initial=-1)) + 1, bool)
        everywhere = node == self._standard.graph.case or self._constants_make_records(node, group)
        stated[owners[~cohort.keyless & (everywhere | cohort.rows_of(kind))]] = True
        self._layers[kind] = _Layer(
            kind, parent, owners, stated, np.zeros_like(stated), own is not None, when
        )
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
            and not self._cohort.has_row_records(node).any()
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

    def _build(self, layer: _Layer) -> RecordSet:
        owners: Codes = np.flatnonzero(layer.stated | layer.needed)
        columns, firsts = self._columns(layer), firsts_of(layer.owners)
        if layer.when:
            self._note_repeats(layer)
        owners = owners[np.argsort(firsts[owners])]
        if layer.several_per_parent and not layer.when:
            owners = np.array(sorted(owners.tolist(), key=partial(_in_time, columns)), np.int64)
        columns = {name: Coded(column.places[owners], column.values) for name, column in columns.items()}
        owners, columns = self._split(layer, owners, columns)
        ids, parent_ids = self._named(layer, owners, firsts[owners], columns)
        columns.pop(ID, None)
        return RecordSet(*layer.kind, ids, parent_ids, columns, layer.owners, owners, self._own_rows(layer))

    def _own_rows(self, layer: _Layer) -> Mask:
        """Those of the parts that feed it. A parent that no cell gives stands on its children's rows."""
        fed = self._cohort.kinds.get(layer.kind, {}).values()
        parts = [column.part for feeds in fed for feed in feeds for column in feed.columns]
        return (
            self._cohort.cells.rows_in(*parts or [self._cohort.mapping.main_part])
            | ~layer.stated[layer.owners]
        )

    def _columns(self, layer: _Layer) -> dict[str, Coded]:
        """Each variable's value for each owner."""
        cohort, count = self._cohort, len(layer.stated)
        constants = cohort.constants_of(*layer.kind)
        columns = {
            name: Coded(np.zeros(count, np.uint8), feed.values[:1]) for name, feed in constants.items()
        }
        for name, feeds in cohort.kinds.get(layer.kind, {}).items():
            places, values, ranks, conflicts = resolve(feeds, layer.owners, count)
            conflicts &= layer.stated
            if feeds[0].variable.is_array:
                rows: dict[int, list[int]] = defaultdict(list)
                for row in np.flatnonzero(conflicts[layer.owners]).tolist():
                    rows[int(layer.owners[row])].append(row)
                places[list(rows)] = len(values) + np.arange(len(rows))
                values += [_all_values(feeds, own) for own in rows.values()]
            elif conflicts.any() and not changes_by_visit(feeds, cohort.mapping, self._standard):
                self._note_conflict(layer, feeds, rows_where(conflicts[layer.owners] & self._own_rows(layer)))
            if name in constants:
                places[ranks == Rank.EMPTY] = len(values)
                values.append(constants[name].values[0])
            columns[name] = Coded(places, values)
        return columns

    def _note_repeats(self, layer: _Layer) -> None:
        rows = (
            self._cohort.rows_of(layer.kind)
            & self._cohort.has_row_records(layer.kind[0])
            & ~self._cohort.keyless
        )
        repeated = rows & (np.bincount(layer.owners[rows], minlength=len(layer.stated)) > 1)[layer.owners]
        if repeated.any():
            message = "rows of a case that say the same make one record"
            remedies = (
                Remedy(Step.IDENTIFY_BY, "if they are several, name the column that tells them apart"),
            )
            self.findings.append(
                Finding(Severity.NOTE, Topic.ROWS, message, remedies, (), *layer.kind, rows_where(repeated))
            )

    def _note_conflict(self, layer: _Layer, feeds: Sequence[VariableColumn], rows: Rows) -> None:
        node = layer.kind[0]
        message, remedies = "the rows of a case give different values", [*SETTLE_CONFLICT]
        repeats = not self._standard.graph.is_one_per_case(node)
        if len(feeds) > 1:
            message = "two columns give different values"
            remedies = [edit(f"remove one link{', or give each a group,' if repeats else ''}")]
        elif repeats:
            remedies.insert(
                0,
                Remedy(
                    Step.RECORD_PER_ROW,
                    "if each row is a record of its own, say so",
                    in_part(feeds[0].columns[0].part, node),
                ),
            )
        columns = tuple(column for feed in feeds for column in feed.columns)
        finding = about_column(feeds[0], Severity.ERROR, Topic.CONFLICT, message, *remedies, rows=rows)
        self.findings.append(replace(finding, columns=columns))

    def _split(
        self, layer: _Layer, owners: Codes, columns: dict[str, Coded]
    ) -> tuple[Codes, dict[str, Coded]]:
        """A record for each part of its split cells. The parts of different cells pair up in order."""
        node, fed = layer.kind[0], self._cohort.kinds.get(layer.kind, {})
        sizes = {name: columns[name].of_each(len, int) for name in fed if not fed[name][0].variable.is_array}
        split = {name: size for name, size in sizes.items() if (size > 1).any()}

        def note(name: str, records: Mask, severity: Severity, message: str, remedy: Remedy) -> None:
            rows = rows_where(np.isin(layer.owners, owners[records]))
            self.findings.append(
                about_column(fed[name][0], severity, Topic.CELLS, message, remedy, rows=rows)
            )

        if self._standard.graph.describes_every_case(node) or layer.needed.any() or ID in fed:
            for name, size in split.items():
                message = "a cell is split, but the record takes one value"
                note(name, size > 1, Severity.ERROR, message, edit("choose another `several`"))
            return owners, columns
        if not split:
            return owners, columns
        counts = np.maximum.reduce([np.ones(len(owners), int), *split.values()])
        records = np.repeat(np.arange(len(owners)), counts)
        parts = np.arange(len(records)) - (counts.cumsum() - counts)[records]
        is_named = any(fed[name][0].variable.id in self._standard.roles.name_a_record for name in split)
        divided = {}
        for name, (places, values) in columns.items():
            if is_named and name in sizes and fed[name][0].variable.unit_in:
                if (shared := (sizes[name] > 0) & (sizes[name] < counts)).any():
                    message = "not submitted: it does not say which of the row's agents or tests it is of"
                    note(name, shared, Severity.REVIEW, message, correct("give each a row of its own"))
                places, values = np.where(shared, len(values), places), [*values, ()]
            places = places[records]
            if name in split:
                pairs = combined(places, parts)
                firsts = firsts_of(pairs)
                values = [
                    values[place][n : n + 1] for place, n in zip(places[firsts], parts[firsts], strict=True)
                ]
                places = pairs
            divided[name] = Coded(places, values)
        return owners[records], divided

    def _named(
        self, layer: _Layer, owners: Codes, rows: Codes, columns: dict[str, Coded]
    ) -> tuple[list[str], list[str]]:
        """The identifiers of the records and of their parents. They outlast a new extract."""
        (node, group), parent, key = layer.kind, layer.parent, self._cohort.key
        assert key
        if not parent:
            ids = stems = np.array(key.distinct.to_pylist(), object)[key.codes[rows]]
            parent_ids = [""] * len(ids)
        else:
            stems, parent_ids = parent.stems[parent.owners[rows]], parent.ids[parent.owners[rows]].tolist()
            ids = stems + f"_{node}{slug(group)}" + self._identity(layer, rows, columns)
            given = columns[ID].of_each(as_text) if ID in columns else np.full(len(ids), "", object)
            if layer.several_per_parent or len(owners) > (layer.stated | layer.needed).sum():
                ids = self._numbered(layer, owners, np.where(given == "", ids, ""))
            ids = np.where(given == "", ids, given)
            stems = ids if layer.several_per_parent or group else stems
        layer.ids, layer.stems = np.empty((2, len(layer.stated)), object)
        layer.ids[owners], layer.stems[owners] = ids, stems
        return ids.tolist(), parent_ids

    def _identity(self, layer: _Layer, rows: Codes, columns: dict[str, Coded]) -> NDArray[Any] | str:
        """What a row's record is of, and when. Each agent of a regimen is known by its name too."""
        cohort, fed = self._cohort, self._cohort.kinds.get(layer.kind, {})
        names = [name for name in self._standard.profile.graph.identify_a_record if name in fed]
        is_derived = any(column in cohort.cells.sources for name in names for column in fed[name][0].columns)
        if not (layer.when or is_derived):
            return ""
        what = np.full(len(rows), "", object)
        for name in names:
            own = columns[name].of_each(lambda values: "" if absence(text := as_text(values)) else slug(text))
            what = np.where(what == "", own, what)
        if not layer.when:
            return what
        what = np.where(is_derived | cohort.has_row_records(layer.kind[0])[rows], what, "")
        identity: NDArray[Any] = what + Coded(layer.when.places[rows], layer.when.values).of_each(as_text)
        return identity

    def _numbered(self, layer: _Layer, owners: Codes, names: NDArray[Any]) -> NDArray[Any]:
        """The second record with a name ends in `_2`."""
        taken, ids = Counter[str](), names.copy()
        for place, name in enumerate(names.tolist()):
            taken[name] += 1
            if name and taken[name] > 1:
                ids[place] = f"{name}_{taken[name]}"
        if layer.when and (tied := ids != names).any():
            message = (
                "nothing tells these records from an earlier one, so they are numbered in the rows' order"
            )
            remedies = (Remedy(Step.IDENTIFY_BY, "name a column that does"),)
            rows = rows_where(np.isin(layer.owners, owners[tied]))
            self.findings.append(Finding(Severity.NOTE, Topic.ROWS, message, remedies, (), *layer.kind, rows))
        return ids


def _in_time(columns: dict[str, Coded], owner: int) -> tuple[list[float], str]:
    """An order that the order of the rows does not affect, and that later visits only add to."""
    given = {name: column.values[column.places[owner]] for name, column in columns.items()}
    days = [value for name, values in given.items() if name.startswith("days_to_") for value in values]
    return [day for day in days if isinstance(day, int | float)], repr(given)


def _all_values(feeds: Sequence[VariableColumn], rows: Sequence[int]) -> Values:
    telling = [
        feed.values[code]
        for feed in feeds
        for code in feed.codes[rows]
        if feed.ranks[code] < Rank.PLACEHOLDER
    ]
    return tuple(sorted({value for values in telling for value in values}, key=str))
