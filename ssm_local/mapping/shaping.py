"""The table as its mapping sees it: with one case key for all its parts, and with its derived columns."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ssm_local.core.errors import SsmError
from ssm_local.core.progress import Progress, silent
from ssm_local.mapping.derived_cells import BoundFormula
from ssm_local.mapping.mapping import GENERATED, Derived, Mapping
from ssm_local.standards.standard import Standard
from ssm_local.tables.arrays import text_array
from ssm_local.tables.codes import Codes, Mask
from ssm_local.tables.encoded import CodedColumn, EncodedTable, stacked
from ssm_local.tables.profile.column_profile import ColumnProfile
from ssm_local.tables.table import Column, ColumnKey

_MOST_KEPT = 200


@dataclass(frozen=True, eq=False)
class _Added:
    column: Column
    cells: CodedColumn
    own: CodedColumn  # Its cells in the rows of its own part.
    sources: tuple[ColumnKey, ...] = ()
    failed: Mask | None = None

    @cached_property
    def profile(self) -> ColumnProfile:
        return self.own.profiled_as(self.column)


_kept: WeakKeyDictionary[EncodedTable, dict[object, _Added]] = WeakKeyDictionary()


class Shaped(EncodedTable):
    """It reads nothing itself. `kept` narrows it to some rows, while profiles stay those of all."""

    def __init__(self, base: EncodedTable, added: dict[ColumnKey, _Added], kept: Mask | None = None) -> None:
        super().__init__(base.table)
        self.base, self._added, self._kept = base, added, kept
        self.columns |= {key: each.column for key, each in added.items()}
        self.sources = {key: each.sources for key, each in added.items() if each.sources}

    def within(self, rows: Mask) -> "Shaped":
        return self if rows.all() else Shaped(self.base, self._added, rows)

    def load(self, keys: Iterable[ColumnKey], progress: Progress = silent) -> None:
        wanted = [key for key in keys if key not in self._coded]
        self.base.load((key for key in wanted if key not in self._added), progress)
        for key in wanted:
            column = self._added[key].cells if key in self._added else self.base[key]
            self._coded[key] = column if self._kept is None else column.at(self._kept)

    @property
    def rows(self) -> int:
        return self.base.rows if self._kept is None else len(self.row_parts)

    @cached_property
    def row_parts(self) -> Codes:
        return self._narrowed(self.base.row_parts)

    @cached_property
    def row_numbers(self) -> Codes:
        return self._narrowed(self.base.row_numbers)

    def failures(self, key: ColumnKey) -> Mask:
        """The rows on which the column's formula could not be worked out."""
        failed = self._added[key].failed if key in self._added else None
        return np.zeros(self.rows, bool) if failed is None else self._narrowed(failed)

    def counts(self, key: ColumnKey) -> dict[str, int]:
        if key not in self._added:
            return self.base.counts(key)
        own = self._added[key].own
        return dict(zip(own.distinct.to_pylist(), own.tally.tolist(), strict=True))

    def profile(self, key: ColumnKey) -> ColumnProfile:
        return self._added[key].profile if key in self._added else self.base.profile(key)

    def profile_with_mark(self, key: ColumnKey) -> ColumnProfile:
        return self.profile(key) if key in self._added else self.base.profile_with_mark(key)

    def _narrowed(self, items: NDArray[Any]) -> NDArray[Any]:
        return items if self._kept is None else items[self._kept]


def shaped(cells: EncodedTable, mapping: Mapping, standard: Standard) -> Shaped:
    """A derived column is absent if the table lacks one of its inputs."""
    base = cells.base if isinstance(cells, Shaped) else cells
    kept, added = _kept.setdefault(base, {}), dict[ColumnKey, _Added]()

    def add(made_of: object, make: Callable[[], _Added]) -> _Added:
        """A review asks again after every decision."""
        if len(kept) > _MOST_KEPT:
            kept.clear()
        kept[made_of] = column = kept.get(made_of) or make()
        added[column.column.key] = column
        return column

    keys, key = [column for column in mapping.keys if column in base.columns], None
    if mapping.keys == (GENERATED,):
        add(GENERATED, lambda: _generated(base))
    elif base.table.parts and mapping.case_key and mapping.case_key.column in keys:
        key = add(mapping.keys, lambda: _joined(keys, base)).cells
    for derived in mapping.derived:
        with suppress(SsmError):  # Applying the mapping tells of it.
            formula = BoundFormula(derived.formula, base, mapping, standard)
            add((derived, formula.links, mapping.keys), partial(_derived, derived, formula, base, key))
    return Shaped(base, added)


def _generated(cells: EncodedTable) -> _Added:
    ids = CodedColumn(np.arange(cells.rows), text_array([f"case-{row + 1}" for row in range(cells.rows)]))
    return _Added(Column(GENERATED, len(cells.columns)), ids, ids)


def _joined(keys: Sequence[ColumnKey], cells: EncodedTable) -> _Added:
    """It stands in for the first key. If any part's key identifies people, they all do."""
    by_part, pieces = {key.part: key for key in keys}, []
    for part in cells.parts:
        rows = cells.rows_in(part)
        piece = cells[by_part[part]].at(rows) if part in by_part else None
        pieces.append(
            (piece.codes, piece.distinct) if piece else (np.zeros(rows.sum(), np.uint8), text_array([""]))
        )
    column = replace(cells.columns[keys[0]], identifying=any(cells.profile(key).sensitive for key in keys))
    joined = stacked(pieces)
    return _Added(column, joined, joined)


def _derived(derived: Derived, formula: BoundFormula, cells: EncodedTable, key: CodedColumn | None) -> _Added:
    rows, failed = cells.rows_in(formula.part), np.zeros(cells.rows, bool)
    own, failed[rows] = formula(rows, key)
    column = Column(derived.column, len(cells.columns), decimal_mark=".")
    return _Added(column, own.spread_over(rows), own, formula.sources, failed)
