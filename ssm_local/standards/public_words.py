"""Tells the cells that may be stored or reported as they are: those made of words that ssm-local ships."""

import re
from collections.abc import Collection
from functools import cache
from itertools import pairwise

from ssm_local.cells.lexicon import phrases
from ssm_local.cells.missing import MISSING_CODE, is_missing
from ssm_local.core.folders import SHIPPED_MODELS
from ssm_local.core.text import fold
from ssm_local.standards.corpus import NONE

MOST_WORDS = 8
LETTERS = re.compile(r"[^\W\d_]+")
_TOKEN = re.compile(r"[^\W\d_]+|\d|[|;,]")
_POSSESSIVE = re.compile(r"['’]s\b")
_TITLED = re.compile(r"\b(?:Dr|Dra|Mr|Mrs|Ms|Miss|Prof|Frau|Herr|Mme|Sra?)\.? +([A-Z][^\W\d_]+)")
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
    return not (is_sentence(cell) or _LONG_NUMBER.search(cell) or unknown_words(cell))


def public_among(cells: Collection[str]) -> list[str]:
    """None, unless most are: among other surnames, `White` is one too."""
    public = list(filter(is_public, cells))
    return public if 2 * len(public) >= len(cells) else []


def is_sentence(cell: str) -> bool:
    return len(LETTERS.findall(fold(cell))) > MOST_WORDS


def unknown_words(cell: str) -> set[str]:
    """Folded. A person's name is known only within a shipped term, such as `Ewing sarcoma`."""
    if not (words := set(LETTERS.findall(fold(cell)))):
        return words
    unknown = words - known_words()
    if names := unknown & person_names():
        pairs = set(pairwise(_tokens(cell)))
        unknown -= {name for name in names if pairs & _terms_with(name)}
    return unknown | set(map(fold, _TITLED.findall(cell)))


def person_names() -> frozenset[str]:
    """Common ones, but for those that are everyday words too."""
    return phrases("given_name", "person_name")


@cache
def known_words() -> frozenset[str]:
    spoken = " ".join(map(fold, {*_shipped_text().split()}))
    return frozenset(LETTERS.findall(spoken)) - person_names()


@cache
def _shipped_text() -> str:
    """The corpus and the value lists. Columns that fit no variable give only their headers."""
    lines: list[str] = []
    for file in (*SHIPPED_MODELS.glob("corpus/*.txt"), *SHIPPED_MODELS.glob("values/*.txt")):
        for section in f"\n{file.read_text(encoding='utf-8')}".split("\n## "):
            name, *examples = section.split("\n")
            lines += [line.partition(" | ")[0] for line in examples] if name.strip() == NONE else examples
    return "|".join(lines).lower()


@cache
def _terms_with(name: str) -> frozenset[tuple[str, str]]:
    """Each way in which a shipped word or a digit follows the name."""
    after = re.findall(rf"{name}(?<![^\W\d_]{name})(?![^\W\d_])(?=(.{{0,40}}))", _shipped_text())
    following = {token for text in after for token in _tokens(text)[:1]}
    return frozenset((name, token) for token in following if token == "0" or token in known_words())


def _tokens(text: str) -> list[str]:
    return ["0" if token.isdigit() else token for token in _TOKEN.findall(_POSSESSIVE.sub("", fold(text)))]
