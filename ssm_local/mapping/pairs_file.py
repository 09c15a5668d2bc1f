"""Reads pairs: a `source,target` file, which `ssm-local match` may have written, SSSOM, or bdi-kit's CSV."""

import re
from collections.abc import Iterator
from pathlib import Path

from ssm_local.cells.missing import is_missing
from ssm_local.cells.numbers import parse_number
from ssm_local.core.errors import SsmError
from ssm_local.core.status import DecidedBy, Status
from ssm_local.core.text import letters, one_line
from ssm_local.mapping.exchange_files import BDI_KIT_HEADERS, is_sssom, read_bdi_kit, read_sssom, unguarded
from ssm_local.mapping.mapping import Pair
from ssm_local.matching.result import Candidate, Caution, ColumnMatch
from ssm_local.tables.read.files import read_table
from ssm_local.tables.read.rows import rows_of
from ssm_local.tables.table import ColumnKey, ReadOptions, Table

_OCCURRENCE = re.compile(r"([1-9]\d{0,8})(?:[.,]0+)?")


def read_pairs(source: object, options: ReadOptions | None = None) -> tuple[Pair, ...]:
    """From a file, or from a table in memory."""
    if isinstance(source, Path) and is_sssom(source):
        return _listed(source, read_sssom(source))
    table = read_table(source, options)
    return _listed(Path(table.name), _in_table(Path(table.name), table))


def _listed(path: Path, pairs: Iterator[Pair]) -> tuple[Pair, ...]:
    if found := tuple(dict.fromkeys(pair for pair in pairs if pair.source.strip() or pair.target)):
        return found
    raise SsmError(f"{path.name} lists no column.")


def _in_table(path: Path, table: Table) -> Iterator[Pair]:
    headers = [letters(column.key.header) for column in table.columns]
    is_bdi_kit = BDI_KIT_HEADERS.issubset(headers)
    if not is_bdi_kit and any(headers.count(name) != 1 for name in ("source", "target")):
        raise SsmError(
            f"{path.name} needs the columns source and target, once each. A full mapping's name "
            "ends in .yaml."
        )
    lines = (dict(zip(headers, row, strict=True)) for row in rows_of(table))
    return read_bdi_kit(lines) if is_bdi_kit else (_pair(path, line) for line in lines)


def _pair(path: Path, line: dict[str, str]) -> Pair:
    target, suggestion = (unguarded(one_line(line.get(name))) for name in ("target", "suggestion"))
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
        unguarded(one_line(line.get("matchedto", pair.target))) if status == Status.MATCHED else pair.target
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
        unguarded(line.get("reason", "")),
        decided_by=DecidedBy(by) if is_decided else DecidedBy.MODEL,
        lifted=tuple(Caution) if is_decided and "decidedby" in line else (),
    )
