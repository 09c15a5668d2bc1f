"""CSV, TSV and their kin."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ssm_local.core.errors import SsmError
from ssm_local.tables.held import held_table
from ssm_local.tables.layout import Layout, Row, find_layout, fit_rows
from ssm_local.tables.records import Records, declared_delimiter, find_delimiter
from ssm_local.tables.table import ReadOptions, Table
from ssm_local.tables.text import find_encoding, read_blocks

if TYPE_CHECKING:
    import pyarrow as pa

HELD_CHARACTERS = 2_000_000  # A file up to this long is held in memory.
BLOCK_CHARACTERS = 1_000_000
CHARACTERS_PER_FIELD = 500  # The blocks of a wide table are longer, so that each holds many rows.
_HEAD_ROWS = 10  # The fewest that the layout of a longer file is found from.
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x19]")
_OTHER_FORMAT = re.compile(r'\s*(%PDF|<\?xml|<!doctype|<html|<table|\{\\rtf|\[?\s*\{\s*")', re.IGNORECASE)
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}


def read_delimited(path: Path, options: ReadOptions) -> Table:
    encoding = options.encoding or find_encoding(path)
    blocks = read_blocks(path, encoding, HELD_CHARACTERS)
    first = next(blocks, "")
    if not first.strip(" ,;|\t\n"):
        raise SsmError(f"{path.name} is empty.")
    if _OTHER_FORMAT.match(first[:200]):
        raise SsmError(f"{path.name} is a PDF, web page, XML or JSON file, not a table. Save it as CSV.")
    if not options.delimiter and len(_CONTROL.findall(first, 0, 4000)) > len(first[:4000]) / 50:
        raise SsmError(f"{path.name} holds binary data, not a table.")
    declared = declared_delimiter(first)
    if declared:
        first = first[first.index("\n") :]
    delimiter = _checked(options.delimiter or declared or find_delimiter(first))
    records = Records(path.name, blocks, delimiter)
    head = list(records.rows(first))
    while (more := next(blocks, "")) and len(head) < _HEAD_ROWS:
        head += records.rows(more)
    # Unquoted decimal commas also make rows longer than their header.
    row_names = delimiter != "," or first.lstrip().startswith('"') or _is_numbered(head[1:])
    layout = find_layout(path.name, head, options.header_row, row_names)
    used = ReadOptions(None, layout.header_row, delimiter, encoding)
    body = head[layout.start :]
    if not more:
        return held_table(path, layout, body, used)
    first_line = body[0].number if body else records.lines_read + 1
    stream = _Stream(path, encoding, delimiter, layout, first_line, len(head[-1].cells))
    return Table(path.name, path, layout.columns, used, stream.batches, notes=layout.notes)


def _checked(delimiter: str) -> str:
    delimiter = _DELIMITER_NAMES.get(delimiter.lower(), delimiter)
    if len(delimiter) != 1 or delimiter in '"\r\n\0':
        raise SsmError("The delimiter must be `tab` or one character, and not a quote or a line end.")
    return delimiter


def _is_numbered(rows: Sequence[Row]) -> bool:
    return len(rows) > 2 and all(row.cells[0] == str(count) for count, row in enumerate(rows, 1))


@dataclass(frozen=True)
class _Stream:
    """Reads a long file afresh for each pass. Arrow parses the regular blocks, and `Records` the others."""

    path: Path
    encoding: str
    delimiter: str
    layout: Layout
    first_line: int
    width: int  # Fields in a regular row, margins included.

    def batches(self, positions: Sequence[int]) -> Iterator[pa.RecordBatch]:
        from ssm_local.tables.arrays import batch_of, batch_of_rows
        from ssm_local.tables.blocks import parse_regular

        blocks = read_blocks(
            self.path, self.encoding, max(BLOCK_CHARACTERS, CHARACTERS_PER_FIELD * self.width)
        )
        records = Records(self.path.name, blocks, self.delimiter)
        for block in blocks:
            if (skipped := self.first_line - 1 - records.lines_read) > 0:
                *lines, block = block.split("\n", skipped)
                records.lines_read += len(lines)
            if parsed := parse_regular(block, self.delimiter, self.width, self.layout.fields):
                arrays, line_count = parsed
                records.lines_read += line_count
                yield batch_of([arrays[position] for position in positions], positions)
            elif rows := list(fit_rows(self.path.name, self.layout, records.rows(block))):
                yield batch_of_rows(rows, positions)
