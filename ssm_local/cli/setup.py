"""`ssm-local setup`"""

import click

DOWNLOAD_SIZE = "1.1 GB"


@click.command()
@click.option(
    "--for",
    "also_for",
    multiple=True,
    type=click.Choice(["training", "large-generator", "baselines"]),
    help="Also fetch the encoder's base weights, the large generator (3.4 GB) or roberta-base (0.5 GB).",
)
def setup(also_for: tuple[str, ...]) -> None:
    """Download and build the models, once.

    Fetches the base models and the GDC dictionary, checks their hashes and builds the runtime files. It is
    safe to interrupt and to repeat, and it repairs damaged files.
    """
    run_setup(also_for)


def run_setup(also_for: tuple[str, ...] = ()) -> None:
    from ssm_local.api import resources
    from ssm_local.cli.console import note, progress_display
    from ssm_local.core.folders import data_folder
    from ssm_local.runtime.language_model import HOW_TO_ADD, has_llama

    with progress_display(log=True) as progress:
        resources.setup(also_for=also_for, progress=progress)
    note(f"Ready. The models are in {data_folder()}, and matching needs no network.")
    if not has_llama():
        note(f"llama.cpp is not installed, so matching goes without the language model. {HOW_TO_ADD}")
