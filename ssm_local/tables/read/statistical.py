"""SAS, SPSS and Stata files, with their labels."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyreadstat

from ssm_local.core.errors import SsmError
from ssm_local.core.remedies import option
from ssm_local.tables.arrays import batch_of, text_array
from ssm_local.tables.questions import GuessedEncodingError
from ssm_local.tables.read.crash_probe import try_apart
from ssm_local.tables.read.decoding import foreign_words
from ssm_local.tables.read.layout import name_columns
from ssm_local.tables.read.limits import bounded, check_unpacked, check_width
from ssm_local.tables.read.to_text import spell
from ssm_local.tables.table import ReadOptions, Table

READERS = {
    ".dta": pyreadstat.read_dta,
    ".por": pyreadstat.read_por,
    ".sas7bcat": pyreadstat.read_sas7bcat,
    ".sas7bdat": pyreadstat.read_sas7bdat,
    ".sav": pyreadstat.read_sav,
    ".xpt": pyreadstat.read_xport,
}
BATCH_CELLS = 4_000_000
_BYTES_PER_CELL = 64  # A wider cell counts as several.
_WITH_MISSING_CODES = (".dta", ".sas7bdat", ".sav")
# Families of display formats, of which pyreadstat knows only some members.
_DATE_FORMAT = re.compile(
    r"%-?t?d|(WORDDAT|WEEK(DAT|DAY|[UVW])|NLDATE|EURDF(D[DENW]|M[NY]|W)|MONYY|MONNAME|MONTH|YYMM|YYMON|YYQ|MMYY"
    r"|YEAR|QTR|DOWNAME|JULIAN|JULDAY|MINGUO|NENGO|MOYR|QYR|WKYR)"
)
_DATETIME_FORMAT = re.compile(
    r"%-?t[cC]($|.*(DD|dd|YY|yy))|(NLDATM|EURDFDT|DT(MONYY|WKDATX|YEAR)|[EB]8601D[NXZ])"
)
_STATA_MONTHS = re.compile(r"%-?tm")  # Since January 1960.
_STATA_IN_UNICODE = re.compile(rb"<stata_dta><header><release>(?!117)")
_OLD_STATA_ENCODING = "cp1252"  # What pyreadstat assumes.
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

    formats = list(filter(None, set(about.original_variable_types.values())))
    settings: dict[str, object] = {
        "extra_date_formats": list(filter(_DATE_FORMAT.match, formats)),
        "extra_datetime_formats": list(filter(_DATETIME_FORMAT.match, formats)),
        **({"user_missing": True} if suffix in _WITH_MISSING_CODES else {}),
    }

    def batches(positions: Sequence[int]) -> Iterator[pa.RecordBatch]:
        wanted = [names[position] for position in positions]
        cells = sum(1 + about.variable_storage_width.get(name, 0) // _BYTES_PER_CELL for name in wanted)
        size = max(1, BATCH_CELLS // max(1, cells))
        for start in count(0, size):
            values, read = _read(
                path, suffix, options, usecols=wanted, row_offset=start, row_limit=size, **settings
            )
            arrays = [
                text_array(_cells(values[name], name, read, value_labels.get(name, {}))) for name in wanted
            ]
            batch = batch_of(arrays, positions)
            if batch.num_rows:
                yield batch
            if batch.num_rows < size:
                return

    table = Table(
        path.name,
        path,
        columns,
        ReadOptions(encoding=options.encoding),
        lambda positions: bounded(path, batches(positions)),
    )
    if suffix != ".dta" or options.encoding or _is_stata_in_unicode(path):
        return table
    first, _ = _read(path, suffix, options, row_limit=1 + BATCH_CELLS // 100 // len(names))
    question = GuessedEncodingError(path, _OLD_STATA_ENCODING, foreign_words(f"{columns}\n{first}"))
    return table.with_question(question) if question.sample else replace(table, questions=(question,))


def _is_stata_in_unicode(path: Path) -> bool:
    """Before version 14, Stata wrote the machine's own encoding, and did not name it."""
    with path.open("rb") as file:
        return bool(_STATA_IN_UNICODE.match(file.read(40)))


def _cells(values: list[Any], name: str, about: Any, labels: dict[Any, str]) -> list[str]:
    """A code that the file declares missing becomes its label, such as `Unknown`, or else is empty."""
    stored, ranges = about.readstat_variable_types[name], about.missing_ranges.get(name, ())
    in_months = _STATA_MONTHS.match(about.original_variable_types[name] or "")
    letters = about.missing_user_values.get(name, ())  # Such as Stata's `.a`.
    if not (ranges or letters or in_months or stored == "float"):
        return list(map(spell, values))

    def cell(value: Any) -> str:
        if value is None:
            return ""
        if value in letters or any(_is_within(value, each["lo"], each["hi"]) for each in ranges):
            return labels.get(value, "")
        if in_months:
            return f"{1960 + int(value) // 12}-{int(value) % 12 + 1:02}"
        is_short = stored == "float" and isinstance(value, float)
        return spell(float(str(np.float32(value))) if is_short else value)

    return list(map(cell, values))


def _is_within(value: Any, low: Any, high: Any) -> bool:
    return type(value) is type(low) and bool(low <= value <= high)


def _read(path: Path, suffix: str, options: ReadOptions, **arguments: object) -> tuple[Any, Any]:
    if suffix != ".por":  # That format has a character table of its own.
        arguments["encoding"] = options.encoding
    try:
        values, about = READERS[suffix](str(path), output_format="dict", **arguments)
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
