"""Turns what a person has settled in a mapping into decisions. The machine's part is left to it again."""

from collections.abc import Iterator

from ssm_local.core.status import DecidedBy, Status
from ssm_local.decisions.decision import (
    CarryDecision,
    CaseKeyDecision,
    Cell,
    CellDecision,
    CheckDecision,
    CohortDecision,
    ColumnDecision,
    ConditionDecision,
    ConstantDecision,
    Decision,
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
    SeveralDecision,
    ShareDecision,
    SiteDecision,
)
from ssm_local.decisions.link_decisions import confirming_unit
from ssm_local.mapping.mapping import GENERATED, Link, Mapping
from ssm_local.standards.standard import Standard
from ssm_local.tables.table import ColumnKey


def decisions_in_mapping(mapping: Mapping, standard: Standard) -> Iterator[Decision]:
    own: dict[ColumnKey, str] = {}
    key, case_id = mapping.case_key, standard.roles.case_id
    if key and key.column == GENERATED:
        yield GeneratedIdsDecision()
    elif key and key.confirmed and key.decided_by != DecidedBy.MODEL:
        if case_id:
            own[key.column] = case_id
            yield ColumnDecision(key.column, case_id)
        yield CaseKeyDecision(key.column)
    for link in (link for link in mapping.links if link.status == Status.MATCHED):
        target = own.setdefault(link.column, link.follows or link.target)
        if link.decided_by != DecidedBy.MODEL and not mapping.is_derived(link.column):
            is_own = target == link.target
            yield (
                ColumnDecision(link.column, target)
                if is_own
                else LinkDecision(link.column, link.target, target)
            )
        yield from _of_link(link)
    for entry in mapping.no_match:
        if entry.decided_by != DecidedBy.MODEL and entry.column not in own:
            yield ColumnDecision(entry.column, None)
    if mapping.index_date and mapping.index_date.confirmed:
        yield IndexDateDecision(mapping.index_date.column, mapping.index_date.date_order)
    if mapping.site and mapping.site.confirmed:
        yield SiteDecision(mapping.site.name)
    if mapping.pseudonymize:
        yield PseudonymDecision()
    if mapping.create_parents:
        yield ParentsDecision()
    yield from map(ShareDecision, mapping.keep_sensitive)
    yield from (RecordPerRowDecision(node, True, mapping.stable_ids) for node in mapping.record_per_row)
    yield from (
        JoinDecision(j.column) for j in mapping.joins if j.confirmed and j.decided_by != DecidedBy.MODEL
    )
    yield from map(LabelDecision, mapping.identified_by)
    yield from map(CarryDecision, mapping.carry)
    for each in mapping.derived:
        if each.column in own or each.column in mapping.carry:
            yield FormulaDecision(each.column.name, each.formula, own.get(each.column, ""))
    if mapping.keep_rows:
        yield FilterDecision(mapping.keep_rows)
    if mapping.cohort:
        yield CohortDecision(mapping.cohort)
    if mapping.prefix_ids:
        yield PrefixDecision()
    yield from map(CheckDecision, mapping.accepted)
    for constant in mapping.constants:
        if constant.status == Status.MATCHED and constant.decided_by != DecidedBy.MODEL:
            yield ConstantDecision(constant.target, constant.group, constant.value)


def _of_link(link: Link) -> Iterator[Decision]:
    values, about = link.values, (link.column, link.target)
    if link.group and link.decided_by != DecidedBy.MODEL:
        yield GroupDecision(*about, link.group)
    if values.several:
        yield SeveralDecision(*about, values.several)
    if values.unit and values.status == Status.MATCHED and values.decided_by != DecidedBy.MODEL:
        yield confirming_unit(link)
    for cell in values.cells:
        if cell.status != Status.REVIEW and cell.decided_by != DecidedBy.MODEL:
            yield CellDecision(*about, Cell(cell.raw), cell.value if cell.status == Status.MATCHED else None)
    for condition in link.when:
        yield from (ConditionDecision(*about, condition.column, Cell(cell)) for cell in condition.cells)
