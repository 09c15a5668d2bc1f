"""Proposes of which nodes each row is a record, and the columns that tell a case's rows apart."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ssm_local.core.status import Status
from ssm_local.mapping.held_back import can_label_records
from ssm_local.mapping.mapping import Link, Mapping
from ssm_local.mapping.names import header_is
from ssm_local.standards.profile import ID
from ssm_local.standards.standard import Standard
from ssm_local.tables.codes import combined
from ssm_local.tables.encoded import CodedColumn, EncodedTable
from ssm_local.tables.table import in_part

_MOST_LABELS = 200


def can_be_per_row(node: str, standard: Standard) -> bool:
    return bool(standard.graph.parent_of(node)) and not standard.graph.is_one_per_case(node)


def with_rows_proposed(mapping: Mapping, cells: EncodedTable, standard: Standard) -> Mapping:
    """Rows are records if those of a case differ, or if a study gives named or dated ones a part."""
    key, graph = mapping.case_key, standard.profile.graph
    if not (key and key.column in cells.columns and mapping.stable_ids):
        return mapping
    fed: dict[tuple[str, str], list[Link]] = defaultdict(list)
    for link in mapping.links:
        repeats = can_be_per_row(link.node, standard) and not standard.graph.describes_every_case(link.node)
        if repeats and link.column in cells.columns and link.status != Status.NO_MATCH:
            fed[link.column.part, link.node].append(link)
    per_row = []
    for (part, node), links in fed.items():
        names = {link.target.rpartition(".")[2] for link in links}
        is_listed = part != key.column.part and not names.isdisjoint(
            (*graph.identify_a_record, *graph.time_a_record)
        )
        is_known = ID in names or mapping.has_record_per_row(node, part)
        if not is_known and (is_listed or _differ_within_a_case(links, cells[key.column], cells)):
            per_row.append((part, node))
    parts = {part for part, _ in per_row} - {column.part for column in mapping.identified_by}
    labels = (
        column
        for column in cells.columns
        if column.part in parts
        and header_is("row_label", column, standard)
        and 0 < cells.profile(column).distinct <= _MOST_LABELS
        and can_label_records(column, mapping, cells)
    )
    return replace(
        mapping,
        record_per_row=(*mapping.record_per_row, *(in_part(*each) for each in per_row)),
        identified_by=(*mapping.identified_by, *labels),
    )


def _differ_within_a_case(links: Sequence[Link], key: CodedColumn, cells: EncodedTable) -> bool:
    """Links with conditions share out the rows among themselves."""
    if key.tally.max(initial=0) < 2:
        return False
    for group in {link.group for link in links}:
        columns = [cells[link.column] for link in links if link.group == group and not link.when]
        saying = ~key.missing & ~np.all([column.missing for column in columns], axis=0)
        if columns and saying.any():
            cases = key.codes[saying]
            if combined(cases, *(column.codes[saying] for column in columns)).max() >= len(np.unique(cases)):
                return True
    return False
