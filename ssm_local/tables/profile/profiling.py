"""A pass over a table gives each column's profile."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from ssm_local.cells.numbers import evident_mark
from ssm_local.core.progress import Progress, silent
from ssm_local.tables.profile.column_profile import ColumnProfile
from ssm_local.tables.profile.summary import profile_cells
from ssm_local.tables.table import Column, Table

if TYPE_CHECKING:
    import pyarrow as pa

    from ssm_local.tables.profile.approximate_counts import ApproximateCounts

MOST_EXACT = 16_384  # Distinct cells in a column that are counted exactly.
STRETCH_BYTES = 32_000_000  # Rows wait until there are enough to be worth counting.
_STRETCH_COLUMNS = 2000  # The stretches of a wider table are longer.
_MOST_BATCHES = 64  # In a stretch, so that progress is heard of when few columns are read.

# Gives a column's counts when they are needed, so that a wide table's are never all in Python at once.
_Counts = Callable[[], "dict[str, int] | ApproximateCounts"]


def profile_table(table: Table, progress: Progress = silent) -> tuple[ColumnProfile, ...]:
    """The same profiles in any order of the rows and the columns."""
    if table.parts:
        of_parts = (profile for part in table.parts for profile in profile_table(part, progress))
        return tuple(replace(p, column=column) for p, column in zip(of_parts, table.columns, strict=True))
    counts = _count(table, range(len(table.columns)), progress)
    profiles, misled = [], {}
    for column, counted in zip(table.columns, counts, strict=True):
        progress("Profiling columns", column.position, len(counts))
        profiles.append(profile_counts(column, found := counted()))
        if not isinstance(found, dict) and (second := found.for_second_pass()):
            misled[column.position] = second
    for position, counted in zip(misled, _count(table, list(misled), progress, misled), strict=True):
        counts[position], profiles[position] = counted, profile_counts(table.columns[position], counted())
    mark, unsettled = _settle_decimal_mark(profiles)
    for position in unsettled:
        if mark == ",":
            profiles[position] = profile_counts(table.columns[position], counts[position](), mark)
        elif not mark:
            ambiguous = any("," in cell for cell, _ in profiles[position].frequent)
            profiles[position] = replace(profiles[position], ambiguous_mark=ambiguous)
    progress("Profiling columns", len(counts), len(counts))
    return tuple(profiles)


def _count(
    table: Table,
    positions: Sequence[int],
    progress: Progress,
    begun: Mapping[int, ApproximateCounts] | None = None,
) -> list[_Counts]:
    if not positions:
        return []
    if table.held_rows is not None and len(table.held_rows) <= MOST_EXACT:
        return [partial(_count_held, table.held_rows, position) for position in positions]
    from ssm_local.tables.profile.tally import Tally

    # Once it has freed so large a block, glibc reuses memory rather than map it anew for each column.
    bytes(16_000_000)
    tallies = [Tally(MOST_EXACT, (begun or {}).get(position)) for position in positions]
    size = STRETCH_BYTES * max(1, len(positions) / _STRETCH_COLUMNS)
    stretches, rows = _stretches(table.batches(positions), size), 0
    with ThreadPoolExecutor(2) as pool:  # One reads the next stretch, then helps the other to count this one.
        coming = pool.submit(next, stretches, None)
        while (stretch := coming.result()) is not None:
            coming = pool.submit(next, stretches, None)
            list(pool.map(Tally.add, tallies, stretch.columns))
            progress("Reading rows", rows := rows + stretch.num_rows, 0)
    return [tally.finish for tally in tallies]


def _stretches(batches: Iterator[pa.RecordBatch], size: float) -> Iterator[pa.Table]:
    """The rows, in about `size` bytes at a time."""
    import pyarrow as pa

    waiting, held = [], 0
    for batch in batches:
        if batch.num_rows:
            waiting.append(batch)
            held += batch.get_total_buffer_size()
        if held >= size or len(waiting) == _MOST_BATCHES:
            yield pa.Table.from_batches(waiting)
            waiting, held = [], 0
    if waiting:
        yield pa.Table.from_batches(waiting)


def _count_held(rows: Sequence[Sequence[str]], position: int) -> dict[str, int]:
    return dict(Counter([row[position].strip() for row in rows]))


def profile_counts(
    column: Column, counts: dict[str, int] | ApproximateCounts, usual_mark: str = "."
) -> ColumnProfile:
    if isinstance(counts, dict):
        return profile_cells(column, counts, usual_mark)
    return counts.profile(column, usual_mark)


def _settle_decimal_mark(profiles: Sequence[ColumnProfile]) -> tuple[str, list[int]]:
    """The table's decimal mark, or "" if it shows none, and the numeric columns that fit either."""
    marks = list(map(mark_shown, profiles))
    shown = {mark for mark in marks if mark}
    unsettled = [position for position, mark in enumerate(marks) if mark == ""]
    return shown.pop() if len(shown) == 1 else "", unsettled


def mark_shown(profile: ColumnProfile) -> str | None:
    """The decimal mark that a column's numbers show: "" if either fits, and None if they hold no mark."""
    marked = [cell for cell, _ in profile.frequent if "," in cell or "." in cell]
    return (evident_mark(marked) or profile.column.decimal_mark) if profile.numbers and marked else None
