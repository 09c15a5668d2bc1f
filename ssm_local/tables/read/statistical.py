"""SAS, SPSS and Stata files, with their labels."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyreadstat

from ssm_local.core.errors import SsmError
from ssm_local.core.remedies import option
from ssm_local.tables.arrays import batch_of, text_array
from ssm_local.tables.read.crash_probe import try_apart
from ssm_local.tables.read.layout import name_columns
from ssm_local.tables.read.limits import bounded, check_unpacked, check_width
from ssm_local.tables.read.to_text import spell
from ssm_local.tables.table import ReadOptions, Table

READERS = {
    ".dta": pyreadstat.read_dta,
    ".sas7bcat": pyreadstat.read_sas7bcat,
    ".sas7bdat": pyreadstat.read_sas7bdat,
    ".sav": pyreadstat.read_sav,
    ".xpt": pyreadstat.read_xport,
}
BATCH_CELLS = 4_000_000
_BYTES_PER_CELL = 64  # A wider cell counts as several.
_TRIAL = """
import pyreadstat
with contextlib.suppress(Exception):
    getattr(pyreadstat, "{reader}")(sys.argv[1], metadataonly=True, output_format="dict")
"""


def read_statistical(path: Path, suffix: str, options: ReadOptions) -> Table:
    if try_apart(_TRIAL.format(reader=READERS[suffix].__name__), path, path.stat().st_size).returncode:
        raise _unreadable(path, suffix)
    _, about = _read(path, suffix, options, metadataonly=True)
    names = about.column_names
    check_width(path.name, len(names))
    if not names or not all(names):
        raise _unreadable(path, suffix)
    check_unpacked(path.name, path.stat().st_size, (about.number_rows or 0) * len(names))
    value_labels = (
        _catalog_labels(path, about, options) if suffix == ".sas7bdat" else about.variable_value_labels
    )
    columns = tuple(
        replace(
            column, value_labels={spell(code): label for code, label in value_labels.get(name, {}).items()}
        )
        for name, column in zip(
            names, name_columns(names, [[label or "" for label in about.column_labels]]), strict=True
        )
    )

    def batches(positions: Sequence[int]) -> Iterator[pa.RecordBatch]:
        wanted = [names[position] for position in positions]
        cells = sum(1 + about.variable_storage_width.get(name, 0) // _BYTES_PER_CELL for name in wanted)
        size = max(1, BATCH_CELLS // max(1, cells))
        for start in count(0, size):
            values, _ = _read(path, suffix, options, usecols=wanted, row_offset=start, row_limit=size)
            batch = batch_of([text_array(list(map(spell, values[name]))) for name in wanted], positions)
            if batch.num_rows:
                yield batch
            if batch.num_rows < size:
                return

    return Table(
        path.name,
        path,
        columns,
        ReadOptions(encoding=options.encoding),
        lambda positions: bounded(path, batches(positions)),
    )


def _read(path: Path, suffix: str, options: ReadOptions, **arguments: object) -> tuple[Any, Any]:
    try:
        values, about = READERS[suffix](
            str(path), output_format="dict", encoding=options.encoding, **arguments
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError):
        raise _unreadable(path, suffix) from None
    return values, about


def _unreadable(path: Path, suffix: str) -> SsmError:
    return SsmError(f"{path.name} is a damaged {suffix} file, or needs its {option('encoding')} named.")


def _catalog_labels(path: Path, about: Any, options: ReadOptions) -> dict[str, Any]:
    """SAS keeps value labels in a catalog beside the file."""
    for catalog in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")):
        if catalog.is_file():
            formats = _read(catalog, ".sas7bcat", options)[1].value_labels
            return {name: formats.get(used, {}) for name, used in about.variable_to_label.items()}
    return {}
