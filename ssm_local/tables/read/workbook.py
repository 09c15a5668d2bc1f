"""Excel and OpenDocument workbooks."""

import re
import zipfile
import zlib
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from xml.etree.ElementTree import ParseError

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from ssm_local.core.errors import SsmError
from ssm_local.core.remedies import option
from ssm_local.tables.read.crash_probe import try_apart
from ssm_local.tables.read.in_memory import held_table
from ssm_local.tables.read.layout import Row, find_layout
from ssm_local.tables.read.limits import MOST_SHEET_CELLS, check_unpacked
from ssm_local.tables.read.to_text import spell
from ssm_local.tables.read.xlsx_formats import UNCALCULATED, Markup, shown
from ssm_local.tables.table import ReadOptions, Table

_ABOUT_THE_DATA = re.compile(
    r"\W*((study|general|data|release) )?(about|notes?|key|title|index|info|descriptions?|summary)\W*"
    r"|.*(read ?me|legend|\bcover\b|contents|instructions|dictionary|code ?book|change ?log|pivot).*",
    re.IGNORECASE,
)
_LIST_OF_COLUMNS = re.compile(r"(variable|field|column)s?([ _]?name)?", re.IGNORECASE)
_ROWS_JUDGED = 30
_TRIAL_BYTES = 40 * MOST_SHEET_CELLS  # Calamine takes 32 for each cell.
_TRIAL = f"""
from python_calamine import CalamineError, CalamineWorkbook
with contextlib.suppress(CalamineError), open(sys.argv[1], "rb") as file:
    book = CalamineWorkbook.from_filelike(file)
    for name in book.sheet_names:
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
    ParseError,
    EOFError,
    OverflowError,
    RuntimeError,
    ValueError,
    OSError,
)


def read_workbook(path: Path, options: ReadOptions) -> Table:
    try:
        about = path.stat()
        _check_size(path.resolve(), about.st_size, about.st_ctime_ns)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            names = tuple(
                sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet
            )
            if options.sheet is None:
                sheet = _likeliest_sheet(path, book, names)
            else:
                sheet = _load(book, _named_sheet(path, names, options.sheet))
            rows = _rows_of(sheet, Markup(path, sheet.name) if zipfile.is_zipfile(path) else None)
    except PasswordError:
        raise SsmError(f"{path.name} is protected by a password. Save a copy without one.") from None
    except (*_DAMAGE, MemoryError) as error:
        if isinstance(error, MemoryError) or "limit exceeded" in str(error):
            raise SsmError(
                f"{path.name} has a sheet too large to hold: the limit is {MOST_SHEET_CELLS:,} cells, empty "
                "ones included. Delete any stray cells, or save the sheet as CSV."
            ) from None
        raise SsmError(
            f"{path.name} is damaged or is not a workbook. If it is an archive, unpack it."
        ) from None
    layout = find_layout(f"Sheet {sheet.name!r} of {path.name}", rows, options.header_row)
    table = held_table(path, layout, rows[layout.start :], ReadOptions(sheet=sheet.name))
    if any(UNCALCULATED in cells for cells in table.held_rows or ()):
        raise SsmError(
            f"{path.name} has formulas whose results were never saved. Open it in a spreadsheet, "
            "recalculate it and save it."
        )
    notes = table.notes
    if len(names) > 1:
        notes = (
            f"Read sheet {sheet.name!r}, one of {len(names)}. Choose another with {option('sheet')}.",
            *notes,
        )
    return replace(table, sheets=names, notes=notes)


@lru_cache(maxsize=1)
def _check_size(path: Path, packed: int, _changed: int) -> None:
    """Calamine allocates the rectangle around a sheet's cells, and ends the process if it cannot."""
    unpacked = packed
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(entry.file_size for entry in archive.infolist())
    check_unpacked(path.name, packed, unpacked)
    trial = try_apart(_TRIAL, path, unpacked, most_bytes=_TRIAL_BYTES + 10 * unpacked)
    if trial.returncode:
        raise MemoryError if b"memory" in trial.stderr.lower() else ValueError


def _load(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _named_sheet(path: Path, names: tuple[str, ...], wanted: str) -> str:
    found = [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
    found += [name for number, name in enumerate(names, 1) if str(number) == wanted]
    if not found:
        raise SsmError(f"{path.name} has no sheet {wanted!r}. It has {', '.join(map(repr, names))}.")
    return wanted if wanted in names else found[0]


def _likeliest_sheet(path: Path, book: CalamineWorkbook, names: tuple[str, ...]) -> CalamineSheet:
    """The first visible sheet that holds a table, passing over covers, notes and lists of the columns."""
    hidden = {sheet.name for sheet in book.sheets_metadata if sheet.visible != SheetVisibleEnum.Visible}
    best: tuple[tuple[bool | int, ...], CalamineSheet] | None = None
    for name in names:
        sheet = _load(book, name)
        top = [list(map(spell, row)) for row in sheet.to_python(nrows=_ROWS_JUDGED)]
        rows = [[cell for cell in cells if cell.strip()] for cells in top]
        width = min(3, sorted(map(len, rows))[-2]) if len(rows) > 1 else 0
        lists_columns = any(cells and _LIST_OF_COLUMNS.fullmatch(cells[0].strip()) for cells in rows[:3])
        is_about = lists_columns or _ABOUT_THE_DATA.fullmatch(name) is not None
        is_short = sheet.height < _ROWS_JUDGED // 2
        faults = (not width, name in hidden, is_about, 3 - width if is_short or width < 2 else 0)
        if sheet.height and (best is None or faults < best[0]):
            best = faults, sheet
        if not any(faults):
            break
    if best is None:
        raise SsmError(f"{path.name} is empty.")
    return best[1]


def _rows_of(sheet: CalamineSheet, markup: Markup | None) -> list[Row]:
    top, left = sheet.start or (0, 0)
    values = sheet.to_python(preserve_errors=True)
    grid = [
        [value.value if isinstance(value, CellError) else spell(value) for value in row] for row in values
    ]

    def holds(row: int, column: int) -> bool:
        return 0 <= row - top < sheet.height and 0 <= column - left < sheet.width

    if markup:
        for row, column, code in markup.formatted():
            if holds(row, column) and isinstance(value := values[row - top][column - left], float):
                grid[row - top][column - left] = shown(value, code)
        for row, column in markup.uncalculated():
            if holds(row, column):
                grid[row - top][column - left] = UNCALCULATED
    kept = [index for index, cells in enumerate(grid) if any(map(str.strip, cells))]
    reached: dict[int, int] = {}  # Only a damaged file's ranges overlap.
    for (first, column), (last, _) in sorted(_merged_ranges(sheet)):
        if holds(first, column) and first > reached.get(column, -1):
            reached[column] = last
            for cells in grid[
                first - top + 1 : last - top + 1
            ]:  # A cell merged downwards belongs to each row.
                cells[column - left] = grid[first - top][column - left]
    return [Row(top + index + 1, grid[index]) for index in kept]


def _merged_ranges(sheet: CalamineSheet) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    try:
        return sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return []
