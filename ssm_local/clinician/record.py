"""What a workbook keeps out of sight: its mapping, and what each answer means."""

import json
import zlib
from collections.abc import Iterable, Sequence

import msgspec
from msgspec import Struct

from ssm_local.core.errors import NewerFormatError, SsmError
from ssm_local.core.text import letters
from ssm_local.decisions.decision import (
    CaseKeyDecision,
    CellDecision,
    ColumnDecision,
    FormulaDecision,
    IndexDateDecision,
    LinkDecision,
    SeveralDecision,
    SiteDecision,
    UnitDecision,
)
from ssm_local.tables.table import ColumnKey

SHEET = "ssm-local"
NUMBER, ANSWER, COMMENT = "No.", "Your answer", "Comment"
FIXED = COLUMN, CELL, PROPOSAL = "Column", "Cell", "Proposal"  # They tell which question a row asks.
RIGHT, NOT_SURE = "The proposal is right", "I am not sure"
_FORMAT = 1
_CHARACTERS = 8000  # Of a line. Every spreadsheet's cell holds that many.

Answer = (
    CaseKeyDecision
    | CellDecision
    | ColumnDecision
    | FormulaDecision
    | IndexDateDecision
    | LinkDecision
    | SeveralDecision
    | SiteDecision
    | UnitDecision
)


class Item(Struct, frozen=True, omit_defaults=True):
    """One row's question."""

    mark: int  # Of what the row says in its `FIXED` columns.
    column: ColumnKey | None  # The one that a comment is on.
    options: dict[str, tuple[Answer, ...]]
    # Takes any other answer, as its variable or its value.
    other: ColumnDecision | CellDecision | None = None


class Record(Struct, frozen=True):
    standard: str
    mapping: str  # The text of a mapping file, with public cells alone. Empty if that would not be safe.
    sealed: str  # The whole of it under the database's key, if there is more to it.
    items: tuple[Item, ...]  # A row's number is its place here, from 1.
    needs_key: bool = True  # Whether the sealed part adds more than the columns' medians.


def mark_of(texts: Iterable[str]) -> int:
    return zlib.crc32("\n".join(map(letters, texts)).encode(errors="replace"))


def record_lines(record: Record) -> list[str]:
    """In plain ASCII between bars, which no spreadsheet trims, converts or takes for an escape."""
    text = json.dumps(msgspec.to_builtins(record), separators=(",", ":")).replace("_x", "\\u005fx")
    pieces = [text[start : start + _CHARACTERS] for start in range(0, len(text), _CHARACTERS)]
    lines = [f"{_FORMAT} {zlib.crc32(text.encode())}", *pieces]
    return [f"{number:06}|{line}|" for number, line in enumerate(lines)]


def read_record(name: str, rows: Sequence[Sequence[str]]) -> Record:
    try:
        first, *pieces = (line.partition("|")[2][:-1] for line in sorted(r[0] for r in rows if r and r[0]))
        (version, checksum), text = map(int, first.split()), "".join(pieces).encode()
        if version > _FORMAT:
            raise NewerFormatError(name)
        if zlib.crc32(text) == checksum:
            return msgspec.json.decode(text, type=Record)
    except (ValueError, msgspec.DecodeError):
        pass
    raise SsmError(
        f"The hidden sheet {SHEET!r} of {name} is changed or gone. Copy the answers into the workbook as "
        "it was sent."
    )
