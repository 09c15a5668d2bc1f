"""Reads a `source,target` file, which may be one that `ssm-local match` wrote."""

import re
from pathlib import Path

from ssm_local.cells.missing import is_missing
from ssm_local.cells.numbers import parse_number
from ssm_local.core.errors import SsmError
from ssm_local.core.status import DecidedBy, Status
from ssm_local.core.text import letters, one_line, spreadsheet_safe
from ssm_local.mapping.mapping import Pair
from ssm_local.matching.result import Candidate, Caution, ColumnMatch
from ssm_local.tables.read.files import read_table
from ssm_local.tables.read.rows import rows_of
from ssm_local.tables.table import ColumnKey, ReadOptions

_OCCURRENCE = re.compile(r"([1-9]\d{0,8})(?:[.,]0+)?")


def read_pairs(source: object, options: ReadOptions | None = None) -> tuple[Pair, ...]:
    """The lines of a `source,target` file, which may be one that `ssm-local match` wrote."""
    table = read_table(source, options)
    path = Path(table.name)
    headers = [letters(column.key.header) for column in table.columns]
    if any(headers.count(name) != 1 for name in ("source", "target")):
        raise SsmError(
            f"{path.name} needs the columns source and target, once each. "
            "A full mapping's name ends in .yaml. SSSOM and bdi-kit files are written, but not read."
        )
    lines = (dict(zip(headers, row, strict=True)) for row in rows_of(table))
    pairs = (_pair(path, line) for line in lines)
    if found := tuple(dict.fromkeys(pair for pair in pairs if pair.source.strip() or pair.target)):
        return found
    raise SsmError(f"{path.name} lists no column.")


def _unguarded(field: str) -> str:
    return field[1:] if field == spreadsheet_safe(field[1:]) else field


def _pair(path: Path, line: dict[str, str]) -> Pair:
    target, suggestion = (_unguarded(one_line(line.get(name))) for name in ("target", "suggestion"))
    occurrence = one_line(line.get("occurrence"))
    number = _OCCURRENCE.fullmatch(occurrence)
    if not number and not is_missing(occurrence):
        raise SsmError(f"{path.name}: an occurrence must be a whole number, from 1.")
    confirmed = bool(target) or not suggestion
    pair = Pair(line["source"], target or suggestion, int(number[1]) if number else None, confirmed)
    return pair._replace(match=_as_matched(line, pair))


def _as_matched(line: dict[str, str], pair: Pair) -> ColumnMatch | None:
    """What `match` said of the column. The first release wrote no `matched_to`."""
    if (status := one_line(line.get("status")).lower()) not in tuple(Status):
        return None
    target = (
        _unguarded(one_line(line.get("matchedto", pair.target))) if status == Status.MATCHED else pair.target
    )
    confidence = parse_number(one_line(line.get("confidence")).replace(",", "."))
    by = one_line(line.get("decidedby")).lower() or (
        DecidedBy.REMEMBERED if confidence is None and status != Status.REVIEW else ""
    )
    is_decided = by in (DecidedBy.PERSON, DecidedBy.REMEMBERED)
    return ColumnMatch(
        ColumnKey(pair.source, pair.occurrence or 1),
        Status(status),
        confidence,
        (Candidate(target, confidence or 0.0),) if target else (),
        _unguarded(line.get("reason", "")),
        decided_by=DecidedBy(by) if is_decided else DecidedBy.MODEL,
        lifted=tuple(Caution) if is_decided and "decidedby" in line else (),
    )
