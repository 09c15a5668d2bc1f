"""Finds the case key within other identifiers, such as the sample `40718263-T1`."""

import numpy as np
import pyarrow as pa

from ssm_local.tables.arrays import text_array
from ssm_local.tables.codes import encode
from ssm_local.tables.encoded import CodedColumn

_ROWS_TRIED = 200
_DISTINCTIVE = 4  # Characters. A shorter key turns up in a few cells by chance.


def embeds(column: CodedColumn, key: CodedColumn) -> bool:
    """Whether many of the column's cells hold the key of their own row."""
    rows = np.flatnonzero(~(column.missing | key.missing))
    tried = [
        (column.distinct[column.codes[row]].as_py(), key.distinct[key.codes[row]].as_py())
        for row in rows[:: len(rows) // _ROWS_TRIED + 1].tolist()
    ]
    found = [(cell, own) for cell, own in tried if _place(own, cell) >= 0]
    is_telling = any(len(own) >= _DISTINCTIVE and not cell.isdigit() for cell, own in found)
    return is_telling or len(found) > 0.9 * len(tried)


def with_key_replaced(column: CodedColumn, key: CodedColumn, stand_ins: pa.Array) -> CodedColumn:
    """`stand_ins` has a text for each of the key's distinct cells."""
    cells, keys, others = (texts.to_pylist() for texts in (column.distinct, key.distinct, stand_ins))
    pairs, codes = np.unique(column.codes.astype(np.int64) * len(keys) + key.codes, return_inverse=True)
    replaced = [
        _replaced(cells[cell], keys[own], others[own])
        for cell, own in zip(*(part.tolist() for part in np.divmod(pairs, len(keys) or 1)), strict=True)
    ]
    places, distinct = encode(text_array(replaced))
    return CodedColumn(places[codes], distinct)


def _replaced(cell: str, key: str, stand_in: str) -> str:
    if not stand_in or (start := _place(key, cell)) < 0:
        return cell
    rest = cell[start + len(key) :]
    return cell[:start] + stand_in + (rest.replace(key, stand_in) if len(key) >= _DISTINCTIVE else rest)


def _place(key: str, cell: str) -> int:
    """Where the key stands in the cell, or -1. A short one must not be part of a longer number."""
    start = cell.find(key)
    while start >= 0 and len(key) < _DISTINCTIVE:
        end = start + len(key)
        if not (cell[start - 1 : start + 1].isdigit() and start) and not (
            cell[end - 1 : end + 1].isdigit() and end < len(cell)
        ):
            break
        start = cell.find(key, start + 1)
    return start
