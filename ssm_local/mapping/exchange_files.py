"""Reads back the mappings that ssm-local writes for other tools: SSSOM, and bdi-kit's CSV."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from ssm_local.cells.numbers import parse_number
from ssm_local.cells.units import DATE
from ssm_local.core.errors import SsmError
from ssm_local.core.limited_files import read_bytes
from ssm_local.core.text import spreadsheet_safe

NO_TERM = "sssom:NoTermFound"
COLUMN, VARIABLE = "column:", "variable:"
BDI_KIT_HEADERS = frozenset({"sourceattribute", "targetattribute"})  # As `letters` gives them.
_PREDICATES = ("skos:exactMatch", "skos:closeMatch")
_SSSOM_START = re.compile(rb"(\xef\xbb\xbf)?(#.*\n)*\"?subject_id\b")
_SNIFFED = 100_000  # Bytes.


class ExchangedLink(NamedTuple):
    source: str
    target: str
    cells: tuple[tuple[str, str | None], ...]  # With their values. None leaves one empty.
    unit: str = ""
    is_conditional: bool = False  # The file does not hold the condition itself.


def unguarded(field: str) -> str:
    return field[1:] if field == spreadsheet_safe(field[1:]) else field


def is_sssom(path: Path) -> bool:
    if path.suffix.lower() != ".tsv" or not path.is_file():
        return False
    return bool(_SSSOM_START.match(read_bytes(path)[:_SNIFFED]))


def read_sssom(path: Path) -> Iterator[ExchangedLink]:
    try:
        text = re.sub(r"\A(#.*\n)*", "", read_bytes(path).decode("utf-8-sig"))
        lines = list(csv.DictReader(io.StringIO(text, newline=""), delimiter="\t", restval=""))
    except (UnicodeError, csv.Error):
        raise SsmError(f"Cannot read {path}. Save it as tab-separated UTF-8.") from None
    links: dict[tuple[str, str], tuple[str, dict[str, str | None]]] = {}
    last: dict[str, str] = {}  # Each column's variable so far.
    for line in lines:
        subject, term = line.get("subject_id", ""), line.get("object_id", "")
        if line.get("predicate_id") not in _PREDICATES or line.get("predicate_modifier"):
            continue
        if not (subject.startswith(COLUMN) and (term.startswith(VARIABLE) or term == NO_TERM)):
            raise SsmError(f"{path.name} maps other things than columns to variables, so it is not read.")
        column, _, cell = map(unquote, subject.removeprefix(COLUMN).partition("/"))
        target, _, value = map(unquote, term.removeprefix(VARIABLE).partition("/"))
        last[column] = target = last.get(column, "") if term == NO_TERM else target
        _, cells = links.setdefault((column, target), (line.get("comment", ""), {}))
        cells |= {cell: value or None} if cell else {}
    for (column, target), (comment, cells) in links.items():
        unit = found[1] if (found := re.match(r"unit: ([^;]+)", comment)) and found[1] != DATE else ""
        yield ExchangedLink(
            column, target, tuple(cells.items()), unit, bool(re.search(r"(^|; )where ", comment))
        )


def read_bdi_kit(lines: Iterable[dict[str, str]]) -> Iterator[ExchangedLink]:
    """A value with a similarity below 1 is another tool's guess, and is not taken."""
    links: dict[tuple[str, str], dict[str, str | None]] = defaultdict(dict)
    for line in lines:
        target = unguarded(line["targetattribute"].strip()).partition(" (")[0]
        cells = links[line["sourceattribute"], target]
        cell, value = (unguarded(line.get(name, "")).strip() for name in ("sourcevalue", "targetvalue"))
        if cell and parse_number(line.get("similarity", "1")) == 1 and "|" not in value:
            cells[cell] = value or None
    return (ExchangedLink(*names, tuple(cells.items())) for names, cells in links.items())
