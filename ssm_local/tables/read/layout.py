"""Finding the header among the first rows of a file or a sheet."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ssm_local.core.errors import SsmError
from ssm_local.core.remedies import option
from ssm_local.tables.read.header_rows import (
    displaces,
    is_cde_row,
    is_doubtful,
    is_heading,
    is_quantity,
    is_record,
    is_rule,
    is_second_heading,
    is_usual_name,
    outweighs_likeness,
    resembles,
)
from ssm_local.tables.read.limits import check_width
from ssm_local.tables.table import Column, ColumnKey

_MOST_ABOVE = 200  # Rows above the header.
_MOST_BELOW = 4  # Further header rows.
_MOST_DETAILS = 12  # Rows of export details, where they are as wide as the table.
COMPARED = 60  # Rows that a row is compared with.
_CDE_ID = re.compile(r"CDE_ID:\s*(\d*)")
# cBioPortal's rows of types and priorities.
_NOT_A_LABEL = re.compile(r"STRING|NUMBER|BOOLEAN|PATIENT|SAMPLE|[-\d.]*")


class Row(NamedTuple):
    number: int  # Of its first line, counted from 1.
    cells: list[str]

    def is_apart_from(self, earlier: "Row") -> bool:
        """Whether a blank row lies between them."""
        return self.number > earlier.number + 1 + "".join(earlier.cells).count("\n")


@dataclass(frozen=True)
class Layout:
    header_row: int
    columns: tuple[Column, ...]
    start: int  # The index of the first row of data.
    fields: range  # Where the columns lie in a row. Margins with no header and no cell are left out.
    notes: tuple[str, ...]
    subheadings: Sequence[Sequence[str]] = ()


def filled(cells: Iterable[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def name_columns(
    headers: Sequence[str], labels: Sequence[Sequence[str]] = (), cde_ids: Sequence[str] = ()
) -> tuple[Column, ...]:
    """Columns with twins told apart. Each of `labels` is a row, with a cell for every column."""
    seen: Counter[str] = Counter()
    columns = []
    for position, header in enumerate(headers):
        seen[header] += 1
        others = dict.fromkeys(row[position].strip() for row in labels)
        kept = tuple(label for label in others if label and label != header.strip())
        columns.append(
            Column(ColumnKey(header, seen[header]), position, kept, cde_ids[position] if cde_ids else "")
        )
    return tuple(columns)


def find_layout(name: str, rows: Sequence[Row], header_row: int | None, row_names: bool = False) -> Layout:
    """`rows` are not blank. `row_names` allows a header one field shorter than the rows, as R writes."""
    if not rows:
        raise SsmError(f"{name} is empty.")
    grid = [row.cells for row in rows]
    check_width(name, max(map(len, grid)))
    at = _find_header(rows, grid) if header_row is None else _index_of(name, rows, header_row)
    header = list(grid[at])
    notes = []
    if row_names and _has_row_names(header, grid[at + 1 :]):
        header.insert(0, "")
        notes.append("The header is one field shorter than the rows, so the first column holds row names.")
    elif header_row is None and is_record(header, [c for c in _below(grid, at) if not repeats(c, header)]):
        raise SsmError(
            f"{name} seems to have no header: row {rows[at].number} looks like data. "
            f"Add a header, or name its row with {option('header_row')}."
        )
    start = at + 1 + _count_further_headings(header, grid, at)
    above, under = (
        [_padded(cells, len(header)) for cells in part] for part in (grid[:at], grid[at + 1 : start])
    )
    labels = [_uncommented(cells) for cells in above if _is_comment(cells) and filled(cells) > 1]
    labels += [["" if is_rule(cell) else cell for cell in cells] for cells in under if not is_cde_row(cells)]
    if at and rows[at - 1].number == rows[at].number - 1 and not _is_comment(above[-1]):
        labels += _join_groups(above[-1], header)
    cde_ids = next(([_cde_id(cell) for cell in cells] for cells in under if is_cde_row(cells)), [])
    if at:
        notes.append(f"The header is row {rows[at].number}. The rows above it are not data.")
    notes += [f"Row {row.number} was read as part of the header." for row in rows[at + 1 : start]]
    if (
        header_row is None
        and start < len(grid)
        and is_doubtful(grid[start], header, _below(grid, start), rows[start].is_apart_from(rows[start - 1]))
    ):
        notes.append(
            f"Row {rows[start].number} was read as data, but is unlike the rows below it and may be a "
            f"header. If so, name it with {option('header_row')}, or delete it."
        )
    fields = _used_fields(header, grid[start:])
    cut = slice(fields.start, fields.stop)
    columns = name_columns(header[cut], [cells[cut] for cells in labels], cde_ids[cut])
    return Layout(rows[at].number, columns, start, fields, tuple(notes), [cells[cut] for cells in under])


def fit_rows(name: str, layout: Layout, rows: Iterable[Row]) -> Iterator[list[str]]:
    """Each row's cells. Only empty fields may lie outside the columns."""
    start, stop = layout.fields.start, layout.fields.stop
    for number, cells in rows:
        if len(cells) == stop and not start:
            yield cells
        elif len(cells) < stop:
            raise SsmError(f"{name}, line {number}: the row has {len(cells)} of the header's {stop} fields.")
        elif filled(cells[:start] + cells[stop:]):
            raise SsmError(
                f"{name}, line {number}: the row has more fields than the header's {stop}, or a cell "
                "under no header. Add a header, or quote the cell that holds the delimiter."
            )
        else:
            yield cells[start:stop]


def _index_of(name: str, rows: Sequence[Row], header_row: int) -> int:
    for index, row in enumerate(rows):
        if row.number == header_row:
            return index
    raise SsmError(f"{name} has no header in row {header_row}. Rows are counted from 1.")


def _below(grid: Sequence[list[str]], at: int) -> Sequence[list[str]]:
    """The rows to compare a row with. A header may recur among them, but so may a short row of data."""
    below = grid[at + 1 : at + 1 + COMPARED]
    may_recur = _names(grid[at]) > 3 or any(map(is_usual_name, grid[at][:4]))
    return [cells for cells in below if not repeats(cells, grid[at])] if may_recur else below


def repeats(cells: list[str], header: list[str]) -> bool:
    """Files that were joined end to end keep their headers, and perhaps their byte-order marks."""
    return cells[1:] == header[1:] and "".join(cells[:1]).strip('\ufeff" ') == header[0].strip('" ')


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("#")


def _find_header(rows: Sequence[Row], grid: Sequence[list[str]]) -> int:
    """The first row that is not a preamble, a title, or group names over the true header."""
    top = grid[:_MOST_ABOVE]
    first = next((index for index, cells in enumerate(top) if not _is_comment(cells)), 0)
    wide = [cells for cells in top[:first] if filled(cells) > 1 and len(cells) >= len(top[first])]
    if wide:  # A preamble, or a header that starts with `#`.
        below = _below(grid, first)
        if len(wide) > 2 or is_heading(top[first], below) or is_second_heading(top[first], wide[0], below):
            return first
        return top.index(wide[-1])
    body = grid[first : first + _MOST_ABOVE]
    usual = sorted(map(filled, body))[len(body) * 3 // 4]
    at = first
    for index in range(first + 1, len(top)):
        if index == at + 1 and _is_subheading(top[index], top[at], _below(grid, index)):
            at = index
        elif _names(top[at]) > max(1, usual * 0.9):
            break
        elif _names(top[index]) > _names(top[at]):
            cells, below = top[index], _below(grid, index)
            apart = rows[index].number > rows[at].number + index - at and filled(top[at]) <= usual / 2
            is_captioned = _is_caption(top[at], cells) and outweighs_likeness(cells, below)
            if is_captioned or is_heading(cells, below) or (apart and not is_record(cells, below)):
                at = index
            elif resembles(cells, below):
                break
    return _past_details(rows, grid, at)


def _is_caption(cells: list[str], following: list[str]) -> bool:
    """A cell or two over a fuller row of words. A header that lacks only its first name is not one."""
    lacks_first = len(cells) == len(following) == filled(cells) + 1 and not cells[0].strip()
    return not lacks_first and filled(cells) <= (1 if any(map(is_quantity, following)) else 2)


def _past_details(rows: Sequence[Row], grid: Sequence[list[str]], at: int) -> int:
    """Over a narrow table, a title or export details fill as many cells as the header does."""
    is_plain = filled(grid[at]) > 1 and all(c.strip().isalpha() and is_usual_name(c) for c in grid[at])
    if is_plain or any(map(is_cde_row, grid[at + 1 : at + 3])):
        return at
    for index in range(at + 1, min(at + _MOST_DETAILS, len(grid) - 1)):
        below = _below(grid, index)
        if displaces(grid[index], grid[index - 1], below, rows[index].is_apart_from(rows[index - 1])):
            # A detail's value may be a number or a date, as the cells under it are.
            between = [
                [first, *("" if is_quantity(c) else c for c in rest)] for first, *rest in grid[at + 1 : index]
            ]
            return at if any(resembles(cells, below) or is_rule(cells[0]) for cells in between) else index
        if filled(grid[index]) > 2:
            break
    return at


def _names(cells: list[str]) -> int:
    return len({cell.strip() for cell in cells} - {""})


def _is_subheading(cells: list[str], groups: list[str], below: Sequence[list[str]]) -> bool:
    """Whether the row names the columns that merged cells above it leave unnamed."""
    gaps = [cell for cell, group in zip(cells[1:], groups[1:], strict=False) if not group.strip()]
    fills_gaps = filled(groups) > 1 and filled(gaps) > len(gaps) / 2
    return fills_gaps and is_heading(cells, below) and not resembles(cells, below)


def _count_further_headings(header: list[str], grid: Sequence[list[str]], at: int) -> int:
    if [name.strip().lower() for name in header[:2]] == ["source", "target"]:
        return 0  # Each row of pairs is made of headers.
    following = grid[at + 1 : at + 1 + _MOST_BELOW]
    count = next((index + 1 for index, cells in enumerate(following[:2]) if is_cde_row(cells)), 0)
    while count < len(following) and is_second_heading(
        following[count], header, _below(grid, at + count + 1)
    ):
        count += 1
    return count


def _has_row_names(header: list[str], body: Sequence[list[str]]) -> bool:
    first = body[:COMPARED]
    return (
        bool(first)
        and all(len(cells) == len(header) + 1 and cells[0] for cells in first)
        and any(cells[-1].strip() for cells in body)
        and len({cells[0] for cells in first}) == len(first)
    )


def _padded(cells: list[str], width: int) -> list[str]:
    return cells[:width] + [""] * (width - len(cells))


def _uncommented(cells: list[str]) -> list[str]:
    bare = [cells[0].lstrip("#"), *cells[1:]]
    return ["" if _NOT_A_LABEL.fullmatch(cell.strip()) else cell for cell in bare]


def _cde_id(cell: str) -> str:
    found = _CDE_ID.match(cell.strip())
    return found[1] if found else ""


def _join_groups(groups: list[str], header: list[str]) -> list[list[str]]:
    """Labels such as `Tumor size`, from merged cells above the header. Fills headers merged upwards."""
    if filled(groups) < 2:
        return []
    labels, group = [], ""
    for position, above in enumerate(groups):
        if header[position].strip():
            group, name = above.strip() or group, header[position].strip()
            labels.append(f"{group} {name}" if group != name else "")
        else:
            header[position], group = above or header[position], ""
            labels.append("")
    return [labels]


def _used_fields(header: list[str], body: Sequence[list[str]]) -> range:
    def used(field: int) -> bool:
        return bool(header[field].strip()) or any(
            field < len(cells) and cells[field].strip() for cells in body
        )

    every = range(len(header))
    first, last = (next(filter(used, fields)) for fields in (every, reversed(every)))
    return range(first, last + 1)
