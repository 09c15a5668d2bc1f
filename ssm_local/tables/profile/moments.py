"""The exact range, mean and deviation of a long column, whatever the order of its rows."""

import math
from fractions import Fraction

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ssm_local.tables.arrays import parse_numbers
from ssm_local.tables.profile.summary import LARGEST_NUMBER


class Moments:
    def __init__(self, decimal_mark: str) -> None:
        self.decimal_mark = decimal_mark
        self.count = 0
        self.minimum, self.maximum = math.inf, -math.inf
        self._sum = self._squares = Fraction()

    def add(self, cells: pa.Array, counts: NDArray[np.int64]) -> None:
        numbers, places = parse_numbers(cells, self.decimal_mark)
        counts = counts[places]
        usable = np.abs(numbers) < LARGEST_NUMBER
        if not usable.all():
            numbers, counts = numbers[usable], counts[usable]
        if len(numbers):
            self.count += int(counts.sum())
            self.minimum = min(self.minimum, float(numbers.min()))
            self.maximum = max(self.maximum, float(numbers.max()))
            self._sum += _exact_sum(numbers, counts)
            self._squares += _exact_sum(numbers * numbers, counts)

    @property
    def mean(self) -> float:
        return float(self._sum / self.count)

    @property
    def deviation(self) -> float:
        return math.sqrt(max(Fraction(), self._squares - self._sum**2 / self.count) / max(1, self.count - 1))


def _exact_sum(numbers: NDArray[np.float64], counts: NDArray[np.int64]) -> Fraction:
    """Sums the halves of the mantissas for each exponent. These are small integers, so nothing is rounded."""
    mantissas, exponents = np.frexp(numbers)
    lowest = int(exponents.min())
    bins = (exponents - lowest).astype(np.intp)
    scaled = mantissas * 2.0**26
    high = np.trunc(scaled)
    low = (scaled - high) * 2.0**27
    halves = zip(
        np.bincount(bins, high * counts).tolist(), np.bincount(bins, low * counts).tolist(), strict=True
    )
    total = sum(((int(upper) << 27) + int(lower)) << place for place, (upper, lower) in enumerate(halves))
    return total * Fraction(2) ** (lowest - 53)
