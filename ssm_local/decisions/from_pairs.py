"""Turns `source,target` pairs into decisions. A line that stands as `match` wrote it is no decision."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ssm_local.core.progress import Progress, silent
from ssm_local.core.status import Status
from ssm_local.decisions.decision import (
    Cell,
    CellDecision,
    ColumnDecision,
    Decision,
    GroupDecision,
    LinkDecision,
    ShareDecision,
    UnitDecision,
)
from ssm_local.mapping.held_back import held_back_as
from ssm_local.mapping.mapping import Link, Mapping, Pair, Particulars
from ssm_local.matching.judge import specimen_id
from ssm_local.matching.result import Candidate, ColumnMatch
from ssm_local.standards.standard import Standard
from ssm_local.tables.encoded import EncodedTable
from ssm_local.tables.headers import Headers
from ssm_local.tables.profile.case_keys import key_like
from ssm_local.tables.profile.identifying import identifying_data
from ssm_local.tables.table import ColumnKey


def decisions_in_pairs(
    pairs: Sequence[Pair], cells: EncodedTable, standard: Standard, progress: Progress = silent
) -> tuple[list[ColumnMatch], list[Decision]]:
    """The machine's matches among the pairs, still to be judged, and the person's decisions."""
    headers = Headers(cells.columns, cells.table.name)
    paired = [(key, pair) for pair in pairs for key in headers.require(pair.source, pair.occurrence)]
    cells.load([*(key for key, pair in paired if pair.target), *key_like(cells.columns)], progress)
    is_typed = not any(pair.occurrence for pair in pairs)  # Those that ssm-local writes are numbered.
    matches: dict[ColumnKey, ColumnMatch] = {}
    own: dict[ColumnKey, str] = {}
    decisions: list[Decision] = []
    for key, pair in paired:
        target = target_in_full(key, pair.target, standard)
        if key in own:
            decisions += (
                [LinkDecision(key, target, own[key])]
                if pair.confirmed and target not in ("", own[key])
                else []
            )
        elif match := _unedited(pair, key, target):
            matches[key] = match
        else:
            matches |= {key: replace(pair.match, key=key)} if pair.match else {}  # It keeps the line's place.
            decisions.append(ColumnDecision(key, target or None))
        if target and pair.confirmed:
            own.setdefault(key, target)
            decisions += _particular(key, target, pair.particulars or Particulars())
            if is_typed and _is_knowingly_shared(Link(key, target), cells, standard):
                decisions.append(ShareDecision(key))
    return [*matches.values()], decisions


def _particular(key: ColumnKey, target: str, said: Particulars) -> Iterator[Decision]:
    yield from (CellDecision(key, target, Cell(cell), value) for cell, value in said.cells)
    if said.unit or said.decimal_mark:
        yield UnitDecision(key, target, said.unit, said.decimal_mark, said.date_order)
    if said.group:
        yield GroupDecision(key, target, said.group)


def _is_knowingly_shared(link: Link, cells: EncodedTable, standard: Standard) -> bool:
    """Whoever types a pair sees its header, and not its cells. A case key can have pseudonyms."""
    if link.target == standard.roles.case_id or not identifying_data(cells.columns[link.column], []):
        return False
    return bool(held_back_as(link, Mapping("", ""), standard.variable(link.target), cells))


def target_in_full(key: ColumnKey, target: str, standard: Standard) -> str:
    """A bare `submitter_id` is that of the node which the header names."""
    full = standard.variable(target).id if target else ""
    return (full == standard.roles.case_id != target and specimen_id(key, standard)) or full


def _unedited(pair: Pair, key: ColumnKey, target: str) -> ColumnMatch | None:
    if not pair.confirmed:
        match = pair.match or ColumnMatch(key, Status.REVIEW, None, (), "")
        return replace(match, key=key, status=Status.REVIEW, candidates=(Candidate(target, 0.0),))
    if pair.match and pair.match.status != Status.REVIEW and (pair.match.target or "") == pair.target:
        return replace(pair.match, key=key, candidates=(Candidate(target, 0.0),) if target else ())
    return None
