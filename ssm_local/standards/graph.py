"""How the GDC's nodes hang together."""

from typing import NamedTuple

from ssm_local.standards.formats.gdc import links
from ssm_local.standards.standard import Standard, Variable

CASE = "case"
# Where a node may hang from several, the parent that asks least of a clinical table comes first.
_PARENT_ORDER = (CASE, "diagnosis", "sample", "follow_up", "portion", "analyte", "aliquot", "slide")


class Parent(NamedTuple):
    node: str
    link: str  # The property that points to it, such as `diagnoses`.
    one_each: bool  # Whether the parent has one such record at most.


def parent_of(standard: Standard, node: str) -> Parent | None:
    """The node's link towards the case. None for the case itself, and for nodes outside its tree."""
    options = [link for link in links(standard.schemas.get(node, {})) if link["target_type"] in _PARENT_ORDER]
    if not options:
        return None
    link = min(options, key=lambda link: (not link["required"], _PARENT_ORDER.index(link["target_type"])))
    return Parent(link["target_type"], link["name"], link["multiplicity"] == "one_to_one")


def ancestors(standard: Standard, node: str) -> list[str]:
    found: list[str] = []
    while (parent := parent_of(standard, node)) and parent.node not in found:
        found.append(node := parent.node)
    return found


def is_one_per_case(standard: Standard, node: str) -> bool:
    parent = parent_of(standard, node)
    return (node == CASE and standard.is_gdc) or (
        parent is not None and parent.node == CASE and parent.one_each
    )


def describes_every_case(standard: Standard, node: str) -> bool:
    """Whether constants alone make a record. A treatment, say, needs a cell to show that there was one."""
    return not standard.is_gdc or node == "diagnosis" or is_one_per_case(standard, node)


def not_reported(variable: Variable) -> str | None:
    return next(
        (
            v.value
            for v in variable.values
            if (v.label or v.value).lower() == "not reported" and not v.retired
        ),
        None,
    )


def is_nullable(standard: Standard, variable: Variable) -> bool:
    definition = standard.schemas.get(variable.node, {}).get("properties", {}).get(variable.name, {})
    return any("null" in option.get("type", ()) for option in (definition, *definition.get("oneOf", ())))
