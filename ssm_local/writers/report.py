"""A self-contained HTML report for an auditor. It holds no patient's row."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from importlib.resources import files

import numpy as np

from ssm_local import __version__
from ssm_local.core.text import printable
from ssm_local.destinations.table_set import TableSet
from ssm_local.harmonize.changes import Changes
from ssm_local.harmonize.cohort import Cohort
from ssm_local.harmonize.converting import cells_can_be_shown
from ssm_local.harmonize.findings import NOT_SHOWN, Finding, Severity, conditions_of, shown_formula
from ssm_local.harmonize.harmonized_table import HarmonizedTable
from ssm_local.harmonize.submission import Submission, snapshot_notice
from ssm_local.harmonize.variable_column import Rank
from ssm_local.mapping.link_cells import rows_applied
from ssm_local.mapping.mapping import Constant, Link
from ssm_local.standards.public_words import is_public, public_among
from ssm_local.standards.standard import Standard, ValueType, Variable
from ssm_local.values.value_map import CellMapping
from ssm_local.writers.distributions import FEWEST, distributions, masked


@dataclass(frozen=True)
class _LinkView:
    link: Link
    written: int | None  # Rows with a value; None when the link was not applied.
    cells: list[tuple[CellMapping, int]]  # With the number of rows of each.
    hidden: Counter[str]  # Who decided the cells that may not be shown.


def report_html(
    verdict: str,
    cohorts: Sequence[Cohort],
    findings: Sequence[Finding],
    submission: Submission | TableSet | None,
    table: HarmonizedTable,
    changes: Changes | None = None,
) -> str:
    from jinja2 import Environment, StrictUndefined

    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["text"] = lambda value: printable(str(value))
    environment.filters["count"] = "{:,}".format
    environment.filters["conditions"] = conditions_of
    environment.filters["masked"] = masked
    environment.filters["formula"] = shown_formula
    template = environment.from_string((files(__package__) / "report.html.j2").read_text("utf-8"))
    standard = cohorts[0].standard
    return template.render(
        verdict=verdict,
        standard=standard,
        notice=snapshot_notice(standard),
        version=__version__,
        now=datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC"),
        findings={severity.value: [f for f in findings if f.severity == severity] for severity in Severity},
        submission=submission,
        distributions=list(distributions(table, cohorts)),
        changes=changes,
        fewest=FEWEST,
        cohorts=[_cohort_view(cohort) for cohort in cohorts],
    )


def _cohort_view(cohort: Cohort) -> dict[str, object]:
    mapping = cohort.mapping
    links = [_link_view(link, cohort) for link in mapping.links]
    used = {view.link.column for view in links if view.written is not None}
    used |= {*mapping.keys} if cohort.key else set()
    used |= {source for column in used for source in cohort.cells.sources.get(column, ())}
    return {
        "name": cohort.name,
        "sha256": cohort.cells.table.digest,
        "rows": len(cohort.cases),
        "cases": len(set(cohort.cases[~cohort.keyless].tolist())),
        "columns": len(cohort.cells.table.columns),
        "used": len(used & cohort.cells.base.columns.keys()),
        "mapping": mapping,
        "links": links,
        "constants": [_constant_view(constant, cohort.standard) for constant in mapping.constants],
    }


def _constant_view(constant: Constant, standard: Standard) -> Constant:
    variable = standard.find(constant.target)
    is_free_text = not variable or variable.type == ValueType.TEXT
    return replace(constant, value=NOT_SHOWN) if is_free_text and not is_public(constant.value) else constant


def _link_view(link: Link, cohort: Cohort) -> _LinkView:
    feed = cohort.applied.get(link)
    written = int((feed.row_ranks < Rank.UNSETTLED).sum()) if feed else None
    if not link.values.cells or link.column not in cohort.cells.columns:
        return _LinkView(link, written, [], Counter())
    column = cohort.cells[link.column]
    tally = np.bincount(column.codes[rows_applied(link, cohort.cells)], minlength=len(column.distinct))
    counts = dict(zip(column.distinct.to_pylist(), tally.tolist(), strict=True))
    met = [(cell, counts[cell.raw]) for cell in link.values.cells if counts.get(cell.raw)]
    variable = cohort.standard.find(link.target)
    if not variable or not cells_can_be_shown(cohort.cells, link.column):
        return _LinkView(link, written, [], Counter(cell.decided_by.value for cell, _ in met))
    shown = {*public_among([cell.raw for cell, _ in met]), *(value.value for value in variable.values)}
    met.sort(key=lambda pair: (-pair[1], pair[0].raw))
    return _LinkView(
        link, written, [(_cell_view(cell, shown, variable), rows) for cell, rows in met], Counter()
    )


def _cell_view(cell: CellMapping, shown: set[str], variable: Variable) -> CellMapping:
    return replace(
        cell,
        raw=cell.raw if cell.raw in shown else NOT_SHOWN,
        value=cell.value if variable.values or is_public(cell.value or "") else NOT_SHOWN,
    )
