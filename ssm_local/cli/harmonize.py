"""`ssm-local harmonize`"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ssm_local.cli.choices import choice_options
from ssm_local.cli.options import (
    PATH,
    RUN,
    db_option,
    json_option,
    llm_option,
    naming_the_file,
    offers_setup,
    read_options,
    standard_option,
    study_option,
)

if TYPE_CHECKING:
    from ssm_local.api.harmonized import Harmonized
    from ssm_local.decisions.options import Choices
    from ssm_local.harmonize.findings import Finding
    from ssm_local.tables.table import ReadOptions

STOPPED, INCOMPLETE = 1, 3
_HEADINGS = {"note": "Notes", "review": "Left to review", "error": "Errors"}
_CELLS_SHOWN = 5


@click.command()
@click.argument("files", type=PATH, nargs=-1, metavar="[FILE]...")
@study_option
@click.option("--studies", is_flag=True, help="Take each workbook or folder as a study, and pool them.")
@click.option(
    "--run",
    type=RUN,
    metavar="RUN",
    help="Go on from this review. FILE is then needed only if it has changed.",
)
@click.option(
    "--mapping",
    "mappings",
    type=PATH,
    multiple=True,
    help="A full mapping or a source,target CSV: one for each FILE, or one for all.",
)
@click.option("-o", "--output", type=PATH, help="Write the table to this .csv, .tsv, .xlsx or .parquet file.")
@click.option(
    "--export", "--gdc", type=PATH, metavar="DIR", help="Write the standard's own files to this folder."
)
@click.option(
    "--export-format", type=click.Choice(["csv", "xpt"]), help="Of those files, where there is a choice."
)
@click.option("--project", metavar="CODE", help="The project's code. Alone, it validates without writing.")
@click.option("--report", type=PATH, help="Write a report for an auditor to this .html file.")
@click.option("--since", type=PATH, help="An earlier -o file. The report says what has changed.")
@standard_option
@click.option(
    "--codebook",
    "codebooks",
    type=PATH,
    multiple=True,
    help="A dictionary that describes a table's columns and codes: one for each FILE, or one for all.",
)
@choice_options
@json_option
@llm_option
@db_option
@read_options
@offers_setup
def harmonize(
    files: tuple[Path, ...],
    study: bool,
    studies: bool,
    since: Path | None,
    mappings: tuple[Path, ...],
    run: int | None,
    output: Path | None,
    export: Path | None,
    export_format: str | None,
    project: str | None,
    report: Path | None,
    standard: str | None,
    codebooks: tuple[Path, ...],
    choices: Choices,
    as_json: bool,
    llm: str,
    db: Path | None,
    options: ReadOptions,
) -> None:
    """Write harmonized data, or the standard's own files.

    The exit status is 0 when nothing is left to review, 3 when the output is written but incomplete, and 1
    when an error stops it.
    """
    from ssm_local.api import harmonizing as api
    from ssm_local.cli.console import is_interactive, print_json, progress_display
    from ssm_local.mapping.mapping_file import is_full_mapping
    from ssm_local.tables.read.study import Study

    if not files and run is None:
        raise click.UsageError("Give a FILE, or a --run.")
    if (study or studies) and (run is not None or (study and studies)):
        raise click.UsageError("Give one of --study, --studies and --run.")
    sources = [Study(*files)] if study else [Study(file) if studies else file for file in files]
    with progress_display() as progress, naming_the_file("as FILE"), _project_as_usage(run):
        result = api.harmonize(
            *sources,
            mappings=mappings,
            run=run,
            standard=standard,
            codebook=codebooks,
            output=output,
            export=export,
            export_format=export_format,
            project=project,
            report=report,
            since=since,
            choices=choices,
            options=options,
            llm=llm,
            db=db,
            progress=progress,
        )
    if result.questions and is_interactive():
        raise result.questions[0]
    if as_json:
        print_json(result.to_json())
    else:
        _print_findings(result)
        _print_outcome(result, asked_to_write=bool(output or export))
        is_open = not (result.is_complete or result.questions)
        if files and run is None and is_open and not any(map(is_full_mapping, mappings)):
            pairs, codebook = next(iter(mappings), None), next(iter(codebooks), None)
            given = {"--mapping": pairs, "--standard": standard, "--codebook": codebook}
            _print_next_step(
                [*files, "--study"] if study else [files[0], *["--study"] * studies],
                given,
                choices.pseudonymize,
            )
    if not result.is_complete:
        raise click.exceptions.Exit(STOPPED if result.has_errors else INCOMPLETE)


@contextmanager
def _project_as_usage(run: int | None) -> Iterator[None]:
    """Only the standard tells whether the command line is wrong without a project."""
    from ssm_local.api.harmonizing import NoProjectError

    try:
        yield
    except NoProjectError as error:
        raise error if run is not None else click.UsageError(str(error)) from None


def _print_findings(result: Harmonized) -> None:
    from ssm_local.cli.console import note

    for severity, heading in _HEADINGS.items():
        findings = sorted((f for f in result.findings if f.severity == severity), key=lambda f: f.fix)
        if not findings:
            continue
        note(f"{heading}:")
        for fix, alike in groupby(findings, key=lambda finding: finding.fix):
            for finding in alike:
                note(f"  {_line(finding, pooled=len(result.cohorts) > 1)}")
            if fix:
                note(f"    {fix[0].upper()}{fix[1:]}.")
        note("")


def _line(finding: Finding, pooled: bool) -> str:
    cells = ", ".join(map(repr, finding.cells[:_CELLS_SHOWN])) + (
        ", ..." if finding.cells[_CELLS_SHOWN:] else ""
    )
    where = "; ".join(filter(None, (cells, str(finding.rows))))
    parts = (finding.table if pooled else "", finding.subject, finding.message)
    return ": ".join(filter(None, parts)) + (f" ({where})" if where else "")


def _print_outcome(result: Harmonized, asked_to_write: bool) -> None:
    from ssm_local.cli.console import note

    for cohort in result.cohorts:
        for text in cohort.cells.table.notes:
            if text not in map(str, result.questions):
                note(text)
    if result.written:
        note(f"Wrote {', '.join(map(str, result.written))}.")
    if result.pseudonyms_file and asked_to_write and not result.is_stopped:
        note(f"{result.pseudonyms_file} links the pseudonyms back. Never pass it on, and back up its folder.")
    if not asked_to_write:
        note(f"No data was written: give -o{' or --export' * result.cohorts[0].standard.profile.exports}.")
    if result.submission and not result.has_errors:
        counts = ", ".join(f"{len(records):,} {node}" for node, records in result.submission.records.items())
        note(f"The submission is valid: {counts} records. {result.notice}".strip())
    note(result.verdict)


def _print_next_step(
    source: Sequence[Path | str], options: dict[str, str | Path | None], pseudonymize: bool
) -> None:
    from shlex import join

    from ssm_local.cli.console import note

    command = [
        "ssm-local",
        "mapping",
        *map(str, source),
        *(str(word) for option in options.items() if option[1] for word in option),
        *["--pseudonymize"] * pseudonymize,
        "-o",
        "mapping.yaml",
    ]
    note(f"For a mapping file to edit and then pass as --mapping, run: {join(command)}")
