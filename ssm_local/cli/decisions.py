"""`ssm-local decisions`"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ssm_local.cli.options import PATH, db_option, json_option, offers_setup

if TYPE_CHECKING:
    from ssm_local.store.decision import Entry


@click.group()
def decisions() -> None:
    """List, export and forget the decisions made in reviews."""


@decisions.command(name="list")
@json_option
@db_option
def list_decisions(as_json: bool, db: Path | None) -> None:
    """List the decisions that later files will be given."""
    from ssm_local.api.memory import remembered
    from ssm_local.review.describe import describe

    known = [(found.entry, describe(found.decision)) for found in remembered(db)]
    _print_entries(known, as_json, "Nothing is remembered yet. Review a table with `ssm-local match FILE`.")


@decisions.command()
@click.argument("run", type=int, required=False)
@json_option
@db_option
def history(run: int | None, as_json: bool, db: Path | None) -> None:
    """List every decision, undo and redo, of one run or of all."""
    from ssm_local.api.memory import histories
    from ssm_local.review.describe import describe_entry

    entries = [
        (e, describe_entry(e, of_run)) for of_run in histories(run, db).values() for e in of_run.entries
    ]
    _print_entries(sorted(entries, key=lambda pair: pair[0].id), as_json, "No decision has been made.")


@decisions.command()
@click.argument("ids", type=int, nargs=-1, metavar="[ID]...")
@click.option("--column", "columns", metavar="HEADER", multiple=True, help="Forget all about this column.")
@click.option("--all", "everything", is_flag=True, help="Forget every decision.")
@db_option
def forget(ids: tuple[int, ...], columns: tuple[str, ...], everything: bool, db: Path | None) -> None:
    """Stop using decisions for later files. Each stays in force in its own run."""
    from ssm_local.api import memory
    from ssm_local.cli.console import note

    if not (ids or columns or everything):
        raise click.UsageError("Give an ID from `ssm-local decisions list`, --column or --all.")
    note(f"Decisions forgotten: {len(memory.forget(ids, columns=columns, everything=everything, db=db)):,}.")


@decisions.command()
@json_option
@db_option
def runs(as_json: bool, db: Path | None) -> None:
    """List the runs, the last one opened first."""
    from ssm_local.api.opening import list_runs
    from ssm_local.cli.console import print_json, print_table
    from ssm_local.review.describe import local_time

    listed = list_runs(db)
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
@click.argument("run", type=int)
@click.option("-o", "--output", type=PATH, help="Write to this .yaml, .tsv (SSSOM) or .csv (bdi-kit) file.")
@click.option("--file", type=PATH, help="The run's table, if it has moved or changed but is the same cohort.")
@db_option
@offers_setup
def export(run: int, output: Path | None, file: Path | None, db: Path | None) -> None:
    """Write a reviewed run's mapping, for `ssm-local harmonize --mapping`."""
    from ssm_local.api.harmonizing import check
    from ssm_local.api.opening import FileChangedError, FileGoneError, resume
    from ssm_local.cli.console import note, progress_display
    from ssm_local.cli.mapping import put_mapping
    from ssm_local.core.errors import SsmError

    with progress_display() as progress:
        try:
            review = resume(run, file, db=db, progress=progress).refine()
        except (FileChangedError, FileGoneError) as error:
            raise SsmError(f"{error} Name the file that holds the same cohort with --file.") from None
        planned = review.drafter.plan(progress=progress)
        verdict = check([planned], progress=progress).verdict
    put_mapping(planned, output)
    for text in filter(None, (review.warning(), verdict)):
        note(text)


def _print_entries(entries: list[tuple[Entry, str]], as_json: bool, if_none: str) -> None:
    from ssm_local.cli.console import note, print_json, print_table
    from ssm_local.review.describe import local_time

    if as_json:
        print_json({"decisions": [_as_json(entry, text) for entry, text in entries]})
    elif entries:
        rows = ((str(e.id), str(e.run), local_time(e.made), e.person, text) for e, text in entries)
        print_table(("ID", "Run", "When", "Who", "Decision"), rows)
    else:
        note(if_none)


def _as_json(entry: Entry, text: str) -> dict[str, Any]:
    decision = entry.decision
    return {
        "id": entry.id,
        "run": entry.run,
        "when": entry.made,
        "who": entry.person,
        "action": entry.action,
        "topic": decision and decision.topic,
        "source": decision and decision.column and decision.column.header,
        "text": text,
    }
