"""Headers that say that their column identifies the patient."""

import re
from collections.abc import Iterable

from ssm_local.cells.lexicon import any_of
from ssm_local.core.text import words
from ssm_local.tables.table import ColumnKey

_CASE = any_of("patient")
# Likeliest first.
_KEY_HEADERS = (
    rf"(\w+ )?({_CASE}) ?({any_of('identifier')})|(id|n) ({_CASE})|pid|submitter id",
    rf"{_CASE}|id|(study|record) ?id|pseudonym",
    rf"(\w+ )?({_CASE}) uuid",
)


def key_like(columns: Iterable[ColumnKey]) -> list[ColumnKey]:
    """The columns whose header says that they identify the case."""
    return [key for key in columns if key_rank(key) < len(_KEY_HEADERS)]


def key_rank(key: ColumnKey) -> int:
    header = " ".join(words(key.header))
    return next((n for n, sign in enumerate(_KEY_HEADERS) if re.fullmatch(sign, header)), len(_KEY_HEADERS))
