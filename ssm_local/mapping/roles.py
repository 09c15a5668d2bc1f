"""Finds the columns with a role of their own: the index date, and columns of units."""

import re
from collections.abc import Iterable

from ssm_local.cells.lexicon import phrases
from ssm_local.cells.units import DATE, unit_named
from ssm_local.core.status import Status
from ssm_local.core.text import letters, words
from ssm_local.mapping.mapping import ANOTHER_EVENT, BIRTH, DIAGNOSIS, Mapping
from ssm_local.standards.standard import Standard, ValueType, Variable
from ssm_local.tables.encoded import EncodedTable
from ssm_local.tables.profile.column_profile import Kind
from ssm_local.tables.table import ColumnKey

# Stands for the index date where a variable is called for.
DAYS_TO_INDEX = Variable("", "days_to_index", type=ValueType.INTEGER, unit="days", takes_dates=True)

_ORIGIN = re.compile(r"\b(?:from|since|after) (.+?)(?: to | until |$)")
_MOST_UNITS = 100
_INDEX_EVENTS = {
    r"recur\w*|relapse|progression|metasta\w+|second\w*|death|birth|last": "",
    r"dx|diag\w*": DIAGNOSIS,
    r"enrol\w*|randomi[sz]\w+|registration|study entry": "Study Enrollment",
    r"first visit": "First Patient Visit",
}


def units_beside(key: ColumnKey, cells: EncodedTable, variable: Variable) -> set[str]:
    """The column's units as another gives them: `WEIGHTU`, `Weight unit`, or a `Unit` just after it."""
    stem, after = letters(key.header).removesuffix("value"), cells.columns[key].position + 1
    named = [cells.by_letters.get(stem + word) for word in sorted(phrases("unit"))]
    following = [
        c.key for c in cells.table.columns[after : after + 1] if letters(c.key.header) in phrases("unit")
    ]
    source, choices = next(filter(None, (*named, *following)), None), variable.unit_choices
    said = cells[source].distinct[:_MOST_UNITS].to_pylist() if source and choices else []
    return {unit for cell in said if (unit := unit_named(cell, choices))}


def needs_index_date(mapping: Mapping, standard: Standard) -> bool:
    dated = [standard.find(link.target) for link in mapping.links if link.values.unit == DATE]
    return any(variable and not variable.is_year for variable in dated)


def _event_named(name: str) -> str:
    header = " ".join(words(name))
    return next((event for sign, event in _INDEX_EVENTS.items() if re.search(rf"\b({sign})\b", header)), "")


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

    def event(key: ColumnKey) -> str:
        is_bare = not {"index", "baseline"}.isdisjoint(words(key.header))
        return _event_named(key.header) or ("" if is_bare else ANOTHER_EVENT)

    return {key: DIAGNOSIS if key in of_diagnosis else event(key) for key in columns}


def origin_named(column: ColumnKey) -> str:
    """The event that a header such as `Days from diagnosis to death` counts from, or ""."""
    origin = _ORIGIN.search(" ".join(words(column.header)))
    return "" if not origin else BIRTH if "birth" in origin[1] else _event_named(origin[1])
