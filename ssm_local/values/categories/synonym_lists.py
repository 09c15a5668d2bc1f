"""Reads the vocabulary in `models/values`, whose README gives the format."""

from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from functools import cache
from typing import NamedTuple

from ssm_local.cells.answers import truth
from ssm_local.cells.missing import absence
from ssm_local.core.folders import SHIPPED_MODELS
from ssm_local.meaning.concepts import sections

_ALIKE = 0.6
_ALWAYS_ENOUGH = 8  # Terms that a list shares with a variable.
_NOT_LENT = "ONLY"  # In a heading: `liver metastasis` is a site of spread, and no other kind of site.


class Name(NamedTuple):
    text: str
    is_guess: bool = False
    is_fragment: bool = False
    sites: tuple[str, ...] = ()  # Where a fragment holds, such as C25.


class Line(NamedTuple):
    code: str  # Empty in the files that have no codes.
    term: str
    names: tuple[Name, ...]


@cache
def _lines(file: str) -> list[str]:
    return list(filter(None, (SHIPPED_MODELS / "values" / file).read_text(encoding="utf-8").splitlines()))


def _line(text: str, code: str = "") -> Line:
    term, *fields = text.split(" | ")
    names = []
    for field in fields:
        name, _, sites = field.partition(" @ ")
        is_fragment = name.startswith("~")
        own_site = (code[:3],) if is_fragment and code.startswith("C") else ()
        names.append(
            Name(name.lstrip("?~"), name.startswith("?"), is_fragment, tuple(sites.split()) or own_site)
        )
    return Line(code, term, tuple(names))


def equivalent_words() -> list[Line]:
    return [_line(text) for text in _lines("words.txt")]


def synonyms(variable_name: str, values: Collection[str]) -> Iterator[Line]:
    """The lists for a variable of this name, and those whose terms are many of its values."""
    telling = {_plain(value) for value in values if truth(value) is None and not absence(value)}
    enough = min(max(2, len(telling) * _ALIKE), _ALWAYS_ENOUGH)
    for patterns, lines in _sections():
        shared = telling.intersection(_plain(line) for line in lines)
        is_alike = len(shared) >= enough and any(len(term) > 3 for term in shared)
        if any(fnmatchcase(variable_name, pattern) for pattern in patterns):
            yield from map(_line, lines)
        elif is_alike and _NOT_LENT not in patterns:
            yield from (_line(line) for line in lines if _plain(line) in shared)


def _plain(line: str) -> str:
    """A value, or a line's term."""
    return line.partition(" | ")[0].casefold().removesuffix(", nos")


@cache
def _sections() -> list[tuple[list[str], list[str]]]:
    return [
        (heading.split(" | "), lines)
        for heading, lines in sections(SHIPPED_MODELS / "values" / "synonyms.txt")
    ]


@cache
def coded_lines(file: str) -> list[Line]:
    return [_line(rest, code) for code, _, rest in (text.partition(" ") for text in _lines(file))]
