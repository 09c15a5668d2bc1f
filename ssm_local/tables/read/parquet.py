"""Parquet files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile

from ssm_local.core.errors import SsmError
from ssm_local.tables.arrays import batch_of
from ssm_local.tables.read.crash_probe import try_apart
from ssm_local.tables.read.frames import as_cells, batch_rows, typed_columns
from ssm_local.tables.read.limits import UNPACKED_BYTES, bounded, check_unpacked
from ssm_local.tables.table import ReadOptions, Table

_BATCH_BYTES = 64_000_000
# Arrow ends the process when it is asked about a damaged column chunk.
_TRIAL = """
from pyarrow.parquet import read_metadata
about = read_metadata(open(sys.argv[1], "rb"))
for group in map(about.row_group, range(about.num_row_groups)):
    list(map(group.column, range(about.num_columns)))
"""


def read_parquet(path: Path) -> Table:
    with _opened(path) as file:
        if try_apart(_TRIAL, path, path.stat().st_size).returncode:
            raise ValueError
        names, about = file.schema_arrow.names, file.metadata
        columns = typed_columns(path.name, names)
        leaves = [about.schema.column(leaf) for leaf in range(about.num_columns)]
        coded, rows, unpacked = set(), batch_rows(names), 0
        for group in map(about.row_group, range(about.num_row_groups)):
            for leaf, chunk in zip(leaves, map(group.column, range(len(leaves))), strict=True):
                unpacked += max(chunk.total_uncompressed_size, chunk.num_values * max(1, leaf.length // 16))
                if "DELTA_BYTE_ARRAY" in chunk.encodings:  # Each cell may be as long as the chunk.
                    rows = min(rows, 1 + UNPACKED_BYTES // max(1, chunk.total_uncompressed_size))
                elif leaf.physical_type == "BYTE_ARRAY" and any("DICT" in name for name in chunk.encodings):
                    coded.add(leaf.path)
    check_unpacked(path.name, path.stat().st_size, max(unpacked, about.num_rows * len(names)))

    def batches(positions: Sequence[int]) -> Iterator[pa.RecordBatch]:
        wanted = [names[position] for position in positions]
        twins = len(set(names)) < len(names)  # Parquet selects columns by name.
        # A long cell that is stored once is spelt out for only a few rows at a time.
        with _opened(path, list(coded)) as file:
            selected = None if twins else list(dict.fromkeys(wanted))
            for group in range(about.num_row_groups):
                for batch in file.iter_batches(rows, [group], selected):
                    for part in _in_parts(path, batch.select(list(positions) if twins else wanted)):
                        yield batch_of(list(map(as_cells, part.columns)), positions)

    return Table(path.name, path, columns, ReadOptions(), lambda positions: bounded(path, batches(positions)))


def _in_parts(path: Path, batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    size = sum(map(_spelt_bytes, batch.columns))
    if size > _BATCH_BYTES and batch.num_rows > 1:
        yield from _in_parts(path, batch[: batch.num_rows // 2])
        yield from _in_parts(path, batch[batch.num_rows // 2 :])
    else:
        check_unpacked(path.name, path.stat().st_size, size)
        yield batch


def _spelt_bytes(array: pa.Array) -> int:
    """The size of the cells that the array holds as places in a dictionary."""
    if pa.types.is_dictionary(array.type):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    if pa.types.is_struct(array.type):
        return sum(map(_spelt_bytes, array.flatten()))
    if pa.types.is_map(array.type):
        return _spelt_bytes(array.keys) + _spelt_bytes(array.items)
    return _spelt_bytes(array.flatten()) if pa.types.is_nested(array.type) else 0


@contextmanager
def _opened(path: Path, coded: list[str] | None = None) -> Iterator[ParquetFile]:
    try:
        # Arrow opens only names that are UTF-8, and its nanoseconds reach only from 1677 to 2262.
        with path.open("rb") as file:
            yield ParquetFile(file, read_dictionary=coded, coerce_int96_timestamp_unit="us")
    except (pa.ArrowException, OSError, ValueError, OverflowError):
        raise SsmError(f"{path.name} is a damaged or unfinished Parquet file.") from None
