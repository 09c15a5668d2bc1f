"""Finds the columns with a role of their own: the index date, and columns of units."""

from collections.abc import Iterable, Sequence

from ssm_local.cells.lexicon import phrases
from ssm_local.cells.missing import is_missing
from ssm_local.cells.units import DATE, unit_suiting
from ssm_local.core.status import Status
from ssm_local.core.text import letters
from ssm_local.mapping.mapping import Mapping
from ssm_local.meaning.header_words import pieces, roles_in
from ssm_local.meaning.origins import ANOTHER_EVENT, DIAGNOSIS, ENROLMENT, INDEX_DATE, event_in, split_origin
from ssm_local.standards.standard import Standard, ValueType, Variable
from ssm_local.tables.encoded import EncodedTable
from ssm_local.tables.profile.column_profile import Kind
from ssm_local.tables.table import Column, ColumnKey

# Stands for the index date where a variable is called for.
DAYS_TO_INDEX = Variable("", "days_to_index", type=ValueType.INTEGER, unit="days", takes_dates=True)

_MOST_UNITS = 100
_FIRST_VISIT = "First Patient Visit"
_NO_INDEX_EVENT = ("when.recurrence", "when.death", "when.last", "scope.second", "scope.distant")


def unit_column_of(key: ColumnKey, cells: EncodedTable, choices: Sequence[str]) -> ColumnKey | None:
    """The column that gives this one's units: `WEIGHTU`, `Age type` over units, or a `Unit` just after it."""
    stem, after = letters(key.header).removesuffix("value"), cells.columns[key].position + 1
    named = [cells.by_letters.get((key.part, stem + word)) for word in sorted(phrases("unit"))]
    for column in (each for each in cells.table.columns[after : after + 1] if each.key.part == key.part):
        header = letters(column.key.header)
        if header in phrases("unit") or (
            stem and header.startswith(stem) and _holds_units(column.key, cells, choices)
        ):
            named.append(column.key)
    return next(filter(None, named), None) if choices else None


def _holds_units(key: ColumnKey, cells: EncodedTable, choices: Sequence[str]) -> bool:
    said = [cell for cell in cells[key].distinct[:_MOST_UNITS].to_pylist() if not is_missing(cell)]
    return 2 * sum(len(cell) > 1 and bool(unit_suiting(cell, choices)) for cell in said) >= len(said) > 0


def needs_index_date(mapping: Mapping, standard: Standard) -> bool:
    dated = [standard.find(link.target) for link in mapping.links if link.values.unit == DATE]
    return any(variable and variable.is_numeric and not variable.is_year for variable in dated)


def likeliest_index_date(mapping: Mapping, cells: EncodedTable, standard: Standard) -> ColumnKey | None:
    """The date of diagnosis, or else of another event from which days are often counted."""
    events = events_of(mapping, cells.columns, standard)
    named = [key for key in cells.columns if events[key] != ANOTHER_EVENT]
    cells.load(named)
    dates = [key for key in named if cells.profile(key).kind == Kind.DATE]
    return min(dates, key=lambda key: events[key] != DIAGNOSIS, default=None)


def events_of(mapping: Mapping, columns: Iterable[ColumnKey], standard: Standard) -> dict[ColumnKey, str]:
    """The event of which each column would hold the date. It is empty for a bare `Index date`."""
    times = (standard.roles.days_to_diagnosis, standard.roles.year_of_diagnosis)
    of_diagnosis = {x.column for x in mapping.links if x.status == Status.MATCHED and x.target in times}
    named = {DIAGNOSIS: DIAGNOSIS, ENROLMENT: ENROLMENT, INDEX_DATE: ""}

    def event(key: ColumnKey) -> str:
        said = pieces(key.header)
        is_later = not roles_in(key.header).isdisjoint(_NO_INDEX_EVENT)
        return (
            ANOTHER_EVENT
            if is_later
            else _FIRST_VISIT
            if said[:2] == ("first", "visit") or said[-2:] == ("first", "visit")
            else named.get(event_in(said), ANOTHER_EVENT)
        )

    return {key: DIAGNOSIS if key in of_diagnosis else event(key) for key in columns}


def origin_named(column: Column) -> str:
    """The event that its header or a label counts from, unless that is whatever the index date is."""
    origins = (split_origin(name)[0] for name in (column.key.header, *column.labels[:2]))
    return next(filter(None, origins), "").removeprefix(INDEX_DATE)
