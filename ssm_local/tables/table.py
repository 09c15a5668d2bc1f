"""A table as every reader presents it: columns, and batches of cells as text."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import pyarrow as pa

    from ssm_local.core.watch import Watch


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. What is None is worked out from the file."""

    sheet: str | None = None
    header_row: int | None = None  # Counted from 1, as an editor or a spreadsheet does.
    delimiter: str | None = None
    encoding: str | None = None


class ColumnKey(NamedTuple):
    """What a column is known by."""

    header: str  # As it stands in the file.
    occurrence: int = 1  # 2 for the second column with this header.

    def __str__(self) -> str:
        return self.header if self.occurrence == 1 else f"{self.header} ({self.occurrence})"


@dataclass(frozen=True)
class Column:
    key: ColumnKey
    position: int  # Counted from 0.
    labels: tuple[str, ...] = ()  # Other names for it: display names, then descriptions.
    cde_id: str = ""  # Its caDSR id, in digits.
    value_labels: Mapping[str, str] = field(default_factory=dict)  # What the file says a cell stands for.
    context: str = ""  # The name and description of its own table or form.
    identifying: bool = False  # Whether a codebook says that it identifies people.
    decimal_mark: str = ""  # As a codebook states it,
    date_order: str = ""  # and the order of day, month and year, such as `dmy`.


@dataclass(frozen=True)
class Table:
    name: str
    path: Path | None  # None for a DataFrame.
    columns: tuple[Column, ...]
    layout: ReadOptions  # How it was read.
    # Streams the columns at the given positions, in that order. Every array holds strings and no nulls.
    batches: Callable[[Sequence[int]], Iterator[pa.RecordBatch]]
    sheets: tuple[str, ...] = ()  # All the sheets of a workbook.
    # What was set aside, such as a title. Never quotes a cell. A long file's is a list, to which the first
    # pass adds its footer.
    notes: Sequence[str] = ()
    # The rows that `batches` streams, if they are in memory anyway. Profiling them needs no pyarrow.
    held_rows: Sequence[Sequence[str]] | None = field(default=None, repr=False, compare=False)
    watch: Watch | None = field(default=None, repr=False, compare=False)  # Over its file.
    # The rows under the header that were read as part of it. In a dictionary they may be variables.
    subheadings: Sequence[Sequence[str]] = field(default=(), repr=False, compare=False)

    @property
    def digest(self) -> str:
        """Of the file as it was read. A DataFrame has none."""
        return self.watch.digest if self.watch else ""

    def with_note(self, note: str) -> Table:
        if not isinstance(self.notes, list):
            return replace(self, notes=(*self.notes, note))
        self.notes.append(note)
        return self
