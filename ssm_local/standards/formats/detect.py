"""Any file or folder becomes a standard: this tells the formats apart."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

from ssm_local.core.errors import SsmError
from ssm_local.core.limited_files import files_in
from ssm_local.core.remedies import option
from ssm_local.core.text import one_line
from ssm_local.standards.formats.assemble import Dictionary, Format, assemble, some_of
from ssm_local.standards.formats.data_table import read_data_table
from ssm_local.standards.formats.documents import SUFFIXES, Documents, Entries, entries
from ssm_local.standards.formats.frictionless import is_frictionless, read_frictionless
from ssm_local.standards.formats.json_schema import (
    gen3_nodes,
    gen3_schemas,
    is_json_schema,
    read_gen3,
    read_json_schemas,
)
from ssm_local.standards.formats.linkml import is_linkml, read_linkml
from ssm_local.standards.formats.omop import is_omop, read_omop
from ssm_local.standards.formats.redcap import is_redcap, read_redcap
from ssm_local.standards.formats.sheet import read_sheet
from ssm_local.standards.formats.sheet_roles import find_roles, heads_a_dictionary
from ssm_local.standards.graph import unparsed
from ssm_local.standards.standard import Standard
from ssm_local.tables.read.files import read_table
from ssm_local.tables.read.rows import first_rows, rows_of
from ssm_local.tables.table import ReadOptions, Table

MOST_SHEETS = 500
_WIDEST_DICTIONARY = 100
_LONGEST_TITLE = 10  # Rows.
_ROWS_EXAMINED = 500
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet", ".sav", ".dta", ".sas7bdat", ".xpt")

_Reader = Callable[[str], Dictionary]  # Given the node of the variables that name none.


def read_standard(path: Path, options: ReadOptions | None = None) -> Standard:
    """`options` are for a file that is a table."""
    options = options or ReadOptions()
    if path.is_dir():
        return assemble(_read_folder(path, options), path.resolve().name, path.resolve().name)
    if path.suffix.lower() in SUFFIXES:
        file = path.resolve()
        dictionary = _read_documents([file], Documents(file.parent))
    else:
        dictionary = _read_tables(_sheets(path, options))
    if dictionary is None:
        raise SsmError(f"{path.name} is not a JSON Schema, Gen3, Frictionless or LinkML schema.")
    return assemble(dictionary, path.name, path.stem)


def _read_folder(folder: Path, options: ReadOptions) -> Dictionary:
    if dictionary := _read_documents(files_in(folder, SUFFIXES), Documents(folder)):
        return dictionary
    if tables := {path.stem: _under_its_title(path, options) for path in files_in(folder, _TABLE_SUFFIXES)}:
        return _read_tables(tables)
    raise SsmError(f"{folder} holds no schema, dictionary or table.")


def _read_documents(paths: Sequence[Path], documents: Documents) -> Dictionary | None:
    files = {path: entries(documents.load(path)) for path in paths}
    dictionary = _read_schemas(files, documents)
    if dictionary and (repeated := documents.repeated_keys):
        dictionary.notes.append(f"Keys given twice, of which the last was kept: {some_of(repeated)}.")
    return dictionary


def _read_schemas(files: dict[Path, Entries], documents: Documents) -> Dictionary | None:
    nodes, version = gen3_nodes(files)
    if nodes:
        return _with_schemas(read_gen3(nodes, documents, version), list(files), documents.folder)
    if tables := {path: document for path, document in files.items() if is_frictionless(document)}:
        return read_frictionless(tables, documents)
    if schemas := {path.stem: document for path, document in files.items() if is_json_schema(document)}:
        return read_json_schemas(schemas, documents)
    if models := {path: document for path, document in files.items() if is_linkml(document)}:
        return read_linkml(models, documents)
    return None


def _with_schemas(dictionary: Dictionary, paths: list[Path], folder: Path) -> Dictionary:
    """Without sound schemas, a Gen3 dictionary still serves for matching and for a table."""
    try:
        dictionary.schemas = unparsed(gen3_schemas(paths, folder)[0])
    except SsmError as error:
        dictionary.notes.append(f"No submission can be written: {error}")
    return dictionary


def _sheets(path: Path, options: ReadOptions) -> dict[str, Table]:
    """The file's table or, of a workbook, every sheet that is a dictionary."""
    first = _under_its_title(path, options)
    found: dict[str, Table] = {}
    if options.sheet is None and len(first.sheets) > 1:
        if len(first.sheets) > MOST_SHEETS:
            raise SsmError(
                f"{path.name} has more than the limit of {MOST_SHEETS} sheets. Choose a {option('sheet')}."
            )
        for sheet in first.sheets:
            try:
                table = _under_its_title(path, replace(options, sheet=sheet))
            except SsmError:  # A cover, or an empty sheet. The note below names it.
                continue
            if _dictionary_reader(table):
                found[sheet] = replace(table, notes=table.notes[1:])
    if found and (others := {sheet: None for sheet in first.sheets if sheet not in found}):
        sheet, table = next(iter(found.items()))
        note = (
            f"Sheets that were not read as dictionaries: {some_of(others)}. Choose one with "
            f"{option('sheet')}."
        )
        found[sheet] = replace(table, notes=(*table.notes, note))
    return found or {path.stem: first}


def _under_its_title(path: Path, options: ReadOptions) -> Table:
    """A dictionary is all words, so only its headers tell them from a title above them."""
    table = read_table(path, options)
    taken = table.layout.header_row
    if options.header_row or not taken or len(table.columns) > _WIDEST_DICTIONARY:
        return table
    if not heads_a_dictionary(_headers(table)) and any(
        map(heads_a_dictionary, first_rows(table, _LONGEST_TITLE))
    ):
        for row in range(taken + 1, taken + 1 + _LONGEST_TITLE):
            with suppress(SsmError):  # The row is empty.
                lower = read_table(path, replace(options, header_row=row))
                if heads_a_dictionary(_headers(lower)):
                    return lower
    return table


def _read_tables(tables: dict[str, Table]) -> Dictionary:
    """The dictionaries among the tables or, with none, the tables of data. Several become nodes."""
    readers = {name: reader for name, table in tables.items() if (reader := _dictionary_reader(table))}
    names = list(readers or tables)
    dictionaries = []
    for name in names:
        node = one_line(name) if len(names) > 1 else ""
        dictionaries.append(readers[name](node) if readers else read_data_table(tables[name], node))
    notes = [note for name in names for note in tables[name].notes]
    if others := {name: None for name in tables if name not in names}:
        notes.append(f"Files that are not dictionaries: {some_of(others)}.")
    formats = {dictionary.format for dictionary in dictionaries}
    return Dictionary(
        formats.pop() if len(formats) == 1 else Format.SHEET,
        chain.from_iterable(dictionary.variables for dictionary in dictionaries),
        {node: about for dictionary in dictionaries for node, about in dictionary.node_descriptions.items()},
        notes=notes + [note for dictionary in dictionaries for note in dictionary.notes],
    )


def _headers(table: Table) -> list[str]:
    return [column.key.header for column in table.columns]


def _dictionary_reader(table: Table) -> _Reader | None:
    headers = _headers(table)
    if len(headers) > _WIDEST_DICTIONARY:
        return None
    if is_redcap(headers):
        return lambda _: read_redcap(headers, rows_of(table))
    if (path := table.path) and is_omop(headers):
        return lambda _: read_omop(path, headers, rows_of(table))
    if roles := find_roles(headers, first_rows(table, _ROWS_EXAMINED)):
        return lambda node: read_sheet(headers, roles, rows_of(table), node)
    return None
