"""One choice of a REDCap checkbox, in a column of its own, for a variable that takes several values."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from ssm_local.core.status import Status
from ssm_local.tables.cells import TRUTHS, is_missing
from ssm_local.tables.table import Column
from ssm_local.values.digits import plain_code
from ssm_local.values.lexicon import EXACT
from ssm_local.values.value_map import CellMapping

NOT_TICKED = "a box that is not ticked"
_BY_CODE = re.compile(r"\w+?___(\w+)")
_BY_LABEL = re.compile(r"\(choice=(.+)\)$")


def ticked(cell: str) -> bool | None:
    return TRUTHS.get(plain_code(cell).lower())


def choice_of(column: Column, cells: Collection[str]) -> str:
    """What a tick means under `race___2` or `Race (choice=Asian)`: its label, or else its code, or ""."""
    header = column.key.header.strip()[:1000]
    by_code, by_label = _BY_CODE.fullmatch(header), _BY_LABEL.search(header)
    if not (by_code or by_label) or any(ticked(cell) is None and not is_missing(cell) for cell in cells):
        return ""
    label = "".join(column.labels[:1])
    if by_label := by_label or _BY_LABEL.search(label):
        return by_label[1]
    return label.rpartition(": ")[2] or (re.sub(r"^_", "-", by_code[1]) if by_code else "")


def boxes(cells: Collection[str], choice: CellMapping) -> Iterator[CellMapping]:
    """A tick gives what the choice does, and any other cell nothing."""
    for cell in filter(None, cells):
        if ticked(cell):
            yield replace(choice, raw=cell)
        else:
            yield CellMapping(cell, None, Status.NO_MATCH, EXACT, NOT_TICKED)
