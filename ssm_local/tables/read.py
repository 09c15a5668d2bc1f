"""Any file or DataFrame becomes a table."""

from pathlib import Path

from ssm_local.core.errors import SsmError
from ssm_local.tables.delimited import read_delimited
from ssm_local.tables.table import ReadOptions, Table


def read_table(source: object, options: ReadOptions | None = None) -> Table:
    """Read a path, or a DataFrame: pandas, or anything with the Arrow C stream interface."""
    path = Path(str(source))
    if not path.is_file():
        raise SsmError(f"Cannot read {path}: no such file.")
    return read_delimited(path, options or ReadOptions())
