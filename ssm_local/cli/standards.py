"""`ssm-local standards`"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ssm_local.cli.options import PATH, json_option, offers_setup, read_options

if TYPE_CHECKING:
    from ssm_local.api.standards import Target
    from ssm_local.standards.standard import Variable
    from ssm_local.tables.table import ReadOptions

_VALUES_SHOWN, _DESCRIPTION_SHOWN = 6, 80


@click.group(invoke_without_command=True)
@click.pass_context
def standards(context: click.Context) -> None:
    """List the standards, add your own, or update the GDC."""
    if not context.invoked_subcommand:
        context.invoke(list_standards)


@standards.command()
@click.argument("path", type=PATH)
@click.option("--name", help="What to call it, in place of its file's name.")
@read_options
@offers_setup
def add(path: Path, name: str | None, options: ReadOptions) -> None:
    """Add a dictionary, a schema or a data table as a standard."""
    from ssm_local.api.standards import add_standard
    from ssm_local.cli.console import note, progress_display

    with progress_display() as progress:
        target = add_standard(path, name, options=options, progress=progress)
    _print_about(target)
    note(f"Added. Match a table to it with: ssm-local match FILE --standard {target.name}")


@standards.command(name="list")
@json_option
def list_standards(as_json: bool) -> None:
    """List the standards."""
    from ssm_local.api import standards as api
    from ssm_local.cli.console import print_json, print_table

    known = [target.to_json() for target in api.list_standards()]
    if as_json:
        print_json({"standards": known})
        return
    rows = (
        (s["name"], s["version"], f"{s['variables']:,}", s["format"], "yes" * s["trained"], s["origin"])
        for s in known
    )
    print_table(("Name", "Version", "Variables", "Format", "Trained", "From"), rows)


@standards.command()
@click.argument("name")
@json_option
def show(name: str, as_json: bool) -> None:
    """List a standard's variables, as they were read."""
    from ssm_local.api.standards import named
    from ssm_local.cli.console import print_json, print_line, print_table

    target = named(name)
    variables = target.standard.matchable.values()
    if as_json:
        print_json(target.to_json() | {"variables": [*map(_as_json, variables)]})
        return
    print_table(("Variable", "Type", "Description", "Values"), map(_row, variables))
    print_line()
    _print_about(target)


@standards.command()
@click.argument("name")
@click.option("--yes", is_flag=True, help="Do not ask before deleting a corpus or a trained model.")
def remove(name: str, yes: bool) -> None:
    """Remove an added standard, or the GDC's update. Runs and their decisions are kept."""
    from ssm_local.api.standards import has_training, remove_standard
    from ssm_local.cli.console import note

    if has_training(name) and not yes:
        click.confirm(f"Delete the corpus and the trained model of {name} too?", abort=True, err=True)
    remove_standard(name)
    note("The GDC is back at the release that ssm-local ships." if name.lower() == "gdc" else "Removed.")


@standards.command()
@click.argument("name", default="gdc")
@click.option("--from", "path", type=PATH, help="Read the new version from this folder or file.")
@offers_setup
def update(name: str, path: Path | None) -> None:
    """Download the GDC's current release, or read an added standard's file again."""
    from ssm_local.api.standards import update_standard
    from ssm_local.cli.console import note, progress_display

    with progress_display(log=True) as progress:
        changes = update_standard(name, path, progress=progress)
    for text in (*changes.after.notes, str(changes)):
        note(text)


def _print_about(target: Target) -> None:
    from ssm_local.cli.console import print_line

    about = target.to_json()
    text = "{name} {version}: {variables:,} variables. Format: {format}.".format(**about)
    for line in (text, *target.standard.notes):
        print_line(line)


def _row(variable: Variable) -> tuple[str, ...]:
    from textwrap import shorten

    pass
    from ssm_local.decisions.outdated import spelt_out

    values, unit = variable.values, variable.unit
    shown = map(spelt_out, values[:_VALUES_SHOWN])
    more = [f"and {len(values) - _VALUES_SHOWN:,} more"] if values[_VALUES_SHOWN:] else []
    return (
        variable.id,
        f"{variable.type} in {unit}" if unit else variable.type,
        shorten(variable.label or variable.description, _DESCRIPTION_SHOWN, placeholder=" ..."),
        " | ".join((*shown, *more)),
    )


def _as_json(variable: Variable) -> dict[str, Any]:
    return {
        "id": variable.id,
        "type": variable.type,
        "label": variable.label,
        "description": variable.description,
        "values": [{"value": value.value, "label": value.label} for value in variable.values],
    }
