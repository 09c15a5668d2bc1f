"""The exact range, mean and deviation of a long column, whatever the order of its rows."""

import math
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ssm_local.tables.arrays import numbers_in
from ssm_local.tables.cells import GROUP_MARKS, NUMBER_PATTERNS
from ssm_local.tables.summary import LARGEST_NUMBER


class Moments:
    def __init__(self, decimal_mark: str) -> None:
        self.decimal_mark = decimal_mark
        self.count = 0
        self.minimum, self.maximum = math.inf, -math.inf
        self._sum = self._squares = Fraction()

    def add(self, cells: pa.Array, counts: NDArray[np.int64]) -> None:
        numbers, counts = self._parse(cells, counts)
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

    def _parse(
        self, cells: pa.Array, counts: NDArray[np.int64]
    ) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """What `parse_number` gives for the cells that are numbers, with their counts."""
        if self.decimal_mark == ".":
            try:
                return numbers_in(cells.cast(pa.float64()), np.float64), counts
            except pa.ArrowInvalid:
                pass  # Some are not plain numbers.
        found = pc.match_substring_regex(cells, f"^(?:{NUMBER_PATTERNS[self.decimal_mark]})$")
        positions = pc.indices_nonzero(found)
        cells = cells.take(positions)
        held = cells.buffers()[2].to_pybytes()
        changes = {**dict.fromkeys(GROUP_MARKS[self.decimal_mark], ""), "−": "-"}
        for old, new in (*changes.items(), (self.decimal_mark, ".")):
            if old != new and old.encode() in held:
                cells = pc.replace_substring(cells, old, new)
        return numbers_in(cells.cast(pa.float64()), np.float64), counts[numbers_in(positions, np.int64)]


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
