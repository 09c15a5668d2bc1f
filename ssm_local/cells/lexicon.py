"""Reads the word lists in `models/lexicon`, whose README gives the format."""

import re
from collections import defaultdict
from functools import cache

from ssm_local.core.folders import SHIPPED_MODELS
from ssm_local.core.text import fold


@cache
def _lists() -> dict[str, list[str]]:
    lists = defaultdict(list)
    for file in sorted((SHIPPED_MODELS / "lexicon").glob("*.txt")):
        for line in filter(None, file.read_text(encoding="utf-8").splitlines()):
            name, _, listed = line.partition(": ")
            lists[name].append(listed)
    return dict(lists)


def spellings(name: str) -> list[str]:
    """The phrases of a list, as they are written."""
    return [phrase for line in _lists().get(name, ()) for phrase in line.split(" | ")]


@cache
def phrases(*names: str) -> frozenset[str]:
    """The phrases of some lists, in lower case and with no accents."""
    return frozenset(fold(phrase) for name in names for phrase in spellings(name))


def family(prefix: str) -> dict[str, frozenset[str]]:
    """The lists `month.1`, `month.2` and so on, by what follows the dot."""
    return {name.partition(".")[2]: phrases(name) for name in _lists() if name.startswith(f"{prefix}.")}


def any_of(*names: str) -> str:
    """A pattern for any phrase of the lists."""
    return "|".join(map(re.escape, sorted(phrases(*names), key=lambda phrase: (-len(phrase), phrase))))


def list_names() -> list[str]:
    return list(_lists())
