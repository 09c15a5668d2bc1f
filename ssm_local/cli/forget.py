"""`ssm-local forget`"""

from pathlib import Path

import click

from ssm_local.cli.options import db_option


@click.command()
@click.argument("runs", type=int, nargs=-1, metavar="[RUN]...")
@click.option(
    "--all",
    "everything",
    is_flag=True,
    help="Erase every run, the pseudonyms and, unless --db is given, the added standards, corpora and "
    "trained models.",
)
@click.option("--yes", is_flag=True, help="Do not ask first.")
@db_option
def forget(runs: tuple[int, ...], everything: bool, yes: bool, db: Path | None) -> None:
    """Erase runs and their decisions, or everything, for good.

    They go from the database file's bytes too. Your tables, your exports and the installed models stay.
    """
    from ssm_local.cli.console import is_interactive, note
    from ssm_local.core.errors import SsmError
    from ssm_local.core.folders import default_database
    from ssm_local.store.key import pseudonyms_file
    from ssm_local.upkeep import forget as forgetting

    if bool(runs) == everything:
        raise click.UsageError("Give either a RUN from `ssm-local decisions runs`, or --all.")
    lines = forgetting.forget(*runs, everything=everything, db=db, dry_run=True).lines()
    for line in ("This erases:", *(f"  {line}" for line in lines)) if lines else ():
        note(line)
    if lines and not yes:
        if not is_interactive():
            raise SsmError("Nothing was erased. With no terminal to ask on, give --yes.")
        click.confirm("It cannot be undone. Erase?", abort=True, err=True)
    erased = forgetting.forget(*runs, everything=everything, db=db)
    note("Erased." if lines else "There is nothing to erase.")
    if not everything and (links := pseudonyms_file(db or default_database())).exists():
        note(f"{links} is kept, with its key. Only --all erases it.")
    if erased.left:
        note(f"Other runs of the same table are kept: {' '.join(map(str, erased.left))}.")
