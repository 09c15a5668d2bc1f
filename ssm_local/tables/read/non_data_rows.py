"""Rows under the header that are not data: footnotes, totals, the header again."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise

from ssm_local.cells.missing import is_missing
from ssm_local.cells.numbers import parse_number
from ssm_local.core.errors import SsmError
from ssm_local.tables.read.header_rows import is_heading, is_quantity, resembles
from ssm_local.tables.read.layout import COMPARED, Layout, Row, filled, repeats

MOST_FOOTER_ROWS = 30
_MOST_NOTES = 10
_MANY_ROWS = 30  # Above a summary: if none of them has its label, that is no category.
_SUMMARY = re.compile(
    r"((grand |sub-?)?totals?|sum|summe|suma|gesamt|mean|average|avg|median|sd|std\.? ?dev\.?"
    r"|min(imum)?|max(imum)?|count)( ?\(.{1,20}\))?:?",
    re.IGNORECASE,
)
_FOOTNOTE = re.compile(r"[*#†‡]+ ?[^\W\d]+ |\w+: \S|\(?\d+ (rows?|records?)\b|(\S+\s+){3}\S.*\.$")
_PHRASE = re.compile(r"(\S+\s+){3}\S")

Asides = dict[int, str]  # Why each row, by its number, is not data.


def repeated_headers(layout: Layout, rows: Sequence[Row]) -> Asides:
    header, used = (
        [column.key.header for column in layout.columns],
        slice(layout.fields.start, layout.fields.stop),
    )
    return {
        row.number: "repeats the header"
        for row in rows
        if len(header) > 1 and repeats(row.cells[used], header)
    }


def footer(layout: Layout, rows: Sequence[Row], earlier: Sequence[Row] = ()) -> Asides:
    """The footnotes, legend and summaries that end the rows. `earlier` are a long file's first rows."""
    found: Asides = {}
    if len(layout.columns) < 2:
        return found
    end = len(rows)
    least = max(1, end - MOST_FOOTER_ROWS)
    grid = [row.cells for row in (*earlier, *rows)]
    for index in range(least, end):
        above = grid[: min(len(earlier) + index, COMPARED)]
        if rows[index].is_apart_from(rows[index - 1]) and _is_legend(layout, rows[index:], above):
            found, end = {row.number: "is a footnote" for row in rows[index:]}, index
            break
    while end > least:
        row, above = rows[end - 1], grid[: len(earlier) + end - 1]
        if _is_summary(row.cells, above):
            found[row.number] = "is a total or a summary"
        elif _is_footnote(layout, row.cells, above):
            found[row.number] = "is a footnote"
        else:
            break
        end -= 1
    return found


def refuse_second_table(name: str, rows: Sequence[Row]) -> None:
    """Its cells would fall under the first table's headers."""
    sample = [row.cells for row in rows[:COMPARED]]
    for index, (earlier, row) in enumerate(pairwise(rows), 1):
        if (
            index > 2
            and row.number > earlier.number + 1
            and row.is_apart_from(earlier)
            and filled(row.cells) > 2
        ):
            names_only = not any(is_quantity(cell.strip()) for cell in row.cells)
            if (
                names_only
                and not resembles(row.cells, sample[:index])
                and is_heading(row.cells, sample[:index])
            ):
                raise SsmError(
                    f"{name} has another header in row {row.number}. Put each table in a sheet of its own."
                )


def notes_on(asides: Asides) -> list[str]:
    notes = [f"Row {number} {reason}, and is not data." for number, reason in sorted(asides.items())]
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES - 1 :] = [f"Nor are {len(notes) - _MOST_NOTES + 1:,} later rows of such kinds."]
    return notes


def _is_legend(layout: Layout, rows: Sequence[Row], above: Sequence[list[str]]) -> bool:
    most = min(2, len(layout.columns) // 2)
    return all(filled(row.cells) <= most for row in rows) and not resembles(rows[0].cells, above)


def _column(rows: Sequence[list[str]], field: int) -> list[str]:
    return [cells[field].strip() for cells in rows if field < len(cells)]


def _is_footnote(layout: Layout, cells: list[str], above: Sequence[list[str]]) -> bool:
    """One cell of prose, unlike the cells above it."""
    text = "".join(cells).strip()[:1000]
    if filled(cells) > 1 or not (_FOOTNOTE.match(text) or _PHRASE.match(text)):
        return False
    field = next(field for field, cell in enumerate(cells) if cell.strip())
    others = _column([row for row in above[:COMPARED] if filled(row) > 1], field)
    is_longest = all(len(cell.split()) < len(text.split()) for cell in others)
    return len(cells) < layout.fields.stop or (
        is_longest and bool(_FOOTNOTE.match(text) or _are_keys(others))
    )


def _are_keys(cells: Sequence[str]) -> bool:
    return bool(cells) and all(any(map(str.isdigit, cell)) for cell in cells)


def _is_summary(cells: list[str], above: Sequence[list[str]]) -> bool:
    """Numbers alone, after a label such as `Mean` or, if they sum their columns, after no label."""
    (field, label), *others = ((field, cell.strip()) for field, cell in enumerate(cells) if cell.strip())
    if not all(is_quantity(cell) or is_missing(cell) or cell[0] in "#-" for _, cell in others):
        return False
    if not _SUMMARY.fullmatch(label):
        lacks_key = (
            field > 0 and len(above) > 4 and any(all(_column(above, key)) for key in range(min(field, 3)))
        )
        return lacks_key and all(_sums(cell, _column(above, at)) for at, cell in ((field, label), *others))
    labels = [cell for cell in _column(above, field) if not _SUMMARY.fullmatch(cell)]
    if label in _column(above, field):
        return False
    is_new = len(above) >= _MANY_ROWS and len(label) > 3  # `Max` may be a name, and `SD` a response.
    return _are_keys(labels) or is_new or any(_sums(cell, _column(above, at)) for at, cell in others)


def _sums(cell: str, column: Sequence[str]) -> bool:
    for mark in ".,":
        if total := parse_number(cell, mark):
            numbers = [number for other in column if (number := parse_number(other, mark))]
            if len(numbers) > 1 and math.isclose(total, sum(numbers), rel_tol=1e-4):
                return True
    return False
