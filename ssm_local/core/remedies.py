"""What a person can do about a finding, and how each interface names its options."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import NamedTuple

Spelling = Callable[[str, str], str]  # Takes an option's name in Python, and its value or "".


class Step(StrEnum):
    """The kind of a remedy. From `CASE_KEY` on, each is the field of `Choices` that takes the answer."""

    CORRECT_TABLE = "correct_table"
    EDIT_MAPPING = "edit_mapping"
    EMPTY_CELLS = "empty_cells"
    TIME_OF_DEATH = "time_of_death"
    CASE_KEY = "case_key"
    PSEUDONYMIZE = "pseudonymize"
    INDEX_DATE = "index_date"
    DATE_ORDER = "date_order"
    UNIT = "units"
    SEVERAL = "several"
    KEEP_SENSITIVE = "keep_sensitive"
    CONSTANT = "constants"
    NOT_REPORTED = "not_reported"
    CREATE_PARENTS = "create_parents"
    RECORD_PER_ROW = "record_per_row"
    JOIN = "join"
    IDENTIFY_BY = "identify_by"
    GENERATE_IDS = "generate_ids"
    DERIVE = "derive"
    PREFIX_IDS = "prefix_ids"
    ACCEPT = "accepted"


class Remedy(NamedTuple):
    """One way to settle a finding."""

    step: Step
    action: str  # What to do, in words that name no option and no file.
    value: str = ""  # What the option takes, such as a node or a check.

    @property
    def is_option(self) -> bool:
        return list(Step).index(self.step) >= list(Step).index(Step.CASE_KEY)

    def __str__(self) -> str:
        if self.is_option:
            return f"{self.action} with {option(self.step, self.value)}"
        return self.action if self.step == Step.CORRECT_TABLE else f"{self.action} in the mapping file"


def correct(action: str) -> Remedy:
    return Remedy(Step.CORRECT_TABLE, action)


def edit(action: str) -> Remedy:
    return Remedy(Step.EDIT_MAPPING, action)


def _as_argument(name: str, value: str) -> str:
    argument = f"`Choices.{name}`" if name in tuple(Step) else f"`{name}`"
    return f"{argument} ({value})" if value else argument


_spellings: list[Spelling] = [_as_argument]


def option(name: str, value: str = "") -> str:
    """The option as the interface in use spells it."""
    return _spellings[-1](name, value)


@contextmanager
def spelling_options(spelling: Spelling) -> Iterator[None]:
    _spellings.append(spelling)
    try:
        yield
    finally:
        _spellings.pop()
