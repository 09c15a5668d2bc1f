"""What tells apart the records that a case's rows make. It is never a result, and never a calendar date."""

from typing import NamedTuple

import numpy as np

from ssm_local.cells.missing import is_missing
from ssm_local.core.text import words
from ssm_local.harmonize.cohort import Cohort, RecordKind
from ssm_local.harmonize.harmonized_table import as_text
from ssm_local.harmonize.record_sets import Coded
from ssm_local.harmonize.variable_column import Values
from ssm_local.mapping.held_back import can_label_records
from ssm_local.tables.arrays import text_array
from ssm_local.tables.codes import Codes, Mask, combined, encode
from ssm_local.tables.table import ColumnKey


class RowIdentity(NamedTuple):
    own: Codes  # Rows of a case that share it make one record. It is 0 where rows are no records.
    when: Coded  # Each row's label or day, as a part of an identifier.


def identity_of_rows(cohort: Cohort, kind: RecordKind) -> RowIdentity | None:
    """None if the kind is no record of each row, or only repeats on every row of a case."""
    graph, fed = cohort.standard.profile.graph, cohort.kinds.get(kind, {})
    rows = cohort.has_row_records(kind[0]) & cohort.rows_of(kind)
    if not rows.any():
        return None
    said = combined(*(feed.codes for feeds in fed.values() for feed in feeds))
    if fed.keys().isdisjoint((*graph.identify_a_record, *graph.time_a_record)) and _repeats(
        said, rows, cohort
    ):
        return None
    own = [feed for name in graph.time_a_record for feed in fed.get(name, ())]
    others = [feed for name in graph.time_a_record for feed in cohort.feeds if feed.variable.name == name]
    when = np.full(len(rows), "", object)
    for column in labels_of(cohort):
        cells = cohort.cells[column]
        spelt = ["" if is_missing(cell) else slug(cell) for cell in cells.distinct.to_pylist()]
        when += np.array(spelt, object)[cells.codes]
    for feed in own or [feed for feed in others if feed.group in ("", kind[1])]:
        when = np.where(when == "", Coded(feed.codes, feed.values).of_each(_day), when)
    codes, texts = encode(text_array(np.where(rows, when, "").tolist()))
    return RowIdentity(
        np.where(rows, 1 + combined(said, codes), 0), Coded(codes, [(text,) for text in texts.to_pylist()])
    )


def labels_of(cohort: Cohort) -> list[ColumnKey]:
    """The columns that tell rows apart, and may be written."""
    return [c for c in cohort.mapping.identified_by if can_label_records(c, cohort.mapping, cohort.cells)]


def slug(text: str) -> str:
    return "".join(f"_{word}" for word in words(text))


def _day(values: Values) -> str:
    return f"_d{as_text(values[:1]).replace('-', 'm')}" if values else ""


def _repeats(said: Codes, rows: Mask, cohort: Cohort) -> bool:
    """Whether it is a fact of the patient, which the table has copied to each of the patient's rows."""
    cases, cells = cohort.cases[rows], cohort.cells
    theirs = np.isin(cohort.cases, cases) & np.isin(cells.row_parts, cells.row_parts[rows])
    count = len(np.unique(cases))
    return bool(theirs.sum() == len(cases) > count == combined(cases, said[rows]).max() + 1)
