"""Whatever is given as a mapping becomes a full mapping, an answered workbook, a run or pairs."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from collections.abc import Mapping as Lookup
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from ssm_local.api.codebooks import beside
from ssm_local.api.frames import Frame, is_frame, path_of
from ssm_local.api.run import Run
from ssm_local.core.errors import ArgumentError, SsmError
from ssm_local.core.files import StrPath
from ssm_local.core.status import Status
from ssm_local.mapping.mapping import Mapping, Pair
from ssm_local.mapping.mapping_file import is_full_mapping, read_mapping
from ssm_local.mapping.pairs_file import read_pairs
from ssm_local.mapping.plan import Plan
from ssm_local.tables.read.files import is_workbook, read_table, shared_options
from ssm_local.tables.read.to_text import spell
from ssm_local.tables.table import ReadOptions

if TYPE_CHECKING:
    from ssm_local.clinician.reading import Answered

Pairs = Lookup[str, str | Sequence[str] | None] | Iterable[Pair | tuple[str, str | None]]
MappingSource = StrPath | Pairs | Frame | Run | Plan | Mapping | None
Given: TypeAlias = "Mapping | Answered | Run | Sequence[Pair] | None"

_WHAT_TO_PASS = (
    "A mapping is a file's path, a dict from headers to variables, a list of (header, variable) pairs, a "
    "DataFrame with the columns source and target, or the result of `match` or `plan`."
)


def read_given(mapping: MappingSource, options: ReadOptions | None = None) -> Given:
    if mapping is None or isinstance(mapping, Mapping | Run):
        return mapping
    if isinstance(mapping, Plan):
        return mapping.mapping
    if isinstance(mapping, str | os.PathLike):
        return _read_file(Path(mapping), options)
    if is_frame(mapping) and getattr(mapping, "ndim", 2) == 2:
        return read_pairs(mapping)
    listed: object = mapping.items() if hasattr(mapping, "items") else mapping
    if not isinstance(listed, Iterable) or isinstance(listed, bytes):
        raise ArgumentError(f"{_WHAT_TO_PASS} This is of type {type(mapping).__name__}.")
    return tuple(pair for number, entry in enumerate(listed, 1) for pair in _pairs(number, entry))


def each_mapping(mappings: MappingSource | Sequence[MappingSource]) -> list[MappingSource]:
    """One mapping, or one for each table, as a list. Pairs are told from a list of mappings by their form."""
    given: object = mappings
    if given is None:
        return []
    is_one = isinstance(given, str | bytes) or hasattr(given, "items") or is_frame(given)
    listed: list[Any] = [given] if is_one or not isinstance(given, Iterable) else list(given)
    if listed and all(isinstance(each, Pair) or _is_pair(each) for each in listed):
        listed = [listed]
    # What can be gone through only once is read now.
    return [list(each) if hasattr(each, "__next__") else each for each in listed]


def is_mapping(source: object, options: ReadOptions | None) -> bool:
    """Whether what was given as a table is a mapping, whose lines would be pooled as patients."""
    from ssm_local.clinician.record import ANSWER, FIXED

    path = path_of(source)
    if isinstance(source, Run | Plan | Mapping | dict) or (path and is_full_mapping(path)):
        return True
    try:
        headers = [each.key.header for each in read_table(source, shared_options(source, options)).columns]
    except SsmError:  # It is told when the table is read.
        return False
    return headers[:2] == ["source", "target"] or {*headers} >= {ANSWER, *FIXED}


def pairs_of(run: Run) -> list[Pair]:
    """As in the file that `match` writes: what is in review stays so, and nothing becomes a decision."""
    return [
        Pair(m.key.name, m.target or "", m.key.occurrence, m.status != Status.REVIEW or not m.target, m)
        for m in run.columns
    ]


def _read_file(path: Path, options: ReadOptions | None) -> Given:
    if is_full_mapping(path):
        return read_mapping(path)
    if is_workbook(path):
        from ssm_local.clinician.reading import read_answered

        if answered := read_answered(path, beside(path, options)):
            return answered
    return read_pairs(path, beside(path, options))


def _is_pair(entry: object) -> bool:
    return isinstance(entry, tuple | list) and len(entry) == 2 and isinstance(entry[0], str | int)


def _pairs(number: int, entry: object) -> list[Pair]:
    if isinstance(entry, Pair):
        return [entry]
    if isinstance(entry, tuple | list) and _is_pair(entry):
        targets = entry[1] if isinstance(entry[1], tuple | list) else [entry[1]]
        names = ["" if str(each) in ("None", "nan", "<NA>") else each for each in targets or [""]]
        if all(isinstance(name, str) for name in names):
            return [Pair(spell(entry[0]), name) for name in names]
    raise ArgumentError(f"{_WHAT_TO_PASS} Item {number} is no header with its variable.")
