"""The largest input that is read. Past these limits, a file is refused at once."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ssm_local.core.errors import SsmError

if TYPE_CHECKING:
    import pyarrow as pa

MOST_COLUMNS = 50_000
LONGEST_CELL = 2_000_000  # Characters.
LONGEST_LINE = 32_000_000  # Characters.
# A compressed file may unpack to whichever of these two is larger.
UNPACKED_BYTES = 500_000_000
UNPACKED_RATIO = 100
_FREE_BYTES = 100  # Of a cell, in a format that stores a repeated cell once.
MOST_SHEET_CELLS = 30_000_000  # Empty ones included: a sheet is held in memory whole.
MOST_R_BYTES = 100_000_000  # Unpacked. In memory, R's text takes many times as much.


def check_width(name: str, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise SsmError(f"{name} has {columns:,} columns, and the limit is {MOST_COLUMNS:,}.")


def check_held(name: str, cells: int) -> None:
    if cells > MOST_SHEET_CELLS:
        raise SsmError(f"{name} must be held in memory, and is over the limit of {MOST_SHEET_CELLS:,} cells.")


def check_unpacked(name: str, packed: int, unpacked: int) -> None:
    limit = max(UNPACKED_BYTES, UNPACKED_RATIO * packed)
    if unpacked > limit:
        raise SsmError(
            f"{name} unpacks to more than {limit // 10**6:,} MB, the limit for a file of its size."
        )


def bounded(path: Path, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """The batches of a file that does not state its unpacked size, until they pass the limit."""
    packed, unpacked = path.stat().st_size, 0
    for batch in batches:
        cells = batch.num_rows * batch.num_columns
        unpacked += max(cells, batch.nbytes - _FREE_BYTES * cells)
        check_unpacked(path.name, packed, unpacked)
        yield batch
