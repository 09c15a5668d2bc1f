"""A column with too many distinct cells to count, in bounded memory and whatever the order of its rows.

It counts exactly the markers, the common cells, and a sample: the cells with the smallest hashes.
Which cells are common, and the decimal mark, are guessed from the first rows. If the rest of the column
belies the guess, `for_second_pass` gives a sketch that knows better.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ssm_local.tables.arrays import bytes_in, numbers_in, numeric_array
from ssm_local.tables.cells import MISSING_PATTERN
from ssm_local.tables.kinds import evident_mark
from ssm_local.tables.moments import Moments
from ssm_local.tables.profile import Profile
from ssm_local.tables.summary import LONGEST_KEPT, describe, numbers_among, profile_cells
from ssm_local.tables.table import Column

SAMPLE_SIZE = 2048
_COMMON = 0.01  # The share of rows that makes a cell common.
_LARGEST_HASH = 2**64 - 1
_MASKS = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)


class Sketch:
    def __init__(self, watched: Iterable[int] | None = None, moments: Moments | None = None) -> None:
        self._rows = 0
        self._markers: Counter[str] = Counter()
        self._cells: dict[int, str] = {}  # By hash, as are the counts.
        self._counts: Counter[int] = Counter()
        self._threshold = _LARGEST_HASH  # The largest hash in the sample.
        self._watched = None if watched is None else set(watched)  # Counted, as they may be common.
        self._late: set[int] = set()  # Common in some batch, but not watched.
        self._unwatched = 0  # The most that a cell which is not watched can have occurred.
        self._moments = moments

    def add(self, cells: pa.Array, counts: NDArray[np.int64]) -> None:
        """Take in distinct stripped cells with their counts."""
        rows = int(counts.sum())
        self._rows += rows
        cells, counts = self._without_markers(cells, counts)
        if not len(cells):
            return
        hashes = _hash(cells)
        first = self._watched is None
        if self._watched is None:
            self._watched = set(hashes[counts >= rows * _COMMON / 4].tolist())
        watched = np.isin(hashes, np.array(list(self._watched), np.uint64))
        self._late.update(hashes[~watched & (counts >= rows * _COMMON)].tolist())
        self._unwatched += int(counts[~watched].max(initial=0))
        self._lower_threshold(hashes)
        kept = np.flatnonzero(watched | (hashes <= self._threshold))
        shortened = pc.utf8_slice_codeunits(cells.take(numeric_array(kept)), 0, LONGEST_KEPT).to_pylist()
        self._cells.update(zip(hashes[kept].tolist(), shortened, strict=True))
        self._counts.update(dict(zip(hashes[kept].tolist(), counts[kept].tolist(), strict=True)))
        if first and self._moments is None:
            mark = evident_mark(shortened) or "."
            self._moments = (
                Moments(mark) if len(numbers_among(shortened, mark)) > len(shortened) / 2 else None
            )
        if self._moments:
            self._moments.add(cells, counts)

    def profile(self, column: Column, usual_mark: str) -> Profile:
        common = self._spelt(key for key, count in self._counts.items() if count >= _COMMON * self._rows)
        sampled = [key for key in self._counts if key <= self._threshold]
        sample = {**self._spelt(sampled), **common}
        profile = profile_cells(column, {**sample, **self._markers}, usual_mark)
        missing = self._markers.total()
        distinct = len(sampled)
        if self._threshold < _LARGEST_HASH:
            distinct = min(self._rows - missing, round((SAMPLE_SIZE - 1) * _LARGEST_HASH / self._threshold))
        if profile.numbers and self._has_moments(profile) and (moments := self._moments):
            rare = sum(sample.values()) - sum(common.values())
            scale = (self._rows - missing - sum(common.values())) / max(1, rare)
            counted = [
                (number, common.get(cell) or round(sample[cell] * scale))
                for cell, number in numbers_among(sample, moments.decimal_mark).items()
            ]
            numbers = describe([*counted, (moments.minimum, 0), (moments.maximum, 0)])
            profile = replace(
                profile, numbers=replace(numbers, mean=moments.mean, deviation=moments.deviation)
            )
        return replace(profile, rows=self._rows, missing=missing, distinct=distinct, complete=False)

    def for_second_pass(self, profile: Profile) -> "Sketch | None":
        missed_common = self._late and self._unwatched >= _COMMON * self._rows
        if not missed_common and (profile.numbers is None or self._has_moments(profile)):
            return None
        return Sketch(self._late.union(self._watched or ()), Moments(profile.decimal_mark))

    def _has_moments(self, profile: Profile) -> bool:
        moments = self._moments
        return moments is not None and moments.count > 0 and moments.decimal_mark == profile.decimal_mark

    def _spelt(self, keys: Iterable[int]) -> Counter[str]:
        counts: Counter[str] = Counter()
        for key in keys:
            counts[self._cells[key]] += self._counts[key]
        return counts

    def _without_markers(
        self, cells: pa.Array, counts: NDArray[np.int64]
    ) -> tuple[pa.Array, NDArray[np.int64]]:
        offsets, data = bytes_in(cells)
        last = data[offsets[1:] - 1] if len(data) else np.zeros(len(cells), np.uint8)
        # No marker ends with a digit, which spares most cells the pattern.
        suspects = np.flatnonzero((last < ord("0")) | (last > ord("9")) | (offsets[1:] == offsets[:-1]))
        if not len(suspects):
            return cells, counts
        matches = pc.match_substring_regex(cells.take(numeric_array(suspects)), f"^(?:{MISSING_PATTERN})$")
        found = suspects[numbers_in(pc.indices_nonzero(matches), np.int64)]
        markers = cells.take(numeric_array(found)).to_pylist()
        self._markers.update(dict(zip(markers, counts[found].tolist(), strict=True)))
        others = np.delete(np.arange(len(cells)), found)
        return cells.take(numeric_array(others)), counts[others]

    def _lower_threshold(self, hashes: NDArray[np.uint64]) -> None:
        known = np.fromiter(self._counts, np.uint64, len(self._counts))
        new = hashes[hashes <= self._threshold]
        if len(new) > SAMPLE_SIZE:
            new = np.partition(new, SAMPLE_SIZE)[: SAMPLE_SIZE + 1]
        ranked = np.union1d(known[known <= self._threshold], new)
        if len(ranked) > SAMPLE_SIZE:
            self._threshold = int(ranked[SAMPLE_SIZE - 1])
            for key in set(known[known > self._threshold].tolist()).difference(self._watched or ()):
                del self._cells[key], self._counts[key]


def _hash(cells: pa.Array) -> NDArray[np.uint64]:
    """A hash of each cell, which is not empty: the sum of its 8-byte words, each mixed with its place."""
    offsets, data = bytes_in(cells)
    padded = np.concatenate([data, np.zeros(8, np.uint8)])
    word_at: NDArray[np.uint64] = np.ndarray(len(data), "<u8", padded, strides=(1,))
    sizes = (np.diff(offsets) + 7) >> 3
    firsts = np.cumsum(sizes) - sizes
    starts = np.repeat(offsets[:-1] - 8 * firsts, sizes) + np.arange(0, 8 * int(sizes.sum()), 8)
    left = np.repeat(offsets[1:], sizes) - starts
    mixed = (word_at[starts] & _MASKS[np.minimum(left, 8)]) + left.view(np.uint64) * 0x9E3779B97F4A7C15
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):  # SplitMix64.
        mixed ^= mixed >> shift
        mixed *= factor
    return np.add.reduceat(mixed, firsts)
