"""Arrow arrays to and from their buffers, since pyarrow's own conversions import pandas if it is there."""

from array import array
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray


def text_array(cells: Sequence[str]) -> pa.Array:
    encoded = [cell.encode(errors="replace") for cell in cells]
    offsets = array("i", accumulate(map(len, encoded), initial=0))
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(cells), buffers)


def numeric_array(numbers: NDArray[Any]) -> pa.Array:
    buffers = [None, pa.py_buffer(np.ascontiguousarray(numbers))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), buffers)


def numbers_in(array: pa.Array, dtype: DTypeLike) -> NDArray[Any]:
    """A view of the numbers in an array of that type."""
    return np.frombuffer(array.buffers()[1], dtype, len(array), array.offset * np.dtype(dtype).itemsize)


def bytes_in(cells: pa.Array) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
    """Where each cell starts, with where the last ends, and the bytes themselves."""
    _, offsets, data = cells.buffers()
    return np.frombuffer(offsets, np.int32, len(cells) + 1, 4 * cells.offset), np.frombuffer(data, np.uint8)


def batch_of(arrays: Sequence[pa.Array], positions: Sequence[int]) -> pa.RecordBatch:
    """A batch whose fields are named by position, as headers need not be unique."""
    return pa.RecordBatch.from_arrays(list(arrays), names=list(map(str, positions)))


def batch_of_rows(rows: Sequence[Sequence[str]], positions: Sequence[int]) -> pa.RecordBatch:
    return batch_of([text_array([row[position] for row in rows]) for position in positions], positions)
