"""`ssm-local values`"""

from __future__ import annotations

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ssm_local.cli.choices import choice_options
from ssm_local.cli.options import (
    PATH,
    codebook_option,
    db_option,
    json_option,
    llm_option,
    offers_setup,
    one_source,
    read_options,
    standard_option,
    study_option,
)
from ssm_local.core.status import Status

if TYPE_CHECKING:
    from ssm_local.api.values import MappedColumn, MappedValues
    from ssm_local.decisions.options import Choices
    from ssm_local.tables.table import ReadOptions
    from ssm_local.values.listing import ListedCell

_MOST_ROWS = 40  # For each column.


@click.command()
@click.argument("files", type=PATH, nargs=-1, metavar="[FILE]...")
@study_option
@click.option(
    "--mapping", type=PATH, help="A source,target CSV or a full mapping. Without it, columns are matched."
)
@standard_option
@codebook_option
@choice_options
@llm_option
@json_option
@db_option
@read_options
@offers_setup
def values(
    files: tuple[Path, ...],
    study: bool,
    mapping: Path | None,
    standard: str | None,
    codebook: Path | None,
    choices: Choices,
    llm: str,
    as_json: bool,
    db: Path | None,
    options: ReadOptions,
) -> None:
    """Map a table's cells to permissible values, and work out its units."""
    from ssm_local.api.values import map_values
    from ssm_local.cli.console import note, print_json, progress_display

    file, options = one_source(files, study, codebook, options)
    with progress_display() as progress:
        mapped = map_values(
            file,
            mapping,
            standard=standard,
            codebook=codebook,
            options=options,
            choices=choices,
            llm=llm,
            db=db,
            progress=progress,
        )
    for text in mapped.plan.table.notes:
        note(text)
    if as_json:
        print_json(mapped.to_json())
    else:
        _print_values(mapped)


def _print_values(mapped: MappedValues) -> None:
    from ssm_local.cli.console import print_line, print_table

    counts: Counter[str] = Counter()
    for column in mapped.columns:
        if rows := list(_rows(column)):
            counts.update(row[3] for row in rows)
            rows.sort(key=lambda row: row[3] != Status.REVIEW)
            print_line(f"{column.column} -> {column.link.target}", bold=True)
            print_table(("Cell", "Rows", "Value", "Status", "Conf.", "Reason"), rows[:_MOST_ROWS])
            if more := len(rows[_MOST_ROWS:]):
                print_line(f"... and {more} more, which --json lists.")
            print_line()
    print_line(
        f"Cells and units against {mapped.plan.standard.name} {mapped.plan.standard.version}: "
        f"{counts[Status.MATCHED]} matched, {counts[Status.REVIEW]} to review, "
        f"{counts[Status.NO_MATCH]} left empty."
    )
    if waiting := {link.column for link in mapped.plan.mapping.links if link.status == Status.REVIEW}:
        print_line(
            f"Columns in review, whose cells are not shown: {len(waiting)}. Confirm them with --mapping."
        )
    if mapped.needs_site:
        site = mapped.plan.mapping.site
        name = shlex.quote(site.name) if site else "NAME"
        print_line(f"Some cells depend on the cohort's site. Confirm it with --site {name}")


def _rows(column: MappedColumn) -> Iterator[tuple[str, ...]]:
    """A column of numbers gets a row for its unit, and one for each kind of cell that is not a number."""
    from ssm_local.cells.units import DATE

    value_map = column.link.values
    if not column.variable.is_numeric:
        yield from (_row([cell]) for cell in column.cells)
        return
    source = f"dates, {value_map.date_order or 'any order'}" if value_map.unit == DATE else value_map.unit
    own = column.variable.unit or ("year" if value_map.unit == DATE else "as they are")
    yield f"({source or 'numbers'})", "", f"({own})", value_map.status, "", value_map.reason
    named = {cell.raw for cell in value_map.cells}
    kinds = defaultdict(list)
    for cell in column.cells:
        if cell.status != Status.MATCHED and (cell.raw in named or not cell.values):
            kinds[cell.status, cell.reason].append(replace(cell, values=()))
    yield from map(_row, kinds.values())


def _row(alike: Sequence[ListedCell]) -> tuple[str, ...]:
    cell = alike[0]
    return (
        f"{cell.raw} and {len(alike) - 1} more" if len(alike) > 1 else cell.raw,
        str(sum(cell.rows for cell in alike) or ""),
        " | ".join(map(str, cell.values)),
        cell.status,
        f"{cell.confidence:.2f}" if cell.confidence and cell.values else "",
        cell.reason,
    )
