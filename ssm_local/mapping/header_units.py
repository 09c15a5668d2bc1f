"""Doses and test values, whose unit the standard keeps in a variable of its own."""

import re

from ssm_local.cells.missing import absence
from ssm_local.core.text import fold
from ssm_local.standards.standard import Variable
from ssm_local.tables.table import Column

_UNIT_AT_END = re.compile(r"[(\[]([^(\[]+)[)\]]$|[ ,_]([^ ,_(\[]+)$")


def unit_in_header(column: Column, units: Variable) -> str:
    """The permissible value that ends the column's header or label."""
    spelt = {_plain(value.value): value.value for value in units.values if not absence(value.value)}
    ends = filter(None, map(_UNIT_AT_END.search, (column.key.header, *column.labels[:1])))
    return next(filter(None, (spelt.get(_plain(end[1] or end[2])) for end in ends)), "")


def _plain(unit: str) -> str:
    unit = re.sub(r"[\s^]|cells|^[x×]", "", fold(unit).replace("%", "percent"))
    return re.sub("μ|mc(?=[gl])", "u", unit)
