"""The quick way through a block of delimited text in which every row is full and properly quoted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from ssm_local.tables.read.limits import LONGEST_CELL
from ssm_local.tables.read.stray_quotes import are_rows

_QUOTE, _LINE_END = b'"\n'


class ParsedBlock(NamedTuple):
    columns: list[pa.Array]  # Without their blank rows.
    lines: int
    rest: str  # The start of a row whose quoted cell runs over into the next block.


def parse_regular(block: str, delimiter: str, width: int, fields: range) -> ParsedBlock | None:
    """None if the block is not regular."""
    if not block or not delimiter.isascii() or block.startswith("\ufeff") or width < fields.stop:
        return None
    # A quote left open swallows this last, empty line, and so shows in the count of rows.
    data, rest = block.encode() + b"\n", ""
    quotes = _count(data, _QUOTE) if '"' in block else 0
    if quotes % 2 and (end := _end_of_whole_rows(data, delimiter)):
        data, rest = data[:end] + b"\n", data[end:-1].decode()
    if (table := _read(data, delimiter, width, 1 if quotes else 2)) is None:
        return None
    lines = _count(data, _LINE_END) if quotes else table.num_rows
    if lines != table.num_rows and not rest and _end_of_whole_rows(data, delimiter) != len(data):
        return None
    if lines != table.num_rows and _swallows_rows(data, delimiter, width):
        return None
    arrays = table.slice(0, table.num_rows - 1).combine_chunks().to_batches()[0].columns
    margins = arrays[: fields.start] + arrays[fields.stop :]
    if any(pc.any(_is_filled(array)).as_py() for array in margins):
        return None
    if len(block) > LONGEST_CELL and any(map(_is_too_long, arrays)):
        return None
    return ParsedBlock(_without_blank_rows(arrays[fields.start : fields.stop]), lines - 1, rest)


def _read(data: bytes, delimiter: str, width: int, parts: int) -> pa.Table | None:
    names = list(map(str, range(width)))
    try:
        return csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(column_names=names, block_size=len(data) // parts + 1, use_threads=parts > 1),
            csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None


def _count(data: bytes, byte: int) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == byte))  # Far quicker than `bytes.count`.


def _end_of_whole_rows(data: bytes, delimiter: str) -> int:
    """0 unless every quote opens a cell, closes one or is doubled: Arrow lets a stray one swallow rows."""
    text = np.frombuffer(data, np.uint8)
    quotes, line_ends = np.flatnonzero(text == _QUOTE), np.flatnonzero(text == _LINE_END)
    is_edge = np.isin(np.arange(256), (_QUOTE, _LINE_END, ord(delimiter)))
    if not (is_edge.take(text[quotes[::2] - 1]).all() and is_edge.take(text[quotes[1::2] + 1]).all()):
        return 0
    return int(line_ends[quotes.searchsorted(line_ends) % 2 == 0].max(initial=-1)) + 1


def _swallows_rows(data: bytes, delimiter: str, width: int) -> bool:
    """Whether a pair of stray quotes joins lines that are rows of their own."""
    text = np.frombuffer(data, np.uint8)
    ends = np.flatnonzero(text == _LINE_END)
    is_full = np.diff(np.flatnonzero(text == ord(delimiter)).searchsorted(ends), prepend=0) == width - 1
    last_lines = np.flatnonzero(np.flatnonzero(text == _QUOTE).searchsorted(ends) % 2 == 0)  # Of each row.
    full_lines = np.diff(is_full.cumsum()[last_lines], prepend=0)
    starts = np.concatenate([[0], ends[last_lines] + 1])
    suspects = (data[starts[row] : starts[row + 1] - 1] for row in np.flatnonzero(full_lines > 1))
    return any(are_rows(row.decode().split("\n"), delimiter, width) for row in suspects)


def _is_filled(array: pa.Array) -> pa.Array:
    return pc.binary_length(pc.utf8_trim_whitespace(array)).cast(pa.bool_())


def _is_too_long(array: pa.Array) -> bool:
    return bool(
        array.get_total_buffer_size() > LONGEST_CELL and pc.max(pc.utf8_length(array)).as_py() > LONGEST_CELL
    )


def _without_blank_rows(arrays: Sequence[pa.Array]) -> list[pa.Array]:
    kept = _is_filled(arrays[0])
    for array in arrays[1:]:
        if not kept.false_count:
            break
        kept = pc.or_(kept, _is_filled(array))
    return [array.filter(kept) for array in arrays] if kept.false_count else list(arrays)
