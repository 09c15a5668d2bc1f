"""Builds a run's full mapping from its matches and its decisions."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ssm_local.core.progress import Progress, silent
from ssm_local.core.status import Status
from ssm_local.decisions.decision import Decision, Topic
from ssm_local.decisions.outdated import is_outdated, value_meant
from ssm_local.decisions.recall import Settle
from ssm_local.decisions.sealing import Seal
from ssm_local.mapping.mapping import CASE_ID, CaseKey, Condition, Constant, Link, Mapping, NoMatch, Site
from ssm_local.mapping.proposer import Proposer, links_from
from ssm_local.matching.result import ColumnMatch
from ssm_local.standards.standard import Standard
from ssm_local.tables.encoded import EncodedTable
from ssm_local.tables.table import ColumnKey

_LAID_OVER = {
    Topic.CELL,
    Topic.UNIT,
    Topic.SEVERAL,
    Topic.CONDITION,
    Topic.GROUP,
    Topic.CONSTANT,
    Topic.NOTE,
    Topic.INDEX_DATE,
}
_ByTopic = dict[Topic, list[Decision]]


class MappingBuilder:
    """The proposals are kept for as long as the decisions are only laid over them."""

    def __init__(self, proposer: Proposer, seal: Seal) -> None:
        self._proposer, self._seal = proposer, seal
        self._proposed: tuple[object, Mapping] | None = None

    def __call__(
        self, matches: Sequence[ColumnMatch], decisions: Iterable[Decision], progress: Progress = silent
    ) -> Mapping:
        """A decision about a column that is gone, or that feeds something else now, has no effect."""
        proposer, present = self._proposer, {None, *self._proposer.cells.columns}
        decisions = [d for d in decisions if d.column in present and d.other in present]
        of: _ByTopic = defaultdict(list)
        for decision in decisions:
            of[decision.topic].append(decision)
        basis = matches, [decision for decision in decisions if decision.topic not in _LAID_OVER]
        if not self._proposed or self._proposed[0] != basis:
            self._proposed = basis, _proposed(proposer, matches, of, progress)
        mapping, settle = self._proposed[1], Settle(decisions, self._seal)
        decided = {(decision.column, decision.target) for decision in decisions}
        links = (
            _settled(link, proposer, settle, of, self._seal)
            if (link.column, link.target) in decided
            else link
            for link in mapping.links
        )
        mapping = replace(mapping, links=tuple(links))
        for decision in of[Topic.INDEX_DATE]:
            mapping = _with_index_date(mapping, decision, proposer)
        for decision in of[Topic.GROUP]:
            mapping = _regrouped(mapping, decision)
        for decision in of[Topic.CONSTANT]:
            mapping = _with_constant(mapping, decision, proposer.standard)
        return mapping


def _proposed(
    proposer: Proposer, matches: Sequence[ColumnMatch], of: _ByTopic, progress: Progress
) -> Mapping:
    targets = {match.key: match.target for match in matches if match.status == Status.MATCHED}
    besides = {
        (d.column, d.target): d.answer
        for d in of[Topic.LINK]
        if d.column and targets.get(d.column) == d.item and proposer.standard.find(d.target)
    }
    links: list[Link | NoMatch] = links_from(matches)
    links += [Link(column, target) for (column, target), answer in besides.items() if answer]
    mapping = proposer.extend(_with_settings(proposer, of, targets), links, progress=progress)
    return replace(
        mapping,
        links=tuple(link for link in mapping.links if besides.get((link.column, link.target), True)),
        site=mapping.site if all(decision.answer for decision in of[Topic.SITE]) else None,
    )


def _with_settings(proposer: Proposer, of: _ByTopic, targets: dict[ColumnKey, str | None]) -> Mapping:
    """The decisions on which the proposals depend, and those about the whole table."""

    def items(topic: Topic) -> tuple[str, ...]:
        return tuple(decision.item for decision in of[topic] if decision.answer)

    mapping = replace(
        proposer.empty(),
        site=next((Site(decision.answer) for decision in of[Topic.SITE] if decision.answer), None),
        keep_sensitive=tuple(d.column for d in of[Topic.KEEP] if d.column and d.answer),
        record_per_row=items(Topic.RECORD_PER_ROW),
        create_parents=bool(items(Topic.CREATE_PARENTS)),
        accepted=items(Topic.CHECK),
    )
    for decision in of[Topic.CASE_KEY]:
        if decision.other and (targets.get(decision.other) == CASE_ID or not proposer.standard.find(CASE_ID)):
            mapping = mapping.with_case_key(CaseKey(decision.other))
    return mapping


def _with_index_date(mapping: Mapping, decision: Decision, proposer: Proposer) -> Mapping:
    if decision.other:
        mapping = proposer.with_index_date(mapping, decision.other)
    if mapping.index_date and decision.answer:
        mapping = replace(mapping, index_date=replace(mapping.index_date, date_order=decision.answer))
    return mapping


def _settled(link: Link, proposer: Proposer, settle: Settle, of: _ByTopic, seal: Seal) -> Link:
    variable = proposer.standard.variable(link.target)
    values = settle(link.values, link.column, _distinct(proposer.cells, link.column), variable)
    hashes: dict[ColumnKey, set[str]] = defaultdict(set)
    for decision in of[Topic.CONDITION]:
        if (
            (decision.column, decision.target) == (link.column, link.target)
            and decision.answer
            and decision.other
        ):
            hashes[decision.other].add(decision.item.partition(" ")[0])
    when = tuple(
        Condition(other, tuple(sorted(c for c in _distinct(proposer.cells, other) if seal.of(c) in wanted)))
        for other, wanted in hashes.items()
    )
    return replace(link, values=values, when=when or link.when)


def _distinct(cells: EncodedTable, column: ColumnKey) -> Iterable[str]:
    """Lazily: most columns have no decision that calls for their cells."""
    yield from cells.counts(column)


def _regrouped(mapping: Mapping, decision: Decision) -> Mapping:
    """A group's constants follow its last link out of it, unless the new group has its own."""
    for link in mapping.links:
        if (link.column, link.target) == (decision.column, decision.target):
            group = decision.answer or ""
            mapping = mapping.with_link(link, replace(link, group=group))
            if link.group and all(other.group != link.group for other in mapping.links):
                taken = {constant.target for constant in mapping.constants if constant.group == group}
                constants = (
                    replace(constant, group=group) if constant.group == link.group else constant
                    for constant in mapping.constants
                    if constant.group != link.group or (group and constant.target not in taken)
                )
                mapping = replace(mapping, constants=tuple(constants))
    return mapping


def _with_constant(mapping: Mapping, decision: Decision, standard: Standard) -> Mapping:
    answer, variable = decision.answer or "", standard.find(decision.target)
    value = value_meant(answer, variable) if variable else None
    status = Status.REVIEW if is_outdated(decision, standard) else Status.MATCHED
    constant = Constant(decision.target, value or answer, decision.item, status)
    mapping = mapping.with_constant(constant)
    if decision.answer is not None:
        return mapping
    return replace(mapping, constants=tuple(other for other in mapping.constants if other != constant))
