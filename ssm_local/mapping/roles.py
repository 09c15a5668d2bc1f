"""Finds the columns with a role of their own: the case key and the index date."""

import re
from collections.abc import Collection, Iterable

from ssm_local.cells.units import DATE, is_calendar_year, unit_choices, unit_named
from ssm_local.core.status import Status
from ssm_local.core.text import letters, words
from ssm_local.mapping.mapping import INDEX_EVENT, Mapping
from ssm_local.standards.standard import Standard, ValueType, Variable
from ssm_local.tables.encoded import EncodedTable
from ssm_local.tables.profile.column_profile import Kind
from ssm_local.tables.table import ColumnKey

# Stands for the index date where a variable is called for.
DAYS_TO_INDEX = Variable("", "days_to_index", type=ValueType.INTEGER)

_CASE = "patient|pat|pt|case|subject|subj|participant|donor|person|individual|paciente"
_ID = "id|identifier|no|nr|num|number|code|key|#|barcode|submitter id"
# Likeliest first.
_KEY_HEADERS = (
    rf"(\w+ )?({_CASE}) ?({_ID})|(id|n) ({_CASE})|u?subjid|ptid|pid|submitter id",
    rf"{_CASE}|id|(study|record) ?id|pseudonym",
    rf"(\w+ )?({_CASE}) uuid",
)
_ORIGIN = re.compile(r"\b(?:from|since|after) (.+?)(?: to | until |$)")
_UNIT_WORDS = ("u", "unit", "units", "uom", "unitofmeasure", "einheit", "unidad", "unite")
_MOST_UNITS = 100
_TIMES_OF_DIAGNOSIS = ("diagnosis.days_to_diagnosis", "diagnosis.year_of_diagnosis")
_INDEX_EVENTS = {
    r"recur\w*|relapse|progression|metasta\w+|second\w*|death|birth|last": "",
    r"dx|diag\w*": "Diagnosis",
    r"enrol\w*|randomi[sz]\w+|registration|study entry": "Study Enrollment",
    r"first visit": "First Patient Visit",
}


def key_like(columns: Iterable[ColumnKey]) -> list[ColumnKey]:
    """The columns whose header says that they identify the case."""
    return [key for key in columns if _key_rank(key) < len(_KEY_HEADERS)]


def likeliest_case_key(
    cells: EncodedTable, claimants: Collection[ColumnKey], ruled_out: Collection[ColumnKey]
) -> ColumnKey | None:
    """The best of the columns matched to the case's identifier, or else one whose header says that it is."""
    profile = cells.sampled_profile
    named = (key for key in key_like(cells.columns) if key not in ruled_out)
    options = claimants or [key for key in named if profile(key).kind == Kind.IDENTIFIER]
    return min(options, key=lambda key: (bool(profile(key).sensitive), _key_rank(key)), default=None)


def _key_rank(key: ColumnKey) -> int:
    header = " ".join(words(key.header))
    return next((n for n, sign in enumerate(_KEY_HEADERS) if re.fullmatch(sign, header)), len(_KEY_HEADERS))


def units_beside(key: ColumnKey, cells: EncodedTable, variable: Variable) -> set[str]:
    """The column's units as another gives them: `WEIGHTU`, `Weight unit`, or a `Unit` just after it."""
    stem, after = letters(key.header).removesuffix("value"), cells.columns[key].position + 1
    named = [cells.by_letters.get(stem + word) for word in _UNIT_WORDS]
    following = [
        c.key for c in cells.table.columns[after : after + 1] if letters(c.key.header) in _UNIT_WORDS
    ]
    source, choices = next(filter(None, (*named, *following)), None), unit_choices(variable)
    said = cells[source].distinct[:_MOST_UNITS].to_pylist() if source and choices else []
    return {unit for cell in said if (unit := unit_named(cell, choices))}


def needs_index_date(mapping: Mapping, standard: Standard) -> bool:
    dated = [standard.find(link.target) for link in mapping.links if link.values.unit == DATE]
    return any(variable and not is_calendar_year(variable) for variable in dated)


def likeliest_index_date(mapping: Mapping, cells: EncodedTable) -> ColumnKey | None:
    """The date of diagnosis, or else of another event from which days are often counted."""
    events = _events(mapping, cells.columns)
    named = [key for key in cells.columns if events[key] or _is_unspecific(key)]
    cells.load(named)
    dates = [key for key in named if cells.sampled_profile(key).kind == Kind.DATE]
    return min(dates, key=lambda key: events[key] != "Diagnosis", default=None)


def index_event(mapping: Mapping) -> str:
    """What day 0 is, as a value of `case.index_date`; empty if the mapping does not tell."""
    for constant in mapping.constants:
        if constant.target == INDEX_EVENT and constant.status == Status.MATCHED:
            return constant.value
    index = mapping.index_date
    return _events(mapping, [index.column])[index.column] if index else ""


def _events(mapping: Mapping, columns: Iterable[ColumnKey]) -> dict[ColumnKey, str]:
    """The event of which each column would hold the date, or ""."""
    settled = (link for link in mapping.links if link.status == Status.MATCHED)
    of_diagnosis = {link.column for link in settled if link.target in _TIMES_OF_DIAGNOSIS}
    return {key: "Diagnosis" if key in of_diagnosis else _event_named(key.header) for key in columns}


def counts_from_elsewhere(column: ColumnKey, mapping: Mapping) -> str:
    """The event that a header such as `Days from diagnosis to death` counts from, if day 0 is another."""
    origin = _ORIGIN.search(" ".join(words(column.header)))
    if origin and "birth" in origin[1]:
        return "birth"
    event, index = _event_named(origin[1]) if origin else "", mapping.index_date
    if not event or (index and not index.confirmed):
        return ""
    day_0 = index_event(mapping)
    is_other = day_0.casefold() != event.casefold() if day_0 else index and not _is_unspecific(index.column)
    return event.lower() if is_other else ""


def _is_unspecific(column: ColumnKey) -> bool:
    return not {"index", "baseline"}.isdisjoint(words(column.header))


def _event_named(name: str) -> str:
    header = " ".join(words(name))
    return next((event for sign, event in _INDEX_EVENTS.items() if re.search(rf"\b({sign})\b", header)), "")
