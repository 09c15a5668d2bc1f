"""The rows that are harmonized: those that a study can join to a patient, and that the filter keeps."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ssm_local.cells.answers import truth
from ssm_local.core.remedies import Remedy, Step, correct, edit
from ssm_local.harmonize.findings import Finding, Severity, Topic, in_the_file, rows_where
from ssm_local.mapping.derived_cells import BoundFormula
from ssm_local.mapping.mapping import Mapping
from ssm_local.mapping.shaping import Shaped
from ssm_local.standards.standard import Standard
from ssm_local.tables.codes import Mask
from ssm_local.tables.encoded import CodedColumn
from ssm_local.tables.table import in_part


def selected(cells: Shaped, mapping: Mapping, standard: Standard) -> tuple[Shaped, list[Finding]]:
    """The findings count rows as the file does."""
    kept, findings = np.ones(cells.rows, bool), []
    role = mapping.case_key
    key = cells[role.column] if role and role.column in cells.columns else None
    for rows, finding in (*_unjoined(cells, mapping, key), *_filtered(cells, mapping, standard, key)):
        if (rows := rows & kept).any():
            findings.append(replace(finding, rows=in_the_file(rows_where(rows), cells)))
            kept &= ~rows
    return cells.within(kept), findings


def _unjoined(cells: Shaped, mapping: Mapping, key: CodedColumn | None) -> Iterator[tuple[Mask, Finding]]:
    if not cells.table.parts:
        return
    if not key:
        remedies = (Remedy(Step.CASE_KEY, "name its column"),)
        yield (
            np.ones(cells.rows, bool),
            Finding(Severity.ERROR, Topic.CASE_KEY, "a study needs a case key", remedies),
        )
        return
    joins = {join.column.part: join for join in mapping.joins if join.column in cells.columns}
    used = {column.part for column in (*(link.column for link in mapping.links), *mapping.carry)}
    is_listed = _in_cases_of(cells.rows_in(mapping.main_part), key)
    for part in (part for part in cells.parts if part != mapping.main_part):
        rows, join = cells.rows_in(part), joins.get(part)
        if join and join.confirmed:
            message = f"left out: {mapping.main_part} has no such patient"
            remedy = correct("correct the key, or add the patient")
            yield rows & ~is_listed, Finding(Severity.REVIEW, Topic.ROWS, message, (remedy,), (join.column,))
        elif part in used:
            message = f"left out: the key that joins {part} is not {'confirmed' if join else 'known'}"
            remedy = Remedy(Step.JOIN, "name it", str(join.column) if join else in_part(part, "COLUMN"))
            yield rows, Finding(Severity.REVIEW, Topic.CASE_KEY, message, (remedy,), target=part)
        else:
            yield rows, Finding(Severity.NOTE, Topic.ROWS, f"left out: no column of {part} is used")


def _filtered(
    cells: Shaped, mapping: Mapping, standard: Standard, key: CodedColumn | None
) -> Iterator[tuple[Mask, Finding]]:
    """A patient whom it leaves out of the part that lists them is left out of every part."""
    if not mapping.keep_rows:
        return
    formula = BoundFormula(mapping.keep_rows, cells.base, mapping, standard)
    own = cells.rows_in(formula.part)
    answers = formula(own, key)
    said = answers.cells.spread_over(own)
    holds, fails = (
        said.rows_with(cell for cell in said.distinct.to_pylist() if truth(cell) is answer)
        for answer in (True, False)
    )
    undecided = own & ~holds & ~fails
    if key and cells.table.parts and formula.part == mapping.main_part:
        gone = ~own & ~_in_cases_of(holds, key)
        fails, undecided = fails | (gone & _in_cases_of(fails, key)), undecided | gone
    yield fails, Finding(Severity.NOTE, Topic.ROWS, "left out by the filter", columns=formula.sources)
    message = "left out: the filter gives neither yes nor no"
    remedies = correct("fill in its columns"), edit("use `filled` in the filter")
    yield undecided, Finding(Severity.REVIEW, Topic.ROWS, message, remedies, formula.sources)


def _in_cases_of(rows: Mask, key: CodedColumn) -> Mask:
    met = np.zeros(len(key.distinct), bool)
    met[key.codes[rows & ~key.missing]] = True
    return met[key.codes]
