"""Columns with no header and no cell only space the others."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ssm_local.tables.table import Table


def without_spacers(table: Table) -> Table:
    nameless = [c.position for c in table.columns if not c.key.header.strip() and not c.labels]
    spacers = _empty_among(table, nameless) if nameless else set()
    kept = [column for column in table.columns if column.position not in spacers]
    if not spacers or not kept:
        return table
    places = [column.position for column in kept]

    def batches(positions: Sequence[int]) -> Iterator[Any]:
        for batch in table.batches([places[position] for position in positions]):
            yield batch.rename_columns(list(map(str, positions)))

    return replace(
        table,
        columns=tuple(replace(column, position=position) for position, column in enumerate(kept)),
        batches=batches,
        held_rows=table.held_rows and [[row[place] for place in places] for row in table.held_rows],
    )


def _empty_among(table: Table, positions: Sequence[int]) -> set[int]:
    if table.held_rows is not None:
        return {at for at in positions if not any(row[at].strip() for row in table.held_rows)}
    from ssm_local.tables.arrays import matching

    empty = set(positions)
    for batch in table.batches(positions):
        empty -= {
            at for at, cells in zip(positions, batch.columns, strict=True) if matching(cells, r"\S").any()
        }
        if not empty:
            break
    return empty
