"""Splits a header into its pieces, and finds the words that have a role, such as `mother` or `after`."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterator
from functools import cache, lru_cache
from typing import NamedTuple
from unicodedata import normalize

from ssm_local.cells.lexicon import list_names, spellings
from ssm_local.core.text import CASE_BOUNDARY, fold

Pieces = tuple[str, ...]

# Scripts that are written with no spaces. Each character is a piece.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_PIECE = re.compile(rf"[{UNSPACED}]|[^\W\d_{UNSPACED}]+|\d+|[<>≤≥%#+]|(?<=[(\w])-(?=\)|$)")
_POSSESSIVE = re.compile(r"['’]s\b")
_LONGEST, _LONGEST_WORD = 600, 40  # Characters.
_KINDS_OF_ROLE = ("whose", "when", "scope", "form", "negation", "origin", "aspect", "identifier", "unit")
NEGATION = "negation"


class Phrase(NamedTuple):
    start: int  # Among the pieces.
    stop: int
    roles: frozenset[str]  # Empty for a harmless word.


@lru_cache(maxsize=20_000)
def pieces(text: str) -> Pieces:
    """`preOpCA125 (>35)` gives `pre`, `op`, `ca`, `125`, `>` and `35`."""
    folded = _POSSESSIVE.sub("", fold(CASE_BOUNDARY.sub(" ", text[:_LONGEST])))
    return tuple(_PIECE.findall(folded if folded.isascii() else normalize("NFC", folded)))


@cache
def role_names() -> list[str]:
    return [name for name in list_names() if name.startswith(_KINDS_OF_ROLE) and not name.startswith("unit.")]


@cache
def role_phrases() -> dict[Pieces, frozenset[str]]:
    roles: dict[Pieces, set[str]] = defaultdict(set)
    for name in (*role_names(), "harmless", "patient"):
        for phrase in filter(None, map(pieces, spellings(name))):
            roles[phrase] |= {name} - {"harmless", "patient"}
    return {phrase: frozenset(names) for phrase, names in roles.items()}


def longest_phrases(said: Pieces, known: Container[Pieces], longest: int = 6) -> Iterator[tuple[int, int]]:
    """Where the known phrases start and stop, from left to right and the longest first."""
    start = 0
    while start < len(said):
        stops = range(min(len(said), start + longest), start, -1)
        stop = next((stop for stop in stops if said[start:stop] in known), 0)
        if stop:
            yield start, stop
        start = stop or start + 1


def phrases_in(said: Pieces) -> list[Phrase]:
    known = role_phrases()
    return [Phrase(start, stop, known[said[start:stop]]) for start, stop in longest_phrases(said, known)]


@lru_cache(maxsize=20_000)
def roles_in(text: str) -> frozenset[str]:
    return frozenset(role for phrase in phrases_in(pieces(text)) for role in phrase.roles)


def segments(word: str, is_known: Callable[[str], bool]) -> list[str]:
    """`adjchemodate` as known words, the fewest that will do. Empty if it cannot be done."""
    best: dict[int, list[str]] = {0: []}
    for stop in range(2, len(word) + 1 if len(word) <= _LONGEST_WORD else 0):
        ways = [
            [*best[start], word[start:stop]]
            for start in best
            if stop - start > 1 and is_known(word[start:stop])
        ]
        if ways:
            best[stop] = min(ways, key=len)
    return best.get(len(word), [])
