"""Counting the cells of a column as its batches go by."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ssm_local.tables.arrays import bytes_in, numbers_in
from ssm_local.tables.sketch import Sketch

_MOST_BYTES = 4_000_000
_FEW_CELLS = 500  # Python counts this many sooner than Arrow starts.

Counted = tuple[pa.Array, NDArray[np.int64]]  # Distinct cells and their counts.


class Tally:
    """Exact counts, which give way to a sketch past `most_distinct` cells."""

    def __init__(self, waiting_bytes: int, most_distinct: int | None, sketch: Sketch | None = None) -> None:
        self.sketch = sketch
        self._waiting_bytes, self._most_distinct = waiting_bytes, most_distinct
        self._waiting: list[pa.Array] = []
        self._bytes = 0
        self._counted: Counted | None = None

    def add(self, cells: pa.Array) -> None:
        self._waiting.append(cells)
        self._bytes += cells.nbytes
        if self._bytes >= self._waiting_bytes:
            self._count()

    def finish(self) -> dict[str, int] | Sketch:
        few = sum(map(len, self._waiting)) <= _FEW_CELLS and self._bytes <= _MOST_BYTES
        if few and self._counted is None and self.sketch is None:
            return dict(Counter(cell.strip() for cells in self._waiting for cell in cells.to_pylist()))
        self._count()
        if self._counted is None:
            return self.sketch or {}
        cells, counts = self._counted
        return dict(zip(cells.to_pylist(), counts.tolist(), strict=True))

    def _count(self) -> None:
        if not any(map(len, self._waiting)):
            return
        cells, counts = _count_stripped(self._waiting)
        self._waiting, self._bytes = [], 0
        if self._counted:
            cells, counts = _merge(
                pa.concat_arrays([self._counted[0], cells]), np.concatenate([self._counted[1], counts])
            )
        if self._most_distinct and (len(cells) > self._most_distinct or bytes_in(cells)[0][-1] > _MOST_BYTES):
            self.sketch = self.sketch or Sketch()
        if self.sketch:
            self.sketch.add(cells, counts)
        self._counted = None if self.sketch else (cells, counts)


def _count_stripped(arrays: list[pa.Array]) -> Counted:
    found = pc.value_counts(pa.chunked_array(arrays))
    cells, counts = found.field(0), numbers_in(found.field(1), np.int64)
    stripped = pc.utf8_trim_whitespace(cells)
    return (cells, counts) if stripped.equals(cells) else _merge(stripped, counts)


def _merge(cells: pa.Array, counts: NDArray[np.int64]) -> Counted:
    encoded = cells.dictionary_encode()
    return encoded.dictionary, np.bincount(numbers_in(encoded.indices, np.int32), counts).astype(np.int64)
