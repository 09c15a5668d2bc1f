"""A person's value for a cell settles the variables that follow from it, as a diagnosis its morphology."""

from dataclasses import replace

from ssm_local.core.status import DecidedBy, Status
from ssm_local.mapping.mapping import Link, Mapping
from ssm_local.mapping.private_cells import may_identify
from ssm_local.mapping.proposer import Proposer
from ssm_local.tables.profile.summary import profile_cells
from ssm_local.tables.table import Column, ColumnKey


def with_followers_settled(mapping: Mapping, proposer: Proposer) -> Mapping:
    own = {(link.column, link.target): link for link in mapping.links}

    def settled(link: Link) -> Link:
        leader, variable = own.get((link.column, link.follows)), proposer.standard.find(link.target)
        led = leader and proposer.standard.find(leader.target)
        if not (leader and led and variable and variable.name in led.gives):
            return link
        cells = {cell.raw: cell for cell in link.values.cells}
        decided = [
            cell
            for cell in leader.values.cells
            if cell.decided_by != DecidedBy.MODEL and cell.status != Status.REVIEW
            if cell.raw not in cells or cells[cell.raw].decided_by == DecidedBy.MODEL
        ]
        if not decided:
            return link
        values = {cell.value: 1 for cell in decided if cell.value}
        profile = profile_cells(Column(ColumnKey(led.name), 0), values)
        meant = {
            cell.raw: cell for cell in proposer.propose_values(profile, values, variable, mapping.site).cells
        }
        for cell in decided:
            found = meant.get(cell.value or "") or replace(
                cell,
                value=None,
                decided_by=DecidedBy.MODEL,
                status=Status.REVIEW if cell.value else Status.NO_MATCH,
            )
            found = replace(found, raw=cell.raw, reason=f"follows from the {led.name} that was decided")
            # A mapping file lists such a cell only if a person has settled it.
            is_private = found.status != Status.REVIEW and may_identify(found, variable, None)
            cells[cell.raw] = replace(found, decided_by=cell.decided_by) if is_private else found
        return replace(link, values=replace(link.values, cells=tuple(cells.values())))

    return replace(mapping, links=tuple(map(settled, mapping.links)))
