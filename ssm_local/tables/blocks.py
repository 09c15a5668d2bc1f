"""The quick way through a block of delimited text in which every line is one full row."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from ssm_local.tables.limits import LONGEST_CELL


def parse_regular(block: str, delimiter: str, width: int, fields: range) -> tuple[list[pa.Array], int] | None:
    """The columns without their blank rows, and the number of lines. None if the block is not regular."""
    if not block or not delimiter.isascii() or block.startswith("\ufeff") or width < fields.stop:
        return None
    names = list(map(str, range(width)))
    # A quote left open swallows this last, empty line, and so shows in the count of rows.
    data = block.encode() + b"\n"
    try:
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False),
            csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    lines = table.num_rows - 1
    if '"' in block and table.num_rows != np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")):
        return None
    arrays = table.slice(0, lines).combine_chunks().to_batches()[0].columns
    margins = arrays[: fields.start] + arrays[fields.stop :]
    if any(pc.any(_is_filled(array)).as_py() for array in margins) or any(map(_is_too_long, arrays)):
        return None
    return _without_blank_rows(arrays[fields.start : fields.stop]), lines


def _is_filled(array: pa.Array) -> pa.Array:
    return pc.binary_length(pc.utf8_trim_whitespace(array)).cast(pa.bool_())


def _is_too_long(array: pa.Array) -> bool:
    return bool(array.nbytes > LONGEST_CELL and pc.max(pc.utf8_length(array)).as_py() > LONGEST_CELL)


def _without_blank_rows(arrays: Sequence[pa.Array]) -> list[pa.Array]:
    kept = _is_filled(arrays[0])
    for array in arrays[1:]:
        if not kept.false_count:
            break
        kept = pc.or_(kept, _is_filled(array))
    return [array.filter(kept) for array in arrays] if kept.false_count else list(arrays)
