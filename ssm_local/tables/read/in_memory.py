"""A table whose rows are all in memory: a sheet, or a small file."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ssm_local.tables.read.layout import Layout, Row, fit_rows
from ssm_local.tables.read.non_data_rows import footer, notes_on, refuse_second_table, repeated_headers
from ssm_local.tables.table import ReadOptions, Table

if TYPE_CHECKING:
    import pyarrow as pa

_BATCH_ROWS = 20_000


def held_table(path: Path, layout: Layout, body: Sequence[Row], options: ReadOptions) -> Table:
    asides = repeated_headers(layout, body)
    asides |= footer(layout, [row for row in body if row.number not in asides])
    body = [row for row in body if row.number not in asides]
    refuse_second_table(path.name, body)
    rows = list(fit_rows(path.name, layout, body))

    def batches(positions: Sequence[int]) -> Iterator[pa.RecordBatch]:
        from ssm_local.tables.arrays import batch_of_rows

        for start in range(0, len(rows), _BATCH_ROWS):
            yield batch_of_rows(rows[start : start + _BATCH_ROWS], positions)

    options = replace(options, header_row=layout.header_row)
    notes = (*layout.notes, *notes_on(asides))
    table = Table(path.name, path, layout.columns, options, batches, notes=notes, held_rows=rows)
    return replace(table, subheadings=layout.subheadings)
