"""Any file or DataFrame becomes a table."""

import os
import stat
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ssm_local.core.errors import SsmError
from ssm_local.core.watch import Watch
from ssm_local.tables.read.decoding import holds_unicode
from ssm_local.tables.read.delimited import read_delimited
from ssm_local.tables.read.spacers import without_spacers
from ssm_local.tables.table import ReadOptions, Table

# A file's first bytes tell its format: many a `.xls` file is text.
_SIGNATURES = {
    b"PK\x03\x04": ".xlsx",
    b"\xd0\xcf\x11\xe0": ".xlsx",
    b"PAR1\x15": ".parquet",
    b"$FL2@": ".sav",
    b"$FL3@": ".sav",
    b"<stata_dta>": ".dta",
    b"HEADER RECORD*******LIB": ".xpt",
}
_STATISTICAL = (".dta", ".por", ".sas7bdat", ".sav", ".xpt")
_R_DATA = (".rda", ".rdata", ".rds")
_PORTABLE = b"SPSS PORT FILE"  # It follows the name of a character set.


def read_table(source: object, options: ReadOptions | None = None) -> Table:
    """Read a path, or a DataFrame: pandas, or anything with the Arrow C stream interface."""
    options = options or ReadOptions()
    if not isinstance(source, str | os.PathLike):
        from ssm_local.tables.read.frames import read_frame

        return without_spacers(read_frame(source))
    watch = Watch(path := Path(source))
    with watch.reading():
        table = replace(without_spacers(_read_file(path, options)), name=name_of(path))
    if table.held_rows is not None:
        return replace(table, watch=watch)
    return replace(table, watch=watch, batches=lambda positions: watch.over(table.batches(positions)))


def is_workbook(path: Path) -> bool:
    return _format_of(path) == ".xlsx"


def name_of(path: Path) -> str:
    """The file's name as text that can be stored and shown, whatever bytes it is made of."""
    return path.name.encode(errors="replace").decode()


def _read_file(path: Path, options: ReadOptions) -> Table:
    suffix = _format_of(path)
    if options.transposed and suffix not in ("", ".xlsx"):
        raise SsmError(f"{path.name} names its own columns. Only text or a workbook can be transposed.")
    if suffix == ".xlsx":
        from ssm_local.tables.read.workbook import read_workbook

        return read_workbook(path, options)
    if suffix in _R_DATA:
        from ssm_local.tables.read.r_data import read_r_data

        return read_r_data(path, options)
    if options.sheet is not None:
        raise SsmError(f"{path.name} is not a workbook, so it has no sheet {options.sheet!r}.")
    if suffix == ".parquet":
        from ssm_local.tables.read.parquet import read_parquet

        return read_parquet(path)
    if suffix in _STATISTICAL:
        from ssm_local.tables.read.statistical import read_statistical

        return read_statistical(path, suffix, options)
    return read_delimited(path, options)


def _format_of(path: Path) -> str:
    """The suffix that the file's format usually has, or "" for text."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise SsmError(f"{path} is {'a folder' if path.is_dir() else 'a pipe or a device'}, not a file.")
        with path.open("rb") as file:
            start = file.read(80)
    except OSError as error:
        raise SsmError(f"Cannot read {path}: {error.strerror}.") from None
    if not start:
        raise SsmError(f"{path.name} is empty.")
    for signature, suffix in _SIGNATURES.items():
        if start.startswith(signature):
            return suffix
    suffix = ".por" if _PORTABLE in start else path.suffix.lower()
    return suffix if suffix in (".parquet", *_STATISTICAL, *_R_DATA) else ""


def shared_options(source: object, options: ReadOptions | None) -> ReadOptions | None:
    """Options that were given for several files. Their encoding is not meant for one that is Unicode."""
    if options and options.encoding and isinstance(source, str | os.PathLike):
        with suppress(SsmError):  # It is not text.
            if holds_unicode(Path(source)):
                return replace(options, encoding=None)
    return options
