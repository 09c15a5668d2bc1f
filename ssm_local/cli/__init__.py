"""The command line. It parses, calls `ssm_local.api`, and prints."""

import atexit
import gc
import importlib
import io
import os
import sys
from pathlib import Path
from typing import Any

import click

from ssm_local import __version__
from ssm_local.cli.crashes import guard_against_crashes
from ssm_local.cli.options import as_flag, db_option, llm_option, refuse_repeats
from ssm_local.core.errors import SsmError, refused_paths
from ssm_local.core.remedies import spelling_options
from ssm_local.core.terminal import is_terminal
from ssm_local.core.termination import handling_signals

# Each is the command of the same name in the module of the same name, imported only when it is needed.
_COMMANDS = (
    "setup",
    "match",
    "values",
    "harmonize",
    "mapping",
    "decisions",
    "standards",
    "vocabulary",
    "augment",
    "train",
    "models",
    "evaluate",
    "bundle",
    "doctor",
    "forget",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"{__name__}.{cmd_name}"), cmd_name)
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:
            refuse_repeats(self, ctx, args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with refused_paths(), spelling_options(as_flag):
                return super().invoke(ctx)
        except SsmError as error:
            from ssm_local.cli.standards import in_commands
            from ssm_local.core.text import printable

            raise click.ClickException("\n".join(map(printable, in_commands(error)))) from None


@click.group(
    cls=_Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(__version__, prog_name="ssm-local")
@db_option
@llm_option
@click.pass_context
def cli(context: click.Context, db: Path | None, llm: str) -> None:
    """Match clinical tables to a standard and harmonize them. No data leaves this machine.

    With no command, it opens the home screen.
    """
    from ssm_local.cli.console import is_interactive

    if context.invoked_subcommand:
        if db or llm != "auto":
            raise click.UsageError("Give --db and --llm after the command's name.")
    elif is_interactive() and is_terminal(sys.stdout):
        from ssm_local.tui.launch import Settings, show_home

        show_home(Settings(db, llm))
    else:
        click.echo(context.get_help())


def _print_any_text() -> None:
    """A file or a pipe gets UTF-8, as every output does. On Windows it would get cp1252."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if is_terminal(stream) else "utf-8", errors="backslashreplace")


def main() -> None:
    # sqlite-utils and pyarrow import pandas if they find it, which would double the time of a match.
    if sys.argv[1:2] != ["evaluate"]:  # Its baselines need pandas.
        sys.modules.setdefault("pandas", None)  # type: ignore[arg-type]
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin on the models' cores.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # Spares the last collection, of objects that are about to go anyway.
    guard_against_crashes()
    _print_any_text()
    with handling_signals():  # The terminal UI writes on other threads, which cannot ask for this.
        cli(prog_name="ssm-local")
