"""What a single cell holds: nothing, a number or a date."""

import math
import re

# These patterns mean the same to `re` and to RE2, which applies them to long columns.
# `None`, `No`, `-` and `NX` are left out, for they can be answers.
_MARKER = (
    r"n[./]? ?a\.?|nan|nat|null|n[./][dkr]\.?|unk|unkn|unknown?|missing|unavailable|unspecified|undetermined"
    r"|not[ _.-]?(?:available|applicable|reported|known|recorded|collected|evaluated|assessed|specified"
    r"|stated|provided|documented|given|determined|done|performed|tested|asked|answered)"
    r"(?: in database)?|no[ _]data|data not available|don'?t know"
    r"|desconocid[oa]|no disponible|no consta|inconnue?|non renseign[ée]e?|unbekannt|k\.a\.|onbekend"
)
MISSING_PATTERN = (
    rf"(?i)[\[(<]?(?:{_MARKER})(?: ?[/|,] ?(?:{_MARKER}))*[\])>]?"
    r"|\[(?:discrepancy|pending|completed|redacted)\]"
    r"|#(?:n/a|na|nv|null!|value!|ref!|div/0!|num!|name\?)|\\n|'?--+|\.|\?+|"
)
_GROUPED = r"[1-9][0-9]{0,2}(?:[GROUP][0-9]{3})+"
_NUMBER = rf"[+−-]?(?:(?:[0-9]+|{_GROUPED})(?:[MARK][0-9]*)?|[MARK][0-9]+)(?:[eE][+-]?[0-9]+)?"
GROUP_MARKS = {".": ",'\u00a0\u202f", ",": ".'\u00a0\u202f"}  # By decimal mark.
NUMBER_PATTERNS = {
    mark: _NUMBER.replace("GROUP", groups).replace("MARK", mark) for mark, groups in GROUP_MARKS.items()
}

_DAY = r"(?:0?[1-9]|[12]\d|3[01])"
_MONTH = r"(?:0?[1-9]|1[0-2])"
_YEAR = r"(?:1[89]|2[01])\d\d"
_MONTH_NAME = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DATE = re.compile(
    rf"(?:{_YEAR}[-/.](?:{_MONTH}|{_MONTH_NAME})[-/.]{_DAY}"
    rf"|(?:{_DAY}[-/.]{_MONTH}|{_MONTH}[-/.]{_DAY})[-/.](?:{_YEAR}|\d\d)"
    rf"|{_DAY}(?:st|nd|rd|th|\.)?[-/ ]?{_MONTH_NAME},?[-/ ]?(?:{_YEAR}|\d\d)"
    rf"|{_MONTH_NAME}[- ](?:{_DAY}(?:st|nd|rd|th)?,?[- ])?{_YEAR}"
    rf"|{_YEAR}-(?:0[1-9]|1[0-2])|{_MONTH}/{_YEAR})"
    r"(?:(?:[T :]|, )\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m)? ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)?)?",
    re.IGNORECASE,
)

# Cells that say yes or no, in lower case.
TRUTHS = {
    **dict.fromkeys(("yes", "y", "true", "1", "checked"), True),
    **dict.fromkeys(("no", "n", "false", "0", "unchecked"), False),
}

_is_marker = re.compile(MISSING_PATTERN).fullmatch
_NUMBERS = {mark: re.compile(pattern).fullmatch for mark, pattern in NUMBER_PATTERNS.items()}
_TO_PLAIN = {
    mark: str.maketrans({**dict.fromkeys(groups), mark: ".", "−": "-"})
    for mark, groups in GROUP_MARKS.items()
}


def is_missing(cell: str) -> bool:
    """Whether the cell is empty or a missing-value marker, such as `NA` or `[Not Available]`."""
    return not cell[-1:].isdigit() and _is_marker(cell.strip()) is not None


def parse_number(cell: str, decimal_mark: str = ".") -> float | None:
    """The finite number that the cell spells, if any. Thousands may be grouped, as in `1,250.5`."""
    if decimal_mark == "." and cell.isascii() and cell.removeprefix("-").replace(".", "", 1).isdecimal():
        number = float(cell)
    elif _NUMBERS[decimal_mark](cell := cell.strip()):
        number = float(cell.translate(_TO_PLAIN[decimal_mark]))
    else:
        return None
    return number if math.isfinite(number) else None


def looks_like_date(cell: str) -> bool:
    """Whether the cell is a calendar date, with or without a time. A bare year is not."""
    return _DATE.fullmatch(cell.strip()) is not None
