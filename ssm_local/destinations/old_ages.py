"""Keeps ages over 89 out of a standard's tables, which have no way to say that a value was capped."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ssm_local.cells import units
from ssm_local.core.remedies import Remedy, Step
from ssm_local.harmonize.ages import years_of_age
from ssm_local.harmonize.cohort import Cohort
from ssm_local.harmonize.findings import Finding, Severity, Topic, about_column, rows_where
from ssm_local.harmonize.harmonized_table import as_text
from ssm_local.harmonize.record_sets import Coded
from ssm_local.harmonize.variable_column import Rank, Values, VariableColumn
from ssm_local.meaning.header_words import roles_in
from ssm_local.standards.table_profile import Patterns, fits
from ssm_local.tables.codes import Floats, largest_in_case

OLD_AGES = "old_ages"
_OLDEST = 89
_YEAR = re.compile(r"(?<!\d)((?:18|19|20|21)\d\d)(?:-(\d\d)-(\d\d))?(?!\d)")


def without_old_ages(cohort: Cohort) -> tuple[Cohort, list[Finding]]:
    """Of a patient who is over 89 on any day that the tables tell of, the age and the birth are left out.

    A year of birth that is required is raised instead. Dates and survival times stay true.
    """
    declared, feeds = cohort.standard.profile.tables, cohort.feeds

    def largest(columns: Iterable[Floats]) -> Floats:
        found = np.full(len(cohort.cases), np.nan)
        for numbers in columns:
            np.fmax(found, numbers, out=found)
        return largest_in_case(found, cohort.cases)

    births = [feed for feed in feeds if _tells_of_birth(feed, declared.births)]
    dates = {feed: _years(feed) for feed in feeds if feed not in births and _is_dated(feed, cohort)}
    ages = {feed: years for feed in feeds if feed not in births and (years := years_of_age(feed)) is not None}
    durations = (
        feed.numbers() * units.factor(unit, "years")
        for feed in feeds
        if feed.variable.is_numeric and fits(feed.variable, declared.durations) and feed not in ages
        if units.is_time(unit := feed.variable.unit or "days")
    )
    latest = largest(dates.values())
    span = np.nan_to_num(np.fmax(largest(durations), latest + largest(-years for years in dates.values())))
    latest = np.floor(np.where(np.isnan(latest), np.fmax.reduce(latest, initial=np.nan), latest))
    born = np.floor(-largest(-_years(feed) for feed in births))
    is_old = (largest(ages.values()) + np.maximum(span, 0) >= _OLDEST + 1) | (latest - born > _OLDEST)
    changed, findings = {}, []
    accept = Remedy(Step.ACCEPT, "if the receiver may have it, accept it", OLD_AGES)
    # Whatever it is called, a date that lies so far back may be a birth's.
    telling = {feed: latest - np.floor(years) > _OLDEST for feed, years in dates.items()}
    for feed, rows in (telling | dict.fromkeys((*ages, *births), is_old)).items():
        rows = rows & (feed.row_ranks < Rank.PLACEHOLDER)
        what, remedies = "left empty in the export: it would give away an age over 89", [accept]
        if OLD_AGES in cohort.mapping.accepted:
            what, remedies = "an age over 89 is exported, accepted by decision", []
        elif feed in births and feed.variable.is_year and feed.variable.required:
            rows &= feed.numbers() < latest - _OLDEST
            what = "raised in the export, so that no age over 89 can be worked out"
            changed[feed] = feed.recomputed(rows, latest, lambda _, year: (year - _OLDEST,))
        else:
            changed[feed] = feed.emptied(rows, Rank.UNSETTLED)
        if rows.any():
            findings.append(
                about_column(feed, Severity.NOTE, Topic.CHANGE, what, *remedies, rows=rows_where(rows))
            )
    protected = replace(cohort, feeds=[changed.get(feed, feed) for feed in feeds])
    return protected, [replace(finding, table=cohort.name) for finding in findings]


def _tells_of_birth(feed: VariableColumn, names: Patterns) -> bool:
    """By its variable's name, or by a header such as `Geburtsjahr` over years or dates."""
    texts = (text for text in map(as_text, feed.values) if re.search(r"\d", text))
    if fits(feed.variable, names):
        return not feed.variable.values and any(texts)
    if not any("when.birth" in roles_in(column.header) for column in feed.columns):
        return False
    return {bool(_YEAR.search(text)) for text in texts} == {True}


def _is_dated(feed: VariableColumn, cohort: Cohort) -> bool:
    variable = feed.variable
    is_copied = not (variable.is_numeric or variable.values)
    holds_dates = is_copied and any(cohort.cells.profile(key).sensitive == "date" for key in feed.columns)
    return bool(variable.calendar or variable.is_year or holds_dates)


def _years(feed: VariableColumn) -> Floats:
    """Each row's date as a year with its fraction, or NaN."""

    def year(values: Values) -> float:
        if not (found := _YEAR.search(as_text(values))):
            return np.nan
        return int(found[1]) + (int(found[2] or 1) - 1) / 12 + (int(found[3] or 1) - 1) / 372

    return Coded(feed.codes, feed.values).of_each(year, float)
