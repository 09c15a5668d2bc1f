"""The decisions that a newer version of the standard has left with nothing to stand on."""

from collections.abc import Iterable

from ssm_local.standards.standard import Standard
from ssm_local.store.decision import Decision, Topic
from ssm_local.store.sealing import answer_for


def is_outdated(decision: Decision, standard: Standard) -> bool:
    """Whether its variable, or the permissible value that it gives, is gone."""
    target = decision.answer if decision.topic == Topic.COLUMN else decision.target
    if not target or not decision.answer:
        return False
    variable = standard.find(target)
    if not variable:
        return True
    given = answer_for(decision, "")  # Empty where only the table can tell which value it was.
    if decision.topic not in (Topic.CELL, Topic.CONSTANT) or not given or not variable.values:
        return False
    live = {value.value.casefold() for value in variable.values if not value.retired}
    values = given.split("|") if variable.is_array and decision.topic == Topic.CONSTANT else [given]
    return any(value.strip().casefold() not in live for value in values)


def outdated(decisions: Iterable[Decision], standard: Standard) -> list[Decision]:
    """Those about a link that a later decision on its column has replaced are left out."""
    decisions = list(decisions)
    moved = {d.column: d.answer for d in decisions if d.topic == Topic.COLUMN}
    besides = {(d.column, d.target) for d in decisions if d.topic == Topic.LINK and d.answer}
    return [
        decision
        for decision in decisions
        if is_outdated(decision, standard)
        if not decision.target
        or moved.get(decision.column, decision.target) == decision.target
        or (decision.column, decision.target) in besides
    ]
