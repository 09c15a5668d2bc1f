"""A sheet's values and its markup become rows of cells."""

from datetime import date

from python_calamine import CalamineSheet, CellError, MergedCellsNotSupported

from ssm_local.tables.read.layout import Row
from ssm_local.tables.read.to_text import spell
from ssm_local.tables.read.workbooks.hidden_rows import StruckCell
from ssm_local.tables.read.workbooks.markup import Markup
from ssm_local.tables.read.workbooks.number_formats import EXACT_BELOW, shown
from ssm_local.tables.read.workbooks.swapped_dates import TypedDate

UNCALCULATED = "#UNCALCULATED"


def rows_of_sheet(sheet: CalamineSheet, markup: Markup) -> list[Row]:
    """The rows that are not blank."""
    top, left = sheet.start or (0, 0)
    values = sheet.to_python(preserve_errors=True)
    grid = [list(map(_cell, row)) for row in values]

    def holds(row: int, column: int) -> bool:
        return 0 <= row - top < sheet.height and 0 <= column - left < sheet.width

    for row, column, style in markup.styled:
        if holds(row, column):
            value, cell = values[row - top][column - left], grid[row - top][column - left]
            if isinstance(value, int | float) and not isinstance(value, bool):
                cell = shown(value, style.number_format)
            grid[row - top][column - left] = StruckCell(cell) if style.struck and cell.strip() else cell
    for row, column in markup.uncalculated:
        if holds(row, column):
            grid[row - top][column - left] = UNCALCULATED
    kept = [index for index, cells in enumerate(grid) if any(map(str.strip, cells))]
    reached: dict[int, int] = {}  # Only a damaged file's ranges overlap.
    for (first, column), (last, _) in sorted(_merged_ranges(sheet)):
        if holds(first, column) and first > reached.get(column, -1):
            reached[column] = last
            # A cell merged downwards belongs to each row.
            for cells in grid[first - top + 1 : last - top + 1]:
                cells[column - left] = grid[first - top][column - left]
    return [Row(top + index + 1, grid[index]) for index in kept]


def _cell(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return spell(value) if abs(value) < EXACT_BELOW else shown(value)
    if isinstance(value, date):
        return TypedDate(spell(value))
    return "#N/A" if isinstance(value, CellError) else spell(value)


def _merged_ranges(sheet: CalamineSheet) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    try:
        return sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return []
