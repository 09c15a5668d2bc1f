"""Writes a harmonized table as CSV, TSV, Excel or Parquet, a block of rows at a time."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ssm_local.core.errors import SsmError
from ssm_local.core.files import atomic_write
from ssm_local.core.progress import Progress, silent
from ssm_local.core.text import spreadsheet_safe
from ssm_local.outputs.arrays import matching, suffixed, to_arrow
from ssm_local.outputs.harmonized import MAY_RUN, HarmonizedTable, OutputColumn, rows_in
from ssm_local.standards.standard import ValueType
from ssm_local.tables.arrays import text_array

_CELLS_AT_A_TIME = 1_000_000
_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 1_048_575, 16_384, 32_767
_ARROW_TYPES = {ValueType.INTEGER: pa.int64(), ValueType.NUMBER: pa.float64(), ValueType.BOOLEAN: pa.bool_()}

Written = Callable[[int], None]  # Called with the number of rows in each block.


def check_format(path: Path) -> None:
    if path.suffix.lower() not in _WRITERS:
        raise SsmError(f"Cannot tell the format of {path.name}: end its name in {', '.join(_WRITERS)}.")


def write_table(
    table: HarmonizedTable, path: Path, inputs: Iterable[Path | None] = (), progress: Progress = silent
) -> None:
    check_format(path)
    done = 0

    def written(rows: int) -> None:
        nonlocal done
        done += rows
        progress(f"Writing {path.name}", done, table.rows)

    with atomic_write(path, inputs) as scratch:
        _WRITERS[path.suffix.lower()](table, scratch, written)


def to_arrow_table(table: HarmonizedTable) -> pa.Table:
    """The table in memory, with numbers as numbers and empty cells as nulls."""
    return pa.Table.from_batches(_batches(table), _schema(table))


def delimited_field(text: str, delimiter: str, *, guarded: bool = True) -> str:
    """The text as a field, in quotes only if it must be. Guarded, it cannot become a formula."""
    text = spreadsheet_safe(text) if guarded else text
    return '"' + text.replace('"', '""') + '"' if re.search(f'["\r\n{delimiter}]', text) else text


def _blocks(part: dict[str, OutputColumn]) -> Iterator[slice]:
    step = _CELLS_AT_A_TIME // (len(part) + 1) + 1
    return (slice(start, start + step) for start in range(0, rows_in(part), step))


def _write_delimited(delimiter: str, table: HarmonizedTable, path: Path, written: Written) -> None:
    """Each distinct field is spelt once, with what follows it. One `take` then yields a block's bytes."""
    with path.open("wb") as file:
        file.write((delimiter.join(delimited_field(name, delimiter) for name in table.types) + "\n").encode())
        for part in filter(None, table.parts):
            endings = [delimiter] * (len(part) - 1) + ["\n"]
            fields = [
                suffixed(_fields(column, delimiter, alone=len(part) == 1), ending).cast(pa.large_string())
                for column, ending in zip(part.values(), endings, strict=True)
            ]
            starts = np.cumsum([0, *map(len, fields[:-1])], dtype=np.int32)
            every_field = pa.concat_arrays(fields)
            for block in _blocks(part):
                places = np.stack(
                    [column.codes[block] for column in part.values()],
                    axis=1,
                    dtype=np.int32,
                    casting="unsafe",
                )
                places += starts
                _, offsets, text = every_field.take(to_arrow(places.ravel())).buffers()
                file.write(text[: int(np.frombuffer(offsets, np.int64)[places.size])])
                written(len(places))


def _fields(column: OutputColumn, delimiter: str, alone: bool) -> pa.Array:
    guarded = column.type == ValueType.TEXT
    if not alone and not matching(column.texts, f'["\r\n{delimiter}]|{MAY_RUN}').any():
        return column.texts
    empty = '""' if alone else ""  # Readers skip a blank line.
    return text_array(
        [delimited_field(text, delimiter, guarded=guarded) or empty for text in column.texts.to_pylist()]
    )


def _schema(table: HarmonizedTable) -> pa.Schema:
    return pa.schema([(name, _ARROW_TYPES.get(kind, pa.string())) for name, kind in table.types.items()])


def _batches(table: HarmonizedTable) -> Iterator[pa.RecordBatch]:
    schema = _schema(table)
    for part in table.parts:
        typed = [
            column.texts.take(to_arrow(np.arange(len(column.texts)), matching(column.texts, "(?s)."))).cast(
                field.type
            )
            for column, field in zip(part.values(), schema, strict=True)
        ]
        for block in _blocks(part):
            arrays = [
                values.take(to_arrow(column.codes[block]))
                for values, column in zip(typed, part.values(), strict=True)
            ]
            yield pa.RecordBatch.from_arrays(arrays, schema=schema)


def _write_parquet(table: HarmonizedTable, path: Path, written: Written) -> None:
    from pyarrow.parquet import ParquetWriter

    with path.open("wb") as file, ParquetWriter(file, _schema(table)) as writer:
        for batch in _batches(table):
            writer.write_batch(batch)
            written(batch.num_rows)


def _write_excel(table: HarmonizedTable, path: Path, written: Written) -> None:
    from tempfile import TemporaryDirectory

    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import XlsxWriterException

    if table.rows > _EXCEL_ROWS or len(table.types) > _EXCEL_COLUMNS:
        raise SsmError(
            f"A sheet holds {_EXCEL_ROWS:,} rows of {_EXCEL_COLUMNS:,} columns. Write CSV or Parquet."
        )
    # Rows wait beside the output, so that no patient's data lands in a shared temporary folder.
    with TemporaryDirectory(dir=path.parent, prefix=".") as waiting:
        try:
            with Workbook(
                path, {"constant_memory": True, "tmpdir": waiting, "use_zip64": table.rows > 500_000}
            ) as book:
                _fill_sheet(
                    book.add_worksheet("harmonized"), book.add_format({"num_format": "@"}), table, written
                )
        except XlsxWriterException as error:
            raise OSError(str(error)) from None


def _fill_sheet(sheet: Any, as_text: Any, table: HarmonizedTable, written: Written) -> None:
    def write(row: int, cells: Iterable[object]) -> None:
        for position, cell in enumerate(cells):
            if not isinstance(cell, str):
                sheet.write(row, position, cell)
            elif len(cell) > _EXCEL_CHARACTERS:
                raise SsmError(
                    f"Row {row} has a cell of over {_EXCEL_CHARACTERS:,} characters. Write CSV or Parquet."
                )
            elif cell.startswith("<r>") and cell.endswith("</r>"):  # XlsxWriter would take it for markup.
                sheet.write_rich_string(row, position, cell[0], cell[1], cell[2:], as_text)
            else:
                sheet.write_string(row, position, cell, as_text)

    sheet.freeze_panes(1, 0)
    for position, name in enumerate(table.types):
        sheet.set_column(position, position, min(max(len(name), 12), 40) + 2)
    write(0, table.types)
    row = 0
    for batch in _batches(table):
        for cells in zip(*(column.to_pylist() for column in batch.columns), strict=True):
            write(row := row + 1, cells)
        written(batch.num_rows)


_WRITERS: dict[str, Callable[[HarmonizedTable, Path, Written], None]] = {
    ".csv": partial(_write_delimited, ","),
    ".tsv": partial(_write_delimited, "\t"),
    ".xlsx": _write_excel,
    ".parquet": _write_parquet,
}
