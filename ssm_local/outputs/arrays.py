"""Between NumPy and Arrow through their buffers, since pyarrow's own ways import pandas."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ssm_local.tables.arrays import text_array

Codes = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]


def to_arrow(numbers: NDArray[Any], valid: Mask | None = None) -> pa.Array:
    bitmap = None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
    buffers = [bitmap, pa.py_buffer(np.ascontiguousarray(numbers))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), buffers)


def encode(array: pa.Array) -> tuple[Codes, pa.Array]:
    """The distinct items of an array that has no nulls, and each item's place among them."""
    encoded = array.dictionary_encode()
    codes = np.frombuffer(encoded.indices.buffers()[1] or b"", np.int32, len(array))
    return compact(codes, len(encoded.dictionary)), encoded.dictionary


def matching(array: pa.Array, pattern: str) -> Mask:
    """Which of the texts hold the pattern."""
    found = pc.match_substring_regex(array, pattern).cast(pa.uint8())
    return np.frombuffer(found.buffers()[1] or b"", np.bool_, len(array))


def concatenated(left: pa.Array, right: pa.Array) -> pa.Array:
    """Each text on the left followed by each on the right, at `left_place * len(right) + right_place`."""
    if len(right) > 1:
        left_places, right_places = np.divmod(np.arange(len(left) * len(right)), len(right))
        left, right = left.take(to_arrow(left_places)), right.take(to_arrow(right_places))
    else:
        right = right[0]
    return pc.binary_join_element_wise(left, right, text_array([""])[0])


def compact(codes: Codes, distinct: int) -> Codes:
    """The codes in the narrowest type that holds them."""
    return codes.astype(np.min_scalar_type(distinct), copy=False)
