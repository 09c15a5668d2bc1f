"""Reads a data model for Sage's schematic, such as HTAN's. Each component is a node."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from ssm_local.core.text import one_line
from ssm_local.standards.formats.assemble import Dictionary
from ssm_local.standards.formats.declared import bounds_of
from ssm_local.standards.formats.sheet import Sheet
from ssm_local.standards.formats.sheet_roles import Role, roles_by_headers
from ssm_local.standards.formats.sheet_variable import variable_of
from ssm_local.standards.formats.value_lists import Permitted
from ssm_local.standards.standard import PermissibleValue, Variable

_HEADERS = {"attribute", "validvalues", "dependson"}
_TYPE_RULES = ("int", "num", "float", "str", "date", "url")
_ANCHORS = {"match": "^(?:{})", "fullmatch": "^(?:{})$"}  # By the function of `re` that a rule names.


class _Attribute(NamedTuple):
    variable: Variable
    depends_on: list[str]
    parent: str

    @property
    def leads_to(self) -> list[str]:
        return [*self.depends_on, *(value.value for value in self.variable.values)]


def is_schematic(sheet: Sheet) -> bool:
    return not sheet.given and set(sheet.plain) >= _HEADERS


def read_schematic(sheet: Sheet, dictionary: Dictionary) -> Iterator[Variable]:
    attributes = {found.variable.name: found for found in _attributes(sheet) if found.variable.name}
    mentioned = {name for attribute in attributes.values() for name in attribute.leads_to}
    components = {
        name: attribute
        for name, attribute in attributes.items()
        if attribute.depends_on and ("Component" in attribute.depends_on or name not in mentioned)
    }
    placed = set(components)

    def share_borrowed(node: str) -> float:
        """A name that components share is shown on the first, so those that own their attributes lead."""
        names = components[node].depends_on
        return sum(name not in attributes or attributes[name].parent != node for name in names) / len(names)

    for node in sorted(components, key=share_borrowed):
        component = components[node]
        dictionary.node_descriptions[node] = component.variable.description
        for name, is_direct in _columns(component, attributes, components).items():
            placed.add(name)
            if name in attributes:
                variable = attributes[name].variable
                yield replace(variable, node=node, required=variable.required and is_direct)
            else:
                dictionary.leave_out("Attributes that are used and not defined", name)
    parents = {attribute.parent for attribute in attributes.values()}
    for name, attribute in attributes.items():
        if name in placed:
            continue
        if components and not attribute.variable.values and (name in parents or name in mentioned):
            dictionary.note("Read as classes or as values, not variables", name)
        elif not attribute.depends_on:
            yield attribute.variable


def _columns(
    component: _Attribute, attributes: Mapping[str, _Attribute], components: Mapping[str, _Attribute]
) -> dict[str, bool]:
    """Its attributes, and whether each is always asked for. A value or an attribute may call for more."""
    found = dict.fromkeys(component.depends_on, True)
    for name in (waiting := list(found)):
        if name in attributes and name not in components:
            own = attributes[name]
            callers = [own, *(attributes[v.value] for v in own.variable.values if v.value in attributes)]
            for further in (n for c in callers if c.variable.name not in components for n in c.depends_on):
                if further not in found:
                    found[further] = False
                    waiting.append(further)
    return found


def _attributes(sheet: Sheet) -> Iterator[_Attribute]:
    roles = roles_by_headers(sheet.plain, {})
    for cells in sheet.rows:
        said = dict(zip(sheet.plain, map(str.strip, cells), strict=True))
        row = [cells[roles[role]].strip() if role in roles else "" for role in Role]
        rules = {
            words[0]: words[1:]
            for rule in said.get("validationrules", "").split("::")
            if (words := rule.split())
        }
        row[Role.TYPE] = row[Role.TYPE] or next((rule for rule in rules if rule in _TYPE_RULES), "")
        row[Role.PATTERN] = said.get("pattern", "")
        if len(regex := rules.get("regex", [])) > 1 and "warning" not in regex[2:]:
            row[Role.PATTERN] = _ANCHORS.get(regex[0], "{}").format(regex[1])
        values = tuple(map(PermissibleValue, _listed(said["validvalues"])))
        bounds = bounds_of(*[*rules.get("inRange", []), "", ""][:2])
        variable = variable_of(row, Permitted(values, bounds, is_complete=bool(values)))
        variable = replace(variable, is_array="list" in rules or row[Role.TYPE].endswith("list"))
        yield _Attribute(variable, _listed(said["dependson"]), one_line(said.get("parent")))


def _listed(cell: str) -> list[str]:
    return [name for name in map(one_line, cell.split(",")) if name]
