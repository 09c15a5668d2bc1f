"""Building Arrow arrays from their buffers, since `pyarrow.array` imports pandas where it is installed."""

from array import array
from collections.abc import Sequence
from itertools import accumulate

import pyarrow as pa


def text_array(cells: Sequence[str]) -> pa.Array:
    encoded = [cell.encode(errors="replace") for cell in cells]
    offsets = array("i", accumulate(map(len, encoded), initial=0))
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(cells), buffers)


def batch_of(arrays: Sequence[pa.Array], positions: Sequence[int]) -> pa.RecordBatch:
    """A batch whose fields are named by position, as headers need not be unique."""
    return pa.RecordBatch.from_arrays(list(arrays), names=list(map(str, positions)))


def batch_of_rows(rows: Sequence[Sequence[str]], positions: Sequence[int]) -> pa.RecordBatch:
    return batch_of([text_array([row[position] for row in rows]) for position in positions], positions)
