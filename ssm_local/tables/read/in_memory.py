"""A table whose rows are all in memory: a sheet, or a small file."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ssm_local.tables.read.layout import Layout, Row, fit_rows
from ssm_local.tables.read.non_data_rows import footer, notes_on, refuse_second_table, repeated_headers
from ssm_local.tables.table import Column, ReadOptions, Table

if TYPE_CHECKING:
    import pyarrow as pa

_BATCH_ROWS = 20_000


def held_table(path: Path, layout: Layout, body: Sequence[Row], options: ReadOptions) -> Table:
    asides = repeated_headers(layout, body)
    asides |= footer(layout, [row for row in body if row.number not in asides])
    body = [row for row in body if row.number not in asides]
    refuse_second_table(path.name, body)
    rows = list(fit_rows(path.name, layout, body))
    options = replace(options, header_row=layout.header_row)
    table = table_of_rows(path, layout.columns, rows, options, (*layout.notes, *notes_on(asides)))
    return replace(table, row_numbers=[row.number for row in body], subheadings=layout.subheadings)


def table_of_rows(
    path: Path,
    columns: Sequence[Column],
    rows: Sequence[Sequence[str]],
    layout: ReadOptions,
    notes: Sequence[str],
) -> Table:
    def batches(positions: Sequence[int]) -> Iterator[pa.RecordBatch]:
        from ssm_local.tables.arrays import batch_of_rows

        for start in range(0, len(rows), _BATCH_ROWS):
            yield batch_of_rows(rows[start : start + _BATCH_ROWS], positions)

    return Table(path.name, path, tuple(columns), layout, batches, notes=tuple(notes), held_rows=rows)
