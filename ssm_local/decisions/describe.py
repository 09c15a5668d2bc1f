"""Decisions and their history, in words."""

from bisect import bisect_left
from datetime import datetime

from ssm_local.decisions.decision import (
    AboutLink,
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
    NoteDecision,
    ParentsDecision,
    PoolDecision,
    PrefixDecision,
    ProjectDecision,
    PseudonymDecision,
    RecordPerRowDecision,
    SeveralDecision,
    ShareDecision,
    SiteDecision,
    UnitDecision,
)
from ssm_local.decisions.entry import Action, Entry
from ssm_local.decisions.history import History
from ssm_local.decisions.sealing import value_for

DECIMAL_MARKS = {".": "decimal point", ",": "decimal comma"}
AS_THEY_ARE = "as they are"  # Of numbers, where the variable has no unit.
_YES_OR_NO = {True: "yes", False: "no"}
_HIDDEN = "(hidden)"


def describe(decision: Decision, *, hide_cells: bool = False) -> str:
    def shown(text: str) -> str:
        return _HIDDEN if hide_cells else text

    def named(cell: Cell) -> str:
        return f"'{cell.text}'" if cell.text and not hide_cells else "a cell"

    link = (
        f"{decision.column} → {decision.target.rpartition('.')[2]}" if isinstance(decision, AboutLink) else ""
    )
    match decision:
        case ColumnDecision(column, target, once):
            return f"{column} → {target or 'no match'}{' in this run' * once}"
        case NoteDecision(column, text):
            return f"{column}: note: {shown(text)}" if text else f"{column}: no note"
        case ShareDecision(column, on):
            return f"{column}: {'may be shared' if on else 'held back'}"
        case LinkDecision(column, target, on=on):
            return f"{column} {'also feeds' if on else 'does not feed'} {target}"
        case GroupDecision(group=group):
            return f"{link}: record group {group or 'none'}"
        case ConditionDecision(other=other, cell=cell, on=on):
            return f"{link}: {'only' if on else 'no longer only'} where {other} is {named(cell)}"
        case CellDecision(cell=cell):
            return f"{link}: {named(cell)} is {shown(value_for(decision, 'itself') or 'left empty')}"
        case UnitDecision(unit=unit, decimal_mark=mark, date_order=order):
            parts = unit or AS_THEY_ARE, order, DECIMAL_MARKS[","] if mark == "," else ""
            return f"{link}: unit: {', '.join(filter(None, parts))}"
        case SeveralDecision(rule=rule):
            return f"{link}: several values: {rule}"
        case CaseKeyDecision(column):
            return f"The case key is {column}"
        case PseudonymDecision(on):
            return f"Write pseudonyms in place of the case key: {_YES_OR_NO[on]}"
        case IndexDateDecision(column, order):
            return f"The index date is {column}{f' ({order})' if order else ''}"
        case ConstantDecision(target, group, value):
            where = f"{target} ({group})" if group else target
            return f"No constant for {where}" if value is None else f"Constant: {where} = {value or 'null'}"
        case SiteDecision(name) | ProjectDecision(name):
            return f"The {decision.topic} is {name or 'not set'}"
        case RecordPerRowDecision(node, on):
            return f"Each row is one {node} record: {_YES_OR_NO[on]}"
        case JoinDecision(column):
            return f"{column.part} is joined by {column.header}"
        case GeneratedIdsDecision(on):
            return f"Number the rows as cases: {_YES_OR_NO[on]}"
        case LabelDecision(column, on):
            return f"{column} tells a case's rows apart: {_YES_OR_NO[on]}"
        case CarryDecision(column, on):
            return f"Carry {column} along: {_YES_OR_NO[on]}"
        case FormulaDecision(name, formula, target):
            return (
                f"{name} is not derived"
                if formula is None
                else f"{name} is derived for {target or 'the table'}"
            )
        case FilterDecision(formula):
            return "Only the rows that fit a formula are kept" if formula else "Every row is kept"
        case CohortDecision(name):
            return f"The cohort is called {name or 'after its file'}"
        case PrefixDecision(on):
            return f"Put the cohort's name before each identifier: {_YES_OR_NO[on]}"
        case ParentsDecision(on):
            return f"Create missing parent records: {_YES_OR_NO[on]}"
        case CheckDecision(check, on):
            return f"Accept the check {check}: {_YES_OR_NO[on]}"
        case PoolDecision(run, on):
            return f"Pool with run {run}: {_YES_OR_NO[on]}"
    return decision.topic


def describe_step(decisions: list[Decision], *, hide_cells: bool = False) -> str:
    more = f", and {len(decisions) - 1:,} more" if decisions[1:] else ""
    return describe(decisions[0], hide_cells=hide_cells) + more


def describe_entry(entry: Entry, history: History, *, hide_cells: bool = False) -> str:
    """`history` is that of the entry's run."""
    if entry.decision:
        return describe(entry.decision, hide_cells=hide_cells)
    if entry.action == Action.FORGET:
        forgotten = history.entries[bisect_left(history.entries, entry.step, key=lambda other: other.id)]
        decisions = [forgotten.decision] if forgotten.decision else []
    else:
        decisions = history.decisions_of(entry.step)
    return f"{entry.action.capitalize()}: {describe_step(decisions, hide_cells=hide_cells)}"


def local_time(stamp: str) -> str:
    return f"{datetime.fromisoformat(stamp).astimezone():%Y-%m-%d %H:%M}"
