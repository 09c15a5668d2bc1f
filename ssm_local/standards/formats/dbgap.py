"""Reads the `data_dict.xml` files that dbGaP publishes. Several become nodes."""

from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element

from ssm_local.core.text import one_line
from ssm_local.standards.formats.assemble import Dictionary, Format
from ssm_local.standards.formats.sheet_roles import Role
from ssm_local.standards.formats.sheet_variable import variable_of
from ssm_local.standards.formats.value_lists import Permitted
from ssm_local.standards.formats.xml_files import text_of
from ssm_local.standards.standard import PermissibleValue, Variable

_TAGS = {
    Role.NAME: "name",
    Role.DESCRIPTION: "description",
    Role.TYPE: "type",
    Role.UNIT: "unit",
    Role.MINIMUM: "logical_min",
    Role.MAXIMUM: "logical_max",
}


def is_dbgap(root: Element) -> bool:
    return root.tag == "data_table" and root.find("variable/name") is not None


def read_dbgap(roots: Mapping[str, Element]) -> Dictionary:
    """`roots` are under their files' names, such as `phs1.v1.pht2.v1.Subjects.data_dict`."""
    names = [name.partition(".data_dict")[0].rpartition(".")[2] for name in roots]
    nodes = [""] if len(roots) == 1 else names if len(set(names)) == len(names) else list(roots)
    tables = dict(zip(map(one_line, nodes), roots.values(), strict=True))
    variables = (variable for node, root in tables.items() for variable in _variables(node, root))
    return Dictionary(
        Format.DBGAP, variables, {node: text_of(r, "description") for node, r in tables.items()}
    )


def _variables(node: str, root: Element) -> Iterator[Variable]:
    keys = {one_line(key.text) for key in root.findall("unique_key")}
    for element in root.findall("variable"):
        row = [text_of(element, _TAGS[role]) if role in _TAGS else "" for role in Role]
        row[Role.NODE], row[Role.KEY] = node, "yes" * (row[Role.NAME] in keys)
        listed = ((value.get("code"), one_line(value.text)) for value in element.findall("value"))
        values = tuple(PermissibleValue(code or said, label=said if code else "") for code, said in listed)
        yield variable_of(row, Permitted(values))
