"""A column with too many distinct cells to count, in bounded memory and whatever the order of its rows.

It counts exactly the markers, the common cells, and a sample: the cells with the smallest hashes.
Which cells are common is guessed from the first rows. If the rest of the column contradicts the guess,
`for_second_pass` gives counts that know better.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ssm_local.tables.arrays import bytes_in, merged, missing_in, numeric_array, text_array
from ssm_local.tables.profile.column_profile import ColumnProfile
from ssm_local.tables.profile.summary import LONGEST_KEPT, describe, numbers_among, profile_cells
from ssm_local.tables.table import Column

SAMPLE_SIZE = 2048
_COMMON = 0.01  # The share of rows that makes a cell common.
_LARGEST_HASH = 2**64 - 1
_HASHED = 16_384  # Cells at a time: few enough to stay in the processor's cache.


class ApproximateCounts:
    def __init__(self, watched: Iterable[int] | None = None) -> None:
        self._rows = 0
        self._markers: Counter[str] = Counter()
        # What is counted: each cell's hash, in order, its count and its text.
        self._keys, self._counts, self._cells = np.zeros(0, np.uint64), np.zeros(0, np.int64), text_array([])
        self._threshold = _LARGEST_HASH  # The largest hash in the sample.
        self._watched = None if watched is None else set(watched)  # Counted, as they may be common.
        self._late: set[int] = set()  # Common in some stretch, but not watched.
        self._unwatched = 0  # The most that a cell which is not watched can have occurred.

    def add(self, cells: pa.Array, counts: NDArray[np.int64] | None = None) -> None:
        """Take in stripped cells: one for each row, or distinct ones with their counts."""
        weights = np.ones(len(cells), np.int64) if counts is None else counts
        rows = int(weights.sum())
        self._rows += rows
        present = self._count_markers(cells, weights)
        if len(present) < len(cells):
            cells, weights = cells.take(numeric_array(present)), weights[present]
        if not len(cells):
            return
        hashes = np.concatenate([_hash(cells[at : at + _HASHED]) for at in range(0, len(cells), _HASHED)])
        keys, counts = np.unique(hashes, return_counts=True) if counts is None else (hashes, weights)
        if self._watched is None:
            self._watched = set(keys[counts >= rows * _COMMON / 4].tolist())
        others = ~self._is_watched(keys)
        self._late.update(keys[others & (counts >= rows * _COMMON)].tolist())
        self._unwatched += int(counts[others].max(initial=0))
        self._lower_threshold(keys)
        self._keep(cells, hashes, weights)

    def profile(self, column: Column, usual_mark: str) -> ColumnProfile:
        common = self._spelt(self._counts >= _COMMON * self._rows)
        sampled = self._keys <= self._threshold
        sample = {**self._spelt(sampled), **common}
        profile = profile_cells(column, {**sample, **self._markers}, usual_mark)
        missing = self._markers.total()
        distinct = int(sampled.sum())
        if self._threshold < _LARGEST_HASH:
            distinct = min(self._rows - missing, round((SAMPLE_SIZE - 1) * _LARGEST_HASH / self._threshold))
        if profile.numbers:
            rare = sum(sample.values()) - sum(common.values())
            scale = (self._rows - missing - sum(common.values())) / max(1, rare)
            counted = [
                (number, common.get(cell) or round(sample[cell] * scale))
                for cell, number in numbers_among(sample, profile.decimal_mark).items()
            ]
            profile = replace(profile, numbers=describe(counted))
        return replace(profile, rows=self._rows, missing=missing, distinct=distinct, complete=False)

    def for_second_pass(self) -> "ApproximateCounts | None":
        missed_common = self._late and self._unwatched >= _COMMON * self._rows
        return ApproximateCounts(self._late.union(self._watched or ())) if missed_common else None

    def _spelt(self, chosen: NDArray[np.bool_]) -> dict[str, int]:
        cells, counts = merged(self._cells.take(numeric_array(np.flatnonzero(chosen))), self._counts[chosen])
        return dict(zip(cells.to_pylist(), counts.tolist(), strict=True))

    def _is_watched(self, hashes: NDArray[np.uint64]) -> NDArray[np.bool_]:
        return np.isin(hashes, np.array(list(self._watched or ()), np.uint64))

    def _count_markers(self, cells: pa.Array, counts: NDArray[np.int64]) -> NDArray[np.intp]:
        """Gives the places of the cells that are not missing."""
        missing = missing_in(cells)
        if len(found := np.flatnonzero(missing)):
            markers, totals = merged(cells.take(numeric_array(found)), counts[found])
            self._markers.update(dict(zip(markers.to_pylist(), totals.tolist(), strict=True)))
        return np.flatnonzero(~missing)

    def _lower_threshold(self, keys: NDArray[np.uint64]) -> None:
        new = np.sort(keys[keys <= self._threshold])[: SAMPLE_SIZE + 1]
        ranked, _ = np.unique(np.concatenate([self._keys, new]), return_counts=True)
        if len(ranked) > SAMPLE_SIZE:
            self._threshold = int(ranked[SAMPLE_SIZE - 1])

    def _keep(self, cells: pa.Array, hashes: NDArray[np.uint64], counts: NDArray[np.int64]) -> None:
        """Count the cells that are sampled or watched, and drop those that no longer are."""
        old, new = (
            np.flatnonzero((keys <= self._threshold) | self._is_watched(keys))
            for keys in (self._keys, hashes)
        )
        shortened = pc.utf8_slice_codeunits(cells.take(numeric_array(new)), 0, LONGEST_KEPT)
        texts = pa.concat_arrays([self._cells.take(numeric_array(old)), shortened])
        self._keys, firsts, places = np.unique(
            np.concatenate([self._keys[old], hashes[new]]), return_index=True, return_inverse=True
        )
        self._counts = np.bincount(places, np.concatenate([self._counts[old], counts[new]])).astype(np.int64)
        self._cells = texts.take(numeric_array(firsts))


def _hash(cells: pa.Array) -> NDArray[np.uint64]:
    """A hash of each cell: a polynomial in its 8-byte words, which zeros at the end do not change."""
    offsets, data = bytes_in(cells)
    starts, left = (offsets[:-1] - offsets[0]).astype(np.intp), np.diff(offsets).astype(np.intp)
    padded = np.concatenate([data[offsets[0] : offsets[-1]], np.zeros(left.max() + 8, np.uint8)])
    hashes, places, power = left.astype(np.uint64), np.arange(len(cells)), np.ones(1, np.uint64)
    while len(places):  # Each turn finishes at least half of the cells that are left.
        width = (min(int(left.max()), 2 * int(left.mean()) + 1) + 7) // 8 * 8
        ones_then_zeros = np.repeat(np.array([255, 0], np.uint8), width)
        words = _words(padded, starts, width)
        words &= _words(ones_then_zeros, np.maximum(width - left, 0), width)
        words ^= words >> 29
        powers = power[-1] * np.full(width // 8, 0x9E3779B97F4A7C15, np.uint64).cumprod()
        hashes[places] += np.einsum("ij,j", words, powers)
        longer = left > width
        places, starts, left, power = places[longer], starts[longer] + width, left[longer] - width, powers
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):  # SplitMix64.
        hashes ^= hashes >> shift
        hashes *= factor
    return hashes


def _words(data: NDArray[np.uint8], starts: NDArray[np.intp], width: int) -> NDArray[np.uint64]:
    """The `width` bytes from each start, as a row of words."""
    windows: NDArray[np.void] = np.ndarray(len(data) - width + 1, f"V{width}", data, strides=(1,))
    return windows[starts].view("<u8").reshape(len(starts), -1)
