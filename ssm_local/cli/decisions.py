"""`ssm-local decisions`"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ssm_local.cli.asking import asks_how_to_read
from ssm_local.cli.options import (
    PATH,
    RUN,
    encoding_option,
    existing_db_option,
    json_option,
    naming_the_file,
    offers_setup,
)

if TYPE_CHECKING:
    from ssm_local.api.memory import ListedDecision
    from ssm_local.tables.table import ReadOptions


@click.group()
def decisions() -> None:
    """List, export and forget the decisions made in reviews."""


@decisions.command(name="list")
@json_option
@existing_db_option
def list_decisions(as_json: bool, db: Path | None) -> None:
    """List the decisions that later files will be given."""
    from ssm_local.api import memory

    if_none = "Nothing is remembered yet. Review a table with `ssm-local match FILE`."
    _print_decisions(memory.list_decisions(db=db), as_json, if_none)


@decisions.command()
@click.argument("run", type=RUN, required=False)
@json_option
@existing_db_option
def history(run: int | None, as_json: bool, db: Path | None) -> None:
    """List every decision, undo and redo, of one run or of all."""
    from ssm_local.api.memory import decision_history

    _print_decisions(decision_history(run, db=db), as_json, "No decision has been made.")


@decisions.command()
@click.argument("ids", type=int, nargs=-1, metavar="[ID]...")
@click.option("--column", "columns", metavar="HEADER", multiple=True, help="Forget all about this column.")
@click.option("--all", "everything", is_flag=True, help="Forget every decision.")
@existing_db_option
def forget(ids: tuple[int, ...], columns: tuple[str, ...], everything: bool, db: Path | None) -> None:
    """Stop using decisions for later files. Each stays in force in its own run."""
    from ssm_local.api import memory
    from ssm_local.cli.console import note

    if not (ids or columns or everything):
        raise click.UsageError("Give an ID from `ssm-local decisions list`, --column or --all.")
    forgotten = memory.forget_decisions(ids, columns=columns, everything=everything, db=db)
    note(f"Decisions forgotten: {forgotten:,}.")


@decisions.command()
@json_option
@existing_db_option
def runs(as_json: bool, db: Path | None) -> None:
    """List the runs, the last one opened first."""
    from ssm_local.api.opening import list_runs
    from ssm_local.cli.console import print_json, print_table
    from ssm_local.decisions.describe import local_time

    listed = list_runs(db=db)
    fields = ("id", "opened", "columns", "to_review", "decisions", "standard")
    if as_json:
        print_json(
            {"runs": [{f: getattr(run, f) for f in fields} | {"path": str(run.path)} for run in listed]}
        )
        return
    rows = [
        (r.id, local_time(r.opened), r.columns, r.to_review, r.decisions, r.standard, r.path) for r in listed
    ]
    print_table(
        ("Run", "Opened", "Columns", "To review", "Decisions", "Standard", "File"),
        ([*map(str, r)] for r in rows),
    )


@decisions.command()
@click.argument("run", type=RUN)
@click.option("-o", "--output", type=PATH, help="Write to this .yaml, .tsv (SSSOM) or .csv (bdi-kit) file.")
@click.option("--file", type=PATH, help="The run's table, if it has moved or changed but is the same cohort.")
@existing_db_option
@encoding_option
@asks_how_to_read
@offers_setup
def export(run: int, output: Path | None, file: Path | None, db: Path | None, options: ReadOptions) -> None:
    """Write a reviewed run's mapping, for `ssm-local harmonize --mapping`."""
    from ssm_local.api.harmonized import check
    from ssm_local.api.opening import reviewed_plan
    from ssm_local.cli.console import note, progress_display
    from ssm_local.cli.mapping import put_mapping

    with progress_display() as progress, naming_the_file("with --file"):
        planned = reviewed_plan(run, file, options=options, db=db, progress=progress)
        verdict = check([planned], progress=progress).verdict
    put_mapping(planned, output)
    for text in filter(None, (planned.warning, verdict)):
        note(text)


def _print_decisions(listed: list[ListedDecision], as_json: bool, if_none: str) -> None:
    from ssm_local.cli.console import note, print_json, print_table
    from ssm_local.decisions.describe import local_time

    if as_json:
        print_json({"decisions": [decision._asdict() for decision in listed]})
    elif listed:
        rows = ((str(d.id), str(d.run), local_time(d.when), d.who, d.text) for d in listed)
        print_table(("ID", "Run", "When", "Who", "Decision"), rows)
    else:
        note(if_none)
