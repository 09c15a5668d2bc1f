"""How a standard's records become its own tables. It is the `tables` part of a profile."""

import re
from collections.abc import Callable
from enum import StrEnum
from fnmatch import translate
from functools import cache
from typing import Protocol

from msgspec import Struct, field

Patterns = tuple[str, ...]  # Each fits a variable's name, or its `table.name`, in lower case.


class Named(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def id(self) -> str: ...


def fits(variable: Named, patterns: Patterns) -> bool:
    match = _matcher(patterns)
    return bool(match(variable.name.lower()) or match(variable.id.lower()))


@cache
def _matcher(patterns: Patterns) -> Callable[[str], object]:
    return re.compile("|".join(map(translate, patterns)) or "(?!)").match


class Source(StrEnum):
    """What fills a variable that nothing feeds."""

    CASE = "case"  # The case key.
    PROJECT = "project"
    PREFIX = "prefix"  # The first two letters of the table's name.
    SEQUENCE = "sequence"  # It counts a patient's records.
    LABEL = "label"  # Of the code in the variable `of`.
    CODE = "code"  # Whose label is in the variable `of`.
    DAY = "day"  # Of the moment in the variable `of`.


class Fill(Struct, frozen=True, forbid_unknown_fields=True):
    names: Patterns
    source: Source
    of: Patterns = ()


class Coding(Struct, frozen=True, forbid_unknown_fields=True):
    """Of a variable that holds the id of a concept."""

    domain: str = ""  # In the vocabulary. With none, any serves.
    source: str = ""  # The variable that keeps the cell as it was.
    is_optional: bool = False  # Whether it stays empty, and is not 0, beside a source with no concept.


class Tables(Struct, frozen=True, forbid_unknown_fields=True):
    formats: tuple[str, ...] = ()  # The usual one first. With none, no tables are written.
    recognized_by: Patterns = ()  # A dictionary that has a variable for each gets this profile.
    needs_project: bool = False
    patient_id: Patterns = ()  # With none, it is the variable that the case key feeds.
    adds_patient_id: bool = False  # To a table that has no link to any other.
    patients: str = ""  # The table that lists them. This and the next three are in lower case.
    single: tuple[str, ...] = ()  # Others with one row for a patient at most.
    always: tuple[str, ...] = ()  # Others that are written though nothing feeds them.
    of_the_study: tuple[str, ...] = ()  # Those with one row in all.
    takes_carried: tuple[str, ...] = ()  # A carried column goes to the first, unless a case's rows differ.
    fills: tuple[Fill, ...] = ()
    # Long tables. Each column that feeds one of the `results` gets rows of its own.
    results: Patterns = ()
    tests: Patterns = ()  # They say what a result is of. A header may give their values,
    units: Patterns = ()  # and those of these.
    shared: Patterns = ()  # They hold for all of a row's results, as its date does.
    flags: Patterns = ()  # Results that a header gives, over cells of yes and no.
    as_numbers: dict[str, str] = field(default_factory=dict)  # Numbers that feed the one feed the other too.
    concept_ids: Patterns = ()
    codings: dict[str, Coding] = field(default_factory=dict)  # By the variable's name.
    partial_dates: bool = False  # Whether a year, or a month, may stand for a date.
    numbers: Patterns = ()  # Codes that are stored as numbers.
    pairs: dict[str, str] = field(default_factory=dict)  # Each of two variables is of no use alone.
    parts_of_dates: Patterns = ()  # They are held back as a date is.
    births: Patterns = ()  # With `durations`, they may give an old age away.
    durations: Patterns = ()

    def coding_of(self, variable: Named) -> Coding | None:
        return self.codings.get(variable.name.lower(), Coding()) if fits(variable, self.concept_ids) else None
