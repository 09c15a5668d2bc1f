"""Tells the cells that may be stored or reported as they are: those made of words that ssm-local ships."""

import re
from collections.abc import Collection
from functools import cache

from ssm_local.cells.missing import MISSING_CODE, is_missing
from ssm_local.core.folders import SHIPPED_MODELS
from ssm_local.core.text import fold
from ssm_local.standards.corpus import NONE
from ssm_local.tables.profile.identifying import GIVEN_NAMES

_MOST_WORDS = 8
_LETTERS = re.compile(r"[^\W\d_]+")
_LONG_NUMBER = re.compile(r"\d{3}|(\d\D*){4}")
_MORPHOLOGY_CODE = re.compile(r"[89]\d{3}/\d")


def is_public(cell: str) -> bool:
    """Whether it is a short phrase of known words, with too few digits for a record number or a date."""
    if (
        is_missing(cell)
        or _MORPHOLOGY_CODE.fullmatch(cell)
        or (len(cell) < 6 and MISSING_CODE.fullmatch(cell))
    ):
        return True
    words = _LETTERS.findall(fold(cell))
    if len(words) > _MOST_WORDS or _LONG_NUMBER.search(cell):
        return False
    return not words or known_words().issuperset(words)


def public_among(cells: Collection[str]) -> list[str]:
    """None, unless most are: among other surnames, `White` is one too."""
    public = list(filter(is_public, cells))
    return public if 2 * len(public) >= len(cells) else []


@cache
def known_words() -> frozenset[str]:
    """Those of the corpus and the value lists. Columns that fit no variable give only their headers."""
    lines: list[str] = []
    for file in (*SHIPPED_MODELS.glob("corpus/*.txt"), *SHIPPED_MODELS.glob("values/*.txt")):
        for section in f"\n{file.read_text(encoding='utf-8')}".split("\n## "):
            name, *examples = section.split("\n")
            lines += [line.partition(" | ")[0] for line in examples] if name.strip() == NONE else examples
    spoken = " ".join(map(fold, {*" ".join(lines).split()}))
    return frozenset(_LETTERS.findall(spoken)) - GIVEN_NAMES
