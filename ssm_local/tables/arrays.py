"""Arrow arrays to and from their buffers, since pyarrow's own conversions import pandas if it is there."""

from array import array
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import DTypeLike, NDArray

from ssm_local.cells.missing import is_missing, opening_pattern
from ssm_local.cells.numbers import GROUP_MARKS, NUMBER_PATTERNS

Counted = tuple[pa.Array, NDArray[np.int64]]  # Distinct cells and their counts.
_FEWEST_SIEVED = 1000  # Cells. Fewer are read faster than the pattern is compiled.


def text_array(cells: Sequence[str]) -> pa.Array:
    encoded = [cell.encode(errors="replace") for cell in cells]
    offsets = array("i", accumulate(map(len, encoded), initial=0))
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(cells), buffers)


def numeric_array(numbers: NDArray[Any], valid: NDArray[np.bool_] | None = None) -> pa.Array:
    bitmap = None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
    buffers = [bitmap, pa.py_buffer(np.ascontiguousarray(numbers))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), buffers)


def numbers_in(array: pa.Array, dtype: DTypeLike) -> NDArray[Any]:
    """A view of the numbers in an array of that type."""
    return np.frombuffer(array.buffers()[1], dtype, len(array), array.offset * np.dtype(dtype).itemsize)


def bytes_in(cells: pa.Array) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
    """Where each cell starts, with where the last ends, and the bytes themselves."""
    _, offsets, data = cells.buffers()
    return np.frombuffer(offsets, np.int32, len(cells) + 1, 4 * cells.offset), np.frombuffer(data, np.uint8)


def parse_numbers(cells: pa.Array, decimal_mark: str) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """What `parse_number` gives for the cells that are numbers, and their places. Some may not be finite."""
    if decimal_mark == ".":
        with suppress(pa.ArrowInvalid):  # Unless some are not plain numbers.
            return numbers_in(cells.cast(pa.float64()), np.float64), np.arange(len(cells))
    places = pc.indices_nonzero(pc.match_substring_regex(cells, f"^(?:{NUMBER_PATTERNS[decimal_mark]})$"))
    cells = cells.take(places)
    held = cells.buffers()[2].to_pybytes()
    changes = {**dict.fromkeys(GROUP_MARKS[decimal_mark], ""), "−": "-"}
    for old, new in (*changes.items(), (decimal_mark, ".")):
        if old != new and old.encode() in held:
            cells = pc.replace_substring(cells, old, new)
    return numbers_in(cells.cast(pa.float64()), np.float64), numbers_in(places, np.int64)


def merged(cells: pa.Array, counts: NDArray[np.int64]) -> Counted:
    """Each cell once, with the sum of its counts."""
    encoded = cells.dictionary_encode()
    return encoded.dictionary, np.bincount(numbers_in(encoded.indices, np.int32), counts).astype(np.int64)


def batch_of(arrays: Sequence[pa.Array], positions: Sequence[int]) -> pa.RecordBatch:
    """A batch whose fields are named by position, as headers need not be unique."""
    return pa.RecordBatch.from_arrays(list(arrays), names=list(map(str, positions)))


def batch_of_rows(rows: Sequence[Sequence[str]], positions: Sequence[int]) -> pa.RecordBatch:
    return batch_of([text_array([row[position] for row in rows]) for position in positions], positions)


def matching(array: pa.Array, pattern: str) -> NDArray[np.bool_]:
    """Which of the texts hold the pattern."""
    found = pc.match_substring_regex(array, pattern).cast(pa.uint8())
    return np.frombuffer(found.buffers()[1] or b"", np.bool_, len(array))


def digits_as_zeros(cells: pa.Array) -> pa.Array:
    offsets, data = bytes_in(cells)
    zeroed = np.where(_are_digits(data), np.uint8(ord("0")), data)
    return pa.Array.from_buffers(pa.string(), len(cells), [None, pa.py_buffer(offsets), pa.py_buffer(zeroed)])


def _are_digits(data: NDArray[np.uint8]) -> NDArray[np.bool_]:
    return (data >= ord("0")) & (data <= ord("9"))


def missing_in(cells: pa.Array) -> NDArray[np.bool_]:
    """What `is_missing` says of each cell."""
    offsets, data = bytes_in(cells)
    missing: NDArray[np.bool_] = np.diff(offsets) == 0
    filled = np.flatnonzero(~missing)
    worded = filled[~_are_digits(data[offsets[1:][filled] - 1])]  # No marker ends in a digit.
    is_few = len(worded) < _FEWEST_SIEVED
    missing[worded] = is_few or matching(cells.take(numeric_array(worded)), opening_pattern())
    if len(suspects := np.flatnonzero(missing)):
        encoded = cells.take(numeric_array(suspects)).dictionary_encode()
        verdicts = np.array([*map(is_missing, encoded.dictionary.to_pylist())])
        missing[suspects] = verdicts[numbers_in(encoded.indices, np.int32)]
    return missing
