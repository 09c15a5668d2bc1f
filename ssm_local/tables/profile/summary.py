"""Counts of cells become a profile."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from itertools import accumulate
from zlib import crc32

from ssm_local.cells.missing import is_missing
from ssm_local.cells.numbers import LARGEST_NUMBER, evident_mark, parse_number
from ssm_local.tables.profile.column_profile import ColumnProfile, Kind, Numbers
from ssm_local.tables.profile.identifying import identifying_data
from ssm_local.tables.profile.kinds import kind_of
from ssm_local.tables.table import Column

MOST_FREQUENT = 300
LONGEST_KEPT = 200  # Characters of each cell, in a profile that is not complete.
_MOST_CHARACTERS = 100_000  # Of all the cells of a complete profile.
_BINS = 10


def profile_cells(column: Column, counts: Mapping[str, int], usual_mark: str = ".") -> ColumnProfile:
    """Profile a column from the count of each cell. `usual_mark` settles cells such as `1,250`."""
    cells: dict[str, int] = {}
    markers: dict[str, int] = {}
    for cell, count in counts.items():
        cell = cell.strip()
        tally = markers if is_missing(cell) else cells
        tally[cell] = tally.get(cell, 0) + count
    mark = evident_mark(cells) or column.decimal_mark or usual_mark
    numbers = numbers_among(cells, mark)
    kind = kind_of(column, cells, numbers)
    frequent = commonest(cells)
    complete = len(cells) <= MOST_FREQUENT and sum(map(len, cells)) <= _MOST_CHARACTERS
    shortened = tuple([(cell[:LONGEST_KEPT], count) for cell, count in frequent])
    numeric = kind in (Kind.INTEGER, Kind.NUMBER)
    return ColumnProfile(
        column=column,
        kind=kind,
        rows=sum(counts.values()),
        missing=sum(markers.values()),
        distinct=len(cells),
        frequent=frequent if complete else shortened,
        markers=commonest({cell: count for cell, count in markers.items() if cell}),
        complete=complete,
        numbers=describe((number, cells[cell]) for cell, number in numbers.items()) if numeric else None,
        decimal_mark=mark if any("," in cell or "." in cell for cell in numbers) else ".",
        sensitive=identifying_data(column, [cell for cell, _ in shortened]),
    )


def numbers_among(cells: Iterable[str], decimal_mark: str) -> dict[str, float]:
    parsed = ((cell, parse_number(cell, decimal_mark)) for cell in cells)
    return {cell: number for cell, number in parsed if number is not None and abs(number) < LARGEST_NUMBER}


def commonest(counts: Mapping[str, int]) -> tuple[tuple[str, int], ...]:
    """Commonest first. Ties fall in the order of a hash, so that they are a fair sample in any row order."""
    fewest = sorted(counts.values())[-MOST_FREQUENT] if len(counts) > MOST_FREQUENT else 0
    ranked = sorted([(-count, _scatter(cell), cell) for cell, count in counts.items() if count >= fewest])
    return tuple((cell, -count) for count, _, cell in ranked[:MOST_FREQUENT])


def _scatter(cell: str) -> int:
    return crc32(cell.encode(errors="replace")) * 0x9E3779B1 & 0xFFFFFFFF


def describe(counted: Iterable[tuple[float, int]]) -> Numbers:
    """The statistics of numbers, each given with its count."""
    pairs = sorted(counted)
    numbers = [number + 0.0 for number, _ in pairs]  # Adding zero turns -0.0 into 0.0.
    reached = [0, *accumulate(count for _, count in pairs)]
    total, low, high = reached[-1], numbers[0], numbers[-1]
    mean = math.fsum([number * count for number, count in pairs]) / total
    squares = math.fsum([(number - mean) ** 2 * count for number, count in pairs])
    middle = [numbers[bisect_left(reached, rank) - 1] for rank in ((total + 1) // 2, total // 2 + 1)]
    edges = [reached[bisect_left(numbers, low + (high - low) * step / _BINS)] for step in range(_BINS)]
    bins = tuple(end - start for start, end in zip(edges, [*edges[1:], total], strict=True))
    return Numbers(
        minimum=low,
        maximum=high,
        mean=min(max(mean, low), high),
        median=sum(middle) / 2,
        deviation=math.sqrt(squares / (total - 1)) if total > 1 else 0.0,
        histogram=bins if high > low else (total,),
    )
