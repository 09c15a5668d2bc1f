"""Excel and OpenDocument workbooks."""

import re
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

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
from ssm_local.tables.held import held_table
from ssm_local.tables.layout import Row, find_layout
from ssm_local.tables.limits import MOST_SHEET_CELLS, check_unpacked
from ssm_local.tables.spelling import spell
from ssm_local.tables.table import ReadOptions, Table

_ABOUT_THE_DATA = re.compile(
    r"\W*(read ?me|about|notes?|legends?|key|cover|title|(table of )?contents|index|info|instructions"
    r"|descriptions?|(data )?dictionary|code ?book)\W*",
    re.IGNORECASE,
)
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"[^<>/]*>')
_SCAN_BYTES = 1 << 22


def read_workbook(path: Path, options: ReadOptions) -> Table:
    try:
        _check_size(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            names = tuple(
                sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet
            )
            if options.sheet is None:
                sheet = _likeliest_sheet(path, book, names)
            else:
                sheet = _load(book, _named_sheet(path, names, options.sheet))
            rows = _rows_of(sheet)
    except PasswordError:
        raise SsmError(f"{path.name} is protected by a password. Save a copy without one.") from None
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError):
        raise SsmError(
            f"{path.name} is damaged or is not a workbook. If it is an archive, unpack it."
        ) from None
    layout = find_layout(f"Sheet {sheet.name!r} of {path.name}", rows, options.header_row)
    table = held_table(path, layout, rows[layout.start :], ReadOptions(sheet=sheet.name))
    notes = table.notes
    if len(names) > 1:
        notes = (f"Read sheet {sheet.name!r}, one of {len(names)}. Choose another with --sheet.", *notes)
    return replace(table, sheets=names, notes=notes)


def _check_size(path: Path) -> None:
    """Calamine allocates the rectangle around a sheet's cells, and ends the process if it cannot."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        check_unpacked(path.name, path.stat().st_size, sum(entry.file_size for entry in archive.infolist()))
        for entry in archive.infolist():
            height = width = 0
            with archive.open(entry) as part:
                tail = b""
                while chunk := part.read(_SCAN_BYTES):
                    if "worksheets" in entry.filename and (cells := _FILLED_CELL.findall(tail + chunk)):
                        letters, numbers = map(set, zip(*cells, strict=True))
                        width = max(width, *map(_column_number, letters))
                        height = max(height, *map(int, numbers))
                    tail = chunk[-200:]
            if height * width > MOST_SHEET_CELLS:
                raise SsmError(
                    f"{path.name} has a sheet of {height:,} rows by {width:,} columns, and the limit is "
                    f"{MOST_SHEET_CELLS:,} cells. Delete any stray cells, or save the sheet as CSV."
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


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
    """The first visible sheet that holds a table, passing over covers and legends."""
    hidden = {sheet.name for sheet in book.sheets_metadata if sheet.visible != SheetVisibleEnum.Visible}
    fallback = None
    for name in sorted(names, key=lambda name: (name in hidden, bool(_ABOUT_THE_DATA.fullmatch(name)))):
        if fallback and (name in hidden or _ABOUT_THE_DATA.fullmatch(name)) and fallback.height > 1:
            break
        sheet = _load(book, name)
        if sheet.height > 1 and sheet.width > 1:
            return sheet
        if sheet.height and not fallback:
            fallback = sheet
    if fallback is None:
        raise SsmError(f"{path.name} is empty.")
    return fallback


def _rows_of(sheet: CalamineSheet) -> list[Row]:
    top, left = sheet.start or (0, 0)
    grid = [
        [value.value if isinstance(value, CellError) else spell(value) for value in row]
        for row in sheet.to_python(preserve_errors=True)
    ]
    kept = [index for index, cells in enumerate(grid) if any(map(str.strip, cells))]
    for (first, column), (last, _) in _merged_ranges(sheet):
        if first >= top and 0 <= column - left < sheet.width:  # A cell merged downwards belongs to each row.
            for cells in grid[first - top + 1 : last - top + 1]:
                cells[column - left] = grid[first - top][column - left]
    return [Row(top + index + 1, grid[index]) for index in kept]


def _merged_ranges(sheet: CalamineSheet) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    try:
        return sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return []
