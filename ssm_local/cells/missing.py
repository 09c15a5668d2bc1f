"""The ways of saying that there is no value. Each reason is kept apart from the others."""

import re
from enum import StrEnum
from functools import cache, lru_cache

from ssm_local.cells.lexicon import phrases, spellings
from ssm_local.core.text import fold, letters


class Absence(StrEnum):
    """Each has the lexicon's list of its name."""

    UNKNOWN = "unknown"
    NOT_REPORTED = "not reported"
    NOT_APPLICABLE = "not applicable"
    NOT_ASSESSED = "not assessed"
    UNDETERMINED = "could not be determined"
    WITHHELD = "not allowed to collect"
    BLANK = "blank"  # Such as `NA`, which gives no reason.


_MEANINGS = {letters(phrase): reason for reason in Absence for phrase in phrases(reason.name.lower())}
MISSING_LABEL = "Missing"  # Of a code that a codebook says is missing, with no reason that is known.
_LONGEST_MARKER = 100  # Characters.
_SHORTEST_MISSPELT = 8
_LONGEST_REASON = 6  # Words.
_ALTERNATIVES = re.compile(r"\s*(?:[/|,;(:]|\bor\b| - )\s*")
_DASHES = re.compile(r"'?--+|")  # One dash may be an answer.
_OPENING_LETTERS = 4
# Numbers that may stand for a missing value. Registries count down from a row of nines, and surveys use
# repeated digits and small negative numbers.
MISSING_CODE = re.compile(r"(9[5-9]|9+[89]\d|([1-9])\2{2,}|66|77|88|-[1-9]|-([1-9])\3+|-9+\d)(\.0*|\.[89]+)?")


def absences(cell: str) -> tuple[Absence, ...]:
    """The reasons in a cell such as `[Not Available]` or `Unknown/not reported`, if it says no more."""
    return () if cell[-1:].isdigit() or len(cell) > _LONGEST_MARKER else _reasons(cell.strip())


@lru_cache(maxsize=4096)
def _reasons(cell: str) -> tuple[Absence, ...]:
    if _DASHES.fullmatch(cell) or cell.lower() in phrases("blank.as_written"):
        return (Absence.BLANK,)
    if not cell.strip("?"):
        return (Absence.UNKNOWN,)
    if reason := _MEANINGS.get(letters(cell).removeprefix("#")):
        return (reason,)
    reasons = [_MEANINGS.get(letters(part)) for part in _ALTERNATIVES.split(cell) if part]
    return tuple(dict.fromkeys(filter(None, reasons))) if all(reasons) else ()


def absence(cell: str) -> Absence | None:
    """The cell's first reason, where a number or a category is wanted."""
    return next(iter(absences(cell)), None)


def is_missing(cell: str) -> bool:
    """Whether the cell has no value in any column. `ND` may be North Dakota, so it is only an `absence`."""
    return bool(absences(cell)) and cell.strip().lower() not in phrases("may_be_answer")


@cache
def opening_pattern() -> str:
    """A pattern for RE2 that every missing cell starts with, and few others do."""
    openings = {
        _opening([*filter(str.isalpha, phrase)])
        for name in (*(reason.name.lower() for reason in Absence), "blank.as_written")
        for phrase in spellings(name)
    }
    return rf"(?i)^[^\pL\pN]*(?:$|(?:{'|'.join(sorted(openings - {''}))}))"


def _opening(signs: list[str]) -> str:
    """A short phrase must end its word too, or `ND` and `NA` would open much of any free text."""
    opening = "[[:^alnum:]]*".join(f"[{sign}{fold(sign)}]" for sign in signs[:_OPENING_LETTERS])
    return opening + "(?:$|[[:^alpha:]])" * (0 < len(signs) <= _OPENING_LETTERS)


def ending_in_absence(cell: str) -> tuple[str, str]:
    """`Stage not known` gives `Stage` and `not known`. The second is empty if no reason ends the cell."""
    spoken = cell.split()
    cuts = range(max(1, len(spoken) - _LONGEST_REASON), len(spoken))
    cut = next((cut for cut in cuts if absence(" ".join(spoken[cut:]))), len(spoken))
    return " ".join(spoken[:cut]), " ".join(spoken[cut:])


def misspelt_marker(cell: str) -> str:
    """The long marker that the cell is one slip away from, or nothing."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    spelt = letters(cell)
    is_long = _SHORTEST_MISSPELT <= len(spelt) <= _LONGEST_MARKER
    near = is_long and process.extractOne(spelt, _MEANINGS.keys(), scorer=OSA.distance, score_cutoff=1)
    return near[0] if near else ""
