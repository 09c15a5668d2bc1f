"""Doses and test values, whose unit the GDC keeps in a variable of its own."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ssm_local.cells.missing import absence
from ssm_local.core.text import fold
from ssm_local.harmonize.variable_column import Rank, VariableColumn, uniform
from ssm_local.mapping.groups import TEST_VALUE
from ssm_local.mapping.mapping import Mapping
from ssm_local.standards.standard import Standard, Variable
from ssm_local.tables.encoded import EncodedTable
from ssm_local.tables.table import Column

_UNITS_OF = {
    TEST_VALUE: "molecular_test.test_units",
    "treatment.treatment_dose": "treatment.treatment_dose_units",
}
_UNIT_AT_END = re.compile(r"[(\[]([^(\[]+)[)\]]$|[ ,_]([^ ,_(\[]+)$")


def header_units(
    feeds: Sequence[VariableColumn], mapping: Mapping, cells: EncodedTable, standard: Standard
) -> Iterator[VariableColumn]:
    """The `Gy` of `Dose (Gy)`, beside each of the column's numbers, unless the mapping gives a unit."""
    for feed in feeds:
        units = standard.find(_UNITS_OF.get(feed.variable.id, ""))
        if not units or _is_given(units.id, feed.group, mapping):
            continue
        unit, *others = {_unit_in(cells.columns[column], units) for column in feed.columns}
        if unit and not others:
            everywhere = uniform(units, feed.group, (unit,), Rank.EXACT, cells.rows)
            yield replace(everywhere, columns=feed.columns).emptied(feed.row_ranks >= Rank.PLACEHOLDER)


def _is_given(target: str, group: str, mapping: Mapping) -> bool:
    linked = any((link.target, link.group) == (target, group) for link in mapping.links)
    return linked or any(c.target == target and c.group in ("", group) for c in mapping.constants)


def _unit_in(column: Column, units: Variable) -> str:
    """The permissible value that ends the column's header or label."""
    spelt = {_plain(value.value): value.value for value in units.values if not absence(value.value)}
    ends = filter(None, map(_UNIT_AT_END.search, (column.key.header, *column.labels[:1])))
    return next(filter(None, (spelt.get(_plain(end[1] or end[2])) for end in ends)), "")


def _plain(unit: str) -> str:
    unit = re.sub(r"[\s^]|cells|^[x×]", "", fold(unit).replace("%", "percent"))
    return re.sub("μ|mc(?=[gl])", "u", unit)
