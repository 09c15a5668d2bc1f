"""`ssm-local setup`"""

import click

DOWNLOAD_SIZE = "1.1 GB"


@click.command()
def setup() -> None:
    """Download and build the models, once.

    Fetches the base models and the GDC dictionary, checks their hashes and builds the runtime files. It is
    safe to interrupt and to repeat, and it repairs damaged files.
    """
    run_setup()


def run_setup() -> None:
    from ssm_local.api import resources
    from ssm_local.cli.console import note, progress_display
    from ssm_local.core.folders import data_folder

    with progress_display(log=True) as progress:
        resources.setup(progress)
    note(f"Ready. The models are in {data_folder()}, and matching needs no network.")
