"""Finds the column that a person means by a header."""

from collections import defaultdict
from collections.abc import Iterable

from ssm_local.core.errors import SsmError
from ssm_local.core.text import did_you_mean, one_line, spreadsheet_safe
from ssm_local.tables.table import ColumnKey


class Headers:
    def __init__(self, columns: Iterable[ColumnKey], table_name: str = "The table") -> None:
        self._table_name = table_name
        self._spelt, self._loose = (defaultdict[str, list[ColumnKey]](list) for _ in range(2))
        for key in columns:
            for name in {key.header, key.name, str(key), spreadsheet_safe(key.name)}:
                self._spelt[name].append(key)
            self._loose[one_line(str(key)).casefold()].append(key)

    def find(self, name: str, occurrence: int | None = None) -> list[ColumnKey]:
        """By header, as `header (2)` for a repeated one, or else with case and kinds of space set aside."""
        loosely = self._loose.get(one_line(name).casefold(), [])
        found = self._spelt.get(name) or (loosely if len(loosely) == 1 else [])
        return [key for key in found if occurrence in (None, key.occurrence)]

    def require(self, name: str, occurrence: int | None = None) -> list[ColumnKey]:
        if found := self.find(name, occurrence):
            return found
        raise SsmError(f"{self._table_name} has no column {name!r}.{did_you_mean(name, self._spelt)}")
