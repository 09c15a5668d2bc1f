"""Protects ages over 89, which identify people, and whatever else would give them away."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ssm_local.cells import units
from ssm_local.cells.numbers import parse_number
from ssm_local.core.text import words
from ssm_local.harmonize.findings import Finding, Severity, Topic, about_column, rows_where
from ssm_local.harmonize.variable_column import Rank, Values, VariableColumn, split, uniform
from ssm_local.standards.profile import Roles
from ssm_local.standards.standard import Quantity, Standard, Variable
from ssm_local.tables.codes import Codes, Floats, Mask, largest_in_case

OLDEST_DAYS = 32872  # The last day of the 90th year.
_OLDEST = {"days": OLDEST_DAYS, "months": 1079, "years": 89}
_NAMES_AN_AGE = re.compile(r"\b(age(?!n)\w*|\w*alter|edad|eta|idade|leeftijd|days to birth)\b").search


class Protected(NamedTuple):
    feeds: list[VariableColumn]
    findings: list[Finding]
    age_at_index: Floats | None = None  # Of each row, in days, before any cap.


def protect_ages(feeds: list[VariableColumn], cases: Codes, standard: Standard) -> Protected:
    """Cap each age, and leave out the years that would give one away. `cases` gives each row's case."""
    if not standard.profile.writer:
        return Protected(feeds, list(_uncapped(feeds)))
    life = _Life(feeds, cases, standard.roles)
    protected = life.age_at_index > OLDEST_DAYS
    findings = []
    changed_feeds = []
    for feed in feeds:
        changed, rows, what = _protected(feed, life, standard.roles)
        changed_feeds.append(changed)
        if what and rows.any():
            findings.append(_note(feed, rows, what))
        if feed.variable.node not in standard.profile.graph.of_relatives:
            protected |= rows
    protected = largest_in_case(protected.astype(float), cases) > 0
    for place, feed in enumerate(changed_feeds):
        if (
            feed.variable.id == standard.roles.year_of_birth
            and (rows := protected & (feed.row_ranks < Rank.UNSETTLED)).any()
        ):
            changed_feeds[place] = feed.emptied(rows)
            findings.append(_note(feed, rows, "left empty: it would give away an age over 89"))
    return Protected(_flagged(changed_feeds, protected, standard), findings, life.age_at_index)


def shorten_intervals(
    feeds: list[VariableColumn], age_at_index: Floats | None
) -> tuple[list[VariableColumn], list[Finding]]:
    """For a submission, which moves every event after the 90th birthday back to that day."""
    changed, findings = [], []
    for feed in feeds:
        if age_at_index is not None and (rows := _past_the_cap(feed, age_at_index)).any():
            findings.append(
                _note(feed, rows, "shortened in the submission, so that an age over 89 cannot be worked out")
            )
            feed = feed.recomputed(rows, age_at_index, _shortened)
        changed.append(feed)
    return changed, findings


def _past_the_cap(feed: VariableColumn, age: Floats) -> Mask:
    if feed.variable.quantity != Quantity.INTERVAL:
        return np.zeros(len(feed.codes), bool)
    days = feed.numbers()
    rows: Mask = ((age + days > OLDEST_DAYS) | (age > OLDEST_DAYS)) & (days != 0) & ~np.isnan(days)
    return rows


def _uncapped(feeds: list[VariableColumn]) -> Iterable[Finding]:
    """Another standard has no way to say that an age was changed, so its ages are only pointed out."""
    for feed in feeds:
        if (rows := over_89(feed)).any():
            yield _note(feed, rows, "an age over 89 may identify people, and this standard has no cap")


def over_89(feed: VariableColumn) -> Mask:
    """Of a variable that is an age by its name alone."""
    if not _is_called_an_age(feed.variable):
        return np.zeros(len(feed.codes), bool)
    return _sizes(feed) > _OLDEST.get(feed.variable.unit or "years", np.inf)


def years_of_age(feed: VariableColumn) -> Floats | None:
    """Each row's age, if the variable's name or its column's header says that it is one."""
    variable, headers = feed.variable, " ".join(column.header for column in feed.columns)
    if variable.is_year or variable.calendar or not _is_called_an_age(variable, headers):
        return None
    unit = variable.unit or next(iter(units.units_in_header(f"{variable.name} {headers}", _OLDEST)), "years")
    return _sizes(feed) * units.factor(unit, "years") if units.is_time(unit) else None


def _is_called_an_age(variable: Variable, headers: str = "") -> bool:
    said = words(f"{variable.name} {variable.label} {headers}")
    return not variable.values and bool(_NAMES_AN_AGE(" ".join(said)))


def _sizes(feed: VariableColumn) -> Floats:
    numbers, others = split(feed.values)
    spelt = [max(map(_size, map(str, ages)), default=0) for ages in others]
    return np.append(abs(numbers), spelt)[feed.codes]


def _size(age: str) -> float:
    """Of `99 years` or `90-94`, it is the first number."""
    first = re.match(r"\d+", age)
    return abs(parse_number(age) or (float(first[0]) if first else 0))


class _Life:
    """What the feeds tell of when each row's patient was born."""

    def __init__(self, feeds: list[VariableColumn], cases: Codes, roles: Roles) -> None:
        self._feeds = [feed for feed in feeds if feed.variable.is_numeric]
        self._cases = cases
        to_diagnosis = np.nan_to_num(self._largest(self._named(roles.days_to_diagnosis)))
        ages = (
            abs(feed.numbers(lambda numbers: max(numbers, key=abs)))
            * units.factor(_unit(feed.variable), "days")
            - (to_diagnosis if feed.variable.id == roles.age_at_diagnosis else 0)
            for feed in self._feeds
            if feed.variable.id in (roles.days_to_birth, roles.age_at_index, roles.age_at_diagnosis)
        )
        stated_age = largest_in_case(self._largest(ages), cases)
        index_year = largest_in_case(
            self._largest(self._named(roles.year_of_diagnosis)) - to_diagnosis / units.DAYS_IN_YEAR, cases
        )
        stated_year = largest_in_case(self._largest(self._named(roles.year_of_birth)), cases)
        from_years = (index_year - stated_year) * units.DAYS_IN_YEAR
        self.age_at_index: Floats = np.ceil(np.where(np.isnan(stated_age), from_years, stated_age))
        self.birth_year: Floats = np.fmin(stated_year, index_year - stated_age / units.DAYS_IN_YEAR)

    def _named(self, name: str) -> Iterable[Floats]:
        return (feed.numbers() for feed in self._feeds if feed.variable.id == name)

    def _largest(self, columns: Iterable[Floats]) -> Floats:
        largest = np.full(len(self._cases), np.nan)
        for numbers in columns:
            np.fmax(largest, numbers, out=largest)
        return largest


def _protected(feed: VariableColumn, life: _Life, roles: Roles) -> tuple[VariableColumn, Mask, str]:
    """The feed as it may be written, the rows that had to change, and how."""
    variable = feed.variable
    if variable.is_age:
        oldest = _OLDEST[_unit(variable)]
        rows = abs(feed.numbers(lambda numbers: max(numbers, key=abs))) > oldest
        values = [_each(values, lambda age: max(-oldest, min(age, oldest))) for values in feed.values]
        return replace(feed, values=values), rows, "an age over 89 is capped"
    if variable.is_year and variable.id != roles.year_of_birth:
        rows = feed.numbers() - life.birth_year >= 90
        if variable.id == roles.year_of_diagnosis:  # Harmless once the age is capped and the birth year gone.
            return feed, rows, ""
        return feed.emptied(rows), rows, "left empty: it would give away an age over 89"
    return feed, _past_the_cap(feed, life.age_at_index), ""


def _shortened(values: Values, age: int) -> Values:
    return _each(values, lambda days: min(age + days, OLDEST_DAYS) - min(age, OLDEST_DAYS))


def _each(values: Values, change: Callable[[float], float]) -> Values:
    return tuple(change(value) for value in values if isinstance(value, int | float))


def _unit(variable: Variable) -> str:
    return variable.unit or "days"


def _note(feed: VariableColumn, rows: Mask, what: str) -> Finding:
    return about_column(feed, Severity.NOTE, Topic.CHANGE, what, rows=rows_where(rows))


def _flagged(feeds: list[VariableColumn], protected: Mask, standard: Standard) -> list[VariableColumn]:
    flag = standard.find(standard.roles.age_flag)
    if not flag or not protected.any():
        return feeds
    if not any(feed.variable.id == flag.id for feed in feeds):
        feeds = [*feeds, uniform(flag, "", (False,), Rank.PLACEHOLDER, len(protected))]
    return [
        f.overlaid(protected, 0, [(True,)], [Rank.EXACT]) if f.variable.id == flag.id else f for f in feeds
    ]
