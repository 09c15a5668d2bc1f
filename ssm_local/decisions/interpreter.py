"""The one place where matches and decisions become a mapping, on every route."""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from functools import reduce
from typing import TypeVar

from ssm_local.cells.units import own_factor, unit_suiting
from ssm_local.core.errors import SsmError
from ssm_local.core.progress import Progress, silent
from ssm_local.core.status import Status
from ssm_local.decisions.decision import (
    AboutLink,
    CarryDecision,
    CaseKeyDecision,
    CellDecision,
    CheckDecision,
    CohortDecision,
    ColumnDecision,
    ConstantDecision,
    Decision,
    DefaultsDecision,
    FilterDecision,
    FormulaDecision,
    GeneratedIdsDecision,
    GroupDecision,
    IndexDateDecision,
    JoinDecision,
    LabelDecision,
    LinkDecision,
    ParentsDecision,
    PrefixDecision,
    PseudonymDecision,
    RecordPerRowDecision,
    ShareDecision,
    SiteDecision,
    UnitDecision,
)
from ssm_local.decisions.deriving import with_derived
from ssm_local.decisions.link_decisions import decided_link, with_decided_cells, with_defaults
from ssm_local.decisions.outdated import is_outdated, named_as_in_use, value_meant
from ssm_local.mapping.followers import with_followers_settled
from ssm_local.mapping.mapping import GENERATED, CaseKey, Constant, Link, Mapping, NoMatch, Site
from ssm_local.mapping.proposer import Proposer
from ssm_local.mapping.rechecks import stamped, with_one_date_order
from ssm_local.mapping.recipes import Recipes
from ssm_local.mapping.required import not_reported
from ssm_local.mapping.rows import with_rows_proposed
from ssm_local.mapping.survival import with_survival
from ssm_local.matching.result import ColumnMatch
from ssm_local.standards.standard import Standard, Variable
from ssm_local.tables.table import ColumnKey

# The proposals depend on these. The other decisions are only laid over them.
_BASIC = (
    JoinDecision
    | GeneratedIdsDecision
    | ColumnDecision
    | LinkDecision
    | ShareDecision
    | CaseKeyDecision
    | PseudonymDecision
    | SiteDecision
)


class Interpreter:
    """It keeps its proposals for as long as the decisions are only laid over them."""

    def __init__(
        self, proposer: Proposer, start: Mapping | None = None, *, derive: bool = True, refresh: bool = False
    ) -> None:
        """`start` is a full mapping to go on from, and `refresh` proposes again what it leaves unsettled."""
        self.proposer, self._start = proposer, start or proposer.empty()
        self._derive, self._refresh = derive, refresh
        self._proposed: tuple[object, Mapping] | None = None
        self._recipes = Recipes(proposer)

    def __call__(
        self, matches: Sequence[ColumnMatch], decisions: Iterable[Decision], progress: Progress = silent
    ) -> Mapping:
        """A decision about a column that is gone, or that feeds something else now, has no effect."""
        given = named_as_in_use(decisions, matches, self._start, self.proposer.standard)
        decisions = _about(self.proposer.cells.columns, given)
        basic = [decision for decision in decisions if isinstance(decision, _BASIC)]
        if not self._proposed or self._proposed[0] != (matches, basic):
            self._proposed = (matches, basic), self._propose(matches, basic, progress)
        is_proposing = bool(matches or self._refresh or any(isinstance(d, ColumnDecision) for d in basic))
        mapping = self._completed(
            self._with_links_decided(self._proposed[1], decisions), decisions, is_proposing
        )
        # The links that this has added take their decisions too.
        proposer = self.proposer.seeing(mapping)
        decisions = _about(proposer.cells.columns, given)
        mapping = self._with_links_decided(mapping, decisions)
        if is_proposing:
            mapping = with_rows_proposed(mapping, proposer.cells, proposer.standard)
        for decision in sorted(decisions, key=_turn):
            mapping = self._laid_over(mapping, decision)
        return stamped(with_one_date_order(mapping), proposer.cells, proposer.standard)

    def _completed(self, mapping: Mapping, decisions: Sequence[Decision], is_proposing: bool) -> Mapping:
        """With what follows from the links as they are decided."""
        proposer = self.proposer
        formulas = [decision for decision in decisions if isinstance(decision, FormulaDecision)]
        for decision in decisions:
            if isinstance(decision, GroupDecision | IndexDateDecision):
                mapping = self._laid_over(mapping, decision)
            elif isinstance(decision, DefaultsDecision):
                mapping = replace(
                    mapping, links=tuple(with_defaults(link, decision) for link in mapping.links)
                )
        derives = is_proposing and self._derive
        if derives:
            given = {link.column for link in self._start.links}
            mapping = with_survival(mapping, proposer.cells, proposer.standard, given)
            refused = {(d.column, d.target) for d in decisions if isinstance(d, LinkDecision) and not d.on}
            links = tuple(link for link in mapping.links if (link.column, link.target) not in refused)
            mapping = with_followers_settled(replace(mapping, links=links), proposer)
        derives |= is_proposing and any(each.formula == "" for each in formulas)
        return with_derived(mapping, proposer, self._recipes(mapping) if derives else (), formulas)

    def _propose(
        self, matches: Sequence[ColumnMatch], decisions: list[_BASIC], progress: Progress
    ) -> Mapping:
        mapping, standard = self._start, self.proposer.standard
        links: dict[object, Link | NoMatch] = {match.key: _link_of(match) for match in matches}
        dropped = set()
        for decision in decisions:
            match decision:
                case SiteDecision(str(name)):
                    mapping = replace(mapping, site=Site(name))
                case ShareDecision(column, on):
                    mapping = replace(mapping, keep_sensitive=_switched(mapping.keep_sensitive, column, on))
                case CaseKeyDecision(column):
                    mapping = mapping.with_case_key(CaseKey(column), standard.roles.case_id)
                case JoinDecision(column):
                    mapping = mapping.with_join(CaseKey(column), standard.roles.case_id)
                case PseudonymDecision(on):
                    mapping = replace(mapping, pseudonymize=on)
                case ColumnDecision(column, target):
                    links[column] = Link(column, target) if target else NoMatch(column)
                case LinkDecision(column, target, own, on) if _feeds(
                    links.get(column), own
                ) and standard.find(target):
                    links |= {(column, target): Link(column, target, follows=own)} if on else {}
                    dropped |= set() if on else {(column, target)}
        if GeneratedIdsDecision() in decisions:
            mapping = replace(mapping, case_key=CaseKey(GENERATED))
        if self._refresh:
            mapping = self.proposer.seeing(mapping).refresh(mapping)
        if links:
            mapping = self.proposer.extend(mapping, [*links.values()], derive=self._derive, progress=progress)
        return replace(
            mapping,
            links=tuple(link for link in mapping.links if (link.column, link.target) not in dropped),
            site=None if SiteDecision(None) in decisions else mapping.site,
        )

    def _with_links_decided(self, mapping: Mapping, decisions: Sequence[Decision]) -> Mapping:
        about: dict[tuple[ColumnKey, str], list[AboutLink]] = defaultdict(list)
        for decision in (decision for decision in decisions if isinstance(decision, AboutLink)):
            for each in [decision] if decision.target else self._for_each_link(mapping, decision):
                about[each.column, each.target].append(each)

        def decided(link: Link) -> Link:
            if not (own := about.get((link.column, link.target))):
                return link
            link = reduce(decided_link, own, link)
            cells = (decision for decision in own if isinstance(decision, CellDecision))
            variable = self.proposer.standard.variable(link.target)
            return replace(link, values=with_decided_cells(link.values, cells, variable))

        return replace(mapping, links=tuple(map(decided, mapping.links)))

    def _for_each_link(self, mapping: Mapping, decision: AboutLink) -> list[AboutLink]:
        assert isinstance(decision, UnitDecision)
        links = (
            (link, self.proposer.standard.variable(link.target)) for link in mapping.links_of(decision.column)
        )
        units = ((variable, _unit_meant(decision.unit, link, variable)) for link, variable in links)
        if suited := [(variable.id, unit) for variable, unit in units if unit]:
            return [UnitDecision(decision.column, target, unit) for target, unit in suited]
        raise SsmError(
            f"The column {str(decision.column)!r} feeds no variable that can be measured in "
            f"{decision.unit!r}."
        )

    def _laid_over(self, mapping: Mapping, decision: Decision) -> Mapping:
        match decision:
            case IndexDateDecision(column, order):
                mapping = self.proposer.with_index_date(mapping, column)
                index = mapping.index_date
                return (
                    replace(mapping, index_date=replace(index, date_order=order))
                    if index and order
                    else mapping
                )
            case GroupDecision():
                return _regrouped(mapping, decision)
            case ConstantDecision():
                return _with_constant(mapping, decision, self.proposer.standard)
            case RecordPerRowDecision(node, on, stable_ids):
                nodes = _switched(mapping.record_per_row, node, on)
                return replace(
                    mapping, record_per_row=nodes, stable_ids=mapping.stable_ids and (stable_ids or not on)
                )
            case ShareDecision(column, on):  # Of a derived column.
                return replace(mapping, keep_sensitive=_switched(mapping.keep_sensitive, column, on))
            case LabelDecision(column, on):
                labels = _switched(mapping.identified_by, column, on)
                return replace(mapping, identified_by=labels, stable_ids=mapping.stable_ids or on)
            case CarryDecision(column, on):
                return replace(mapping, carry=_switched(mapping.carry, column, on))
            case FilterDecision(formula):
                return replace(mapping, keep_rows=formula or "")
            case CohortDecision(name):
                return replace(mapping, cohort=name)
            case PrefixDecision(on):
                return replace(mapping, prefix_ids=on)
            case ParentsDecision(on):
                return replace(mapping, create_parents=on)
            case CheckDecision(check, on):
                return replace(mapping, accepted=_switched(mapping.accepted, check, on))
            case DefaultsDecision():
                return _with_defaults(mapping, decision, self.proposer.standard)
        return mapping


_Item = TypeVar("_Item")


def _about(columns: Container[ColumnKey], decisions: Iterable[Decision]) -> list[Decision]:
    return [decision for decision in decisions if all(key in columns for key in decision.columns)]


def _turn(decision: Decision) -> int:
    """Constants go to the groups as they end up, and defaults to what is left."""
    return isinstance(decision, ConstantDecision) + 2 * isinstance(decision, DefaultsDecision)


def _switched(items: tuple[_Item, ...], item: _Item, on: bool) -> tuple[_Item, ...]:
    return tuple(other for other in dict.fromkeys((*items, item)) if on or other != item)


def _feeds(link: Link | NoMatch | None, target: str) -> bool:
    return isinstance(link, Link) and (link.target, link.status) == (target, Status.MATCHED)


def _link_of(match: ColumnMatch) -> Link | NoMatch:
    if not match.target:
        return NoMatch(match.key, match.decided_by)
    link = Link(
        match.key, match.target, match.status, match.confidence, match.decided_by, reason=match.reason
    )
    return replace(link, cautions=match.cautions) if match.status == Status.REVIEW else link


def _regrouped(mapping: Mapping, decision: GroupDecision) -> Mapping:
    """A group's constants follow its last link out of it, unless the new group has its own."""
    for link in mapping.links:
        if (link.column, link.target) == (decision.column, decision.target):
            group = decision.group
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


def _with_constant(mapping: Mapping, decision: ConstantDecision, standard: Standard) -> Mapping:
    given, variable = decision.value or "", standard.find(decision.target)
    value = value_meant(given, variable) if variable else None
    status = Status.REVIEW if is_outdated(decision, standard) else Status.MATCHED
    constant = Constant(decision.target, value or given, decision.group, status)
    mapping = mapping.with_constant(constant)
    if decision.value is not None:
        return mapping
    return replace(mapping, constants=tuple(other for other in mapping.constants if other != constant))


def _with_defaults(mapping: Mapping, defaults: DefaultsDecision, standard: Standard) -> Mapping:
    index = mapping.index_date
    return replace(
        mapping,
        index_date=index and replace(index, date_order=index.date_order or defaults.date_order),
        links=tuple(with_defaults(link, defaults) for link in mapping.links),
        constants=(*mapping.constants, *(not_reported(mapping, standard) if defaults.not_reported else ())),
    )


def _unit_meant(spelling: str, link: Link, variable: Variable) -> str | None:
    if variable.is_numeric and own_factor(spelling):
        return f"x{spelling.lower().lstrip('x×* ')}"
    return unit_suiting(spelling, link.values.unit_choices(variable))
