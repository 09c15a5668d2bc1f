"""Gives a standard its profile, checked against its dictionary, and each variable its unit and quantity."""

import re
from dataclasses import fields, replace
from fnmatch import translate
from typing import Any

import msgspec

from ssm_local.cells.lexicon import phrases
from ssm_local.cells.stated_units import compound_units
from ssm_local.cells.units import LAST_WORD_ONLY, TIMES, convertible, unit_named, unit_spelt, units_in_header
from ssm_local.core.text import fold, words
from ssm_local.standards.profile import ID, Roles, StandardProfile, declared_profile
from ssm_local.standards.standard import Quantity, Standard, ValueType, Variable
from ssm_local.standards.table_profile import fits

_RECOGNIZED = ("sdtm", "omop")
_OF_NUMBERS = ("unit", "quantity", "takes_dates", "plausible", "usual", "capped")
_TYPES = {field.name: field.type for field in fields(Variable)}


def with_profile(standard: Standard, name: str = "") -> Standard:
    """With no name, the profile is the one that suits the dictionary."""
    declared = declared_profile(name or _suiting(standard))
    case = next((node for node in declared.graph.case if node in standard.schemas), "")
    if declared.writer and not case:
        note = f"No node is called {' or '.join(declared.graph.case)}, so no submission can be written."
        return with_profile(replace(standard, notes=(*standard.notes, note)), "plain")
    rules = list(map(_Rule, declared.variables))
    variables = tuple(_described(variable, rules) for variable in standard.variables)
    profile = msgspec.structs.replace(declared, roles=_roles(declared.roles, standard, case))
    notes = standard.notes
    if declared.names_all_exist and (lacking := _lacking(declared, standard)):
        notes += (f"The dictionary lacks these, so their rules do not apply: {', '.join(lacking)}.",)
    return replace(standard, variables=variables, profile=profile, notes=notes)


def _suiting(standard: Standard) -> str:
    if standard.schemas:
        return "gen3"
    nodes = {variable.node for variable in standard.variables}
    for name in _RECOGNIZED if "" not in nodes else ():
        marks = declared_profile(name).tables.recognized_by
        if all(any(fits(variable, (mark,)) for variable in standard.variables) for mark in marks):
            return name
    return "tables" if len(nodes) > 1 and "" not in nodes else "plain"


class _Rule:
    def __init__(self, declared: dict[str, Any]) -> None:
        self.names = declared["names"]
        self.fits = re.compile("|".join(map(translate, self.names))).match
        self.gives = {k: msgspec.convert(value, _TYPES[k]) for k, value in declared.items() if k != "names"}


def _described(variable: Variable, rules: list[_Rule]) -> Variable:
    name = "_".join(words(variable.name))
    given: dict[str, Any] = {}
    for rule in rules:
        if rule.fits(name) or variable.id in rule.names:
            given |= rule.gives
    label = variable.label
    if variable.type == ValueType.TEXT and label.endswith(")") and unit_spelt(label.rpartition("(")[2]):
        variable = replace(variable, type=ValueType.NUMBER)  # A text field labelled `Age (years)`.
    if not variable.is_numeric:
        given = {key: value for key, value in given.items() if key not in _OF_NUMBERS}
        return replace(variable, **given) if given else variable
    if "unit" not in given:
        given["unit"] = _stated_unit(variable)
    if "age" in name.split("_") and given["unit"] in ("days", "months", "years"):
        given.setdefault("quantity", Quantity.AGE)
    elif given.get("quantity") == Quantity.INTERVAL and variable.maximum == 0:
        given["quantity"] = Quantity.AGE  # Counted backwards, as days to birth are.
    return replace(variable, **given)


def _stated_unit(variable: Variable) -> str:
    """The unit that the dictionary declares, or else that the name, the label or the description states."""
    if fold(variable.unit) in phrases("no_unit"):
        return ""
    if variable.unit and (spelt := unit_spelt(variable.unit)):
        return unit_named(spelt, convertible("per day")) or spelt
    texts = map(
        compound_units,
        [variable.unit] if variable.unit else (variable.name, variable.label, variable.description),
    )
    for compounds, rest in texts:
        if len(compounds) == 1 and (smoked := units_in_header(rest, ("cigarettes", "packs"))):
            return unit_spelt(f"{smoked[0]} {compounds[0]}".removesuffix(" per day")) or ""
        if compounds and not variable.unit:
            return compounds[0] if len(compounds) == 1 else ""
    if variable.unit:
        return variable.unit
    name, text = words(variable.name), fold(f"{variable.label} {variable.description}")
    if "per" in name:
        return ""
    last = [word for word in name[1:][-1:] if word not in {*LAST_WORD_ONLY, *TIMES}]
    bracketed = re.findall(r"(?<!\w)[(\[](?:in )?(°?[a-zμ% ]+)[)\]]", text)
    stated = re.findall(r"\b(?:in(?! number)|number of|measured as) ((?:degrees |°)?[a-z]{2,})\b", text)
    spoken = (*last, *bracketed, *(word for word in stated if word not in LAST_WORD_ONLY))
    return next(filter(None, map(unit_spelt, spoken)), "percent" if "percent" in name else "")


def _roles(declared: Roles, standard: Standard, case: str) -> Roles:
    """Each role in full. One that may be filled on several nodes gets them all."""
    found: dict[str, Any] = {}
    for role, names in msgspec.structs.asdict(declared).items():
        if isinstance(names, tuple):
            found[role] = tuple(variable.id for variable in standard.variables if variable.name in names)
        elif variable := standard.find(names):
            found[role] = variable.id
    if case:
        found["case_id"] = f"{case}.{ID}"
    return Roles(**found)


def _lacking(declared: StandardProfile, standard: Standard) -> list[str]:
    named: list[object] = []
    for names in msgspec.structs.astuple(declared.roles):
        named += names if isinstance(names, tuple) else [names]
    for rule in declared.variables:
        named += [*rule["names"], *rule.get("gives", ()), rule.get("unit_in")]
    for check in declared.checks.values():
        named += [
            *check.variables,
            *check.says,
            *check.lacks,
            *check.near,
            *check.plus,
            check.below,
            check.above,
        ]
    exact = {name for name in named if name and isinstance(name, str) and "*" not in name}
    return sorted(name for name in exact if not standard.find(name))
