"""The decisions that a newer version of the standard has left with nothing to stand on."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import chain

import msgspec

from ssm_local.decisions.decision import (
    AboutLink,
    CellDecision,
    ColumnDecision,
    ConstantDecision,
    Decision,
    LinkDecision,
)
from ssm_local.decisions.sealing import value_for
from ssm_local.mapping.mapping import Mapping
from ssm_local.mapping.renames import NamesInUse
from ssm_local.matching.result import ColumnMatch
from ssm_local.standards.standard import PermissibleValue, Standard, Variable
from ssm_local.tables.table import ColumnKey


def spelt_out(value: PermissibleValue) -> str:
    return f"{value.value} = {value.label}" if value.label else value.value


def with_label(decision: Decision, standard: Standard) -> Decision:
    """A decision keeps a code with its label, so that a code which changes its meaning is noticed."""
    if not isinstance(decision, CellDecision | ConstantDecision) or not (
        variable := standard.find(decision.target)
    ):
        return decision
    given = (value for value in variable.values if value.value == decision.value)
    return msgspec.structs.replace(decision, value=next(map(spelt_out, given), decision.value))


def value_meant(answer: str, variable: Variable) -> str | None:
    """The value that a stored answer gives, or None if the variable no longer permits it."""
    live = [value for value in variable.values if not value.retired]
    if labelled := next((value for value in live if value.label and spelt_out(value) == answer), None):
        return labelled.value
    known = {value.value.casefold() for value in live}
    parts = answer.split("|") if variable.is_array and answer.casefold() not in known else [answer]
    twins = dict(variable.former_values)
    parts = [twins.get(part.strip()) or part for part in parts]
    is_permitted = not variable.values or all(part.strip().casefold() in known for part in parts)
    return "|".join(parts) if is_permitted else None


def named_as_in_use(
    decisions: Iterable[Decision], matches: Sequence[ColumnMatch], start: Mapping, standard: Standard
) -> list[Decision]:
    """A decision about a renamed variable takes the name under which its column feeds that variable."""
    decisions, fed = list(decisions), defaultdict[ColumnKey, list[str]](list)
    own = {match.key: match.target for match in matches}
    own |= {d.column: d.target for d in decisions if isinstance(d, ColumnDecision)}
    besides = [(d.column, d.target) for d in decisions if isinstance(d, LinkDecision) and d.on]
    for column, target in (*((link.column, link.target) for link in start.links), *own.items(), *besides):
        fed[column] += [target] if target else []
    given = (constant.target for constant in start.constants)
    in_any_column = NamesInUse([*given, *chain(*fed.values())], standard)

    def named(decision: Decision) -> Decision:
        if isinstance(decision, ConstantDecision):
            return msgspec.structs.replace(decision, target=in_any_column(decision.target))
        if not isinstance(decision, AboutLink):
            return decision
        name = NamesInUse(fed[decision.column], standard)
        if isinstance(decision, LinkDecision):
            return msgspec.structs.replace(decision, own=name(decision.own))
        return msgspec.structs.replace(decision, target=name(decision.target))

    return list(map(named, decisions))


def is_outdated(decision: Decision, standard: Standard) -> bool:
    """Whether its variable, or the permissible value that it gives, is gone."""
    match decision:
        case CellDecision(value=None) | ConstantDecision(value=None) | LinkDecision(on=False):
            return False
        case CellDecision() | ConstantDecision():
            # Empty where only the table can tell which value it was.
            given = value_for(decision, "") if isinstance(decision, CellDecision) else decision.value
            variable = standard.find(decision.target)
            return not variable or bool(given and not value_meant(given, variable))
        case ColumnDecision(target=str(target)) | AboutLink(target=target):
            return not standard.find(target)
    return False


def outdated(decisions: Collection[Decision], standard: Standard) -> list[Decision]:
    """Those about a link that a later decision on its column has replaced are left out."""
    fed = {d.column: d.target for d in decisions if isinstance(d, ColumnDecision)}
    besides = {(d.column, d.target) for d in decisions if isinstance(d, LinkDecision) and d.on}

    def is_in_force(decision: Decision) -> bool:
        if isinstance(decision, LinkDecision):
            return fed.get(decision.column, decision.own) == decision.own
        if not isinstance(decision, AboutLink) or (decision.column, decision.target) in besides:
            return True
        return fed.get(decision.column, decision.target) == decision.target

    return [decision for decision in decisions if is_outdated(decision, standard) and is_in_force(decision)]
