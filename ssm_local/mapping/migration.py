"""Completes an earlier mapping. Format 1 left some things to be read from the table's headers."""

from dataclasses import replace

from ssm_local.core.status import DecidedBy, Status
from ssm_local.mapping.mapping import Link, Mapping
from ssm_local.mapping.proposer import Proposer
from ssm_local.mapping.renames import with_constants_named_as_links
from ssm_local.mapping.roles import events_of
from ssm_local.values.categories.checkboxes import is_checkbox
from ssm_local.values.value_map import CellMapping, Setting

_DEPENDS_ON_SITE = "depends on the cohort's site"


def migrated(mapping: Mapping, proposer: Proposer) -> Mapping:
    mapping = with_constants_named_as_links(mapping, proposer.standard)
    if not mapping.is_first_format:
        return mapping
    index = mapping.index_date
    if index:
        index = replace(index, event=events_of(mapping, [index.column], proposer.standard)[index.column])
    links = tuple(_link(proposer.with_header_read(link), mapping, proposer) for link in mapping.links)
    return replace(mapping, index_date=index, links=links, is_first_format=False)


def _link(link: Link, mapping: Mapping, proposer: Proposer) -> Link:
    """Format 1 does not tell an edited value from a proposed one, so its cells are proposed again."""
    proposed: dict[str, str | None] = {}
    variable, column = proposer.standard.find(link.target), link.column
    settled = dict.fromkeys((cell.raw for cell in link.values.cells if _is_the_models(cell)), 1)
    if settled and variable and column in proposer.cells.columns:
        afresh = proposer.propose_values(proposer.cells.profile(column), settled, variable, mapping.site)
        proposed = {cell.raw: cell.value for cell in afresh.cells if _is_the_models(cell)}

    def completed(cell: CellMapping) -> CellMapping:
        if _is_the_models(cell) and proposed.get(cell.raw, cell.value) != cell.value:
            return replace(cell, confidence=None, decided_by=DecidedBy.PERSON)
        return replace(cell, waits_for=Setting.SITE) if cell.reason == _DEPENDS_ON_SITE else cell

    cells = tuple(map(completed, link.values.cells))
    return replace(
        link, values=replace(link.values, cells=cells, is_checkbox=is_checkbox(link.column.header))
    )


def _is_the_models(cell: CellMapping) -> bool:
    return (cell.status, cell.decided_by) == (Status.MATCHED, DecidedBy.MODEL)
