"""What would be written if a column fed a variable."""

from dataclasses import replace

from ssm_local.cells.units import DATE
from ssm_local.core.status import Status
from ssm_local.decisions.outdated import spelt_out
from ssm_local.harmonize.harmonized_table import as_text
from ssm_local.mapping.held_back import held_back_as
from ssm_local.mapping.mapping import Link, Mapping
from ssm_local.mapping.proposer import Proposer
from ssm_local.review.preview import preview
from ssm_local.review.value_rows import unit_in_words
from ssm_local.review.wording import Written, with_codebook_label
from ssm_local.standards.standard import Variable
from ssm_local.tables.table import ColumnKey
from ssm_local.values.listing import list_cells

_CELLS = 6


def written(proposer: Proposer, around: Mapping, column: ColumnKey, variable: Variable) -> Written:
    """`around` is the rest of the mapping, whose site, index date and record groups count."""
    if variable.id == proposer.standard.roles.case_id:
        return Written(("It tells whose row it is.",))
    proposer = proposer.seeing(around)
    cells, others = proposer.cells, tuple(link for link in around.links if link.column != column)
    mapping = proposer.with_links(replace(around, links=others), [Link(column, variable.id, Status.REVIEW)])
    link = mapping.links[-1]
    if held := held_back_as(link, mapping, variable, cells):
        return Written((f"Held back: it may identify people ({held}).",))
    values, index = link.values, mapping.index_date
    counts = dict(cells.profile(column).frequent[:_CELLS])
    labelled = {value.value: spelt_out(value) for value in variable.values if value.label}
    doubt = "?" * (values.status == Status.REVIEW)

    def after(value: str, status: Status) -> str:
        return labelled.get(value, value) + ("?" if status == Status.REVIEW else doubt) or "(empty)"

    listed = list_cells(counts, replace(values, status=Status.MATCHED), variable)
    pairs = [(cell.raw, after(as_text(cell.values), cell.status)) for cell in listed]
    if not pairs or values.unit == DATE:
        pairs = [(cell, value + doubt or "?") for cell, value in preview(link, variable, cells, mapping, 3)]
    implied = [
        *link.implies,
        *((c.target, c.value) for c in mapping.constants if c.group == link.group != ""),
    ]
    facts = (
        f"Read as {unit}{doubt}" if (unit := unit_in_words(values, variable)) else "",
        f"Counted from {index.column}" if index and values.unit == DATE and variable.unit else "",
        f"Record group: {link.group}" if link.group else "",
        *(f"{target.rpartition('.')[2]} = {value}" for target, value in implied),
    )
    return Written(
        tuple(filter(None, facts)),
        tuple(
            (with_codebook_label(cell, cells.columns[column]), value) for cell, value in dict.fromkeys(pairs)
        ),
    )
