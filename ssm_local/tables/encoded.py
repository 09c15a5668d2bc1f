"""A table's columns, each held as its distinct cells and one small number for each row."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ssm_local.core.progress import Progress, silent
from ssm_local.core.text import letters
from ssm_local.core.threads import map_ahead
from ssm_local.tables.arrays import missing_in, numeric_array, text_array
from ssm_local.tables.codes import Codes, Mask, compact, encode
from ssm_local.tables.profile.column_profile import ColumnProfile
from ssm_local.tables.profile.profiling import MOST_EXACT, mark_shown, profile_counts, profile_table
from ssm_local.tables.profile.tally import Tally
from ssm_local.tables.table import Column, ColumnKey, Table


@dataclass(frozen=True, eq=False)
class CodedColumn:
    codes: Codes  # Each row's place in `distinct`.
    distinct: pa.Array  # Stripped.

    @cached_property
    def tally(self) -> Codes:
        """The number of rows of each distinct cell."""
        return np.bincount(self.codes, minlength=len(self.distinct))

    @cached_property
    def missing(self) -> Mask:
        """The rows whose cell is missing."""
        return missing_in(self.distinct)[self.codes]

    def rows_with(self, cells: Iterable[str]) -> Mask:
        wanted = set(cells)
        return np.array([cell in wanted for cell in self.distinct.to_pylist()], bool)[self.codes]

    def at(self, rows: Mask | Codes) -> "CodedColumn":
        """Some of its rows, and none of the other rows' cells."""
        met, codes = np.unique(self.codes[rows], return_inverse=True)
        return CodedColumn(compact(codes, len(met)), self.distinct.take(numeric_array(met)))

    def spread_over(self, rows: Mask) -> "CodedColumn":
        """Its cells in these rows, with empty ones in the others."""
        if rows.all():
            return self
        places, distinct = encode(pa.concat_arrays([self.distinct, text_array([""])]))
        codes = np.full(len(rows), places[-1])
        codes[rows] = places[self.codes]
        return CodedColumn(codes, distinct)

    def profiled_as(self, column: Column) -> ColumnProfile:
        tally = Tally(MOST_EXACT)
        tally.take(self.distinct, self.tally.astype(np.int64))
        return profile_counts(column, tally.finish())


class EncodedTable:
    """Reads each column once, so that a mapping can be changed and checked again at no cost."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.columns = {column.key: column for column in table.columns}
        self._profiles: dict[ColumnKey, ColumnProfile] = {}
        self._is_profiled = False
        self._coded: dict[ColumnKey, CodedColumn] = {}
        self.sources: dict[ColumnKey, tuple[ColumnKey, ...]] = {}  # Of each column that is derived.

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
        self._coded.update(zip(wanted, map_ahead(stacked, map(pieces.pop, wanted)), strict=True))

    def __getitem__(self, key: ColumnKey) -> CodedColumn:
        self.load([key])
        return self._coded[key]

    @property
    def rows(self) -> int:
        return len(self[next(iter(self._coded or self.columns))].codes)

    @cached_property
    def by_letters(self) -> dict[tuple[str, str], ColumnKey]:
        """The columns by part and header, with case, spaces and punctuation set aside."""
        return {(key.part, letters(key.header)): key for key in self.columns}

    @property
    def parts(self) -> list[str]:
        """A table that is no study has one, with no name."""
        return [part.name for part in self.table.parts] or [""]

    @property
    def row_parts(self) -> Codes:
        """Each row's place in `parts`."""
        return np.zeros(self.rows, np.uint8)

    @property
    def row_numbers(self) -> Codes:
        """Within each row's part, counted from 1."""
        return np.arange(1, self.rows + 1)

    def rows_in(self, *parts: str) -> Mask:
        return np.array([part in parts for part in self.parts])[self.row_parts]

    def counts(self, key: ColumnKey) -> dict[str, int]:
        """With no rows, as when a codebook is matched alone, the cells that the column may hold."""
        column = self[key]
        if not len(column.codes):
            return dict.fromkeys(self.columns[key].value_labels, 0)
        return dict(zip(column.distinct.to_pylist(), column.tally.tolist(), strict=True))

    def profile(self, key: ColumnKey) -> ColumnProfile:
        """What `profile_table` gives for the column, but for a decimal mark that only others show."""
        if key not in self._profiles:
            self._profiles[key] = self[key].profiled_as(self.columns[key])
        return self._profiles[key]

    def profile_with_mark(self, key: ColumnKey) -> ColumnProfile:
        """The profile, with its decimal mark settled by the whole table if it must be."""
        if mark_shown(self.profile(key)) == "":
            self.profile_all()
        return self.profile(key)

    def profile_all(self) -> None:
        """In one pass, which keeps no column."""
        if not self._is_profiled:
            self.remember(profile_table(self.table))

    def remember(self, profiles: Iterable[ColumnProfile]) -> None:
        """Keep the profiles of the whole table."""
        self._profiles, self._is_profiled = {profile.column.key: profile for profile in profiles}, True


def stacked(pieces: list[tuple[Codes, pa.Array]]) -> CodedColumn:
    """The rows of each piece in turn."""
    seen = pa.concat_arrays([text_array([]), *(distinct for _, distinct in pieces)])
    places, distinct = encode(pc.utf8_trim_whitespace(seen))
    starts = np.cumsum([0, *(len(distinct) for _, distinct in pieces)])
    codes = [places[start:].take(codes) for start, (codes, _) in zip(starts, pieces, strict=False)]
    return CodedColumn(np.concatenate([places[:0], *codes]), distinct)
