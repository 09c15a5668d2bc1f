"""Converts a long column's plain numbers all at once, exactly as `convert` would one by one."""

from collections.abc import Collection
from itertools import compress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ssm_local.cells import units
from ssm_local.standards.standard import Variable
from ssm_local.tables.arrays import bytes_in, numbers_in, numeric_array, parse_numbers, text_array
from ssm_local.tables.codes import Floats
from ssm_local.values.numbers.converter import NumberConverter
from ssm_local.values.numbers.rounding import LARGEST_SHIFT, MOST_PLACES, SIGNIFICANT_DIGITS, extra_places
from ssm_local.values.value_map import ValueMap

IN_BULK_FROM = 1000  # Distinct cells.
_LONGEST_CELL = 40
_SIZES = 1e-4, 1e9  # Within these, Arrow spells a number as Python does.


class PlainNumbers(NumberConverter):
    def convert_all(self, cells: pa.Array) -> tuple[Floats, NDArray[np.bool_]]:
        """Each cell's value, or NaN if it needs a closer look, and whether it was rounded to an integer."""
        numbers: Floats = np.full(len(cells), np.nan)
        unit = self._map.unit
        if unit != units.DATE and not self._blocked and (unit or not self._unit):
            lengths = np.diff(bytes_in(cells)[0])
            short = np.flatnonzero((lengths > 0) & (lengths <= _LONGEST_CELL))
            parsed, places = parse_numbers(cells.take(numeric_array(short)), self._map.decimal_mark)
            numbers[short[places]] = _of_usual_size(parsed)
            mapped = pc.is_in(cells, text_array([mapping.raw for mapping in self._map.cells]))
            numbers[numbers_in(pc.indices_nonzero(mapped), np.int64)] = np.nan
            if factor := self._factor(unit):
                given, numbers = (
                    numbers,
                    _significant(_of_usual_size(numbers * factor.factor + factor.offset)),
                )
                if self._is_rounded(factor):
                    numbers = _rounded(numbers, given, extra_places(factor))
                if self._keeps_years(unit):
                    numbers = np.where(given % 1 == 0, np.copysign(np.ceil(abs(numbers)), numbers), numbers)
        numbers = -numbers if self._map.negate else -abs(numbers) if self._counts_back else numbers
        numbers[(numbers < self._minimum) | (numbers > self._maximum)] = np.nan
        for code in self._gaps:
            numbers[abs(numbers - code) < 1] = np.nan
        if not self._is_integer:
            return numbers, np.zeros(len(cells), bool)
        whole = np.floor(numbers) if self._rounds_down else np.copysign(np.floor(abs(numbers) + 0.5), numbers)
        return whole, whole != numbers


def needing_a_look(cells: Collection[str], value_map: ValueMap, variable: Variable) -> list[str]:
    """The cells, without those of a long column that are plain numbers and convert as they are."""
    if len(cells) < IN_BULK_FROM:
        return list(cells)
    numbers, _ = PlainNumbers(value_map, variable).convert_all(text_array(list(cells)))
    return list(compress(cells, np.isnan(numbers).tolist()))


def _of_usual_size(numbers: Floats) -> Floats:
    return np.where((abs(numbers) >= _SIZES[0]) & (abs(numbers) < _SIZES[1]), numbers, np.nan)


def _significant(numbers: Floats) -> Floats:
    """Rounded to the digits that are kept. NaN where the tie is too near for binary arithmetic to call."""
    powers = np.array([float(10**power) for power in range(2 * SIGNIFICANT_DIGITS)])
    scale = powers[
        SIGNIFICANT_DIGITS - 1 - np.floor(np.log10(np.nan_to_num(abs(numbers), nan=1))).astype(int)
    ]
    scaled = numbers * scale
    digits = np.rint(scaled)
    return np.where(abs(scaled - digits) < 0.4999, digits / scale, np.nan)


def _rounded(numbers: Floats, given: Floats, extra: int) -> Floats:
    """To the precision of the source. NaN where the tie is too near to call, or more places are needed."""
    places = np.full(len(given), MOST_PLACES)
    for count in reversed(range(MOST_PLACES)):
        places[given.round(count) == given] = count
    places = (places + extra).clip(0, MOST_PLACES)
    scale = np.array([float(10**power) for power in range(MOST_PLACES + 1)])[places]
    scaled = numbers * scale
    digits = np.rint(scaled)
    is_clear = abs(scaled - digits) < np.minimum(0.4999, 0.99 * LARGEST_SHIFT * abs(scaled))
    return np.where(places == MOST_PLACES, numbers, np.where(is_clear, digits / scale, np.nan))
