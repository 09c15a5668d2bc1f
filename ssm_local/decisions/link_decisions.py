"""What a decision about one link does to it."""

from collections.abc import Iterable
from dataclasses import replace

from ssm_local.cells.units import DATE
from ssm_local.core.status import DecidedBy, Status
from ssm_local.decisions.decision import (
    AboutLink,
    CellDecision,
    ConditionDecision,
    DefaultsDecision,
    SeveralDecision,
    UnitDecision,
)
from ssm_local.decisions.outdated import value_meant
from ssm_local.mapping.mapping import Condition, Link
from ssm_local.standards.standard import Variable
from ssm_local.values.value_map import CellMapping, ValueMap


def decided_link(link: Link, decision: AboutLink) -> Link:
    values = link.values
    match decision:
        case UnitDecision():
            values = with_unit(values, decision)
        case SeveralDecision(rule=rule):
            values = replace(values, several=rule)
        case ConditionDecision(other=other, cell=cell, on=True):
            old = [cell for when in link.when if when.column == other for cell in when.cells]
            # A cell that the table no longer has is still sealed, and holds on no row.
            new = Condition(other, tuple(sorted({*old, *([] if cell.digest else [cell.text])})))
            return replace(link, when=(*(when for when in link.when if when.column != other), new))
    return replace(link, values=values)


def with_decided_cells(values: ValueMap, decisions: Iterable[CellDecision], variable: Variable) -> ValueMap:
    proposed, cells = {cell.raw: cell for cell in values.cells}, []
    for decision in (decision for decision in decisions if not decision.cell.digest):
        raw, value = decision.cell.text, decision.value and value_meant(decision.value, variable)
        if decision.value and not value:
            reason = "the standard no longer has the value that you decided on"
            cell = proposed.get(raw) or CellMapping(raw, None, Status.REVIEW)
            cells.append(replace(cell, status=Status.REVIEW, reason=reason))
        else:
            cells.append(decided_cell(raw, value, proposed.get(raw), DecidedBy.PERSON))
    return with_cells(values, cells)


def decided_cell(
    cell: str, value: str | None, proposed: CellMapping | None, decided_by: DecidedBy, reason: str = ""
) -> CellMapping:
    status = Status.NO_MATCH if value is None else Status.MATCHED
    return CellMapping(cell, value, status, None, reason, proposed.candidates if proposed else (), decided_by)


def with_cells(values: ValueMap, cells: Iterable[CellMapping]) -> ValueMap:
    """Each takes the place of the one for the same cell. New ones go last."""
    merged = {cell.raw: cell for cell in (*values.cells, *sorted(cells, key=lambda cell: cell.raw))}
    return replace(values, cells=tuple(merged.values()))


def with_unit(values: ValueMap, decision: UnitDecision, decided_by: DecidedBy = DecidedBy.PERSON) -> ValueMap:
    return replace(
        values,
        unit=decision.unit or None,
        date_order=(decision.date_order or values.date_order) if decision.unit == DATE else None,
        decimal_mark=decision.decimal_mark or values.decimal_mark,
        status=Status.MATCHED,
        reason="",
        decided_by=decided_by,
    )


def confirming_unit(link: Link) -> UnitDecision:
    values = link.values
    mark = None if values.date_order else values.decimal_mark
    return UnitDecision(link.column, link.target, values.unit or "", mark, values.date_order)


def with_defaults(link: Link, defaults: DefaultsDecision) -> Link:
    values = replace(link.values, several=link.values.several or defaults.several)
    if (
        defaults.date_order
        and values.unit == DATE
        and (values.status == Status.REVIEW or not values.date_order)
    ):
        values = with_unit(values, UnitDecision(link.column, link.target, DATE, None, defaults.date_order))
    return replace(link, values=values)
