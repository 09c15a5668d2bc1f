"""Options that several commands share."""

from __future__ import annotations

import functools
import shlex
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ssm_local.cli.asking import asks_how_to_read
from ssm_local.core.errors import RunFileError, SsmError

if TYPE_CHECKING:
    from ssm_local.tables.table import ReadOptions

Command = Callable[..., Any]

PATH = click.Path(path_type=Path, readable=False)

_DB_HELP = "The database of runs, in place of the one in the data folder."
db_option = click.option("--db", type=PATH, help=_DB_HELP)
existing_db_option = click.option("--db", type=click.Path(path_type=Path, exists=True), help=_DB_HELP)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON alone.")
llm_option = click.option(
    "--llm",
    type=click.Choice(["auto", "all", "off"]),
    default="auto",
    show_default=True,
    help="Ask the local language model about close calls, about every column, or never.",
)
standard_option = click.option(
    "--standard",
    metavar="NAME|PATH",
    help="What to match to: gdc (the default), gdc@3.0.3, cbioportal, an added standard, or a dictionary.",
)
codebook_option = click.option(
    "--codebook", type=PATH, help="A dictionary that describes the table's columns and codes."
)
encoding_option = click.option(
    "--encoding", metavar="NAME", help="The text's encoding, such as cp1252. It confirms a guess."
)
generator_option = click.option(
    "--generator",
    default="default",
    show_default=True,
    metavar="NAME",
    help="What writes the corpus: default (SmolLM2-360M), large (SmolLM2-1.7B, after `setup --for "
    "large-generator`), rules (no language model), a model that you added, or a GGUF file.",
)


study_option = click.option(
    "--study",
    is_flag=True,
    help="Take the files, and every data sheet of a workbook, as the parts of one study.",
)


def one_source(
    files: tuple[Path, ...], study: bool, codebook: Path | None, options: ReadOptions
) -> tuple[Path, ReadOptions]:
    """The file to open, and the options that make a study of it and the others."""
    from ssm_local.tables.read.study import Study

    if files[1:] and not study:
        raise click.UsageError("Give one FILE, or --study to take several as the parts of one study.")
    file = table_or_codebook(next(iter(files), None), None if study else codebook)
    return file, Study(*files).options(options) if study else options


def table_or_codebook(file: Path | None, codebook: Path | None) -> Path:
    if source := file or codebook:
        return source
    raise click.UsageError("Give a FILE, or --codebook to match a codebook alone.")


def read_options(command: Command) -> Command:
    """Add the options that say how to read a table. The command gets them as one `options: ReadOptions`."""

    @click.option("--sheet", metavar="NAME", help="The sheet of a workbook.")
    @click.option(
        "--header-row", type=click.IntRange(1), metavar="N", help="The header's row, counted from 1."
    )
    @click.option("--delimiter", metavar="CHAR", help="The separator of cells, such as ';' or 'tab'.")
    @encoding_option
    @click.option("--transposed", type=click.Choice(["yes", "no"]), help="Whether each column is a patient.")
    @click.option(
        "--hidden-rows",
        type=click.Choice(["keep", "omit"]),
        help="What to do with a sheet's hidden or struck-through rows.",
    )
    @functools.wraps(command)
    def with_options(**arguments: Any) -> Any:
        from ssm_local.tables.table import ReadOptions

        given = {
            field.name: arguments.pop(field.name) for field in fields(ReadOptions) if field.name != "study"
        }
        given["delimiter"] = "\t" if given["delimiter"] in ("tab", r"\t") else given["delimiter"]
        given["transposed"] = given["transposed"] and given["transposed"] == "yes"
        return asks_how_to_read(command)(options=ReadOptions(**given), **arguments)

    return with_options


def refuse_repeats(command: click.Command, context: click.Context, arguments: list[str]) -> None:
    """Click would keep the last value of an option that takes one, and drop the others in silence."""
    _, rest, given = command.make_parser(context).parse_args(list(arguments))
    for each, times in Counter(given).items():
        if times > 1 and isinstance(each, click.Option) and not (each.multiple or each.is_flag):
            raise click.UsageError(f"{each.opts[-1]} takes one value, and was given {times} times.", context)
    if isinstance(command, click.Group) and rest and (inner := command.get_command(context, rest[0])):
        refuse_repeats(inner, click.Context(inner, context, rest[0], **inner.context_settings), rest[1:])


def offers_setup(command: Command) -> Command:
    """If the command finds no models, offer set-up on a terminal and then run it again."""

    @functools.wraps(command)
    def with_offer(**arguments: Any) -> Any:
        from ssm_local.cli.console import is_interactive
        from ssm_local.cli.setup import DOWNLOAD_SIZE, run_setup
        from ssm_local.core.errors import NotSetUpError

        try:
            return command(**arguments)
        except NotSetUpError:
            question = f"The models are not set up. Download (up to {DOWNLOAD_SIZE}) and build them now?"
            if not (is_interactive() and click.confirm(question, err=True)):
                raise
        run_setup()
        return command(**arguments)

    return with_offer


def as_flag(name: str, value: str) -> str:
    """The command line's spelling of the option that Python calls `name`."""
    flag = {"units": "unit", "constants": "constant", "accepted": "accept", "cohorts": "cohort"}.get(
        name, name.replace("_", "-")
    )
    return f"--{flag} {shlex.quote(value)}" if value else f"--{flag}"


RUN = click.IntRange(0, 2**63 - 1)  # What SQLite can look up.


@contextmanager
def naming_the_file(how: str) -> Iterator[None]:
    """Says how to go on with a run whose table has changed or moved."""
    try:
        yield
    except RunFileError as error:
        raise SsmError(f"{error} Name the file that holds the same cohort {how}.") from None
