"""The rows and the cells that a link reads."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from ssm_local.cells.missing import is_missing
from ssm_local.core.status import Status
from ssm_local.mapping.mapping import Condition, Link, Mapping
from ssm_local.tables.arrays import text_array
from ssm_local.tables.codes import Mask
from ssm_local.tables.encoded import CodedColumn, EncodedTable


def rows_applied(link: Link, cells: EncodedTable) -> Mask:
    applies = np.ones(cells.rows, bool)
    for condition in link.when:
        if condition.column in cells.columns:
            applies &= cells[condition.column].rows_with(condition.cells)
    return applies


def rows_answered(link: Link, cells: EncodedTable) -> Mask:
    def any_holds(conditions: Sequence[Condition]) -> Mask:
        rows = (cells[each.column].rows_with(each.cells) for each in conditions)
        return reduce(np.logical_or, rows, np.zeros(cells.rows, bool))

    return (any_holds(link.needs_any) | (not link.needs_any)) & ~any_holds(link.unless)


def with_row_units(link: Link, cells: EncodedTable) -> CodedColumn:
    """The link's column, each number followed by the unit that its row gives, if a column gives them."""
    column = cells[link.column]
    if not link.values.unit_column:
        return column
    units, listed = cells[link.values.unit_column], {cell.raw for cell in link.values.cells}
    pairs, codes = np.unique(
        column.codes.astype(np.int64) * len(units.distinct) + units.codes, return_inverse=True
    )
    numbers, names = column.distinct.to_pylist(), units.distinct.to_pylist()
    joined = [
        f"{numbers[number]} {names[name]}"
        if numbers[number][-1:].isdigit() and numbers[number] not in listed and not is_missing(names[name])
        else numbers[number]
        for number, name in zip(*(part.tolist() for part in np.divmod(pairs, len(names))), strict=True)
    ]
    return CodedColumn(codes, text_array(joined))


def is_replaced(link: Link, mapping: Mapping, cells: EncodedTable) -> bool:
    """Whether a settled formula that reads the link's column feeds the same variable."""
    return any(
        (other.target, other.status, other.group) == (link.target, Status.MATCHED, link.group)
        for column, sources in cells.sources.items()
        if link.column in sources and link.column.part == column.part
        for other in mapping.links_of(column)
    )
