"""Cells that say yes or no."""

from ssm_local.cells.lexicon import phrases
from ssm_local.core.text import fold

WORDS = {**dict.fromkeys(phrases("yes"), True), **dict.fromkeys(phrases("no"), False)}
_WITH_CODES = {**WORDS, "y": True, "n": False, "1": True, "0": False}


def truth(cell: str) -> bool | None:
    """What a word, `y` or `n`, or `1` or `0` would say in a column of flags."""
    return _WITH_CODES.get(fold(cell))
