"""Any file or folder becomes a standard: this tells the formats apart."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

from ssm_local.core.errors import SsmError
from ssm_local.core.limited_files import files_in
from ssm_local.core.remedies import option
from ssm_local.standards.formats.assemble import Dictionary, Format, assemble, some_of
from ssm_local.standards.formats.data_table import read_data_table
from ssm_local.standards.formats.dbgap import is_dbgap, read_dbgap
from ssm_local.standards.formats.documents import SUFFIXES, Documents, Entries, entries
from ssm_local.standards.formats.frictionless import is_frictionless, read_frictionless
from ssm_local.standards.formats.json_schema import (
    gen3_nodes,
    gen3_schemas,
    is_json_schema,
    read_gen3,
    read_json_schemas,
)
from ssm_local.standards.formats.lectern import is_lectern, read_lectern
from ssm_local.standards.formats.linkml import is_linkml, read_linkml
from ssm_local.standards.formats.odm import is_odm, read_odm
from ssm_local.standards.formats.sheet import Columns, Sheet, under_its_title
from ssm_local.standards.formats.workbook import lists_variables, read_sheets
from ssm_local.standards.formats.xml_files import parse_xml
from ssm_local.standards.graph import unparsed
from ssm_local.standards.standard import Standard
from ssm_local.tables.questions import GuessedEncodingError
from ssm_local.tables.read.files import shared_options
from ssm_local.tables.table import ReadOptions

MOST_SHEETS = 500
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet", ".sav", ".dta", ".sas7bdat", ".xpt")


def read_standard(path: Path, options: ReadOptions | None = None, columns: Columns | None = None) -> Standard:
    """`options` and `columns` are for a file that is a table. See `left_out` before the result is used."""
    options, columns = options or ReadOptions(), columns or {}
    if path.is_dir():
        return assemble(_read_folder(path, options, columns), path.resolve().name, path.resolve().name)
    if path.suffix.lower() in SUFFIXES:
        file = path.resolve()
        dictionary = _read_documents([file], Documents(file.parent))
        kinds = "a JSON Schema, Gen3, Frictionless, Lectern or LinkML schema"
    elif path.suffix.lower() == ".xml":
        dictionary, kinds = _read_xml([path]), "Define-XML, ODM or a dbGaP data dictionary"
    else:
        return assemble(_read_file(path, options, columns), path.name, path.stem)
    if dictionary is None:
        raise SsmError(f"{path.name} is not {kinds}.")
    return assemble(dictionary, path.name, path.stem)


def _read_folder(folder: Path, options: ReadOptions, columns: Columns) -> Dictionary:
    schemas = _read_documents(files_in(folder, SUFFIXES), Documents(folder))
    if dictionary := schemas or _read_xml(files_in(folder, (".xml",))):
        return dictionary
    paths = files_in(folder, _TABLE_SUFFIXES)
    if not (
        sheets := [
            Sheet(path.stem, under_its_title(path, shared_options(path, options) or options), columns)
            for path in paths
        ]
    ):
        raise SsmError(f"{folder} holds no schema, dictionary or table.")
    return _with_guess(
        read_sheets(sheets) if any(map(lists_variables, sheets)) else _read_data(sheets), sheets
    )


def _read_xml(paths: Sequence[Path]) -> Dictionary | None:
    roots = {path.stem: parse_xml(path) for path in paths}
    if studies := list(filter(is_odm, roots.values())):
        return read_odm(studies)
    tables = {name: root for name, root in roots.items() if is_dbgap(root)}
    return read_dbgap(tables) if tables else None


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
    if any(map(is_lectern, files.values())):
        return read_lectern(files, documents)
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


def _read_file(path: Path, options: ReadOptions, columns: Columns) -> Dictionary:
    """A sheet that is chosen still takes its code lists from the others."""
    table = under_its_title(path, options)
    first = Sheet(table.layout.sheet or path.stem, table, columns)
    is_chosen, names = options.sheet is not None, table.sheets
    if len(names) > MOST_SHEETS and not is_chosen:
        raise SsmError(
            f"{path.name} has more than the limit of {MOST_SHEETS} sheets. Choose a {option('sheet')}."
        )
    sheets = {table.layout.sheet: first}
    if len(names) <= MOST_SHEETS and (not is_chosen or lists_variables(first)):
        for_others = replace(options, header_row=None) if is_chosen else options
        for name in set(names) - {table.layout.sheet}:
            with suppress(SsmError):  # A cover, or an empty sheet. A note names it.
                sheets[name] = Sheet(name, under_its_title(path, replace(for_others, sheet=name)), columns)
    if not any(map(lists_variables, sheets.values())):
        return _with_guess(_read_data([first]), [first])
    in_order = [sheets[name] for name in names if name in sheets] or [first]
    unreadable = [name for name in names if name not in sheets]
    return _with_guess(read_sheets(in_order, unreadable, first if is_chosen else None), [first])


def _with_guess(dictionary: Dictionary, sheets: Sequence[Sheet]) -> Dictionary:
    questions = filter(None, (sheet.table.question(GuessedEncodingError) for sheet in sheets))
    dictionary.guessed_encoding = next((question.guess for question in questions), "")
    return dictionary


def _read_data(sheets: Sequence[Sheet]) -> Dictionary:
    """Several tables become nodes."""
    parts = [read_data_table(sheet.table, sheet.name if len(sheets) > 1 else "") for sheet in sheets]
    notes = chain(*(sheet.table.notes for sheet in sheets), *(part.notes for part in parts))
    return Dictionary(Format.DATA_TABLE, chain(*(part.variables for part in parts)), notes=list(notes))
