"""The constants that fill required variables which a table says nothing of."""

from collections.abc import Iterator

from ssm_local.core.status import Status
from ssm_local.mapping.mapping import Constant, Mapping
from ssm_local.mapping.renames import NamesInUse
from ssm_local.standards.standard import Standard


def not_reported(mapping: Mapping, standard: Standard) -> Iterator[Constant]:
    """`Not Reported`, or null, for each required variable that permits it and has no constant."""
    settled = [link.target for link in mapping.links if link.status == Status.MATCHED]
    targets, graph = settled + [constant.target for constant in mapping.constants], standard.graph
    nodes = {graph.case, *(variable.node for variable in map(standard.find, targets) if variable)}
    nodes |= {parent for node in nodes for parent in graph.ancestors(node)}
    waiting = {link.target for link in mapping.intended_links} - {*settled}
    taken = waiting | {constant.target for constant in mapping.constants if not constant.group}
    if mapping.site and mapping.site.confirmed:
        taken.add(standard.roles.site)
    name = NamesInUse([*taken, *settled], standard)
    for variable in standard.variables:
        wanted = variable.required and variable.node in nodes and name(variable.id) not in taken
        if wanted and (variable.not_reported or graph.is_nullable(variable.node, variable.name)):
            yield Constant(name(variable.id), variable.not_reported or "")
