"""How far a suggestion can be trusted, and who settled it."""

from enum import StrEnum


class Status(StrEnum):
    """Whether an item can be used as it is, needs a person, or has nothing to be matched to."""

    MATCHED = "matched"  # Safe to use unreviewed.
    REVIEW = "review"
    NO_MATCH = "no_match"


class DecidedBy(StrEnum):
    """Who settled an item."""

    MODEL = "model"
    PERSON = "person"
    REMEMBERED = "remembered"  # A person's decision in an earlier run.
