"""`ssm-local vocabulary`"""

from pathlib import Path

import click

from ssm_local.cli.options import PATH, json_option, offers_setup


@click.group()
def vocabulary() -> None:
    """Add or search the vocabulary that gives OMOP's concept ids."""


@vocabulary.command()
@click.argument("folder", type=PATH)
def add(folder: Path) -> None:
    """Index the files that you downloaded from Athena, in place of any earlier ones."""
    from ssm_local.api.vocabulary import add_vocabulary
    from ssm_local.cli.console import note, progress_display

    with progress_display() as progress:
        count = add_vocabulary(folder, progress=progress)
    note(f"Added {count:,} standard concepts.")


@vocabulary.command()
@click.argument("text")
@click.option("--domain", default="", metavar="NAME", help="Keep to one domain, such as Condition.")
@json_option
@offers_setup
def search(text: str, domain: str, as_json: bool) -> None:
    """List the concepts with this id, name or code, and those most like it."""
    from ssm_local.api.vocabulary import search_concepts
    from ssm_local.cli.console import print_json, print_table

    found = search_concepts(text, domain)
    if as_json:
        print_json({"concepts": [concept._asdict() for concept in found]})
    else:
        print_table(("Id", "Name", "Domain", "Vocabulary", "Code"), ([*map(str, each)] for each in found))


@vocabulary.command()
def remove() -> None:
    """Delete the vocabulary's index. Athena's own files stay."""
    from ssm_local.api.vocabulary import remove_vocabulary
    from ssm_local.cli.console import note

    remove_vocabulary()
    note("Removed.")
