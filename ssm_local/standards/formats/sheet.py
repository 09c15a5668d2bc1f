"""A table that may be part of a dictionary, with what a person has said of its columns."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from ssm_local.core.errors import SsmError
from ssm_local.core.text import letters, one_line
from ssm_local.standards.formats.sheet_roles import (
    Role,
    SheetRoles,
    find_roles,
    heads_a_dictionary,
    plain_headers,
    roles_worded,
)
from ssm_local.tables.read.files import read_table
from ssm_local.tables.read.rows import first_rows, rows_of
from ssm_local.tables.table import ReadOptions, Table

IGNORE = "ignore"
ROLE_NAMES = (*map(str, Role), IGNORE)
WIDEST_DICTIONARY = 100
_LONGEST_TITLE = 10  # Rows.
_ROWS_EXAMINED = 500

Columns = Mapping[str, str]  # The name of a role for each `Header`, or `Sheet!Header`.
Rows = Sequence[Sequence[str]]


class Sheet:
    def __init__(self, name: str, table: Table, columns: Columns) -> None:
        self.name, self.table = one_line(name), table
        self.headers = [one_line(column.key.header) for column in table.columns]
        self.plain = plain_headers(self.headers)
        said = {key.casefold(): _role_named(role) for key, role in columns.items()}
        self.given = {
            position: said[key]
            for position, header in enumerate(self.headers)
            for key in (header.casefold(), f"{self.name}!{header}".casefold())
            if key in said
        }
        for role, count in Counter(self.given.values()).items():
            if role is not None and count > 1:
                raise SsmError(f"Only one column of {self.name} can have the role `{role}`.")

    @cached_property
    def sample(self) -> Rows:
        return [*self._under_header, *first_rows(self.table, _ROWS_EXAMINED)]

    @cached_property
    def rows(self) -> Rows:
        return [*self._under_header, *rows_of(self.table)]

    @cached_property
    def roles(self) -> SheetRoles:
        """Empty unless it lists variables."""
        is_narrow = len(self.headers) <= WIDEST_DICTIONARY or Role.NAME in self.given.values()
        return (is_narrow and find_roles(self.headers, self.sample, self.given)) or {}

    @property
    def notes(self) -> list[str]:
        """The table's notes, but for those that do not hold of a dictionary."""
        untrue = (
            "Read sheet ",
            "may be a header",
            *(["was read as part of the header"] if self._under_header else []),
        )
        return [note for note in self.table.notes if not any(words in note for words in untrue)]

    def cells(self, position: int, rows: Rows | None = None) -> list[str]:
        """A column's cells that are not empty."""
        return [cell for row in (self.sample if rows is None else rows) if (cell := row[position].strip())]

    @cached_property
    def _under_header(self) -> Rows:
        """A dictionary is all words, so its first rows may pass for more of the header."""
        below = first_rows(self.table, _ROWS_EXAMINED)
        name = next((n for n, header in enumerate(self.plain) if Role.NAME in roles_worded(header)), 0)
        most_words = max((len(row[name].split()) for row in below), default=1)
        return [
            row
            for row in self.table.subheadings
            if letters(row[name])
            and len(row[name].split()) <= most_words
            and not heads_a_dictionary(row)
            and letters(row[name]) != self.plain[name]
        ]


def _role_named(name: str) -> Role | None:
    known = {letters(str(role)): role for role in Role} | {"min": Role.MINIMUM, "max": Role.MAXIMUM}
    if letters(name) not in (*known, IGNORE):
        raise SsmError(f"{name[:100]!r} is not a column's role. The roles are: {', '.join(ROLE_NAMES)}.")
    return known.get(letters(name))


def under_its_title(path: Path, options: ReadOptions) -> Table:
    """A dictionary is all words, so only its headers tell them from a title above them."""

    def is_headed(table: Table) -> bool:
        return heads_a_dictionary([column.key.header for column in table.columns])

    table = read_table(path, options)
    taken = table.layout.header_row
    if options.header_row or not taken or len(table.columns) > WIDEST_DICTIONARY or is_headed(table):
        return table
    if any(map(heads_a_dictionary, (*table.subheadings, *first_rows(table, _LONGEST_TITLE)))):
        for row in range(taken + 1, taken + 1 + _LONGEST_TITLE):
            with suppress(SsmError):  # The row is empty.
                if is_headed(lower := read_table(path, replace(options, header_row=row))):
                    return lower
    return table
