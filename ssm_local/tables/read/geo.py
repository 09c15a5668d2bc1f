"""The samples of a GEO series matrix. Its table of measurements is not read."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from ssm_local.core.errors import SsmError
from ssm_local.tables.read.in_memory import table_of_rows
from ssm_local.tables.read.layout import name_columns
from ssm_local.tables.read.limits import check_held, check_width
from ssm_local.tables.read.stray_quotes import split_at_tabs
from ssm_local.tables.table import ReadOptions, Table

_SAMPLE = "!Sample_"
_KEY = "geo_accession"
_NOTE = "Read the samples of a GEO series matrix. Its measurements were not read."


def is_series_matrix(text: str) -> bool:
    return text.lstrip('"').startswith(("!Series_", _SAMPLE))


def read_series_matrix(path: Path, blocks: Iterable[str], layout: ReadOptions) -> Table:
    lines = list(_sample_lines(path, blocks))
    if not lines or len({len(cells) for _, cells in lines}) > 1:
        raise SsmError(f"{path.name} is a GEO series matrix whose {_SAMPLE} lines are missing or uneven.")
    samples = range(len(lines[0][1]))
    columns: dict[str, list[list[str]]] = defaultdict(lambda: [[] for _ in samples])
    for name, cells in sorted(lines, key=lambda line: line[0] != _KEY):
        is_characteristic = name.startswith("characteristics")
        if is_characteristic or name == _KEY or name.startswith("source_name") or len(set(cells)) > 1:
            for sample, cell in enumerate(cells):
                header, value = _characteristic(name, cell) if is_characteristic else (name, cell)
                if value:
                    check_held(path.name, len(columns) * len(samples))
                    columns[header][sample].append(value)
    check_width(path.name, len(columns))
    rows = [["; ".join(values[sample]) for values in columns.values()] for sample in samples]
    return table_of_rows(path, name_columns(list(columns)), rows, layout, (_NOTE,))


def _sample_lines(path: Path, blocks: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
    held = 0
    for line in (line for block in blocks for line in block.split("\n")):
        name, *cells = split_at_tabs(line)
        if name.startswith("!series_matrix_table_begin"):
            return
        if name.startswith(_SAMPLE) and cells:
            check_held(path.name, held := held + len(cells))
            yield name.removeprefix(_SAMPLE), cells


def _characteristic(line_name: str, cell: str) -> tuple[str, str]:
    """`age: 50` names its own column: a sample that lacks one characteristic has the next in its place."""
    name, colon, value = (part.strip() for part in cell.partition(":"))
    if not (name and colon):
        return line_name, cell.strip()
    channel = line_name.rpartition("_")[2]
    return (name if channel == "ch1" else f"{name} ({channel})"), value
