"""A pass over a table gives each column's profile."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from ssm_local.core.progress import Progress, silent
from ssm_local.tables.profile.column_profile import ColumnProfile
from ssm_local.tables.profile.kinds import evident_mark
from ssm_local.tables.profile.summary import profile_cells
from ssm_local.tables.table import Table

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
    counts = _count(table, range(len(table.columns)), progress)
    profiles = []
    for position in range(len(counts)):
        progress("Profiling columns", position, len(counts))
        profiles.append(_profile(table, position, counts[position](), "."))
    mark, unsettled = _settle_decimal_mark(profiles)
    if mark == ",":
        for position in unsettled:
            profiles[position] = _profile(table, position, counts[position](), mark)
    for position, sketch in _recount(table, counts, profiles, progress).items():
        profiles[position] = _profile(table, position, sketch(), profiles[position].decimal_mark)
    if not mark:
        for position in unsettled:
            ambiguous = any("," in cell for cell, _ in profiles[position].frequent)
            profiles[position] = replace(profiles[position], ambiguous_mark=ambiguous)
    progress("Profiling columns", len(counts), len(counts))
    return tuple(profiles)


def _count(
    table: Table,
    positions: Sequence[int],
    progress: Progress,
    sketches: Mapping[int, ApproximateCounts] | None = None,
) -> list[_Counts]:
    if not positions:
        return []
    if table.held_rows is not None and len(table.held_rows) <= MOST_EXACT:
        return [partial(_count_held, table.held_rows, position) for position in positions]
    from ssm_local.tables.profile.tally import Tally

    # Once it has freed so large a block, glibc reuses memory rather than map it anew for each column.
    bytes(16_000_000)
    tallies = [Tally(MOST_EXACT, (sketches or {}).get(position)) for position in positions]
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


def _profile(
    table: Table, position: int, counts: dict[str, int] | ApproximateCounts, usual_mark: str
) -> ColumnProfile:
    column = table.columns[position]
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
    return evident_mark(marked) if profile.numbers and marked else None


def _recount(
    table: Table, counts: Sequence[_Counts], profiles: Sequence[ColumnProfile], progress: Progress
) -> dict[int, _Counts]:
    """A second pass over the columns, if any, whose first rows misled their sketches."""
    sketches = {}
    for position, profile in enumerate(profiles):
        first = {} if profile.complete else counts[position]()
        if not isinstance(first, dict) and (second := first.for_second_pass(profile)):
            sketches[position] = second
    return dict(zip(sketches, _count(table, list(sketches), progress, sketches), strict=True))
