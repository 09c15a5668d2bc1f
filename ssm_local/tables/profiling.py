"""A pass over a table gives each column's profile."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, cast

from ssm_local.core.progress import Progress, silent
from ssm_local.tables.kinds import evident_mark
from ssm_local.tables.profile import Profile
from ssm_local.tables.summary import profile_cells
from ssm_local.tables.table import Table

if TYPE_CHECKING:
    import pyarrow as pa

    from ssm_local.tables.sketch import Sketch

MOST_EXACT = 16_384  # Distinct cells in a column that are counted exactly.
WAITING_BYTES = 48_000_000  # Cells wait until they are worth counting, in this much memory in all.
_BATCHES_AHEAD = 8

# Gives a column's counts when they are needed, so that a wide table's are never all in Python at once.
_Counts = Callable[[], "dict[str, int] | Sketch"]


def profile_table(table: Table, progress: Progress = silent) -> tuple[Profile, ...]:
    """The same profiles in any order of the rows and the columns."""
    counts = _count(table, range(len(table.columns)), MOST_EXACT, progress)
    profiles = []
    for position in range(len(counts)):
        progress("Profiling columns", position, len(counts))
        profiles.append(_profile(table, position, counts[position](), "."))
    mark, unsettled = _settle_decimal_mark(table, profiles)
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


def count_cells(table: Table, positions: Sequence[int]) -> list[dict[str, int]]:
    """The exact count of every distinct stripped cell in each column, markers and "" included."""
    return [cast(dict[str, int], counts()) for counts in _count(table, positions, None, silent)]


def _count(
    table: Table,
    positions: Sequence[int],
    most_distinct: int | None,
    progress: Progress,
    sketches: Mapping[int, Sketch] | None = None,
) -> list[_Counts]:
    if not positions:
        return []
    if table.held_rows is not None and len(table.held_rows) <= MOST_EXACT:
        return [partial(_count_held, table.held_rows, position) for position in positions]
    from ssm_local.tables.tally import Tally

    waiting = min(WAITING_BYTES // 24, max(WAITING_BYTES // len(positions), WAITING_BYTES // 1000))
    tallies = [Tally(waiting, most_distinct, (sketches or {}).get(position)) for position in positions]
    rows = 0
    for batch in _read_ahead(table.batches(positions)):
        for tally, cells in zip(tallies, batch.columns, strict=True):
            tally.add(cells)
        rows += batch.num_rows
        progress("Reading rows", rows, 0)
    return [tally.finish for tally in tallies]


def _read_ahead(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Read the next batch on another core while this one is counted."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as reader:
        coming = deque(reader.submit(next, batches, None) for _ in range(_BATCHES_AHEAD))
        while (batch := coming.popleft().result()) is not None:
            coming.append(reader.submit(next, batches, None))
            yield batch


def _count_held(rows: Sequence[Sequence[str]], position: int) -> dict[str, int]:
    return dict(Counter([row[position].strip() for row in rows]))


def _profile(table: Table, position: int, counts: dict[str, int] | Sketch, usual_mark: str) -> Profile:
    column = table.columns[position]
    if isinstance(counts, dict):
        return profile_cells(column, counts, usual_mark)
    return counts.profile(column, usual_mark)


def _settle_decimal_mark(table: Table, profiles: Sequence[Profile]) -> tuple[str, list[int]]:
    """The table's decimal mark, or "" if it shows none, and the numeric columns that fit either."""
    marks = list(map(mark_shown, profiles))
    shown = {mark for mark in marks if mark}
    unsettled = [position for position, mark in enumerate(marks) if mark == ""]
    return shown.pop() if len(shown) == 1 else "", unsettled


def mark_shown(profile: Profile) -> str | None:
    """The decimal mark that a column's numbers show: "" if either fits, and None if they hold no mark."""
    marked = [cell for cell, _ in profile.frequent if "," in cell or "." in cell]
    return evident_mark(marked) if profile.numbers and marked else None


def _recount(
    table: Table, counts: Sequence[_Counts], profiles: Sequence[Profile], progress: Progress
) -> dict[int, _Counts]:
    """A second pass over the columns, if any, whose first rows misled their sketches."""
    sketches = {}
    for position, profile in enumerate(profiles):
        first = {} if profile.complete else counts[position]()
        if not isinstance(first, dict) and (second := first.for_second_pass(profile)):
            sketches[position] = second
    return dict(zip(sketches, _count(table, list(sketches), MOST_EXACT, progress, sketches), strict=True))
