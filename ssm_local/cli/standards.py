"""`ssm-local standards`"""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ssm_local.cli.options import PATH, Command, json_option, offers_setup, read_options

if TYPE_CHECKING:
    from ssm_local.core.errors import SsmError
    from ssm_local.standards.standard import Standard, Variable
    from ssm_local.tables.table import ReadOptions

_VALUES_SHOWN, _DESCRIPTION_SHOWN = 6, 80
_IN_JSON = (
    "id", "type", "label", "description", "unit", "minimum", "maximum", "excludes_minimum",
    "excludes_maximum", "required", "aliases", "is_array", "pattern", "max_length", "missing_values",
    "calendar", "primary_key", "foreign_table",
)  # fmt: skip


def _roles(context: click.Context, _: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in pair for pair in given):
        raise click.BadParameter("write it as HEADER=ROLE, such as 'Kody=values'.")
    return {header.strip(): role.strip() for header, _, role in (pair.rpartition("=") for pair in given)}


def _answer_options(command: Command) -> Command:
    column = click.option(
        "--column",
        "columns",
        multiple=True,
        metavar="HEADER=ROLE",
        callback=_roles,
        help="What a column holds, such as name, description, type, values, unit or ignore. In a workbook, "
        "HEADER may be SHEET!HEADER. Repeat it for each column.",
    )
    accept = click.option("--accept-partial", is_flag=True, help="Use it without what was not understood.")
    return column(accept(command))


def in_commands(error: SsmError) -> list[str]:
    """An error's lines. Those on how a dictionary is read name the commands that settle it."""
    from ssm_local.api.dictionaries import DictionaryEncodingError, PartlyReadError

    if isinstance(error, DictionaryEncodingError):
        confirm = shlex.join(["ssm-local", "standards", "check", str(error.path), "--encoding", error.guess])
        return [
            f"{error.path.name}: {error.cause}, so it was not used.",
            f"To confirm it, or to name the right one: {confirm}",
        ]
    if not isinstance(error, PartlyReadError):
        return [str(error)]
    sheet = ["--sheet", error.options.sheet] if error.options and error.options.sheet else []
    check = shlex.join(["ssm-local", "standards", "check", str(error.path), *sheet])
    return [
        f"{error.path.name} is only partly understood, and was not used.",
        *(f"  {text}" for text in error.left_out),
        *([f"To say which column is which: {check} --column HEADER=ROLE"] if error.columns else []),
        f"To use it as it is: {check} --accept-partial",
    ]


@click.group(invoke_without_command=True)
@click.pass_context
def standards(context: click.Context) -> None:
    """List the standards, add your own, or update the GDC."""
    if not context.invoked_subcommand:
        context.invoke(list_standards)


@standards.command()
@click.argument("path", type=PATH)
@click.option("--name", help="What to call it, in place of its file's name.")
@_answer_options
@read_options
@offers_setup
def add(
    path: Path, name: str | None, columns: dict[str, str], accept_partial: bool, options: ReadOptions
) -> None:
    """Add a dictionary, a schema or a data table as a standard."""
    from ssm_local.api.standards import add_standard
    from ssm_local.cli.console import note, progress_display

    with progress_display() as progress:
        target = add_standard(
            path, name, columns=columns, accept_partial=accept_partial, options=options, progress=progress
        )
    _print_about(target.name, target.standard)
    note(f"Added. Match a table to it with: ssm-local match FILE --standard {target.name}")


@standards.command()
@click.argument("path", type=PATH)
@_answer_options
@read_options
@json_option
def check(
    path: Path, columns: dict[str, str], accept_partial: bool, options: ReadOptions, as_json: bool
) -> None:
    """Show how a dictionary or a codebook is read, without adding it. Your answers are kept for the file."""
    from ssm_local.api.dictionaries import read_dictionary, understood

    standard = read_dictionary(path, options, columns, accept_partial)
    _print_all(
        {"name": standard.name, "version": standard.version, "format": standard.format}, standard, as_json
    )
    understood(path, standard, options)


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

    target = named(name)
    _print_all(target.to_json(), target.standard, as_json)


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


def _print_all(about: dict[str, Any], standard: Standard, as_json: bool) -> None:
    from ssm_local.cli.console import print_json, print_line, print_table

    variables = standard.matchable.values()
    if as_json:
        notes = {"notes": standard.notes, "left_out": standard.left_out}
        print_json(about | notes | {"variables": [*map(_as_json, variables)]})
        return
    print_table(("Variable", "Type", "Range", "Required", "Description", "Values"), map(_row, variables))
    print_line()
    _print_about(about["name"], standard)


def _print_about(name: str, standard: Standard) -> None:
    from ssm_local.cli.console import print_line

    read_as = standard.format or "GDC dictionary"
    print_line(f"{name} {standard.version}: {len(standard.matchable):,} variables. Format: {read_as}.")
    for line in standard.notes:
        print_line(line)


def _row(variable: Variable) -> tuple[str, ...]:
    from textwrap import shorten

    from ssm_local.decisions.outdated import spelt_out

    values, kind = variable.values or variable.special_values, variable.calendar or variable.type
    shown = map(spelt_out, values[:_VALUES_SHOWN])
    more = [f"and {len(values) - _VALUES_SHOWN:,} more"] if values[_VALUES_SHOWN:] else []
    return (
        variable.id,
        f"{kind} in {variable.unit}" if variable.unit else kind,
        _range(variable) if variable.is_numeric else "",
        "yes" * variable.required,
        shorten(variable.label or variable.description, _DESCRIPTION_SHOWN, placeholder=" ..."),
        "also " * bool(values and not variable.values) + " | ".join((*shown, *more)),
    )


def _range(variable: Variable) -> str:
    least, most = variable.minimum, variable.maximum
    if (
        least is not None
        and most is not None
        and not (variable.excludes_minimum or variable.excludes_maximum)
    ):
        return f"{least:.15g} to {most:.15g}"
    ends = (
        (">" if variable.excludes_minimum else ">=", least),
        ("<" if variable.excludes_maximum else "<=", most),
    )
    return ", ".join(f"{sign} {end:.15g}" for sign, end in ends if end is not None)


def _as_json(variable: Variable) -> dict[str, Any]:
    return {name: getattr(variable, name) for name in _IN_JSON} | {
        name: [{"value": v.value, "label": v.label, "code": v.code} for v in getattr(variable, name)]
        for name in ("values", "special_values")
    }
