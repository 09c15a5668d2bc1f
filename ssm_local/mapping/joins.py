"""Proposes the key of each part of a study, and the part that lists the patients."""

from collections.abc import Container, Sequence
from dataclasses import replace

from ssm_local.core.status import DecidedBy, Status
from ssm_local.core.text import letters
from ssm_local.mapping.mapping import CaseKey, Link, Mapping
from ssm_local.standards.standard import Standard
from ssm_local.tables.encoded import EncodedTable
from ssm_local.tables.profile.case_keys import key_like, key_rank
from ssm_local.tables.table import ColumnKey

_LEAST_SHARE, _MOST = 0.3, 0.8  # Of a column's distinct cells, those that are keys of patients.


def with_parts_joined(
    mapping: Mapping, links: Sequence[Link], cells: EncodedTable, standard: Standard
) -> Mapping:
    case_id = standard.roles.case_id
    claims = [link for link in links if link.target == case_id]
    for link in claims:
        if link.decided_by != DecidedBy.MODEL and all(key.part != link.column.part for key in mapping.keys):
            mapping = mapping.with_join(CaseKey(link.column, True, link.decided_by), case_id)
    ruled_out = {entry.column for entry in mapping.no_match if entry.decided_by != DecidedBy.MODEL}
    named = {*key_like(cells.columns), *(link.column for link in claims)} - ruled_out
    decided = {join.column.part: join for join in mapping.joins}
    if not (key := mapping.case_key):
        options = [*mapping.keys, *(column for column in named if column.part not in decided)]
        if not options:
            return mapping
        column = min(options, key=lambda option: _as_main_key(option, links, cells, standard))
        is_sure = [link.status for link in claims if link.column.part == column.part] == [Status.MATCHED]
        is_sure &= any(link.column == column for link in claims)
        key = decided.get(column.part) or CaseKey(column, is_sure, DecidedBy.MODEL)
    if key.column not in cells.columns:
        return mapping
    mapping = mapping.with_case_key(key, case_id)
    for part in cells.parts:
        if part != key.column.part and part not in decided:
            columns = [column for column in cells.columns if column.part == part and column not in ruled_out]
            join = _join(key.column, columns, named, cells)
            mapping = mapping.with_join(join, case_id) if join else mapping
    is_borne_out = bool(mapping.joins) and all(join.confirmed for join in mapping.joins)
    return replace(mapping, case_key=replace(key, confirmed=key.confirmed or is_borne_out))


def _as_main_key(
    key: ColumnKey, links: Sequence[Link], cells: EncodedTable, standard: Standard
) -> tuple[object, ...]:
    """The part that says most of the patient, and has about one row for each, comes first."""
    profile = cells.profile(key)
    of_patient = sum(
        standard.graph.is_one_per_case(link.node) and link.target != standard.roles.case_id
        for link in links
        if link.column.part == key.part
    )
    repeats = profile.distinct < _MOST * (profile.rows - profile.missing)
    return repeats, -of_patient, cells.parts.index(key.part), bool(profile.sensitive), key_rank(key), key


def _join(
    key: ColumnKey, columns: Sequence[ColumnKey], named: Container[ColumnKey], cells: EncodedTable
) -> CaseKey | None:
    """It is certain if no other column could be the key, and both its header and its cells say that it is."""
    patients = _present(key, cells)

    def fitting(options: Sequence[ColumnKey]) -> dict[ColumnKey, float]:
        cells.load(options)
        present = {column: _present(column, cells) for column in options}
        shares = {column: len(own & patients) / (len(own) or 1) for column, own in present.items()}
        return {column: share for column, share in shares.items() if share >= _LEAST_SHARE}

    same = [column for column in columns if letters(column.header) == letters(key.header)]
    likely = fitting([column for column in columns if column in named or column in same])
    if not (shares := likely or fitting(columns)):
        return None
    column = min(shares, key=lambda each: (key_rank(each), -shares[each], each))
    # A bare `ID` that counts a part's rows looks like the keys of patients who are counted too.
    is_telling = key_rank(column) == 0 or not all(map(str.isdigit, patients))
    profile = cells.profile(column)
    is_telling |= column in same and profile.distinct < profile.rows - profile.missing
    return CaseKey(column, len(likely) == 1 and shares[column] >= _MOST and is_telling, DecidedBy.MODEL)


def _present(column: ColumnKey, cells: EncodedTable) -> set[str]:
    return set(cells[column].at(~cells[column].missing).distinct.to_pylist())
