"""Decisions that a program makes."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from ssm_local.api import planning
from ssm_local.api.run import Run
from ssm_local.core.errors import ArgumentError, SsmError
from ssm_local.core.files import StrPath
from ssm_local.core.progress import Progress, silent
from ssm_local.decisions.answers import value_given, with_answers
from ssm_local.decisions.decision import Cell, CellDecision, ColumnDecision, Decision, UnitDecision
from ssm_local.decisions.from_mapping import decisions_in_mapping
from ssm_local.decisions.from_pairs import target_in_full
from ssm_local.mapping.derived_cells import only_column
from ssm_local.mapping.plan import Plan
from ssm_local.tables.headers import Headers
from ssm_local.tables.read.to_text import spell
from ssm_local.tables.table import ColumnKey

CellValues = Mapping[Any, object]


def decide(
    result: Run | Plan,
    *,
    columns: Mapping[str, str | None] | None = None,
    cells: Mapping[str, CellValues] | None = None,
    units: Mapping[str, str] | None = None,
    remember: bool = False,
    db: StrPath | None = None,
    progress: Progress = silent,
) -> Plan:
    """Settle columns, cells and units in the result of `match` or `plan`, and return the new plan.

    Each is named by its header. `columns` gives a variable, or None for no match. `cells` gives each cell a
    value, or None to leave it empty; a number is in the variable's unit. `remember` also saves the decisions
    as a review of the table's file does, so that later files are given them.
    """
    if isinstance(result, Run):
        codebook = result.codebook
        result = planning.plan(result.table, result, db=db or result.db, progress=progress)
        result = replace(result, files=(*result.files, codebook))
    plan = replace(result, db=db or result.db)
    if remember and not plan.table.path:
        raise ArgumentError("Only decisions on a file are remembered. For a DataFrame, use `export_mapping`.")
    headers = Headers(plan.cells.columns, plan.table.name)
    first = [
        ColumnDecision(key, target_in_full(key, target or "", plan.standard) or None)
        for header, target in (columns or {}).items()
        for key in [only_column(header, Headers(plan.proposer.cells.columns, plan.table.name))]
    ]
    plan = replace(plan, mapping=with_answers(plan.mapping, first, plan.proposer, progress))
    then: list[Decision] = [UnitDecision(only_column(h, headers), "", u) for h, u in (units or {}).items()]
    for header, values in (cells or {}).items():
        then += _of_cells(plan, only_column(header, headers), values)
    plan = replace(plan, mapping=with_answers(plan.mapping, then, plan.proposer, progress))
    if remember:
        _remember(plan, [*first, *then], progress)
    return plan


def _of_cells(plan: Plan, column: ColumnKey, values: CellValues) -> Iterator[CellDecision]:
    link = next((link for link in plan.mapping.links_of(column) if not link.follows), None)
    if not link:
        raise SsmError(f"The column {str(column)!r} feeds no variable. Give it one in `columns`.")
    variable = plan.standard.variable(link.target)
    known = {*plan.cells.counts(column), *(cell.raw for cell in link.values.cells)}
    spellings = {raw.casefold(): raw for raw in known}  # Of `True`, which a table spells in many ways.
    for number, (cell, answer) in enumerate(values.items(), 1):
        raw = spellings.get(str(cell).lower(), "") if isinstance(cell, bool) else spell(cell).strip()
        if raw not in known:
            raise SsmError(f"Item {number} of `cells` for {str(column)!r} is no cell of that column.")
        value = value_given(text, variable) if (text := spell(answer).strip()) else None
        if text and not value:
            some = ", ".join(repr(each.value) for each in variable.values[:10] if not each.retired)
            raise SsmError(
                f"{variable.id} does not permit the value of item {number} of `cells` for {str(column)!r}."
                + (f" Its values include {some}." if some else "")
            )
        yield CellDecision(column, link.target, Cell(raw), value)


def _remember(plan: Plan, decisions: list[Decision], progress: Progress) -> None:
    """A unit is saved as the mapping has taken it, for each link that it suits."""
    from ssm_local.api.opening import open_review

    assert plan.table.path
    measured = {each.column for each in decisions if isinstance(each, UnitDecision)}
    taken = decisions_in_mapping(plan.mapping, plan.standard)
    units = [each for each in taken if isinstance(each, UnitDecision) and each.column in measured]
    target = planning.target_for(plan.mapping, None, progress)
    review = open_review(plan.table.path, plan.table.layout, standard=target, db=plan.db, progress=progress)
    review.decide([*(each for each in decisions if not isinstance(each, UnitDecision)), *units])
