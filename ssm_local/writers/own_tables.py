"""Writes a standard's own tables to a folder, in one of the formats that its profile names."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from ssm_local import __version__
from ssm_local.core.errors import SsmError
from ssm_local.core.text import delimited_field
from ssm_local.destinations.filling import each
from ssm_local.destinations.table_set import OwnTable, TableSet
from ssm_local.standards.standard import Standard
from ssm_local.standards.table_profile import fits
from ssm_local.writers.cbioportal import study_files
from ssm_local.writers.export_folder import Files, write_folder
from ssm_local.writers.xport import Field, xport


def format_of(standard: Standard, chosen: str | None) -> str:
    formats = standard.profile.tables.formats
    if chosen and chosen not in formats:
        known = f"only as {' or '.join(formats)}" if formats else "in one format only"
        raise SsmError(f"{standard.name} is exported {known}.")
    return chosen or next(iter(formats), "")


def write_tables(
    tables: TableSet, folder: Path, chosen: str | None, inputs: Iterable[Path | None], *, complete: bool
) -> list[Path]:
    """The files of an earlier export to the folder go, in whichever format they were."""
    if not tables.is_valid:
        raise SsmError("The submission is not valid, so it is not written.")
    standard = tables.standard
    files = _FORMATS[format_of(standard, chosen)](tables)
    manifest = {
        "project": tables.project,
        "dictionary": f"{standard.name} {standard.version}",
        "written_by": f"ssm-local {__version__}",
        "complete": complete,
        "rows": {node: len(table) for node, table in tables.records.items()},
        "records": list(files),
    }
    ours = {
        f"{stem}.{kind}" for stem in _stems(standard).values() for kind in standard.profile.tables.formats
    }
    write_folder(folder, files, json.dumps(manifest, indent=2) + "\n", ours, list(inputs))
    return [folder / name for name in files]


def _stems(standard: Standard) -> dict[str, str]:
    """A name for each table's file, which any system takes and which stays within the folder."""
    stems: dict[str, str] = {}
    for node in dict.fromkeys(variable.node for variable in standard.variables):
        stem = re.sub(r"[^\w-]+", "_", node.lower())[:100].strip("_-") or "table"
        while stem in stems.values() or re.fullmatch(r"con|prn|aux|nul|com\d|lpt\d", stem):
            stem += "_"
        stems[node] = stem
    return stems


def _csv_files(tables: TableSet) -> Files:
    stems = _stems(tables.standard)
    return {f"{stems[node]}.csv": _csv(table) for node, table in tables.records.items()}


def _csv(table: OwnTable) -> Iterator[bytes]:
    yield (",".join(delimited_field(variable.name, ",") for variable in table.variables) + "\n").encode()
    columns = (
        each(table.columns[v.name], partial(delimited_field, delimiter=",", guarded=not v.values))
        for v in table.variables
    )
    yield from ((",".join(line) + "\n").encode() for line in zip(*columns, strict=True))


def _xpt_files(tables: TableSet) -> Files:
    standard, stems, files = tables.standard, _stems(tables.standard), Files()
    numbers = standard.profile.tables.numbers
    for node, table in tables.records.items():
        fields = [
            Field(v.name, v.label or v.description, v.is_numeric or fits(v, numbers), table.columns[v.name])
            for v in table.variables
        ]
        files[f"{stems[node]}.xpt"] = xport(node, standard.node_descriptions.get(node, ""), fields)
    return files


_FORMATS: dict[str, Callable[[TableSet], Files]] = {
    "csv": _csv_files,
    "xpt": _xpt_files,
    "cbioportal": study_files,
}
