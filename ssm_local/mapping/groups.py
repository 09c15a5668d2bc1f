"""Puts each column into its record: the one that its header names or numbers, or that its row names."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ssm_local.cells.answers import truth
from ssm_local.core.status import DecidedBy, Status
from ssm_local.mapping.mapping import Constant, Link, Mapping
from ssm_local.meaning.header_words import pieces
from ssm_local.standards.standard import Standard
from ssm_local.tables.encoded import EncodedTable
from ssm_local.tables.table import Column, ColumnKey

Implied = dict[str, str]  # The values that a header gives.
_COUNTERS = ("v", "visit", "c", "cycle", "t", "l", "line", "fu", "w", "wk", "week", "m", "month", "no", "nr")


def with_groups(
    mapping: Mapping, links: Sequence[tuple[Link, Implied]], standard: Standard, cells: EncodedTable
) -> Mapping:
    """Add the links, each with what its header implies."""
    labels = _labels(links, standard)
    sets: dict[tuple[str, str, str], list[tuple[Link, Implied]]] = defaultdict(list)
    for link, implied in links:
        sets[link.column.part, link.node, labels.get(link.column, {}).get(link.node, "")].append(
            (link, implied)
        )
    shared: dict[tuple[ColumnKey, str], Implied] = {}
    for (part, _, label), members in sets.items():
        key = next((key for key in mapping.keys if key.part == part and key in cells.columns), None)
        is_long = key and cells.profile(key).distinct < cells.profile(key).rows - cells.profile(key).missing
        shared |= _of_one_record(members, standard, cells, is_sure=bool(label or is_long))
    for link, implied in links:
        label = labels.get(link.column, {}).get(link.node, "")
        mapping = _grouped(mapping, link, standard, shared.get((link.column, link.target), implied), label)
    return mapping


def names_each_row(link: Link, standard: Standard, cells: EncodedTable) -> bool:
    """Whether its cells are drugs or tests, and no flags for the one that its header names."""
    if link.target not in standard.roles.name_a_record or link.values.is_checkbox:
        return False
    return not all(truth(cell) is not None for cell, _ in cells.profile(link.column).frequent)


def unnumbered(column: Column) -> Column:
    stem, label = _numbered(column.key.header)
    return replace(column, key=ColumnKey(" ".join(stem))) if label else column


def _numbered(header: str) -> tuple[tuple[str, ...], str]:
    """`sbp_v2` gives `sbp` and `v2`. The last number that stands outside brackets counts."""
    said = pieces(re.sub(r"[(\[].*", "", header))
    stop = max(
        (place + 1 for place, piece in enumerate(said) if piece.isdigit() and len(piece) < 3), default=0
    )
    start = max(stop - 1 - (stop > 1 and said[stop - 2] in _COUNTERS), 0)
    return (*said[:start], *said[stop:]), "".join(said[start:stop])


def _labels(links: Sequence[tuple[Link, Implied]], standard: Standard) -> dict[ColumnKey, dict[str, str]]:
    """On a node where columns that differ by a number feed one variable, each column's number."""
    families: dict[object, set[str]] = defaultdict(set)
    numbered = []
    for link, implied in links:
        is_single = standard.graph.case and standard.graph.describes_every_case(link.node)
        if not (is_single or link.values.is_checkbox or standard.variable(link.target).is_array):
            stem, label = _numbered(link.column.header)
            families[family := (link.column.part, link.target, stem, *implied.items())].add(label)
            numbered.append((link, label, family))
    used = {
        (link.column.part, link.node, label) for link, label, family in numbered if len(families[family]) > 1
    }
    labels: dict[ColumnKey, dict[str, str]] = defaultdict(dict)
    for link, label, _ in numbered:
        if (link.column.part, link.node, label) in used:
            labels[link.column][link.node] = label
    return labels


def _of_one_record(
    links: Sequence[tuple[Link, Implied]], standard: Standard, cells: EncodedTable, *, is_sure: bool
) -> dict[tuple[ColumnKey, str], Implied]:
    """A column of drugs or tests is one record with the columns whose headers name nothing else.

    Beside other treatments, that holds only if it `is_sure`: they are numbered, or each row is a record.
    """
    roles = standard.roles

    def names(implied: Implied) -> set[tuple[str, str]]:
        return {pair for pair in implied.items() if pair[0] in roles.name_a_record}

    naming = [(link, implied) for link, implied in links if names_each_row(link, standard, cells)]
    targets = {link.target for link, _ in naming}
    shared = {target: value for _, implied in naming for target, value in implied.items()}
    members = [link for link, implied in links if names(implied) <= names(shared)]
    is_one = len(targets) == len(naming) > 0 and all(link in members for link, _ in naming)
    if not is_one or not (is_sure or len(members) == len(links)):
        return {}
    shared = {target: value for target, value in shared.items() if target not in targets}
    return {(link.column, link.target): shared for link in members}


def _grouped(mapping: Mapping, link: Link, standard: Standard, implied: Implied, label: str) -> Mapping:
    """Add the link to its record group, with the constants that its header has `implied`."""
    roles, node = standard.roles, f"{link.target.partition('.')[0]}."
    naming = [target for target in roles.name_a_record if target.startswith(node)]
    if not naming or link.group:
        return replace(mapping, links=(*mapping.links, replace(link, group=link.group or label)))
    given = {t: implied[t] for t in (*naming, *roles.describe_a_record) if t in implied}
    says_what = any(target in given for target in naming)
    if not (says_what or link.target in (roles.treatment_given, roles.test_result)):
        given = {}  # It only describes a record, and does not say which.
    constants = {target: value for target, value in given.items() if target != link.target}
    siblings = [other.group for other in mapping.links_of(link.column) if other.target.startswith(node)]
    is_named = says_what and (constants or link.values.is_checkbox)
    group = (
        siblings[0] if siblings else " ".join(filter(None, (*(given.values() if is_named else ()), label)))
    )
    slot = link.target, group, link.column.part
    claimed = any((other.target, other.group, other.column.part) == slot for other in mapping.links)
    if claimed or (constants and not group):
        group = str(link.column)
    known = {constant.target for constant in mapping.constants if constant.group == group}
    new = [
        Constant(t, value, group, Status.MATCHED, DecidedBy.MODEL)
        for t, value in constants.items()
        if t not in known
    ]
    return replace(
        mapping, links=(*mapping.links, replace(link, group=group)), constants=(*mapping.constants, *new)
    )
