"""Tables with typed columns: Parquet files and DataFrames."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ssm_local.core.errors import SsmError
from ssm_local.tables.arrays import batch_of, text_array
from ssm_local.tables.layout import name_columns
from ssm_local.tables.limits import UNPACKED_BYTES, bounded, check_unpacked, check_width
from ssm_local.tables.spelling import LARGEST_WHOLE, spell
from ssm_local.tables.table import Column, ReadOptions, Table

_FRAME = "DataFrame"
_BATCH_CELLS = 2_000_000
_BATCH_BYTES = 64_000_000


def read_parquet(path: Path) -> Table:
    from pyarrow.parquet import ParquetFile

    with _parquet_errors(path), ParquetFile(path) as file:
        names, about = file.schema_arrow.names, file.metadata
        columns = _columns(path.name, names)
        leaves = [about.schema.column(leaf) for leaf in range(about.num_columns)]
        coded, rows, unpacked = set(), _batch_rows(names), 0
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
        with _parquet_errors(path), ParquetFile(path, read_dictionary=list(coded)) as file:
            selected = None if twins else list(dict.fromkeys(wanted))
            for group in range(about.num_row_groups):
                for batch in file.iter_batches(rows, [group], selected):
                    for part in _in_parts(path, batch.select(list(positions) if twins else wanted)):
                        yield batch_of(list(map(_cells, part.columns)), positions)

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
def _parquet_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, ValueError, OverflowError):
        raise SsmError(f"{path.name} is a damaged or unfinished Parquet file.") from None


def read_frame(frame: Any) -> Table:
    if hasattr(frame, "iloc") and hasattr(frame, "columns"):
        return _read_pandas(frame)
    if not hasattr(frame, "__arrow_c_stream__"):
        raise SsmError(f"A table comes from a path or a DataFrame, not from a {type(frame).__name__}.")
    try:
        whole = pa.RecordBatchReader.from_stream(frame).read_all()  # A stream can be read only once.
    except pa.ArrowException:
        raise SsmError(f"The {type(frame).__name__} does not hold a table with named columns.") from None

    def batches(positions: Sequence[int]) -> Iterator[pa.RecordBatch]:
        for batch in whole.select(list(positions)).to_batches(_batch_rows(positions)):
            yield batch_of(list(map(_cells, batch.columns)), positions)

    return Table(_FRAME, None, _columns(_FRAME, whole.column_names), ReadOptions(), batches)


def _read_pandas(frame: Any) -> Table:
    """Column by column, since Arrow refuses a whole frame that has twins or a column of mixed types."""
    if any(name is not None for name in frame.index.names) or frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(names=[name or "" for name in frame.index.names], allow_duplicates=True)
    levels = [
        list(map(spell, frame.columns.get_level_values(level))) for level in range(frame.columns.nlevels)
    ]
    headers = [next(filter(None, reversed(names)), "") for names in zip(*levels, strict=True)]

    def batches(positions: Sequence[int]) -> Iterator[pa.RecordBatch]:
        size = _batch_rows(positions)
        for start in range(0, len(frame), size):
            part = frame.iloc[start : start + size, list(positions)]
            yield batch_of([_series_cells(series) for _, series in part.items()], positions)

    return Table(_FRAME, None, _columns(_FRAME, headers, levels[:-1]), ReadOptions(), batches)


def _series_cells(series: Any) -> pa.Array:
    if series.dtype != object:
        try:
            array = pa.array(series)
            return _cells(array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array)
        except pa.ArrowException:
            pass  # Such as categories of mixed types.
    pairs = zip(series.tolist(), series.isna().tolist(), strict=True)
    return text_array(["" if absent else spell(value) for value, absent in pairs])


def _columns(name: str, headers: Sequence[str], labels: Sequence[Sequence[str]] = ()) -> tuple[Column, ...]:
    if not headers:
        raise SsmError(f"{name} has no columns.")
    check_width(name, len(headers))
    return name_columns(headers, labels)


def _batch_rows(columns: Sequence[object]) -> int:
    return min(65_536, 500 + _BATCH_CELLS // max(1, len(columns)))


def _cells(array: pa.Array) -> pa.Array:
    """Any array as text with no nulls."""
    kind = array.type
    if pa.types.is_dictionary(kind):
        text = _cells(array.dictionary).take(array.indices)
    elif pa.types.is_floating(kind):
        text = _float_cells(array if kind.bit_width > 16 else array.cast(pa.float32()))
    elif pa.types.is_integer(kind) or pa.types.is_date(kind) or "string" in str(kind).split("<")[0]:
        text = array.cast(pa.string())
        text.validate(full=True)
    else:
        if pa.types.is_timestamp(kind):
            local = pc.local_timestamp(array) if kind.tz else array
            array = local.cast(pa.timestamp("us"), safe=False)
        elif pa.types.is_duration(kind) or pa.types.is_time64(kind):
            array = array.cast(
                pa.duration("us") if pa.types.is_duration(kind) else pa.time64("us"), safe=False
            )
        text = text_array(list(map(spell, array.to_pylist())))
    return pc.coalesce(text, text_array([""])[0]) if text.null_count else text


def _float_cells(array: pa.Array) -> pa.Array:
    largest = text_array([str(LARGEST_WHOLE)]).cast(array.type)[0]
    whole = pc.and_(pc.equal(pc.floor(array), array), pc.less(pc.abs(array), largest))
    text = pc.if_else(whole, array.cast(pa.int64(), safe=False).cast(pa.string()), array.cast(pa.string()))
    return pc.if_else(pc.is_nan(array), text_array([""])[0], text)
