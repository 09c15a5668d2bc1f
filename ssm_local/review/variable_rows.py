"""A review from the standard's side: each variable, with the columns that feed it or could."""

from collections import defaultdict
from collections.abc import Container, Sequence
from typing import NamedTuple

from ssm_local.core.status import Status
from ssm_local.decisions.standing import FAINT
from ssm_local.mapping.mapping import Link
from ssm_local.mapping.plan import Plan
from ssm_local.matching.result import ColumnMatch
from ssm_local.standards.profile import ID
from ssm_local.standards.standard import Variable
from ssm_local.tables.table import ColumnKey


class Source(NamedTuple):
    column: ColumnKey
    link: Link | None = None  # None for a column that only has the variable among its candidates.
    score: float = 0


class VariableRow(NamedTuple):
    variable: Variable
    sources: tuple[Source, ...]  # The links, and then the likeliest.
    constant: str | None
    is_required: bool  # Of this table: its node is in use, or describes every case.
    is_missing: bool  # Whether a finding says so.

    @property
    def links(self) -> list[Link]:
        return [source.link for source in self.sources if source.link]

    @property
    def status(self) -> Status | None:
        if any(link.status == Status.REVIEW for link in self.links):
            return Status.REVIEW
        return Status.MATCHED if self.links or self.constant is not None else None


def variable_rows(plan: Plan, machine: Sequence[ColumnMatch], missing: Container[str]) -> list[VariableRow]:
    """The required ones come first, and then those that some column feeds or could."""
    standard, mapping, graph = plan.standard, plan.mapping, plan.standard.graph
    links = [link for link in mapping.links if link.status != Status.NO_MATCH]
    links += [
        Link(key.column, standard.roles.case_id, Status.MATCHED if key.confirmed else Status.REVIEW)
        for key in filter(None, (mapping.case_key, *mapping.joins))
    ]
    sources: dict[str, dict[ColumnKey, Source]] = defaultdict(dict)
    for link in links:
        sources[link.target][link.column] = Source(link.column, link)
    scored = ((found, match.key) for match in machine for found in match.candidates if found.score >= FAINT)
    for found, column in sorted(scored, key=lambda pair: -pair[0].score):
        sources[found.target].setdefault(column, Source(column, None, found.score))
    constants = {constant.target: constant.value for constant in mapping.constants}
    if mapping.site and mapping.site.confirmed:
        constants.setdefault(standard.roles.site, mapping.site.name)
    used = {link.node for link in links if link.status == Status.MATCHED}
    used |= {parent for node in used for parent in graph.ancestors(node)}

    def row(variable: Variable) -> VariableRow:
        is_made_up = variable.name == ID and graph.case and variable.id != standard.roles.case_id
        applies = variable.node in used or graph.describes_every_case(variable.node)
        return VariableRow(
            variable,
            tuple(sources.get(variable.id, {}).values()),
            constants.get(variable.id),
            variable.required and applies and not is_made_up,
            variable.id in missing,
        )

    def rank(row: VariableRow) -> tuple[bool, bool, int, float]:
        likeliest = max((source.score for source in row.sources), default=0)
        standing = (Status.REVIEW, Status.MATCHED, None).index(row.status)
        return not row.is_required, not row.is_missing, standing, -likeliest

    return sorted((row(v) for v in standard.variables if not v.retired or v.id in sources), key=rank)
