"""A study's columns. Each is read and profiled within its part, and is empty in the other parts' rows."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from ssm_local.core.progress import Progress, silent
from ssm_local.tables.codes import Codes, compact
from ssm_local.tables.encoded import EncodedTable
from ssm_local.tables.profile.column_profile import ColumnProfile
from ssm_local.tables.table import ColumnKey, Table


class EncodedStudy(EncodedTable):
    def __init__(self, table: Table) -> None:
        super().__init__(table)
        self._parts = {part.name: EncodedTable(part) for part in table.parts}

    def load(self, keys: Iterable[ColumnKey], progress: Progress = silent) -> None:
        wanted = [key for key in dict.fromkeys(keys) if key not in self._coded]
        for name, part in self._parts.items():
            part.load((key for key in wanted if key.part == name), progress)
        for key in wanted:
            self._coded[key] = self._parts[key.part][key].spread_over(self.rows_in(key.part))

    @property
    def rows(self) -> int:
        return len(self.row_parts)

    @cached_property
    def row_parts(self) -> Codes:
        sizes = [part.rows for part in self._parts.values()]
        return np.repeat(compact(np.arange(len(sizes)), len(sizes)), sizes)

    @property
    def row_numbers(self) -> Codes:
        return np.concatenate([part.row_numbers for part in self._parts.values()])

    def counts(self, key: ColumnKey) -> dict[str, int]:
        return self._parts[key.part].counts(key)

    def profile(self, key: ColumnKey) -> ColumnProfile:
        return self._parts[key.part].profile(key)

    def profile_with_mark(self, key: ColumnKey) -> ColumnProfile:
        return self._parts[key.part].profile_with_mark(key)

    def profile_all(self) -> None:
        for part in self._parts.values():
            part.profile_all()

    def remember(self, profiles: Iterable[ColumnProfile]) -> None:
        profiles = list(profiles)
        for name, part in self._parts.items():
            part.remember(profile for profile in profiles if profile.column.key.part == name)


def encoded(table: Table) -> EncodedTable:
    return EncodedStudy(table) if table.parts else EncodedTable(table)
