"""Counting the cells of a column as its rows go by."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ssm_local.tables.arrays import Counted, bytes_in, merged, numbers_in
from ssm_local.tables.profile.approximate_counts import ApproximateCounts

_MOST_BYTES = 4_000_000


class Tally:
    """Exact counts, which give way to approximate ones past `most_distinct` cells."""

    def __init__(self, most_distinct: int, approximate: ApproximateCounts | None = None) -> None:
        self._most_distinct, self._approximate = most_distinct, approximate
        self._counted: Counted | None = None

    def add(self, column: pa.ChunkedArray) -> None:
        if self._approximate:
            self._approximate.add(pc.utf8_trim_whitespace(column.combine_chunks()))
            return
        found = pc.value_counts(column)
        cells, counts = pc.utf8_trim_whitespace(found.field(0)), numbers_in(found.field(1), np.int64)
        if self._counted:
            cells, counts = merged(
                pa.concat_arrays([self._counted[0], cells]), np.concatenate([self._counted[1], counts])
            )
        elif not cells.equals(found.field(0)):
            cells, counts = merged(cells, counts)
        self.take(cells, counts)

    def take(self, cells: pa.Array, counts: NDArray[np.int64]) -> None:
        """Hold these as the counts so far. The cells are distinct and stripped."""
        self._counted = cells, counts
        if len(cells) > self._most_distinct or bytes_in(cells)[0][-1] > _MOST_BYTES:
            self._approximate, self._counted = ApproximateCounts(), None
            self._approximate.add(cells, counts)

    def finish(self) -> dict[str, int] | ApproximateCounts:
        if self._counted is None:
            return self._approximate or {}
        cells, counts = self._counted
        return dict(zip(cells.to_pylist(), counts.tolist(), strict=True))
