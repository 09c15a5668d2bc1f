"""The full mapping of one table: everything needed to harmonize it again with no model."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ssm_local.core.status import DecidedBy, Status
from ssm_local.matching.result import Caution, ColumnMatch
from ssm_local.tables.table import ColumnKey, in_part
from ssm_local.values.value_map import ValueMap


class Particulars(NamedTuple):
    """What an SSSOM or bdi-kit file says of a pair besides."""

    cells: tuple[tuple[str, str | None], ...] = ()  # With their values. None leaves one empty.
    unit: str = ""
    decimal_mark: str | None = None
    date_order: str | None = None
    group: str = ""


class Pair(NamedTuple):
    """A line of a `source,target` file."""

    source: str
    target: str  # Empty for a column with no match.
    occurrence: int | None = None  # None is every column with this header.
    confirmed: bool = True
    match: ColumnMatch | None = None  # What `match` wrote on the line, if its file is the source.
    particulars: Particulars | None = None  # From an SSSOM or bdi-kit file.


@dataclass(frozen=True)
class CaseKey:
    """The column that tells whose row it is."""

    column: ColumnKey
    confirmed: bool = True  # By a person, or by a sure match.
    decided_by: DecidedBy = DecidedBy.PERSON


GENERATED = ColumnKey("(row number)")  # The case key of a table that has none.


@dataclass(frozen=True)
class Derived:
    """A column that is worked out from others. Links take it like any other."""

    column: ColumnKey
    formula: str


@dataclass(frozen=True)
class IndexDate:
    """The column of dates from which days are counted."""

    column: ColumnKey
    confirmed: bool = True
    date_order: str | None = None
    event: str = ""  # What happened on it, such as `Diagnosis`. Empty if nothing tells.


@dataclass(frozen=True)
class Site:
    """The cohort's primary site, which gives fragments such as `head` their meaning."""

    name: str
    confirmed: bool = True


@dataclass(frozen=True)
class Condition:
    """Holds on the rows where a column has one of these cells."""

    column: ColumnKey
    cells: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.column} is {' or '.join(self.cells)}"

    def excludes(self, other: Condition) -> bool:
        return self.column == other.column and not set(self.cells) & set(other.cells)


@dataclass(frozen=True)
class Link:
    """One column feeding one variable."""

    column: ColumnKey
    target: str  # `node.name`
    status: Status = Status.MATCHED
    confidence: float | None = None  # None for a person's decision.
    decided_by: DecidedBy = DecidedBy.PERSON
    values: ValueMap = field(default_factory=ValueMap)
    when: tuple[Condition, ...] = ()  # It applies to the rows on which all of them hold.
    group: str = ""  # A node's links and constants that share a group make one record.
    reason: str = ""
    cautions: tuple[Caution, ...] = ()  # Why it is in review, whatever its confidence.
    follows: str = ""  # The column's own variable, if it feeds this one besides.
    origin: str = ""  # The event from which its days are counted, if its header names one.
    implies: tuple[tuple[str, str], ...] = ()  # Other variables, with their values beside each of its own.
    needs_any: tuple[Condition, ...] = ()  # A row says nothing unless one of these holds,
    unless: tuple[Condition, ...] = ()  # and none of these.

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return (*self.when, *self.needs_any, *self.unless)

    @property
    def other_columns(self) -> tuple[ColumnKey, ...]:
        """Those that are read with its own."""
        return (
            *(condition.column for condition in self.conditions),
            *filter(None, [self.values.unit_column]),
        )

    @property
    def node(self) -> str:
        return self.target.rpartition(".")[0]

    def alternates_with(self, other: Link) -> bool:
        """Whether the two feed one variable, and never in the same row."""
        same = (self.target, self.group) == (other.target, other.group)
        excluded = any(mine.excludes(theirs) for mine in self.when for theirs in other.when)
        return same and (excluded or self.column.part != other.column.part)


@dataclass(frozen=True)
class NoMatch:
    """A column that is known, and feeds no variable."""

    column: ColumnKey
    decided_by: DecidedBy = DecidedBy.PERSON


@dataclass(frozen=True)
class Constant:
    """The value of a variable wherever no cell gives one."""

    target: str
    value: str  # Empty says that a required variable is null.
    group: str = ""  # With no group it serves every record of the node.
    status: Status = Status.MATCHED
    decided_by: DecidedBy = DecidedBy.PERSON


@dataclass(frozen=True)
class Mapping:
    standard: str
    version: str
    case_key: CaseKey | None = None
    index_date: IndexDate | None = None
    site: Site | None = None
    links: tuple[Link, ...] = ()
    no_match: tuple[NoMatch, ...] = ()
    keep_sensitive: tuple[ColumnKey, ...] = ()  # Look identifying, and a person has let them through.
    constants: tuple[Constant, ...] = ()
    # Nodes of which each row, not each case, is a record. `Labs: molecular_test` holds in one part.
    record_per_row: tuple[str, ...] = ()
    create_parents: bool = False
    accepted: tuple[str, ...] = ()  # Checks across variables whose failures a person has found to be true.
    made_with: tuple[tuple[str, str], ...] = ()  # The models that matched the columns, with their versions.
    pseudonymize: bool = False  # Whether pseudonyms are written in place of the case key.
    is_first_format: bool = False  # As read from a file of format 1, before `migrated` completes it.
    joins: tuple[CaseKey, ...] = ()  # In a study, the key of each part but that of `case_key`.
    identified_by: tuple[ColumnKey, ...] = ()  # They tell a case's rows apart, as a visit's name does.
    stable_ids: bool = True  # If not, a case's records are numbered in the order of their days.
    derived: tuple[Derived, ...] = ()
    keep_rows: str = ""  # A formula. The rows on which it does not hold are left out.
    carry: tuple[ColumnKey, ...] = ()  # Copied to the harmonized table as they are.
    cohort: str = ""  # Its name, in place of the file's.
    prefix_ids: bool = False  # Whether that name goes before each case's identifier.

    @property
    def keys(self) -> tuple[ColumnKey, ...]:
        """The columns that hold the case key: one in each part."""
        return tuple(role.column for role in (self.case_key, *self.joins) if role)

    @property
    def main_part(self) -> str:
        """The part that lists the patients."""
        return self.case_key.column.part if self.case_key else ""

    def has_record_per_row(self, node: str, part: str) -> bool:
        return node in self.record_per_row or in_part(part, node) in self.record_per_row

    @property
    def intended_links(self) -> list[Link]:
        """All but the derived ones that are only proposed, for which nothing waits."""
        return [x for x in self.links if x.status != Status.REVIEW or not self.is_derived(x.column)]

    def is_derived(self, column: ColumnKey) -> bool:
        return any(each.column == column for each in self.derived)

    @property
    def used_columns(self) -> tuple[ColumnKey, ...]:
        """The columns that are read to apply the mapping."""
        keys = [*self.keys, *self.identified_by, *self.carry]
        keys += [self.index_date.column] if self.index_date else []
        keys += [link.column for link in self.links]
        keys += [column for link in self.links for column in link.other_columns]
        return tuple(dict.fromkeys(keys))

    def unknown_among(self, columns: Iterable[ColumnKey]) -> tuple[ColumnKey, ...]:
        known = {*self.used_columns, *(entry.column for entry in self.no_match)}
        known |= {each.column for each in self.derived}
        return tuple(column for column in columns if column not in known)

    def links_of(self, column: ColumnKey) -> tuple[Link, ...]:
        return tuple(link for link in self.links if link.column == column)

    def with_columns(self, rename: Callable[[ColumnKey], ColumnKey]) -> Mapping:
        """The mapping with every mention of a column renamed."""

        def renamed(conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
            return tuple(replace(condition, column=rename(condition.column)) for condition in conditions)

        links = [
            replace(
                link,
                column=rename(link.column),
                when=renamed(link.when),
                needs_any=renamed(link.needs_any),
                unless=renamed(link.unless),
                values=replace(
                    link.values, unit_column=link.values.unit_column and rename(link.values.unit_column)
                ),
            )
            for link in self.links
        ]
        key, index = self.case_key, self.index_date
        return replace(
            self,
            case_key=key and replace(key, column=rename(key.column)),
            index_date=index and replace(index, column=rename(index.column)),
            links=tuple(links),
            no_match=tuple(replace(entry, column=rename(entry.column)) for entry in self.no_match),
            keep_sensitive=tuple(map(rename, self.keep_sensitive)),
            joins=tuple(replace(join, column=rename(join.column)) for join in self.joins),
            identified_by=tuple(map(rename, self.identified_by)),
            derived=tuple(replace(each, column=rename(each.column)) for each in self.derived),
            carry=tuple(map(rename, self.carry)),
        )

    def with_link(self, old: Link, new: Link) -> Mapping:
        """The mapping with `new` in the place of `old`."""
        return replace(self, links=tuple(new if link == old else link for link in self.links))

    def with_case_key(self, key: CaseKey, case_id: str) -> Mapping:
        return replace(self, case_key=key).with_join(key, case_id)

    def with_join(self, key: CaseKey, case_id: str) -> Mapping:
        """The mapping with this key for its part."""
        is_main = self.case_key is not None and key.column.part == self.main_part
        others = tuple(join for join in self.joins if join.column.part != key.column.part)
        return replace(
            self,
            case_key=key if is_main else self.case_key,
            joins=others if is_main else (*others, key),
            links=tuple(link for link in self.links if (link.column, link.target) != (key.column, case_id)),
            no_match=tuple(entry for entry in self.no_match if entry.column != key.column),
        )

    def index_event(self, variable: str) -> str:
        """What day 0 is: a constant for the variable that says so, or else the index date's event."""
        given = (c.value for c in self.constants if c.target == variable and c.status == Status.MATCHED)
        return next(given, self.index_date.event if self.index_date else "")

    def with_constant(self, constant: Constant) -> Mapping:
        """The mapping with this constant, in place of any other for its variable and group."""
        others = [c for c in self.constants if (c.target, c.group) != (constant.target, constant.group)]
        return replace(self, constants=(*others, constant))
