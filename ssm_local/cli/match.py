"""`ssm-local match`"""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ssm_local.cli.options import PATH, db_option, json_option, llm_option, offers_setup, read_options

if TYPE_CHECKING:
    from ssm_local.api.matching import Run
    from ssm_local.matching.result import ColumnMatch
    from ssm_local.tables.table import ReadOptions


@click.command()
@click.argument("file", type=PATH)
@click.option("--top-k", type=click.IntRange(1), default=10, show_default=True, help="Candidates a column.")
@llm_option
@click.option(
    "--llm-k", type=click.IntRange(1), default=10, show_default=True, help="Candidates that the model sees."
)
@click.option("--standard", type=click.Choice(["gdc"], False), expose_value=False, help="What to match to.")
@click.option("-o", "--output", type=PATH, help="Also write the matches to this CSV file.")
@json_option
@db_option
@read_options
@offers_setup
def match(
    file: Path,
    top_k: int,
    llm: str,
    llm_k: int,
    output: Path | None,
    as_json: bool,
    db: Path | None,
    options: ReadOptions,
) -> None:
    """Match a table's columns to the GDC."""
    from ssm_local.api import matching
    from ssm_local.cli.console import note, print_json, progress_display

    with progress_display() as progress:
        run = matching.match(
            file, options=options, top_k=top_k, llm=llm, llm_k=llm_k, db=db, progress=progress
        )
    for text in run.table.notes:
        note(text)
    if output:
        run.to_csv(output)
    if as_json:
        print_json(run.to_json())
    else:
        _print_run(run)


def _print_run(run: Run) -> None:
    from ssm_local.cli.console import print_table
    from ssm_local.core.status import Status

    print_table(("Column", "Variable", "Status", "Conf.", "Reason"), map(_row, run.columns))
    counts = Counter(column.status for column in run.columns)
    click.echo(
        f"\n{len(run.columns)} columns against {run.standard} {run.versions['dictionary']}: "
        f"{counts[Status.MATCHED]} matched, {counts[Status.REVIEW]} to review, "
        f"{counts[Status.NO_MATCH]} with no match."
    )


def _row(column: ColumnMatch) -> tuple[str, ...]:
    confidence = "" if column.confidence is None or not column.target else f"{column.confidence:.2f}"
    reason = "; ".join(filter(None, (column.reason, column.stages)))
    return str(column.key), column.target or "", column.status, confidence, reason
