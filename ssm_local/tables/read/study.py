"""Several files or sheets become one table, whose rows are those of each part in turn."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ssm_local.core.errors import ArgumentError, SsmError
from ssm_local.core.remedies import option
from ssm_local.tables.read.files import is_workbook, name_of, read_table, shared_options
from ssm_local.tables.table import ReadOptions, Table, in_part

if TYPE_CHECKING:
    import pyarrow as pa

TABLE_ENDINGS = (
    *(".csv", ".tsv", ".tab", ".txt", ".dat", ".gz", ".parquet"),
    *(".xlsx", ".xlsm", ".xls", ".xlsb", ".ods", ".sav", ".zsav", ".dta", ".sas7bdat", ".xpt"),
    *(".por", ".rds", ".rda", ".rdata"),
)


class Study:
    """The parts of one study, to give in place of a table: `Study("a.xlsx")` or `Study(labs=frame, ...)`.

    A workbook gives each of its data sheets, and a folder each of its tables. A keyword names its part.
    """

    def __init__(self, *files: str | os.PathLike[str], **named: Any) -> None:
        if not files and not named:
            raise SsmError("A study needs at least one file.")
        if not all(isinstance(file, str | os.PathLike) for file in files):
            raise ArgumentError("Name each part that is no file, as in `Study(patients=frame, labs=other)`.")
        self.files, self.named = tuple(map(Path, files)), named

    def options(self, options: ReadOptions | None = None) -> ReadOptions:
        """With these options, its first file stands for all its files."""
        return replace(options or ReadOptions(), study=tuple(str(file.resolve()) for file in self.files[1:]))


def read_parts(study: Study, options: ReadOptions) -> tuple[list[Table], list[str]]:
    """The parts, each under its own name, and notes on what was passed over."""
    if options.sheet is not None:
        raise SsmError(f"A study takes every data sheet, so it takes no {option('sheet')}.")
    options, parts, notes = replace(options, study=None), [], []
    for path in (file for given in study.files for file in _files_in(given)):
        table = read_table(path, shared_options(path, options))
        if not (is_workbook(path) and table.sheets[1:]):
            parts.append(_named(table, name_of(path).removesuffix(".gz").rsplit(".", 1)[0] or name_of(path)))
            continue
        from ssm_local.tables.read.workbook import data_sheets

        sheets = data_sheets(path, options) or [str(table.layout.sheet)]
        for sheet in sheets:
            part = table if sheet == table.layout.sheet else read_table(path, replace(options, sheet=sheet))
            parts.append(_named(replace(part, notes=part.notes[1:], watch=table.watch), sheet.strip()))
        if others := [repr(sheet) for sheet in table.sheets if sheet not in sheets]:
            notes.append(f"Passed over the sheets that seem to hold no data: {', '.join(others)}.")
    parts += [_named(read_table(source, options), name) for name, source in study.named.items()]
    names = [part.name for part in parts]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise SsmError(f"Two parts are called {twice!r}. Rename one, or pool them as studies of their own.")
    return parts, notes


def as_one_table(study: Study, parts: Sequence[Table], notes: Sequence[str]) -> Table:
    homes = [(part, column) for part in parts for column in part.columns]

    def batches(positions: Sequence[int]) -> Iterator["pa.RecordBatch"]:
        from ssm_local.tables.arrays import batch_of, text_array

        for part in parts:
            own = [position for position in positions if homes[position][0] is part]
            for batch in part.batches([homes[position][1].position for position in own] or [0]):
                cells, empty = dict(zip(own, batch.columns, strict=False)), text_array([""] * batch.num_rows)
                yield batch_of([cells.get(position, empty) for position in positions], positions)

    first = study.files[0] if study.files and not study.named else None
    return Table(
        name_of(first.resolve()) if first else "study",
        first,
        tuple(replace(column, position=position) for position, (_, column) in enumerate(homes)),
        study.options(),
        batches,
        notes=(
            f"Read a study of these parts: {', '.join(part.name for part in parts)}.",
            *notes,
            *(in_part(part.name, note) for part in parts for note in part.notes),
        ),
        questions=tuple(question for part in parts for question in part.questions),
        parts=tuple(parts),
    )


def _files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = [file for file in sorted(path.glob("[!.~]*")) if file.suffix.lower() in TABLE_ENDINGS]
    if not files:
        raise SsmError(f"{path} holds no table.")
    return files


def _named(table: Table, name: str) -> Table:
    columns = tuple(replace(column, key=column.key._replace(part=name)) for column in table.columns)
    return replace(table, name=name, columns=columns)
