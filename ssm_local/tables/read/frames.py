"""DataFrames, and typed columns as cells."""

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ssm_local.core.errors import SsmError
from ssm_local.tables.arrays import batch_of, text_array
from ssm_local.tables.read.layout import name_columns
from ssm_local.tables.read.limits import check_width
from ssm_local.tables.read.to_text import LARGEST_WHOLE, spell
from ssm_local.tables.table import Column, ReadOptions, Table

_FRAME = "DataFrame"
_BATCH_CELLS = 2_000_000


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
        for batch in whole.select(list(positions)).to_batches(batch_rows(positions)):
            yield batch_of(list(map(as_cells, batch.columns)), positions)

    return Table(_FRAME, None, typed_columns(_FRAME, whole.column_names), ReadOptions(), batches)


def _read_pandas(frame: Any) -> Table:
    """Column by column, since Arrow refuses a whole frame that has twins or a column of mixed types."""
    if any(name is not None for name in frame.index.names) or frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(names=[name or "" for name in frame.index.names], allow_duplicates=True)
    levels = [
        list(map(spell, frame.columns.get_level_values(level))) for level in range(frame.columns.nlevels)
    ]
    headers = [next(filter(None, reversed(names)), "") for names in zip(*levels, strict=True)]

    def batches(positions: Sequence[int]) -> Iterator[pa.RecordBatch]:
        size = batch_rows(positions)
        for start in range(0, len(frame), size):
            part = frame.iloc[start : start + size, list(positions)]
            yield batch_of([_series_cells(series) for _, series in part.items()], positions)

    return Table(_FRAME, None, typed_columns(_FRAME, headers, levels[:-1]), ReadOptions(), batches)


def _series_cells(series: Any) -> pa.Array:
    if series.dtype != object:
        try:
            array = pa.array(series)
            return as_cells(array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array)
        except pa.ArrowException:
            pass  # Such as categories of mixed types.
    pairs = zip(series.tolist(), series.isna().tolist(), strict=True)
    return text_array(["" if absent else spell(value) for value, absent in pairs])


def typed_columns(
    name: str, headers: Sequence[str], labels: Sequence[Sequence[str]] = ()
) -> tuple[Column, ...]:
    if not headers:
        raise SsmError(f"{name} has no columns.")
    check_width(name, len(headers))
    return name_columns(headers, labels)


def batch_rows(columns: Sequence[object]) -> int:
    return min(65_536, 500 + _BATCH_CELLS // max(1, len(columns)))


def as_cells(array: pa.Array) -> pa.Array:
    """Any array as text with no nulls."""
    kind = array.type
    if pa.types.is_dictionary(kind):
        text = as_cells(array.dictionary).take(array.indices)
    elif pa.types.is_floating(kind):
        text = _float_cells(array if kind.bit_width > 16 else array.cast(pa.float32()))
    elif pa.types.is_integer(kind) or pa.types.is_date(kind) or "string" in str(kind).split("<")[0]:
        text = array.cast(pa.string())
        text.validate(full=True)
    else:
        if pa.types.is_timestamp(kind):
            array = array.cast(pa.timestamp("us", kind.tz), safe=False)
        elif pa.types.is_duration(kind) or pa.types.is_time64(kind):
            array = array.cast(
                pa.duration("us") if pa.types.is_duration(kind) else pa.time64("us"), safe=False
            )
        values = array.to_pylist()
        if getattr(kind, "tz", None):  # Python gives the local time. On Windows, Arrow may find no zones.
            values = [moment and moment.replace(tzinfo=None) for moment in values]
        text = text_array(list(map(spell, values)))
    return pc.coalesce(text, text_array([""])[0]) if text.null_count else text


def _float_cells(array: pa.Array) -> pa.Array:
    largest = text_array([str(LARGEST_WHOLE)]).cast(array.type)[0]
    whole = pc.and_(pc.equal(pc.floor(array), array), pc.less(pc.abs(array), largest))
    text = pc.if_else(whole, array.cast(pa.int64(), safe=False).cast(pa.string()), array.cast(pa.string()))
    return pc.if_else(pc.is_nan(array), text_array([""])[0], text)
