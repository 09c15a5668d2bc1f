"""`ssm-local doctor`"""

from pathlib import Path

import click

from ssm_local.cli.options import db_option, json_option
from ssm_local.core.errors import SsmError


@click.command()
@json_option
@db_option
def doctor(as_json: bool, db: Path | None) -> None:
    """Check the installation, and list all that is stored.

    Verifies the hash of each installed file and runs a self-test. The exit status is 1 if a check fails.
    """
    from rich.filesize import decimal

    from ssm_local.cli.console import note, print_json, print_table, print_text, progress_display
    from ssm_local.core.folders import data_folder
    from ssm_local.core.text import printable
    from ssm_local.upkeep import doctor as diagnosing

    with progress_display() as progress:
        found = diagnosing.doctor(db=db, progress=progress)
    if as_json:
        print_json(found.to_json())
    else:
        folder = data_folder().resolve()
        print_table(("Check", "Status", "Detail"), found.checks)
        print_text(f"\nThe data folder is {printable(str(folder))}.\n\n")
        rows = (
            (str(path.relative_to(folder) if path.is_relative_to(folder) else path), decimal(size), holds)
            for path, size, holds in found.stored
        )
        print_table(("Stored", "Size", "Holds"), rows)
        print_text("\n")
    if found.failures:
        raise SsmError(" ".join(check.detail for check in found.failures))
    note("No check failed.")
