"""Decisions and their history, in words."""

from bisect import bisect_left
from datetime import datetime

from ssm_local.decisions.decision import Action, Decision, Entry, Topic
from ssm_local.decisions.history import History
from ssm_local.decisions.sealing import answer_for

DECIMAL_MARKS = {".": "decimal point", ",": "decimal comma"}
_A_CELL = "a cell"
_HIDDEN = "(hidden)"


def describe(decision: Decision, *, hide_cells: bool = False) -> str:
    topic, answer, column, target, item, cell, other = decision
    name = target.rpartition(".")[2]
    cell = f"'{cell}'" if cell and not hide_cells else _A_CELL
    match topic:
        case Topic.COLUMN:
            return f"{column} → {answer or 'no match'}"
        case Topic.NOTE:
            return f"{column}: note: {_HIDDEN if hide_cells else answer}" if answer else f"{column}: no note"
        case Topic.KEEP:
            return f"{column}: {'may be shared' if answer else 'held back'}"
        case Topic.LINK:
            return f"{column} {'also feeds' if answer else 'does not feed'} {target}"
        case Topic.GROUP:
            return f"{column} → {name}: record group {answer or 'none'}"
        case Topic.CONDITION:
            return f"{column} → {name}: {'only' if answer else 'no longer only'} where {other} is {cell}"
        case Topic.CELL:
            value = answer_for(decision, "itself")
            value = _HIDDEN if hide_cells else value or "left empty"
            return f"{column} → {name}: {cell} is {value}"
        case Topic.UNIT:
            unit, _, reading = (answer or "").removesuffix(":.").partition(":")
            return f"{column} → {name}: unit: {unit}{reading and ', '}{DECIMAL_MARKS.get(reading, reading)}"
        case Topic.SEVERAL:
            return f"{column} → {name}: several values: {answer or ''}"
        case Topic.CASE_KEY | Topic.INDEX_DATE:
            return f"The {topic} is {other}{f' ({answer})' if answer else ''}"
        case Topic.CONSTANT:
            where = f"{target} ({item})" if item else target
            return f"No constant for {where}" if answer is None else f"Constant: {where} = {answer or 'null'}"
        case Topic.SITE | Topic.PROJECT:
            return f"The {topic} is {answer or 'not set'}"
    setting = {
        Topic.RECORD_PER_ROW: f"Each row is one {item} record",
        Topic.CREATE_PARENTS: "Create missing parent records",
        Topic.CHECK: f"Accept the check {item}",
        Topic.POOL: f"Pool with run {item}",
    }[topic]
    return f"{setting}: {answer or 'no'}"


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
