"""Rows that are hidden or struck through may be patients who were withdrawn, or only filtered from view."""

from collections.abc import Container, Sequence
from dataclasses import replace

from ssm_local.tables.questions import HiddenRowsError
from ssm_local.tables.read.in_memory import table_of_rows
from ssm_local.tables.table import Table

_NUMBERS_SHOWN = 5


class StruckCell(str):
    """A cell that is struck through."""

    __slots__ = ()


def settle_hidden_rows(table: Table, hidden: Container[int], answer: str | None) -> Table:
    """`hidden` has the rows' numbers in the sheet. With no answer they are kept, and the table asks."""
    rows = dict(zip(table.row_numbers, table.held_rows or (), strict=True))
    marked = [number for number, cells in rows.items() if number in hidden or StruckCell in map(type, cells)]
    if not marked:
        return table
    assert table.path
    lines = ("column" if table.layout.transposed else "row") + "s" * (len(marked) > 1)
    what = f"hidden or struck through in {lines} {_listed(marked)}"
    if answer is None:
        return table.with_question(HiddenRowsError(table.path, f"there are cells {what}"))
    if answer == "keep":
        return table.with_note(f"What is {what} was kept.")
    for number in marked:
        cells = rows[number]
        if number in hidden or _is_struck(cells):
            del rows[number]
        else:
            rows[number] = ["" if isinstance(cell, StruckCell) else cell for cell in cells]
    shown = table_of_rows(table.path, table.columns, list(rows.values()), table.layout, table.notes)
    return replace(shown, row_numbers=list(rows)).with_note(f"What is {what} was left out.")


def _is_struck(cells: Sequence[str]) -> bool:
    """Whether the whole row is meant: its first cell is struck through, or most are."""
    struck = [isinstance(cell, StruckCell) for cell in cells if cell.strip()]
    return struck[0] or sum(struck) > len(struck) / 2


def _listed(numbers: Sequence[int]) -> str:
    more = len(numbers) - _NUMBERS_SHOWN
    return ", ".join(map(str, numbers[:_NUMBERS_SHOWN])) + (f" and {more:,} more" if more > 0 else "")
