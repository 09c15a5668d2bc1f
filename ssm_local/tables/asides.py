"""Rows under the header that are not data: footnotes, a total, the header again."""

import math
import re
from collections.abc import Sequence

from ssm_local.tables.cells import parse_number
from ssm_local.tables.layout import Layout, Row, filled

_MOST_FOOTNOTES = 30
_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|suma|gesamt):?", re.IGNORECASE)
_FOOTNOTE = re.compile(r"[*#†‡]+ ?[^\W\d]+ |\w+: \S|(\S+\s+){3}\S")


def without_asides(layout: Layout, rows: Sequence[Row]) -> tuple[Sequence[Row], tuple[str, ...]]:
    """The rows of data, and a note on each row that is set aside."""
    if len(layout.columns) < 2:
        return rows, ()
    first = layout.fields.start
    headers = [column.key.header for column in layout.columns]
    asides = {row.number: "repeats the header" for row in rows if row.cells[first:] == headers}
    end = len(rows)
    while end > max(0, len(rows) - _MOST_FOOTNOTES) and _is_footnote(rows[end - 1].cells):
        end -= 1
    if end and end < len(rows) and _holds_no_prose(rows[:end], rows[end:]):
        asides |= {row.number: "is a footnote" for row in rows[end:]}
    else:
        end = len(rows)
    if end > 2 and _is_total(rows[end - 1].cells[first:], [row.cells[first:] for row in rows[: end - 1]]):
        asides[rows[end - 1].number] = "is a total"
    notes = tuple(f"Row {number} {reason}, and is not data." for number, reason in sorted(asides.items()))
    return [row for row in rows if row.number not in asides], notes


def _is_footnote(cells: list[str]) -> bool:
    return filled(cells) == 1 and _FOOTNOTE.match("".join(cells).strip()) is not None


def _holds_no_prose(rows: Sequence[Row], footnotes: Sequence[Row]) -> bool:
    """Whether the footnotes are unlike the cells above them."""
    fields = {field for row in footnotes for field, cell in enumerate(row.cells) if cell.strip()}
    cells = (row.cells[field].strip() for row in rows for field in fields if field < len(row.cells))
    return not any(" " in cell for cell in cells)


def _is_total(cells: list[str], above: Sequence[list[str]]) -> bool:
    """Whether the row says that it is a total, and one of its numbers is the sum of its column."""
    if not cells or not _TOTAL.fullmatch(cells[0].strip()):
        return False
    for field, cell in enumerate(cells):
        for mark in ".,":
            if total := parse_number(cell, mark):
                numbers = (parse_number(row[field], mark) for row in above if field < len(row))
                if math.isclose(total, sum(number or 0 for number in numbers), rel_tol=1e-4):
                    return True
    return False
