"""`ssm-local match`"""

from __future__ import annotations

import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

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
from ssm_local.core.terminal import is_terminal

if TYPE_CHECKING:
    from ssm_local.api.run import Run
    from ssm_local.matching.result import ColumnMatch
    from ssm_local.tables.table import ReadOptions


@click.command()
@click.argument("files", type=PATH, nargs=-1, metavar="[FILE]...")
@study_option
@click.option("--top-k", type=click.IntRange(1), default=10, show_default=True, help="Candidates a column.")
@llm_option
@click.option(
    "--llm-k", type=click.IntRange(1), default=10, show_default=True, help="Candidates that the model sees."
)
@standard_option
@codebook_option
@click.option("-o", "--output", type=PATH, help="Also write the matches to this .csv or .tsv file.")
@json_option
@click.option("--no-tui", is_flag=True, help="Print the matches, in place of opening the review screen.")
@click.option(
    "--new-run", is_flag=True, help="Review the file afresh, in place of going on with its last run."
)
@db_option
@read_options
@offers_setup
def match(
    files: tuple[Path, ...],
    study: bool,
    standard: str | None,
    codebook: Path | None,
    top_k: int,
    llm: str,
    llm_k: int,
    output: Path | None,
    as_json: bool,
    no_tui: bool,
    new_run: bool,
    db: Path | None,
    options: ReadOptions,
) -> None:
    """Match a table's columns to a standard and, on a terminal, review them.

    With --codebook and no FILE, the codebook's variables are matched, with no data.
    """
    from ssm_local.cli.console import is_interactive, note, print_json, progress_display

    file, options = one_source(files, study, codebook, options)
    standard = "gdc" if standard is None else standard
    if is_interactive() and is_terminal(sys.stdout) and not (no_tui or as_json or output):
        _review(file, standard, codebook, options, new_run, top_k, llm, llm_k, db)
        return
    from ssm_local.api import matching
    from ssm_local.core.files import check_ending
    from ssm_local.writers.matches import DELIMITERS

    if output:
        check_ending(output, DELIMITERS)
    with progress_display() as progress:
        run = matching.match(
            file,
            standard=standard,
            codebook=codebook,
            options=options,
            top_k=top_k,
            llm=llm,
            llm_k=llm_k,
            db=db,
            progress=progress,
        )
    for text in run.table.notes:
        note(text)
    if output:
        run.to_csv(output)
    if as_json:
        print_json(run.to_json())
    else:
        _print_run(run)


def _review(
    file: Path,
    standard: str,
    codebook: Path | None,
    options: ReadOptions,
    anew: bool,
    top_k: int,
    llm: str,
    llm_k: int,
    db: Path | None,
) -> None:
    from ssm_local.api import matching, opening, standards
    from ssm_local.cli.console import progress_display

    matching.check_settings(top_k, llm, llm_k)
    try:
        with progress_display() as progress:
            target = standards.load_target(standard, progress)
            review = opening.open_review(
                file,
                options,
                standard=target,
                codebook=codebook,
                anew=anew,
                top_k=top_k,
                db=db,
                progress=progress,
            )
    except opening.FileChangedError as changed:
        from ssm_local.tui.launch import Settings, show_home

        show_home(Settings(db, llm, llm_k, top_k, target.name), changed)
    else:
        from ssm_local.tui.launch import Settings, show_review

        show_review(review, Settings(db, llm, llm_k, top_k, target.name))


def _print_run(run: Run) -> None:
    from ssm_local.cli.console import print_line, print_table
    from ssm_local.core.status import Status

    headings: tuple[str, ...] = ("Column", "Variable", "Status", "Conf.", "Reason")
    rows = [_row(column, with_node=not run.target.standard.merges_names) for column in run.columns]
    if run.codebook == run.table.path and any(column.context for column in run.table.columns):
        tables = (column.context.partition(": ")[0] for column in run.table.columns)
        headings, rows = ("Table", *headings), [(t, *row) for t, row in zip(tables, rows, strict=True)]
    print_table(headings, rows)
    counts = Counter(column.status for column in run.columns)
    print_line()
    print_line(
        f"{len(run.columns)} columns against {run.standard} {run.versions['dictionary']}: "
        f"{counts[Status.MATCHED]} matched, {counts[Status.REVIEW]} to review, "
        f"{counts[Status.NO_MATCH]} with no match."
    )


def _row(column: ColumnMatch, *, with_node: bool) -> tuple[str, ...]:
    target = column.target or ""
    confidence = "" if column.confidence is None or not column.target else f"{column.confidence:.2f}"
    reason = "; ".join(filter(None, (column.reason, column.stages)))
    return (
        str(column.key),
        target if with_node else target.partition(".")[2],
        column.status,
        confidence,
        reason,
    )
