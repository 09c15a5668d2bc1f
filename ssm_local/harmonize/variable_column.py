"""A variable's value in every row, held as the distinct values and one small number for each row."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ssm_local.standards.standard import Variable
from ssm_local.tables.codes import Codes, Floats, Mask, compact
from ssm_local.tables.table import ColumnKey
from ssm_local.values.converted import Value

Values = tuple[Value, ...]  # What one cell gives: nothing, one value, or several when it is split.

_APPROXIMATION_DAYS = 550  # How far whole years may lie from exact days, however they were rounded.


class Rank(IntEnum):
    """Where several cells feed one record, the lowest rank gives the value."""

    EXACT = 0
    APPROXIMATE = 1  # Days, worked out from a larger unit.
    PLACEHOLDER = 2  # Such as `Not Reported`, from a missing-value marker.
    UNSETTLED = 3
    EMPTY = 4


@dataclass(frozen=True, eq=False)
class ManyValues(Sequence[Values]):
    """Distinct values, of which the first are measurements: too many to hold as Python's own."""

    numbers: Floats
    others: Sequence[Values]

    def __len__(self) -> int:
        return len(self.numbers) + len(self.others)

    def __getitem__(self, place: Any) -> Any:
        count = len(self.numbers)
        return (float(self.numbers[place]),) if place < count else self.others[place - count]

    def __iter__(self) -> Iterator[Values]:
        return chain(zip(self.numbers.tolist()), self.others)


def split(values: Sequence[Values]) -> tuple[Floats, Sequence[Values]]:
    """The measurements that lead the values, if any, and the others."""
    return (values.numbers, values.others) if isinstance(values, ManyValues) else (np.zeros(0), values)


@dataclass(frozen=True, eq=False)
class VariableColumn:
    variable: Variable
    group: str
    columns: tuple[ColumnKey, ...]  # Where the values came from; none for a constant.
    codes: Codes  # Each row's place in `values` and `ranks`.
    values: Sequence[Values]
    ranks: Codes

    @property
    def row_ranks(self) -> Codes:
        return self.ranks[self.codes]

    def numbers(self, pick: Callable[[list[float]], float] = max) -> Floats:
        """Each row's number, or NaN."""
        numbers, others = split(self.values)
        picked = [pick([n for n in v if isinstance(n, int | float)]) if v else np.nan for v in others]
        return np.append(numbers, picked)[self.codes]

    def overlaid(
        self, rows: Mask, codes: Codes | int, values: Sequence[Values], ranks: Sequence[int] | Codes
    ) -> VariableColumn:
        """The feed with other values in some rows. `codes` has one item for each of those rows."""
        if not rows.any():
            return self
        combined = compact(self.codes, len(self.values) + len(values)).copy()
        combined[rows] = np.asarray(codes, np.int64) + len(self.values)
        all_ranks = np.concatenate([self.ranks, np.asarray(ranks, np.uint8)])
        numbers, others = split(self.values)
        return replace(self, codes=combined, values=ManyValues(numbers, [*others, *values]), ranks=all_ranks)

    def emptied(self, rows: Mask, rank: Rank = Rank.EMPTY) -> VariableColumn:
        return self.overlaid(rows, 0, [()], [rank])

    def filled_from(self, other: VariableColumn, rows: Mask) -> VariableColumn:
        return self.overlaid(rows, other.codes[rows], other.values, other.ranks)

    def gathered_with(self, other: VariableColumn) -> VariableColumn:
        """In each row, the values of both feeds. A placeholder gives way to a value."""
        size = len(other.values)
        pairs, codes = np.unique(self.codes.astype(np.int64) * size + other.codes, return_inverse=True)
        ours, theirs = np.divmod(pairs, size)
        values = [
            tuple(sorted({*self.values[a], *other.values[b]}, key=str))
            if max(self.ranks[a], other.ranks[b]) < Rank.PLACEHOLDER
            else (self.values[a] if self.ranks[a] <= other.ranks[b] else other.values[b])
            for a, b in zip(ours.tolist(), theirs.tolist(), strict=True)
        ]
        ranks = np.minimum(self.ranks[ours], other.ranks[theirs])
        return replace(self, columns=self.columns + other.columns, codes=codes, values=values, ranks=ranks)

    def recomputed(
        self, rows: Mask, given: Floats, compute: Callable[[Values, int], Values]
    ) -> VariableColumn:
        """The feed with some rows worked out from their values and a whole number given for each row."""
        if not rows.any():
            return self
        numbers = given[rows].astype(np.int64)
        least = int(numbers.min())
        pairs, codes = np.unique((numbers - least) * len(self.values) + self.codes[rows], return_inverse=True)
        numbers, old = np.divmod(pairs, len(self.values))
        values = [
            compute(self.values[c], n + least) for c, n in zip(old.tolist(), numbers.tolist(), strict=True)
        ]
        return self.overlaid(rows, codes, values, self.ranks[old])


def uniform(variable: Variable, group: str, values: Values, rank: Rank, rows: int) -> VariableColumn:
    """A feed that comes from no column, and is the same in every row."""
    return VariableColumn(variable, group, (), np.zeros(rows, np.uint8), [values], np.array([rank], np.uint8))


class Resolved(NamedTuple):
    """One variable in each of some records."""

    places: Codes  # In `values`.
    values: list[Values]
    ranks: Codes
    conflicts: Mask


def resolve(feeds: Sequence[VariableColumn], owners: Codes, records: int) -> Resolved:
    """Each record's value, from all its rows in all the feeds. `owners` gives each row's record."""
    values = [(), *sorted({value for feed in feeds for value in feed.values if value}, key=repr)]
    place = {value: number for number, value in enumerate(values)}
    best = np.full(records, Rank.EMPTY, np.uint8)
    for feed in feeds:
        np.minimum.at(best, owners, feed.row_ranks)
    low, high = np.full(records, len(values), np.int32), np.zeros(records, np.int32)
    for feed in feeds:
        counted = feed.row_ranks == best[owners]
        places = np.array([place[value] for value in feed.values], np.int32)[feed.codes[counted]]
        np.minimum.at(low, owners[counted], places)
        np.maximum.at(high, owners[counted], places)
    conflicts = (low != high) & (best < Rank.PLACEHOLDER)
    for feed in feeds:
        beaten = (feed.row_ranks == Rank.APPROXIMATE) & (best[owners] == Rank.EXACT)
        if beaten.any():
            exact = replace(feed, codes=high[owners], values=values).numbers()
            conflicts[owners[beaten & (abs(feed.numbers() - exact) > _APPROXIMATION_DAYS)]] = True
    return Resolved(high, values, best, conflicts)
