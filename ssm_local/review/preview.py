"""A column's first cells beside what a link makes of them."""

from dataclasses import replace

import numpy as np

from ssm_local.core.status import Status
from ssm_local.harmonize.converting import count_from_index, holds_dates, index_days
from ssm_local.harmonize.harmonized_table import as_text
from ssm_local.harmonize.variable_column import VariableColumn
from ssm_local.mapping.mapping import Link, Mapping
from ssm_local.standards.standard import Variable
from ssm_local.tables.codes import filled_within_case
from ssm_local.tables.encoded import EncodedTable
from ssm_local.values.convert import convert

_ROWS_SEARCHED = 500


def preview(
    link: Link, variable: Variable, cells: EncodedTable, mapping: Mapping, count: int
) -> list[tuple[str, str]]:
    """The first cells that are not empty, before and after, as if unit and index date were confirmed."""
    column, index, key = cells[link.column], mapping.index_date, mapping.case_key
    searched = np.flatnonzero(cells.rows_in(link.column.part))[:_ROWS_SEARCHED].tolist()
    first = {row: column.distinct[column.codes[row]].as_py() for row in searched}
    rows = [row for row, cell in first.items() if cell][:count]
    before = [first[row] for row in rows]
    values = [
        found.values for found in convert(before, replace(link.values, status=Status.MATCHED), variable)
    ]
    feed = VariableColumn(variable, "", (), np.arange(len(rows)), values, np.zeros(len(rows), np.uint8))
    if holds_dates(feed):
        days = index_days(index, cells) if index else np.full(cells.rows, np.nan)
        if key and key.column in cells.columns:
            days = filled_within_case(days, cells[key.column].codes)
        feed, _ = count_from_index(feed, link, days[rows])
    return [
        (cell, as_text(feed.values[code])) for cell, code in zip(before, feed.codes.tolist(), strict=True)
    ]
