"""One decision for a cell that many columns share, such as a table's own code for a missing value."""

from collections.abc import Iterable

from ssm_local.core.status import Status
from ssm_local.review.question import Choice, Question, choice
from ssm_local.review.value_rows import LinkRows, ValueRow
from ssm_local.store.runs import Place


def emptying_everywhere(cell: ValueRow, listed: Iterable[LinkRows]) -> Question | None:
    """It lists each column where the cell is in review. A code counts only under the same codebook label."""
    same = [
        (rows.link, row)
        for rows in listed
        for row in rows.items
        if row.is_cell and row.status == Status.REVIEW and row.label == cell.label
    ]
    if not cell.is_cell or not same:
        return None
    emptied = (decision for _, row in same for decision in row.refuse)
    columns = [
        Choice(
            f"Go to {link.column}",
            f"{row.rows or 0:,} rows, for {link.target.rpartition('.')[2]}",
            place=Place("values", link.column, link.target),
        )
        for link, row in same
    ]
    choices = [choice(f"Leave it empty in all {len(same):,}", *emptied), *columns]
    return Question(f"Where {cell.label} is in review", choices, shows_cells=True)
