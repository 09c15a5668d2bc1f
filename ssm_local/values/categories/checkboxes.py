"""One choice of a REDCap checkbox, in a column of its own."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from ssm_local.cells.answers import truth
from ssm_local.cells.lexicon import phrases
from ssm_local.cells.missing import is_missing
from ssm_local.cells.numbers import plain_code
from ssm_local.core.status import Status
from ssm_local.core.text import fold
from ssm_local.standards.standard import Variable
from ssm_local.tables.table import Column
from ssm_local.values.categories.value_names import EXACT
from ssm_local.values.value_map import CellMapping

_LONGEST_HEADER = 1000
_BY_CODE = re.compile(r"\w+___\w+")
_BY_LABEL = re.compile(r"\(choice=(.+)\)$")


def ticked(cell: str) -> bool | None:
    return truth(plain_code(cell))


def is_checkbox(header: str) -> bool:
    return bool(_BY_CODE.fullmatch(header := header.strip()[:_LONGEST_HEADER]) or _BY_LABEL.search(header))


def choice_of(column: Column, cells: Collection[str], variable: Variable) -> str:
    """What a tick means under `race___2` or `Race (choice=Asian)`: its label, or else its code, or ""."""
    if not is_checkbox(column.key.header) or any(ticked(c) is None and not is_missing(c) for c in cells):
        return ""
    listed = {fold(value.label or value.value) for value in variable.values}
    if not variable.is_array and (
        listed & {"present", "positive", "y", *phrases("yes")} or None not in map(truth, listed)
    ):
        return ""  # The variable asks about this one choice.
    header, label = column.key.header.strip(), "".join(column.labels[:1])[:_LONGEST_HEADER]
    if by_label := _BY_LABEL.search(header) or _BY_LABEL.search(label):
        return by_label[1]
    return label.rpartition(": ")[2] or re.sub(r"^_", "-", header.partition("___")[2])


def boxes(cells: Collection[str], choice: CellMapping) -> Iterator[CellMapping]:
    """A tick gives what the choice does, and any other cell nothing."""
    for cell in filter(None, cells):
        if ticked(cell):
            yield replace(choice, raw=cell)
        else:
            yield CellMapping(cell, None, Status.NO_MATCH, EXACT, "a box that is not ticked")
