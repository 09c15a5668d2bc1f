"""`ssm-local augment`"""

from pathlib import Path

import click

from ssm_local.cli.options import PATH, generator_option, offers_setup


@click.command()
@click.argument("standard")
@generator_option
@click.option("--import", "source", type=PATH, help="Add this corpus file, and generate nothing.")
@offers_setup
def augment(standard: str, generator: str, source: Path | None) -> None:
    """Write other names and cells for a standard's variables.

    STANDARD is an added standard's name, or a file. The result is a corpus file that you can read and edit.
    It is safe to interrupt: the same command goes on where it stopped.
    """
    from ssm_local.api import training
    from ssm_local.cli.console import print_line, progress_display

    with progress_display(log=True) as progress:
        if source:
            corpus = training.import_corpus(standard, source)
        else:
            corpus = training.augment(standard, generator=generator, progress=progress)
    print_line(str(corpus))
