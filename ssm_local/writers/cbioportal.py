"""The files of a cBioPortal study."""

import re
from collections.abc import Iterable, Iterator

from ssm_local.core.errors import SsmError
from ssm_local.core.text import spreadsheet_safe
from ssm_local.destinations.filling import each
from ssm_local.destinations.table_set import OwnTable, TableSet

_IDENTIFIER = re.compile(r"[A-Za-z0-9_-]+")


def study_files(tables: TableSet) -> dict[str, Iterable[bytes]]:
    if not _IDENTIFIER.fullmatch(study := tables.project):
        raise SsmError("The project is the study's identifier, so it takes letters, digits, _ and - alone.")
    types = {text.lower() for text in tables.records["study"].columns["type_of_cancer"].tolist()}
    files = {
        "meta_study.txt": _meta(
            type_of_cancer=types.pop() if len(types) == 1 else "mixed",
            cancer_study_identifier=study,
            name=study,
            description=f"The clinical data of {study}.",
            add_global_case_list="true",
        )
    }
    for kind in ("patient", "sample"):
        files[f"meta_clinical_{kind}.txt"] = _meta(
            cancer_study_identifier=study,
            genetic_alteration_type="CLINICAL",
            datatype=f"{kind.upper()}_ATTRIBUTES",
            data_filename=f"data_clinical_{kind}.txt",
        )
        files[f"data_clinical_{kind}.txt"] = _data(tables.records[kind])
    return files


def _meta(**entries: str) -> Iterable[bytes]:
    return [f"{key}: {value}\n".encode() for key, value in entries.items()]


def _data(table: OwnTable) -> Iterator[bytes]:
    variables = [v for v in table.variables if (table.columns[v.name] != "").any()]
    preamble = (
        [_field(v.label or v.name) for v in variables],
        [_field(v.description or v.name) for v in variables],
        ["NUMBER" if v.is_numeric else "STRING" for v in variables],
        ["1"] * len(variables),
    )
    yield from (("#" + "\t".join(line) + "\n").encode() for line in preamble)
    yield ("\t".join(variable.name for variable in variables) + "\n").encode()
    for line in zip(*(each(table.columns[variable.name], _field) for variable in variables), strict=True):
        yield ("\t".join(line) + "\n").encode()


def _field(text: str) -> str:
    """The importer knows no quotes, so a text stays on its line and in its column."""
    text = re.sub(r"[\t\r\n\v\f\x85\u2028\u2029]+", " ", text)
    return f"'{text}" if text.startswith('"') else spreadsheet_safe(text)
