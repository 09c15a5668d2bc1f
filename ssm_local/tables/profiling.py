"""One pass over a table gives each column's profile."""

from collections import Counter
from collections.abc import Sequence

from ssm_local.core.progress import Progress, silent
from ssm_local.tables.profile import Profile
from ssm_local.tables.summary import profile_cells
from ssm_local.tables.table import Table


def profile_table(table: Table, progress: Progress = silent) -> tuple[Profile, ...]:
    counts = count_cells(table, range(len(table.columns)))
    return tuple(map(profile_cells, table.columns, counts))


def count_cells(table: Table, positions: Sequence[int]) -> list[dict[str, int]]:
    """The exact count of every distinct stripped cell in each column, markers and "" included."""
    if table.held_rows is not None:
        return [dict(Counter(row[position].strip() for row in table.held_rows)) for position in positions]
    counts: list[Counter[str]] = [Counter() for _ in positions]
    for batch in table.batches(positions):
        for count, array in zip(counts, batch.columns, strict=True):
            count.update(map(str.strip, array.to_pylist()))
    return list(map(dict, counts))
