"""`ssm-local bundle`"""

from pathlib import Path

import click

from ssm_local.cli.options import PATH


@click.command()
@click.option("-o", "--output", type=PATH, help="The file to write, or a folder for it. The default is here.")
@click.option("--training", is_flag=True, help="Add torch and the base weights, so that `train` works too.")
def bundle(output: Path | None, training: bool) -> None:
    """Pack everything for a machine with no network.

    Writes one file with the program, its dependencies, the models, your added standards and the licences.
    `sh FILE` installs it on Linux with this version of Python. It holds no run, decision or table.
    """
    from ssm_local.cli.console import note, progress_display
    from ssm_local.upkeep import bundling

    with progress_display(log=True) as progress:
        made = bundling.bundle(output, training=training, progress=progress)
    for line in str(made).splitlines():
        note(line)
