"""Lays further decisions over a full mapping. Whatever they are not about stays as it is."""

from collections.abc import Sequence
from dataclasses import replace

from ssm_local.core.progress import Progress, silent
from ssm_local.core.status import DecidedBy, Status
from ssm_local.decisions.decision import (
    CaseKeyDecision,
    ColumnDecision,
    Decision,
    FormulaDecision,
    JoinDecision,
    LinkDecision,
    SiteDecision,
)
from ssm_local.decisions.interpreter import Interpreter
from ssm_local.decisions.outdated import spelt_out
from ssm_local.harmonize.harmonized_table import as_text
from ssm_local.mapping.followers import with_followers_settled
from ssm_local.mapping.mapping import Link, Mapping, NoMatch
from ssm_local.mapping.proposer import Proposer
from ssm_local.mapping.rechecks import stamped
from ssm_local.mapping.survival import with_survival
from ssm_local.standards.standard import Variable
from ssm_local.tables.table import ColumnKey
from ssm_local.values.convert import convert
from ssm_local.values.converted import Conversion
from ssm_local.values.value_map import CellMapping, ValueMap


def value_given(answer: str, variable: Variable) -> str | None:
    """The value that a person means by a permissible value, its label, or a number with its unit."""
    live = [value for value in variable.values if not value.retired]
    for spell in (str, str.casefold):
        for names in (lambda v: (spelt_out(v), v.value), lambda v: (v.label,)):
            meant = [value for value in live if spell(answer) in map(spell, names(value))]
            if len(meant) == 1:
                return spelt_out(meant[0])
    if variable.values:
        return None
    as_typed = CellMapping(answer, answer, Status.MATCHED, decided_by=DecidedBy.PERSON)
    values = ValueMap(unit=variable.unit or None) if variable.is_numeric else ValueMap((as_typed,))
    (result,) = convert([answer], values, variable)
    is_plain = result.outcome in (Conversion.EXACT, Conversion.APPROXIMATE) and len(result.values) == 1
    return as_text(result.values) if is_plain else None


def with_answers(
    mapping: Mapping, answers: Sequence[Decision], proposer: Proposer, progress: Progress = silent
) -> Mapping:
    if not answers:
        return mapping
    standard, left = proposer.standard, list[Decision]()
    by_hand = {link.column for link in mapping.links if link.decided_by != DecidedBy.MODEL}
    for answer in sorted(answers, key=lambda answer: not isinstance(answer, ColumnDecision)):
        match answer:
            case ColumnDecision(column, target) if any(_is_own(x, target) for x in mapping.links_of(column)):
                mapping = _confirmed(mapping, answer, proposer)
            case ColumnDecision(column, target) if target and target == standard.roles.case_id:
                mapping = _without(mapping, column) if column not in mapping.keys else mapping
                is_main = not mapping.case_key or column.part == mapping.main_part
                left.append(CaseKeyDecision(column) if is_main else JoinDecision(column))
            case ColumnDecision(column):
                mapping = _without(mapping, column)
                left.append(answer)
            case LinkDecision():
                mapping = _also_feeding(mapping, answer)
            case FormulaDecision(name, formula) if formula:  # It is accepted as it stands.
                left.append(FormulaDecision(name, ""))
            case _:
                left.append(answer)
    refresh = any(isinstance(answer, SiteDecision) for answer in answers)
    full = Interpreter(proposer, mapping, refresh=refresh)([], left, progress)
    full = with_followers_settled(with_survival(full, proposer.cells, standard, by_hand), proposer)
    replaced = (NoMatch(key, DecidedBy.MODEL) for key in full.unknown_among(mapping.keys))
    full = replace(full, no_match=(*full.no_match, *replaced))
    return stamped(full, proposer.seeing(full).cells, standard)


def _is_own(link: Link, target: str | None) -> bool:
    return link.target == target and not link.follows


def _by_person(link: Link) -> Link:
    return replace(
        link, status=Status.MATCHED, confidence=None, decided_by=DecidedBy.PERSON, reason="", cautions=()
    )


def _confirmed(mapping: Mapping, decision: ColumnDecision, proposer: Proposer) -> Mapping:
    """The link keeps its cells, unit and group with their doubts. The variables that it gives follow it."""
    gives = proposer.standard.variable(decision.target or "").gives

    def settled(link: Link) -> Link:
        is_given = link.follows == decision.target and link.target.rpartition(".")[2] in gives
        if _is_own(link, decision.target):
            new = _by_person(link)
        elif is_given and link.status == Status.REVIEW:
            new = replace(link, status=Status.MATCHED, confidence=None, cautions=())
        else:
            return link
        if link.status != Status.REVIEW:
            return new
        # A file may list none of the cells of a link in review.
        proposed = proposer.with_values(mapping, new).values.cells
        cells = {cell.raw: cell for cell in (*proposed, *link.values.cells)}
        return replace(new, values=replace(link.values, cells=tuple(cells.values())))

    links = (settled(link) if link.column == decision.column else link for link in mapping.links)
    return replace(mapping, links=tuple(links))


def _also_feeding(mapping: Mapping, decision: LinkDecision) -> Mapping:
    """It lapses if the column has another variable of its own now."""
    links = mapping.links_of(decision.column)
    link = next((link for link in links if link.target == decision.target), None)
    if not link or not any(_is_own(other, decision.own) for other in links):
        return mapping
    if decision.on:
        return mapping.with_link(link, _by_person(link))
    return replace(mapping, links=tuple(other for other in mapping.links if other is not link))


def _without(mapping: Mapping, column: ColumnKey) -> Mapping:
    """The column's links go, and with them the constants of the groups that they alone made."""
    links = tuple(link for link in mapping.links if link.column != column)
    emptied = {link.group for link in mapping.links_of(column)} - {"", *(link.group for link in links)}
    return replace(
        mapping,
        case_key=None if mapping.case_key and mapping.case_key.column == column else mapping.case_key,
        joins=tuple(join for join in mapping.joins if join.column != column),
        links=links,
        no_match=tuple(entry for entry in mapping.no_match if entry.column != column),
        constants=tuple(constant for constant in mapping.constants if constant.group not in emptied),
    )
