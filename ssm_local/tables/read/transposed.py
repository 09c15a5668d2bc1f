"""Tables that have a patient in each column."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from ssm_local.cells.missing import is_missing
from ssm_local.core.errors import SsmError
from ssm_local.core.remedies import option
from ssm_local.tables.read.header_rows import is_quantity, usual_name
from ssm_local.tables.read.in_memory import held_table
from ssm_local.tables.read.layout import COMPARED, Row, filled, find_layout
from ssm_local.tables.table import ReadOptions, Table

_FEWEST_PATIENTS = 3
_RUN = re.compile(r"[^\W_]+")
_DIGIT = re.compile(r"\d")


def is_transposed(rows: Sequence[Row], options: ReadOptions) -> bool:
    """Whether keys run along the top and the names of variables down the side, unless the options say."""
    if options.transposed is not None:
        return options.transposed
    block = _corner(_under_the_title(rows[:COMPARED], options))
    if len(block) < 3:
        return False
    top, *lines = block
    keys = [cell for cell in top[1:] if cell] if len(top) >= len(lines[0]) else top
    names = [cells[0] for cells in lines]
    if not _are_keys(keys) or len(set(names)) < 0.9 * len(names):
        return False
    if sum(bool(_DIGIT.search(name)) for name in names) > len(names) / 2:
        return False
    kinds = [{is_quantity(cell) for cell in cells[1:] if not is_missing(cell)} for cells in lines]
    varies_by_row = (
        {True} in kinds and kinds.count({False}) > 1 and kinds.count({True, False}) <= len(kinds) / 5
    )
    return varies_by_row or len(set(map(usual_name, names)) - {""}) > 1


def turned_table(
    path: Path, rows: Sequence[Row], options: ReadOptions, layout: ReadOptions, first_column: int = 1
) -> Table:
    """The table with a row for each column. Its rows have the numbers of those columns."""
    if not (block := _under_the_title(rows, options)):
        raise SsmError(f"{path.name} has no row of patients' keys. Name it with {option('header_row')}.")
    width = max(len(row.cells) for row in block)
    for number, cells in block[1:]:
        if len(cells) < width and any(filled(row.cells[len(cells) :]) for row in block) and filled(cells) > 1:
            raise SsmError(f"{path.name}, line {number}: the row has {len(cells)} of {width} fields.")
    top = block[0].cells
    lacks_corner = len(top) == width - 1 and any(filled(row.cells[-1:]) for row in block[1:])  # As R writes.
    lines = [[""] * lacks_corner + top, *(row.cells for row in block[1:] if len(row.cells) > 1)]
    columns = enumerate(map(list, zip_longest(*lines, fillvalue="")), first_column)
    turned = [Row(number, cells) for number, cells in columns if filled(cells)]
    found = find_layout(path.name, turned, turned[0].number)
    table = held_table(path, found, turned[found.start :], layout)
    notes = [re.sub(r"\brow", "column", note.replace("Row ", "Column ")) for note in table.notes]
    if options.transposed is None:
        notes.insert(
            0, f"Each column was read as a patient. If each row is one, give {option('transposed', 'no')}."
        )
    return replace(
        table, layout=replace(layout, header_row=block[0].number, transposed=True), notes=(*notes,)
    )


def _under_the_title(rows: Sequence[Row], options: ReadOptions) -> list[Row]:
    if options.header_row:
        return [row for row in rows if row.number >= options.header_row]
    usual = max((filled(row.cells) for row in rows[:COMPARED]), default=0)
    start = next((index for index, row in enumerate(rows) if filled(row.cells) > usual / 2), 0)
    return list(rows[start:])


def _corner(rows: Sequence[Row]) -> list[list[str]]:
    """The first cells of the rows, without their left margin."""
    grid = [[cell.strip() for cell in row.cells[:COMPARED]] for row in rows if len(row.cells) > 1]
    margin = min((at for cells in grid for at, cell in enumerate(cells) if cell), default=0)
    return [cells[margin:] or [""] for cells in grid]


def _are_keys(cells: Sequence[str]) -> bool:
    """Distinct codes of one form, such as `P001` or `TCGA-A1-A0SB`."""
    return (
        len(set(cells)) == len(cells) >= _FEWEST_PATIENTS
        and all(map(_DIGIT.search, cells))
        and len({_RUN.sub("x", cell) for cell in cells}) == 1
    )
