"""Reduces text to its terms, so that two ways of writing one thing compare equal."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

from ssm_local.core.text import fold, words
from ssm_local.values.categories.synonym_lists import equivalent_words

Terms = tuple[str, ...]

NEGATIONS = frozenset({"no", "not", "non", "without", "never", "none", "negative", "absent", "free", "-"})
HEDGES = frozenset(
    {"?", "possible", "possibly", "probable", "probably", "suspected", "suspicious", "likely", "favor", "vs"}
    | {
        "versus",
        "query",
        "questionable",
        "presumed",
        "pending",
        "unconfirmed",
        "exclude",
        "rule",
        "uncertain",
    }
)

# A dash counts only as a minus sign, as in `ER-` and `(i-)`.
_TOKEN = re.compile(r"\d+(?:\.\d+)?(?![^\W_])|[^\W_]+|[<>=+%?]|-(?=\s*$|\)|ve\b)|^-(?=\d)")
_SYMBOLS = str.maketrans({"≤": "<=", "≥": ">=", "−": "-", "–": "-"})
_BRITISH = re.compile(r"(?<=[a-z])ae(?=[a-z])|^oe(?=[a-z]{3})|(?<=[a-z]{3})our(?=able|$)|isation$")
_AMERICAN = {"ae": "e", "oe": "e", "our": "or", "isation": "ization"}
_PLURAL = re.compile(r"(?<=[a-z]{2}[^\Wsuiy\d])s$")
_FILLERS = frozenset(
    {"of", "the", "and", "or", "for", "nos", "type", "subtype", "variant", "=", "de", "del", "du"}
)
_NOT_OTHERWISE_SPECIFIED = re.compile(r"not otherwise specified|n\.o\.s\.?")
_NUMBERED = ("type", "grade", "class")
_ROMAN = {"i": "1", "ii": "2", "iii": "3", "iv": "4"}
_LONGEST_PHRASE = 6


def _tokens(text: str) -> list[str]:
    text = _NOT_OTHERWISE_SPECIFIED.sub("", fold(text).translate(_SYMBOLS))
    return [_spelling(token) for token in _TOKEN.findall(text)]


@lru_cache(maxsize=50_000)
def _spelling(token: str) -> str:
    return _BRITISH.sub(lambda found: _AMERICAN[found[0]], _PLURAL.sub("", token))


@cache
def _equivalents() -> tuple[dict[Terms, list[str]], set[str]]:
    """Each phrase with its replacement, and the tokens that start one."""
    phrases: dict[Terms, list[str]] = {("<", "="): ["<="], (">", "="): [">="]}
    for line in equivalent_words():
        replacement = [_spelling(token) for token in line.term.split()]
        phrases |= {tuple(_tokens(name.text)): replacement for name in line.names}
    return phrases, {phrase[0] for phrase in phrases}


@lru_cache(maxsize=50_000)
def terms(text: str) -> Terms:
    """`Non-invasive tumours, NOS` gives `noninvasive` and `tumor`."""
    found: list[str] = []
    previous = ""
    for token in _replaced(_tokens(text)):
        if previous == "non" and found:
            found[-1] += token
        elif token not in _FILLERS:
            found.append(_ROMAN.get(token, token) if previous in _NUMBERED else token)
        previous = token
    return tuple(found)


def _replaced(tokens: list[str]) -> Iterable[str]:
    phrases, starts = _equivalents()
    at = 0
    while at < len(tokens):
        sizes = range(min(_LONGEST_PHRASE, len(tokens) - at), 0, -1) if tokens[at] in starts else ()
        size = next((size for size in sizes if tuple(tokens[at : at + size]) in phrases), 0)
        yield from phrases[tuple(tokens[at : at + size])] if size else tokens[at : at + 1]
        at += size or 1


def header_terms(header: str) -> Terms:
    return terms(" ".join(words(header)))


def key(found: Iterable[str]) -> Terms:
    """Terms with their order set aside, except that of numbers: `3+4` is not `4+3`."""
    found = list(found)
    return (*sorted({term for term in found if not term[0].isdigit()}), *(t for t in found if t[0].isdigit()))


def is_negated(found: Iterable[str]) -> bool:
    return any(term in NEGATIONS or term.startswith("non") for term in found)
