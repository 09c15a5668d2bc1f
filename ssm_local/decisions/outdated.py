"""The decisions that a newer version of the standard has left with nothing to stand on."""

from collections.abc import Iterable

from ssm_local.decisions.decision import Decision, Topic
from ssm_local.decisions.sealing import answer_for
from ssm_local.standards.standard import PermissibleValue, Standard, Variable

_GIVE_A_VALUE = (Topic.CELL, Topic.CONSTANT)


def spelt_out(value: PermissibleValue) -> str:
    return f"{value.value} = {value.label}" if value.label else value.value


def with_label(decision: Decision, standard: Standard) -> Decision:
    """A decision keeps a code with its label, so that a code which changes its meaning is noticed."""
    variable = standard.find(decision.target) if decision.topic in _GIVE_A_VALUE else None
    given = (value for value in (variable.values if variable else ()) if value.value == decision.answer)
    return decision._replace(answer=next(map(spelt_out, given), decision.answer))


def value_meant(answer: str, variable: Variable) -> str | None:
    """The value that a stored answer gives, or None if the variable no longer permits it."""
    live = [value for value in variable.values if not value.retired]
    if labelled := next((value for value in live if value.label and spelt_out(value) == answer), None):
        return labelled.value
    known = {value.value.casefold() for value in live}
    parts = answer.split("|") if variable.is_array and answer.casefold() not in known else [answer]
    return answer if not variable.values or all(part.strip().casefold() in known for part in parts) else None


def is_outdated(decision: Decision, standard: Standard) -> bool:
    """Whether its variable, or the permissible value that it gives, is gone."""
    target = decision.answer if decision.topic == Topic.COLUMN else decision.target
    if not target or decision.answer is None:
        return False
    variable = standard.find(target)
    given = answer_for(decision, "")  # Empty where only the table can tell which value it was.
    return not variable or bool(
        decision.topic in _GIVE_A_VALUE and given and not value_meant(given, variable)
    )


def outdated(decisions: Iterable[Decision], standard: Standard) -> list[Decision]:
    """Those about a link that a later decision on its column has replaced are left out."""
    decisions = list(decisions)
    fed = {d.column: d.answer for d in decisions if d.topic == Topic.COLUMN}
    besides = {(d.column, d.target) for d in decisions if d.topic == Topic.LINK and d.answer}

    def is_in_force(decision: Decision) -> bool:
        own = decision.item if decision.topic == Topic.LINK else decision.target
        is_besides = decision.topic != Topic.LINK and (decision.column, own) in besides
        return not own or is_besides or fed.get(decision.column, own) == own

    return [decision for decision in decisions if is_outdated(decision, standard) and is_in_force(decision)]
