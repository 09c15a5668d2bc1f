"""Reads the OMOP Common Data Model's field-level CSV, with the table-level one if it lies beside it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ssm_local.core.limited_files import inside
from ssm_local.core.text import letters, one_line
from ssm_local.standards.formats.assemble import Dictionary
from ssm_local.standards.formats.sheet import Sheet
from ssm_local.standards.formats.sheet_roles import Role, roles_by_headers
from ssm_local.standards.formats.variable_sheet import read_variables
from ssm_local.standards.standard import Variable
from ssm_local.tables.read.files import read_table
from ssm_local.tables.read.rows import rows_of

_TABLE = "cdmtablename"
_HEADERS = {_TABLE, "cdmfieldname", "isrequired", "cdmdatatype", "userguidance"}


def is_omop(headers: Sequence[str]) -> bool:
    return set(map(letters, headers)) >= _HEADERS


def read_omop(sheet: Sheet, dictionary: Dictionary) -> Iterator[Variable]:
    if sheet.table.path:
        dictionary.node_descriptions |= _table_descriptions(sheet.table.path)
    roles = roles_by_headers(sheet.plain, {})
    # The files spell a table in capitals where they point to it.
    nodes = {node.casefold(): node for node in sheet.cells(roles[Role.NODE], sheet.rows)}
    for variable in read_variables(sheet, roles, "", dictionary):
        parent = nodes.get(variable.foreign_table.casefold(), variable.foreign_table)
        # A name that SQL reserves is written in quotes.
        yield replace(variable, name=variable.name.strip('"'), foreign_table=parent)


def _table_descriptions(field_level: Path) -> dict[str, str]:
    path = field_level.with_name(field_level.name.replace("Field_Level", "Table_Level"))
    if path == field_level or not path.is_file():
        return {}
    table = read_table(inside(path.parent, path))
    plain = [letters(column.key.header) for column in table.columns]
    rows = (dict(zip(plain, map(one_line, row), strict=True)) for row in rows_of(table))
    found = {row.get(_TABLE, ""): row.get("tabledescription", "") for row in rows}
    return {node: about for node, about in found.items() if about != "NA"}
