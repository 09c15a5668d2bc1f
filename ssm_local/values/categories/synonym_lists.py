"""Reads the vocabulary in `models/values`, whose README gives the format."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache
from typing import NamedTuple

from ssm_local.core.folders import SHIPPED_MODELS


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


def synonyms(variable_name: str) -> Iterator[Line]:
    applies = False
    for text in _lines("synonyms.txt"):
        if text.startswith("## "):
            applies = any(fnmatchcase(variable_name, pattern) for pattern in text[3:].split(" | "))
        elif applies:
            yield _line(text)


@cache
def coded_lines(file: str) -> list[Line]:
    return [_line(rest, code) for code, _, rest in (text.partition(" ") for text in _lines(file))]
