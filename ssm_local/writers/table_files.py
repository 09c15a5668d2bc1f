"""Writes a harmonized table as CSV, TSV, Excel or Parquet, a block of rows at a time."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ssm_local.core.errors import SsmError
from ssm_local.core.files import atomic_write, check_ending
from ssm_local.core.progress import Progress, silent
from ssm_local.core.text import delimited_field, mark_for_excel
from ssm_local.core.threads import map_ahead
from ssm_local.harmonize.harmonized_table import MAY_RUN, HarmonizedTable, OutputColumn, rows_in
from ssm_local.standards.standard import ValueType
from ssm_local.tables.arrays import matching, numeric_array, text_array
from ssm_local.tables.codes import concatenated

_CELLS_AT_A_TIME = 250_000
_CELLS_IN_ROW_GROUP = 4_000_000
_MOST_SPELLINGS = 5000  # Of a run of fields: few enough to stay in the processor's cache.
_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 1_048_575, 16_384, 32_767
_EXCEL_WHOLE = 10**15  # A sheet's numbers keep 15 digits.
_ARROW_TYPES = {ValueType.INTEGER: pa.int64(), ValueType.NUMBER: pa.float64(), ValueType.BOOLEAN: pa.bool_()}

Written = Callable[[int], None]  # Called with the number of rows in each block.


def check_format(path: Path) -> None:
    check_ending(path, _WRITERS)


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


def _blocks(part: dict[str, OutputColumn], cells: int = _CELLS_AT_A_TIME) -> Iterator[slice]:
    step = max(cells // (len(part) + 1), 1000)
    return (slice(start, start + step) for start in range(0, rows_in(part), step))


def _write_delimited(delimiter: str, table: HarmonizedTable, path: Path, written: Written) -> None:
    with path.open("wb") as file:
        file.write(mark_for_excel(path.suffix, is_ascii=lambda: _is_ascii(table)).encode())
        file.write((delimiter.join(delimited_field(name, delimiter) for name in table.types) + "\n").encode())
        for part in filter(rows_in, table.parts):
            for rows, text in map_ahead(_Lines(list(part.values()), delimiter).spell, _blocks(part)):
                file.write(text)
                written(rows)


def _is_ascii(table: HarmonizedTable) -> bool:
    columns = (column for part in table.parts for column in part.values())
    beyond = ((matching(column.texts, r"[^\x00-\x7f]"), column.codes) for column in columns)
    return "".join(table.types).isascii() and not any(b.any() and b[codes].any() for b, codes in beyond)


class _Lines:
    """Spells each distinct run of neighbouring fields once, so that one `take` gives a block's bytes."""

    def __init__(self, columns: list[OutputColumn], delimiter: str) -> None:
        self._runs: list[list[OutputColumn]] = []
        spellings: list[pa.Array] = []
        for number, column in enumerate(columns, 1):
            ending = text_array(["\n" if number == len(columns) else delimiter])
            fields = concatenated(_fields(column, delimiter, alone=len(columns) == 1), ending)
            if spellings and len(spellings[-1]) * len(fields) <= min(
                _MOST_SPELLINGS, len(column.codes) // 100
            ):
                self._runs[-1].append(column)
                spellings[-1] = concatenated(spellings[-1], fields)
            else:
                self._runs.append([column])
                spellings.append(fields)
        self._starts = np.cumsum([0, *map(len, spellings[:-1])], dtype=np.int32)
        self._spellings = pa.concat_arrays([texts.cast(pa.large_string()) for texts in spellings])

    def spell(self, block: slice) -> tuple[int, pa.Buffer]:
        runs = []
        for (first, *others), start in zip(self._runs, self._starts, strict=True):
            places = first.codes[block].astype(np.int32)
            for column in others:
                places = places * len(column.texts) + column.codes[block]
            runs.append(places + start)
        in_order = np.stack(runs, axis=1).ravel()
        _, offsets, text = self._spellings.take(numeric_array(in_order)).buffers()
        return len(runs[0]), text[: int(np.frombuffer(offsets, np.int64)[len(in_order)])]


def _fields(column: OutputColumn, delimiter: str, alone: bool) -> pa.Array:
    guarded = column.type == ValueType.TEXT
    special = f'["\r\n{delimiter}]|{MAY_RUN}'
    if not alone and (column.type in _ARROW_TYPES or not matching(column.texts, special).any()):
        return column.texts
    empty = '""' if alone else ""  # Readers skip a blank line.
    return text_array(
        [delimited_field(text, delimiter, guarded=guarded) or empty for text in column.texts.to_pylist()]
    )


def _schema(table: HarmonizedTable) -> pa.Schema:
    return pa.schema([(name, _ARROW_TYPES.get(kind, pa.string())) for name, kind in table.types.items()])


def _batches(table: HarmonizedTable, cells: int = _CELLS_AT_A_TIME) -> Iterator[pa.RecordBatch]:
    schema = _schema(table)
    for part in table.parts:
        typed = [
            column.texts.take(
                numeric_array(np.arange(len(column.texts)), matching(column.texts, "(?s)."))
            ).cast(field.type)
            for column, field in zip(part.values(), schema, strict=True)
        ]
        for block in _blocks(part, cells):
            arrays = [
                values.take(numeric_array(column.codes[block]))
                for values, column in zip(typed, part.values(), strict=True)
            ]
            yield pa.RecordBatch.from_arrays(arrays, schema=schema)


def _write_parquet(table: HarmonizedTable, path: Path, written: Written) -> None:
    from pyarrow.parquet import ParquetWriter

    with path.open("wb") as file, ParquetWriter(file, _schema(table)) as writer:
        for batch in _batches(table, _CELLS_IN_ROW_GROUP):
            writer.write_batch(batch)
            written(batch.num_rows)


def _write_excel(table: HarmonizedTable, path: Path, written: Written) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError, FileSizeError

    if table.rows > _EXCEL_ROWS or len(table.types) > _EXCEL_COLUMNS:
        raise SsmError(
            f"A sheet holds {_EXCEL_ROWS:,} rows of {_EXCEL_COLUMNS:,} columns. Write CSV or Parquet."
        )
    # Rows wait in the scratch folder, so that no patient's data lands in a shared temporary one.
    options = {"constant_memory": True, "tmpdir": path.parent, "use_zip64": table.rows > 500_000}
    book = Workbook(path, options)
    _fill_sheet(book.add_worksheet("harmonized"), book.add_format({"num_format": "@"}), table, written)
    try:
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None
    except FileSizeError:
        raise SsmError("The table is too large for a workbook. Write CSV or Parquet.") from None


def _fill_sheet(sheet: Any, as_text: Any, table: HarmonizedTable, written: Written) -> None:
    def write(row: int, cells: Iterable[object]) -> None:
        for position, cell in enumerate(cells):
            cell = str(cell) if isinstance(cell, int) and abs(cell) >= _EXCEL_WHOLE else cell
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
