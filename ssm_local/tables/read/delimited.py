"""CSV, TSV and their kin."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from ssm_local.core.errors import SsmError
from ssm_local.tables.questions import GuessedEncodingError
from ssm_local.tables.read.csv_rows import (
    Records,
    declared_delimiter,
    find_delimiter,
    holds_formulas,
    is_spaced,
)
from ssm_local.tables.read.decoding import find_encoding, foreign_words, is_unicode, read_blocks
from ssm_local.tables.read.geo import is_series_matrix, read_series_matrix
from ssm_local.tables.read.in_memory import held_table
from ssm_local.tables.read.layout import COMPARED, Layout, Row, find_layout, fit_rows
from ssm_local.tables.read.limits import check_held
from ssm_local.tables.read.non_data_rows import MOST_FOOTER_ROWS, Asides, footer, notes_on, repeated_headers
from ssm_local.tables.read.transposed import is_transposed, turned_table
from ssm_local.tables.table import ReadOptions, Table

if TYPE_CHECKING:
    import pyarrow as pa

    from ssm_local.tables.read.csv_blocks import ParsedBlock

HELD_CHARACTERS = 2_000_000  # A file up to this long is held in memory.
BLOCK_CHARACTERS = 2_000_000
CHARACTERS_PER_FIELD = 500  # The blocks of a wide table are longer, so that each holds many rows.
_HEAD_ROWS = 10  # The fewest that the layout of a longer file is found from.
_OTHER_FORMAT = re.compile(r'\s*(%PDF|<\?xml|<!doctype|<html|<table|\{\\rtf|\[?\s*\{\s*")', re.IGNORECASE)
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}


def read_delimited(path: Path, options: ReadOptions) -> Table:
    encoding = options.encoding or find_encoding(path)
    with closing(read_blocks(path, encoding, HELD_CHARACTERS)) as blocks:
        first = next(blocks, "")
        if is_series_matrix(first):
            table = read_series_matrix(path, chain([first], blocks), ReadOptions(encoding=encoding))
        else:
            table = _read_text(path, first, blocks, encoding, options)
    if options.encoding or is_unicode(encoding):
        return table
    return table.with_question(GuessedEncodingError(path, encoding, foreign_words(first)))


def _read_text(path: Path, first: str, blocks: Iterator[str], encoding: str, options: ReadOptions) -> Table:
    if not first.strip(" ,;|\t\n"):
        raise SsmError(f"{path.name} is empty.")
    if _OTHER_FORMAT.match(first[:200]):
        raise SsmError(f"{path.name} is a PDF, web page, XML or JSON file, not a table. Save it as CSV.")
    declared = declared_delimiter(first)
    if declared:
        first = first[first.index("\n") :]
    delimiter = _checked(options.delimiter or declared or find_delimiter(first))
    records = Records(path.name, blocks, delimiter, is_spaced(first, delimiter))
    head = list(records.rows(first))
    while (more := records.next_block()) and len(head) < _HEAD_ROWS:
        head += records.rows(more)
    if is_transposed(head, options):
        while more:
            head += records.rows(more)
            check_held(path.name, len(head) * len(head[-1].cells))
            more = records.next_block()
        return turned_table(path, head, options, ReadOptions(delimiter=delimiter, encoding=encoding))
    # Unquoted decimal commas also make rows longer than their header.
    row_names = delimiter != "," or first.lstrip().startswith('"') or _is_numbered(head[1:])
    layout = find_layout(path.name, head, options.header_row, row_names)
    used = ReadOptions(None, layout.header_row, delimiter, encoding)
    body = head[layout.start :]
    if not more:
        return held_table(path, layout, body, used)
    first_line = body[0].number if body else records.lines_read + 1
    notes = list(layout.notes)
    stream = _Stream(
        path,
        encoding,
        delimiter,
        records.spaced,
        layout,
        first_line,
        len(head[-1].cells),
        body[:COMPARED],
        notes,
    )
    return Table(
        path.name, path, layout.columns, used, stream.batches, notes=notes, subheadings=layout.subheadings
    )


def _checked(delimiter: str) -> str:
    delimiter = _DELIMITER_NAMES.get(delimiter.lower(), delimiter)
    if len(delimiter) != 1 or delimiter in '"\r\n\0':
        raise SsmError("The delimiter must be `tab` or one character, and not a quote or a line end.")
    return delimiter


def _is_numbered(rows: Sequence[Row]) -> bool:
    return len(rows) > 2 and all(row.cells[0] == str(count) for count, row in enumerate(rows, 1))


class _Blocks(Iterator[str]):
    """Blocks of lines, of which the last is short and holds any footer."""

    def __init__(self, blocks: Iterator[str]) -> None:
        self._blocks = blocks
        self._coming = deque(islice(blocks, 2))
        self._is_cut = False

    def __next__(self) -> str:
        if block := next(self._blocks, ""):
            self._coming.append(block)
        elif not self._is_cut:
            text, self._is_cut = "".join(self._coming), True
            cut = len(text.rstrip(' ,;|\t"\n').rsplit("\n", 2 * MOST_FOOTER_ROWS)[0])
            cut = text.find("\n", cut) + 1 if text.count("\n", cut) > 2 * MOST_FOOTER_ROWS else 0
            self._coming = deque(filter(None, (text[:cut], text[cut:])))
        if self.ended:
            raise StopIteration
        return self._coming.popleft()

    def put_back(self, lines: str) -> None:
        self._coming[0] = lines + self._coming[0]

    @property
    def ended(self) -> bool:
        return not self._coming


@dataclass(frozen=True)
class _Stream:
    """Reads a long file afresh for each pass. Arrow parses the regular blocks, and `Records` the others."""

    path: Path
    encoding: str
    delimiter: str
    spaced: bool
    layout: Layout
    first_line: int
    width: int  # Fields in a regular row, margins included.
    first_rows: list[Row]
    notes: list[str]  # The table's own.

    def batches(self, positions: Sequence[int]) -> Iterator[pa.RecordBatch]:
        from ssm_local.tables.arrays import batch_of, batch_of_rows

        size = max(BLOCK_CHARACTERS, CHARACTERS_PER_FIELD * self.width)
        blocks = _Blocks(read_blocks(self.path, self.encoding, size))
        records = Records(self.path.name, blocks, self.delimiter, self.spaced)
        records.width = self.width
        asides: Asides = {}
        while block := records.next_block():
            if (skipped := self.first_line - 1 - records.lines_read) > 0:
                *lines, block = block.split("\n", skipped)
                records.lines_read += len(lines)
            if not blocks.ended and (parsed := self._regular(block)):
                records.lines_read += parsed.lines
                blocks.put_back(parsed.rest)
                yield batch_of([parsed.columns[position] for position in positions], positions)
                continue
            rows = list(records.rows(block))
            asides |= repeated_headers(self.layout, rows)
            is_last = blocks.ended and not records.has_lines_left
            if is_last and (rows := [row for row in rows if row.number not in asides]):
                earlier = [row for row in self.first_rows if row.number < rows[0].number]
                asides |= footer(self.layout, rows, earlier)
            if kept := list(
                fit_rows(self.path.name, self.layout, (r for r in rows if r.number not in asides))
            ):
                yield batch_of_rows(kept, positions)
        self.notes.extend([note for note in notes_on(asides) if note not in self.notes])

    def _regular(self, block: str) -> ParsedBlock | None:
        """The block's columns and its number of lines, unless it needs a closer look."""
        import pyarrow.compute as pc

        from ssm_local.tables.arrays import text_array
        from ssm_local.tables.read.csv_blocks import parse_regular

        if self.spaced or holds_formulas(block):
            return None
        parsed = parse_regular(block, self.delimiter, self.width, self.layout.fields)
        named = max(self.layout.columns[1:], key=lambda column: len(column.key.header), default=None)
        if (
            parsed
            and named
            and pc.any(pc.equal(parsed.columns[named.position], text_array([named.key.header])[0])).as_py()
        ):
            return None
        return parsed
