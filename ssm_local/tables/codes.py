"""Columns as codes into their distinct items, in NumPy and Arrow."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ssm_local.tables.arrays import numeric_array, text_array

Codes = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]


def encode(array: pa.Array) -> tuple[Codes, pa.Array]:
    """The distinct items of an array that has no nulls, and each item's place among them."""
    encoded = array.dictionary_encode()
    codes = np.frombuffer(encoded.indices.buffers()[1] or b"", np.int32, len(array))
    return compact(codes, len(encoded.dictionary)), encoded.dictionary


def concatenated(left: pa.Array, right: pa.Array) -> pa.Array:
    """Each text on the left followed by each on the right, at `left_place * len(right) + right_place`."""
    if len(right) > 1:
        left_places, right_places = np.divmod(np.arange(len(left) * len(right)), len(right))
        left, right = left.take(numeric_array(left_places)), right.take(numeric_array(right_places))
    else:
        right = right[0]
    return pc.binary_join_element_wise(left, right, text_array([""])[0])


def compact(codes: Codes, distinct: int) -> Codes:
    """The codes in the narrowest type that holds them."""
    return codes.astype(np.min_scalar_type(distinct), copy=False)


def largest_in_case(numbers: Floats, cases: Codes) -> Floats:
    """The largest number among the rows of each row's case, or NaN."""
    largest = np.full(int(cases.max(initial=0)) + 1, -np.inf)
    known = ~np.isnan(numbers)
    np.maximum.at(largest, cases[known], numbers[known])
    return np.where(np.isinf(largest), np.nan, largest)[cases]


def filled_within_case(numbers: Floats, cases: Codes) -> Floats:
    """Each row's number or, where it has none, its case's, if the case has only one."""
    largest, least = largest_in_case(numbers, cases), -largest_in_case(-numbers, cases)
    return np.where(np.isnan(numbers) & (largest == least), largest, numbers)


def combined(*columns: Codes) -> Codes:
    """One code for each distinct combination of the columns' codes."""
    codes = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        codes = np.unique(codes * (int(column.max(initial=0)) + 1) + column, return_inverse=True)[1]
    return codes


def firsts_of(codes: Codes) -> Codes:
    """The first row of each distinct code, in the order of the codes."""
    return np.unique(codes, return_index=True)[1]
