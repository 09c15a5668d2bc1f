"""Reads the OMOP Common Data Model's field-level CSV, with the table-level one if it lies beside it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ssm_local.core.limited_files import inside
from ssm_local.core.text import letters, one_line
from ssm_local.standards.formats.assemble import Dictionary, Format
from ssm_local.standards.formats.sheet import read_sheet
from ssm_local.standards.formats.sheet_roles import Role
from ssm_local.tables.read.files import read_table
from ssm_local.tables.read.rows import rows_of

_HEADERS = {
    Role.NODE: "cdmtablename",
    Role.NAME: "cdmfieldname",
    Role.REQUIRED: "isrequired",
    Role.TYPE: "cdmdatatype",
    Role.DESCRIPTION: "userguidance",
}


def is_omop(headers: Sequence[str]) -> bool:
    return set(_HEADERS.values()) <= set(map(letters, headers))


def read_omop(path: Path, headers: Sequence[str], rows: Sequence[Sequence[str]]) -> Dictionary:
    plain = [letters(header) for header in headers]
    dictionary = read_sheet(headers, {role: plain.index(header) for role, header in _HEADERS.items()}, rows)
    # A name that SQL reserves is written in quotes.
    variables = (replace(variable, name=variable.name.strip('"')) for variable in dictionary.variables)
    return Dictionary(Format.OMOP, variables, _table_descriptions(path))


def _table_descriptions(field_level: Path) -> dict[str, str]:
    path = field_level.with_name(field_level.name.replace("Field_Level", "Table_Level"))
    if path == field_level or not path.is_file():
        return {}
    table = read_table(inside(path.parent, path))
    plain = [letters(column.key.header) for column in table.columns]
    rows = (dict(zip(plain, map(one_line, row), strict=True)) for row in rows_of(table))
    found = {row.get(_HEADERS[Role.NODE], ""): row.get("tabledescription", "") for row in rows}
    return {node: about for node, about in found.items() if about != "NA"}
