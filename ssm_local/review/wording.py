"""Cells and what becomes of them, in words. It loads no pyarrow, which the columns tab does without."""

from typing import NamedTuple

from ssm_local.tables.table import Column


class Written(NamedTuple):
    """What a column would write."""

    facts: tuple[str, ...] = ()  # Such as the unit and the record group. They quote no cell.
    cells: tuple[tuple[str, str], ...] = ()  # The commonest, before and after. `?` marks a doubt.


def with_codebook_label(cell: str, column: Column) -> str:
    label = column.value_labels.get(cell, cell)
    return cell if label == cell else f"{cell} = {label}"
