"""`ssm-local mapping`"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ssm_local.cli.choices import choice_options
from ssm_local.cli.options import (
    PATH,
    codebook_option,
    db_option,
    llm_option,
    offers_setup,
    one_source,
    read_options,
    standard_option,
    study_option,
)

if TYPE_CHECKING:
    from ssm_local.decisions.options import Choices
    from ssm_local.mapping.plan import Plan
    from ssm_local.tables.table import ReadOptions


@click.command()
@click.argument("files", type=PATH, nargs=-1, metavar="[FILE]...")
@study_option
@click.option(
    "--mapping",
    "start",
    type=PATH,
    help="Start from this full mapping, answered workbook or source,target CSV.",
)
@click.option(
    "-o",
    "--output",
    type=PATH,
    help="Write to this .yaml, .xlsx (for a clinician), .tsv (SSSOM) or .csv (bdi-kit) file.",
)
@standard_option
@codebook_option
@choice_options
@llm_option
@db_option
@read_options
@offers_setup
def mapping(
    files: tuple[Path, ...],
    study: bool,
    start: Path | None,
    output: Path | None,
    standard: str | None,
    codebook: Path | None,
    choices: Choices,
    llm: str,
    db: Path | None,
    options: ReadOptions,
) -> None:
    """Write a table's mapping, to edit and to use again."""
    from ssm_local.api.harmonized import check, mapping_format
    from ssm_local.api.planning import plan
    from ssm_local.cli.console import note, progress_display

    file, options = one_source(files, study, codebook, options)
    full = not output or mapping_format(output) in ("full", "workbook")
    with progress_display() as progress:
        planned = plan(
            file,
            start,
            standard=standard,
            codebook=codebook,
            options=options,
            choices=choices,
            derive=full,
            refresh=full,
            llm=llm,
            db=db,
            progress=progress,
        )
        verdict = check([planned], progress=progress).verdict
    put_mapping(planned, output)
    for text in planned.table.notes:
        note(text)
    for header, comment in planned.comments:
        note(f"Comment on {header or 'the table'}: {comment}")
    note(verdict)


def put_mapping(planned: Plan, output: Path | None) -> None:
    """Write the mapping to the file or, with none, print it."""
    from ssm_local.api.harmonized import export_mapping, mapping_format
    from ssm_local.cli.console import note, print_text

    if output:
        left_out = export_mapping(planned, output)
        note(f"Wrote {output}. {left_out}".strip())
        if mapping_format(output) == "workbook":
            note("Once it is answered, give it to `harmonize` or `mapping` with --mapping.")
        elif left_out:
            note("`ssm-local values` shows every cell, and --keep-sensitive COLUMN lists the private ones.")
    else:
        planned.table.check_copy(text := planned.to_yaml())
        print_text(text)
