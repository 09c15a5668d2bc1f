"""Excel and OpenDocument workbooks."""

import hashlib
import io
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import ParseError

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from ssm_local.core.errors import SsmError
from ssm_local.tables.read.crash_probe import try_apart
from ssm_local.tables.read.in_memory import held_table
from ssm_local.tables.read.layout import find_layout
from ssm_local.tables.read.limits import MOST_SHEET_CELLS, check_unpacked
from ssm_local.tables.read.sheets import named_sheet, note_on_sheets
from ssm_local.tables.read.to_text import spell
from ssm_local.tables.read.transposed import is_transposed, turned_table
from ssm_local.tables.read.workbooks.grid import UNCALCULATED, rows_of_sheet
from ssm_local.tables.read.workbooks.hidden_rows import settle_hidden_rows
from ssm_local.tables.read.workbooks.markup import Markup
from ssm_local.tables.read.workbooks.ods import ods_markup
from ssm_local.tables.read.workbooks.passwords import decrypted
from ssm_local.tables.read.workbooks.swapped_dates import are_swapped
from ssm_local.tables.read.workbooks.xlsb import xlsb_markup
from ssm_local.tables.read.workbooks.xlsx import xlsx_markup
from ssm_local.tables.table import ReadOptions, Table, password_of

_ABOUT_THE_DATA = re.compile(
    r"\W*((study|general|data|release) )?(about|notes?|key|title|index|info|descriptions?|summary)\W*"
    r"|.*(read ?me|legend|\bcover\b|contents|instructions|dictionary|code ?book|change ?log|pivot).*",
    re.IGNORECASE,
)
_LIST_OF_COLUMNS = re.compile(r"(variable|field|column)s?([ _]?name)?", re.IGNORECASE)
_ROWS_JUDGED = 30
_TRIAL_BYTES = 40 * MOST_SHEET_CELLS  # Calamine takes 32 for each cell.
_TRIAL = f"""
import io
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum
with contextlib.suppress(CalamineError):
    book = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
    for name in (each.name for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet):
        with contextlib.suppress(CalamineError):
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            if sheet.height * sheet.width > {MOST_SHEET_CELLS}:
                raise MemoryError
            del sheet
"""
_DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    ParseError,
    EOFError,
    OverflowError,
    RuntimeError,
    ValueError,
    OSError,
)
_tried: set[bytes] = set()  # The digests of the workbooks that passed their trial.


@contextmanager
def _opened(path: Path, options: ReadOptions) -> Iterator[tuple[CalamineWorkbook, tuple[str, ...], bytes]]:
    """The workbook, the names of its sheets, and its content."""
    try:
        content = decrypted(path, path.read_bytes(), password_of(options))
        _check_size(path, content)
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
            names = (sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet)
            yield book, tuple(names), content
    except (*_DAMAGE, MemoryError) as error:
        if isinstance(error, MemoryError) or "limit exceeded" in str(error):
            raise SsmError(
                f"{path.name} has a sheet too large to hold: the limit is {MOST_SHEET_CELLS:,} cells, empty "
                "ones included. Delete any stray cells, or save the sheet as CSV."
            ) from None
        raise SsmError(
            f"{path.name} is damaged or is not a workbook. If it is an archive, unpack it."
        ) from None


def cells_of_sheets(path: Path, options: ReadOptions) -> dict[str, list[list[str]]]:
    """Every row of every sheet, hidden or not, with no guess at a layout."""

    def rows(sheet: CalamineSheet) -> list[list[str]]:
        above = [[""] * sheet.width] * (sheet.start or (0, 0))[0]
        return [*above, *(list(map(spell, row)) for row in sheet.to_python())]

    with _opened(path, options) as (book, names, _):
        return {name: rows(book.get_sheet_by_name(name, load_merged_cells=False)) for name in names}


def read_workbook(path: Path, options: ReadOptions) -> Table:
    with _opened(path, options) as (book, names, content):
        if options.sheet is None:
            sheet = _likeliest_sheet(path, book, names)
        else:
            sheet = _load(book, named_sheet(path, names, options.sheet))
        markup = _markup(content, sheet.name)
        rows = rows_of_sheet(sheet, markup)
    used = ReadOptions(sheet=sheet.name)
    if is_transposed(rows, options):
        table = turned_table(path, rows, options, used, first_column=1 + (sheet.start or (0, 0))[1])
    else:
        layout = find_layout(f"Sheet {sheet.name!r} of {path.name}", rows, options.header_row)
        table = held_table(path, layout, rows[layout.start :], used)
    if any(UNCALCULATED in cells for cells in table.held_rows or ()):
        raise SsmError(
            f"{path.name} has formulas whose results were never saved. Open it in a spreadsheet, "
            "recalculate it and save it."
        )
    columns = tuple(
        replace(column, swapped_dates=are_swapped([row[column.position] for row in table.held_rows or ()]))
        for column in table.columns
    )
    spans = markup.hidden_columns if table.layout.transposed else markup.hidden_rows
    last = max(table.row_numbers, default=0)
    hidden = {index + 1 for span in spans for index in range(span.start, min(span.stop, last))}
    table = settle_hidden_rows(replace(table, columns=columns), hidden, options.hidden_rows)
    return replace(table, sheets=names, notes=(*note_on_sheets("sheet", sheet.name, names), *table.notes))


def _check_size(path: Path, content: bytes) -> None:
    """Calamine allocates the rectangle around a sheet's cells, and ends the process if it cannot."""
    if (digest := hashlib.sha256(content).digest()) in _tried:
        return
    unpacked = len(content)
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            unpacked = sum(entry.file_size for entry in archive.infolist())
    check_unpacked(path.name, len(content), unpacked)
    trial = try_apart(_TRIAL, content, unpacked, most_bytes=_TRIAL_BYTES + 10 * unpacked)
    if trial.returncode:
        raise MemoryError if b"memory" in trial.stderr.lower() else ValueError
    _tried.add(digest)


def _markup(content: bytes, sheet: str) -> Markup:
    if not content.startswith(b"PK"):
        from ssm_local.tables.read.workbooks.xls import xls_markup

        return xls_markup(content, sheet)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = archive.namelist()
        if "content.xml" in parts:
            return ods_markup(archive, sheet)
        return xlsb_markup(archive, sheet) if "xl/workbook.bin" in parts else xlsx_markup(archive, sheet)


def _load(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def data_sheets(path: Path, options: ReadOptions) -> list[str]:
    """The visible sheets that hold a table of data, of a workbook that `read_workbook` has read."""
    with _opened(path, options) as (book, names, _):
        return [name for name in names if not any(_faults(book, _load(book, name))[:3])]


def _likeliest_sheet(path: Path, book: CalamineWorkbook, names: tuple[str, ...]) -> CalamineSheet:
    """The first visible sheet that holds a table, passing over covers, notes and lists of the columns."""
    best: tuple[tuple[bool | int, ...], CalamineSheet] | None = None
    for name in names:
        faults = _faults(book, sheet := _load(book, name))
        if sheet.height and (best is None or faults < best[0]):
            best = faults, sheet
        if not any(faults):
            break
    if best is None:
        raise SsmError(f"{path.name} is empty.")
    return best[1]


def _faults(book: CalamineWorkbook, sheet: CalamineSheet) -> tuple[bool | int, ...]:
    """Whether it has no table, is hidden or is about the data, and how narrow it is."""
    hidden = {each.name for each in book.sheets_metadata if each.visible != SheetVisibleEnum.Visible}
    top = [list(map(spell, row)) for row in sheet.to_python(nrows=_ROWS_JUDGED)]
    rows = [[cell for cell in cells if cell.strip()] for cells in top]
    width = min(3, sorted(map(len, rows))[-2]) if len(rows) > 1 else 0
    lists_columns = any(cells and _LIST_OF_COLUMNS.fullmatch(cells[0].strip()) for cells in rows[:3])
    is_about = lists_columns or _ABOUT_THE_DATA.fullmatch(sheet.name) is not None
    is_short = sheet.height < _ROWS_JUDGED // 2
    return not width, sheet.name in hidden, is_about, 3 - width if is_short or width < 2 else 0
