"""`ssm-local train`"""

from pathlib import Path

import click

from ssm_local.cli.options import db_option, generator_option, offers_setup


@click.command()
@click.argument("standard")
@generator_option
@db_option
@click.option("--revert", is_flag=True, help="Go back to the model in use before the last training.")
@offers_setup
def train(standard: str, generator: str, db: Path | None, revert: bool) -> None:
    """Train the encoder on a standard's corpus and your decisions.

    STANDARD is an added standard's name, or a file. It is augmented first, and the new model is used only if
    it does better on held-back columns. It is safe to interrupt: the same command goes on where it stopped.
    """
    from ssm_local.api import training
    from ssm_local.cli.console import print_line, progress_display

    if revert:
        print_line(training.revert_training(standard))
        return
    with progress_display(log=True) as progress:
        result = training.train(standard, generator=generator, db=db, progress=progress)
    print_line(str(result))
