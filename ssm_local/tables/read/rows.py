"""The rows of a table that is a dictionary or a mapping, which are few enough to hold."""

from collections.abc import Iterator, Sequence
from itertools import islice

from ssm_local.core.errors import SsmError
from ssm_local.tables.table import Table

MOST_ROWS = 1_000_000


def first_rows(table: Table, count: int) -> list[Sequence[str]]:
    return list(islice(_streamed(table) if table.held_rows is None else table.held_rows, count))


def rows_of(table: Table) -> list[Sequence[str]]:
    rows = first_rows(table, MOST_ROWS + 1)
    if len(rows) > MOST_ROWS:
        raise SsmError(
            f"{table.name} has more than the limit of {MOST_ROWS:,} rows for a dictionary or a mapping."
        )
    return rows


def _streamed(table: Table) -> Iterator[Sequence[str]]:
    for batch in table.batches(range(len(table.columns))):
        yield from zip(*(cells.to_pylist() for cells in batch.columns), strict=True)
