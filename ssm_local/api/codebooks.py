"""Reading a table together with the codebook that describes it."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from ssm_local.core.errors import SsmError
from ssm_local.core.files import StrPath
from ssm_local.core.watch import Watch
from ssm_local.tables.read.files import read_table
from ssm_local.tables.table import ReadOptions, Table

TableSource = StrPath | Any  # A file, or a DataFrame.


def read_source(
    source: TableSource, options: ReadOptions | None = None, codebook: StrPath | None = None
) -> Table:
    """With no source, or the codebook itself as the source, its variables are columns with no rows."""
    if codebook is None:
        if source is None:
            raise SsmError("Give a table, or a codebook to match alone.")
        return read_table(source, options)
    from ssm_local.api.dictionaries import check_dictionary
    from ssm_local.standards.codebook import as_table, describe

    path = Path(codebook)
    if source is None or (isinstance(source, str | os.PathLike) and Path(source).resolve() == path.resolve()):
        with (watch := Watch(path)).reading():
            table = as_table(check_dictionary(path, options=options))
        return replace(table, name=path.resolve().name, path=path, watch=watch)
    return describe(read_table(source, options), check_dictionary(path))
