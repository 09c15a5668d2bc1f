"""Reads back the mappings that ssm-local writes for other tools: SSSOM, and bdi-kit's CSV."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

from ssm_local.cells.dates import ORDERS
from ssm_local.cells.numbers import parse_number
from ssm_local.core.errors import SsmError
from ssm_local.core.limited_files import read_bytes
from ssm_local.core.status import Status
from ssm_local.core.text import spreadsheet_safe
from ssm_local.mapping.mapping import Pair, Particulars
from ssm_local.matching.result import Candidate, ColumnMatch
from ssm_local.tables.table import ColumnKey

NO_TERM, BY_MODEL = "sssom:NoTermFound", "semapv:CompositeMatching"
COLUMN, VARIABLE = "column:", "variable:"
BDI_KIT_HEADERS = frozenset({"sourceattribute", "targetattribute"})  # As `letters` gives them.
_PREDICATES = ("skos:exactMatch", "skos:closeMatch")
_SSSOM_START = re.compile(rb"(\xef\xbb\xbf)?(#.*\n)*\"?subject_id\b")
_SNIFFED = 100_000  # Bytes.


def unguarded(field: str) -> str:
    return field[1:] if field == spreadsheet_safe(field[1:]) else field


def is_sssom(path: Path) -> bool:
    if path.suffix.lower() != ".tsv" or not path.is_file():
        return False
    return bool(_SSSOM_START.match(read_bytes(path)[:_SNIFFED]))


def read_sssom(path: Path) -> Iterator[Pair]:
    try:
        text = re.sub(r"\A(#.*\n)*", "", read_bytes(path).decode("utf-8-sig"))
        lines = list(csv.DictReader(io.StringIO(text, newline=""), delimiter="\t", restval=""))
    except (UnicodeError, csv.Error):
        raise SsmError(f"Cannot read {path}. Save it as tab-separated UTF-8.") from None
    links: dict[tuple[str, str], tuple[dict[str, str], dict[str, str | None]]] = {}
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
        _, cells = links.setdefault((column, target), (line, {}))
        cells |= {cell: value or None} if cell else {}
    return (_sssom_pair(*names, line, cells) for names, (line, cells) in links.items())


def _sssom_pair(column: str, target: str, line: dict[str, str], cells: dict[str, str | None]) -> Pair:
    """The model's link stays the model's. One with a condition, which the file lacks, waits for review."""
    comment, _, group = f"; {line.get('comment', '')}".partition("; record: ")
    comment, has_condition, _ = comment.partition("; where ")
    said = dict(part.partition(": ")[::2] for part in comment.split("; "))
    order, mark = said.get("date order"), "," if said.get("decimal mark") == "," else None
    own = Particulars(
        (*cells.items(),), said.get("unit", ""), mark, order if order in ORDERS else None, group
    )
    match = None
    if line.get("mapping_justification") == BY_MODEL and not has_condition:
        score = parse_number(line.get("confidence", ""))
        match = ColumnMatch(ColumnKey(column), Status.MATCHED, score, (Candidate(target, score or 0.0),), "")
    return Pair(column, target, _occurrence(column), not has_condition, match, own)


def _occurrence(column: str) -> int | None:
    """A later column with the same header is known by its number, as in `Age (2)`."""
    return None if re.search(r" \(\d+\)$", column) else 1


def read_bdi_kit(lines: Iterable[dict[str, str]]) -> Iterator[Pair]:
    """A value with a similarity below 1 is another tool's guess, and is not taken."""
    links: dict[tuple[str, str], dict[str, str | None]] = defaultdict(dict)
    for line in lines:
        target = unguarded(line["targetattribute"].strip()).partition(" (")[0]
        cells = links[line["sourceattribute"], target]
        cell, value = (unguarded(line.get(name, "")).strip() for name in ("sourcevalue", "targetvalue"))
        if cell and parse_number(line.get("similarity", "1")) == 1 and "|" not in value:
            cells[cell] = value or None
    return (
        Pair(column, target, _occurrence(column), particulars=Particulars((*cells.items(),)))
        for (column, target), cells in links.items()
    )
