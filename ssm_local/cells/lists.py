"""Splits a category cell that holds several values."""

import re

# In order of preference: a comma is also found inside values, as in `Lung, NOS`.
_SEPARATORS = tuple(re.compile(pattern) for pattern in (r"[;|\n]", r",|\s\+\s|\s&\s|\sand\s", r"[/+]"))

_SCORE = re.compile(r"[\d\s+/=]+")  # Such as a Gleason score of 3+4.


def splits(cell: str) -> list[list[str]]:
    """The ways to read the cell as a list, likeliest first."""
    if _SCORE.fullmatch(cell):
        return []
    ways = ([part.strip() for part in separator.split(cell) if part.strip()] for separator in _SEPARATORS)
    return [parts for parts in ways if len(parts) > 1]
