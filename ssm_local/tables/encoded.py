"""A table's columns, each held as its distinct cells and one small number for each row."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ssm_local.core.progress import Progress, silent
from ssm_local.core.text import letters
from ssm_local.core.threads import map_ahead
from ssm_local.tables.arrays import numeric_array, text_array
from ssm_local.tables.codes import Codes, Mask, encode
from ssm_local.tables.profile.column_profile import ColumnProfile
from ssm_local.tables.profile.profiling import mark_shown, profile_table
from ssm_local.tables.profile.summary import profile_cells
from ssm_local.tables.table import ColumnKey, Table

_SAMPLED_CELLS = 2000
_FIRST_CELLS = 200
_MOST_PROFILED = 100_000  # Distinct cells. With more, a pass over the table is the quicker way.


@dataclass(frozen=True, eq=False)
class CodedColumn:
    codes: Codes  # Each row's place in `distinct`.
    distinct: pa.Array  # Stripped.

    @cached_property
    def tally(self) -> Codes:
        """The number of rows of each distinct cell."""
        return np.bincount(self.codes, minlength=len(self.distinct))

    def rows_with(self, cells: Iterable[str]) -> Mask:
        wanted = set(cells)
        return np.array([cell in wanted for cell in self.distinct.to_pylist()], bool)[self.codes]


class EncodedTable:
    """Reads each column once, so that a mapping can be changed and checked again at no cost."""

    def __init__(self, table: Table, profiles: Iterable[ColumnProfile] = ()) -> None:
        self.table = table
        self.columns = {column.key: column for column in table.columns}
        self._profiles = {profile.column.key: profile for profile in profiles}
        self._sampled: dict[ColumnKey, ColumnProfile] = {}
        self._coded: dict[ColumnKey, CodedColumn] = {}

    def load(self, keys: Iterable[ColumnKey], progress: Progress = silent) -> None:
        """Read these columns in one pass over the table."""
        wanted = [key for key in dict.fromkeys(keys) if key not in self._coded]
        if not wanted:
            return
        pieces: dict[ColumnKey, list[tuple[Codes, pa.Array]]] = {key: [] for key in wanted}
        rows = 0
        batches = self.table.batches([self.columns[key].position for key in wanted])
        for encoded in map_ahead(lambda batch: list(map(encode, batch.columns)), batches):
            for key, piece in zip(wanted, encoded, strict=True):
                pieces[key].append(piece)
            rows += len(encoded[0][0])
            progress(f"Reading {self.table.name}", rows, 0)
        self._coded.update(zip(wanted, map_ahead(_joined, map(pieces.pop, wanted)), strict=True))

    def __getitem__(self, key: ColumnKey) -> CodedColumn:
        self.load([key])
        return self._coded[key]

    @property
    def rows(self) -> int:
        return len(self[next(iter(self._coded or self.columns))].codes)

    @cached_property
    def by_letters(self) -> dict[str, ColumnKey]:
        """The columns by header, with case, spaces and punctuation set aside."""
        return {letters(key.header): key for key in self.columns}

    def counts(self, key: ColumnKey) -> dict[str, int]:
        """With no rows, as when a codebook is matched alone, the cells that the column may hold."""
        column = self[key]
        if not len(column.codes):
            return dict.fromkeys(self.columns[key].value_labels, 0)
        return dict(zip(column.distinct.to_pylist(), column.tally.tolist(), strict=True))

    def profile(self, key: ColumnKey) -> ColumnProfile:
        if key not in self._profiles and len(self[key].distinct) > _MOST_PROFILED:
            self.remember(profile_table(self.table))
        if key not in self._profiles:
            self._profiles[key] = profile_cells(self.columns[key], self.counts(key))
            if mark_shown(self._profiles[key]) == "":  # Only the table's other columns can tell.
                self.remember(profile_table(self.table))
        return self._profiles[key]

    def profiles(self, keys: Iterable[ColumnKey]) -> list[ColumnProfile]:
        keys = list(keys)
        self.load(key for key in keys if key not in self._profiles)
        return [self.profile(key) for key in keys]

    def remember(self, profiles: Iterable[ColumnProfile]) -> None:
        """Keep profiles that were made elsewhere."""
        self._profiles |= {profile.column.key: profile for profile in profiles}

    def seems_sensitive(self, key: ColumnKey) -> str:
        """What identifying data a column seems to hold. An unread one is judged by its first cells."""
        if key in self._profiles or key in self._coded:
            return self.sampled_profile(key).sensitive
        first = self._first_batch.column(self.columns[key].position) if self._first_batch else None
        cells = Counter(first[:_FIRST_CELLS].to_pylist() if first else ())
        return profile_cells(self.columns[key], cells).sensitive

    @cached_property
    def _first_batch(self) -> pa.RecordBatch | None:
        return next(self.table.batches(range(len(self.columns))), None)

    def sampled_profile(self, key: ColumnKey) -> ColumnProfile:
        """A profile that is quick to make, and enough to tell a column's kind and whether it is sensitive."""
        if key in self._profiles or len(self[key].distinct) <= _SAMPLED_CELLS:
            return self.profile(key)
        if key in self._sampled:
            return self._sampled[key]
        column = self[key]
        picked = np.arange(0, len(column.distinct), len(column.distinct) // _SAMPLED_CELLS)
        counts = zip(
            column.distinct.take(numeric_array(picked)).to_pylist(),
            column.tally[picked].tolist(),
            strict=True,
        )
        return self._sampled.setdefault(key, profile_cells(self.columns[key], dict(counts)))


def _joined(pieces: list[tuple[Codes, pa.Array]]) -> CodedColumn:
    seen = pa.concat_arrays([text_array([]), *(distinct for _, distinct in pieces)])
    places, distinct = encode(pc.utf8_trim_whitespace(seen))
    starts = np.cumsum([0, *(len(distinct) for _, distinct in pieces)])
    codes = [places[start:].take(codes) for start, (codes, _) in zip(starts, pieces, strict=False)]
    return CodedColumn(np.concatenate([places[:0], *codes]), distinct)
