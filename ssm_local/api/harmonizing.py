"""Harmonizing in one call: from tables, or from a reviewed run, to their outputs."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ssm_local.api.codebooks import TableSource, codebook_for_each, read_source
from ssm_local.api.frames import DictionarySource, is_frame
from ssm_local.api.given import each_mapping, is_mapping
from ssm_local.api.harmonized import REPORT_ENDINGS, Harmonized, check
from ssm_local.api.planning import MappingSource, plan, read_given, target_for
from ssm_local.api.run import Run
from ssm_local.api.standards import StandardSource
from ssm_local.core.errors import ArgumentError, SsmError
from ssm_local.core.files import StrPath, check_ending
from ssm_local.core.progress import Progress, silent
from ssm_local.core.remedies import option
from ssm_local.decisions.options import Choices
from ssm_local.harmonize.submission import require_records
from ssm_local.mapping.plan import Plan
from ssm_local.tables.headers import Headers
from ssm_local.tables.read.files import shared_options
from ssm_local.tables.table import ReadOptions
from ssm_local.writers.own_tables import format_of
from ssm_local.writers.table_files import check_format


class NoProjectError(SsmError):
    """The standard's files name a project, and none was given."""


def harmonize(
    *sources: TableSource,
    mappings: MappingSource | Sequence[MappingSource] = (),
    run: int | None = None,
    standard: StandardSource | None = None,
    codebook: DictionarySource | Sequence[DictionarySource] | None = None,
    output: StrPath | None = None,
    export: StrPath | None = None,
    export_format: str | None = None,
    gdc: StrPath | None = None,
    project: str | None = None,
    report: StrPath | None = None,
    since: StrPath | None = None,
    choices: Choices | None = None,
    options: ReadOptions | None = None,
    llm: str = "auto",
    db: StrPath | None = None,
    progress: Progress = silent,
) -> Harmonized:
    """Harmonize tables or studies, with one mapping for each, one for all, or none. Writes what it can.

    Likewise, `codebook` is one for each table or one for all.

    `run` goes on from a review, with its decisions, its project and the runs that it is pooled with. A
    source is then needed only if its table has moved or changed.

    `output` is the table's file, and `report` an HTML file. `export` is the folder for the standard's own
    files, and `gdc` another name for it. `export_format` is `csv` or `xpt`, where the standard has both.
    `project` alone validates a submission without writing it. Faults in the data are `findings`, and are
    not raised. `since` is an earlier `output`, with which the report compares this one.
    """
    if not (mappings := each_mapping(mappings)) and any(is_mapping(each, options) for each in sources[1:]):
        raise ArgumentError(f"A mapping was given in place of a table. Give it with {option('mappings')}.")
    if sources and isinstance(sources[0], Run | Plan):
        raise ArgumentError("Give the table first, and the result of `match` or `plan` as `mappings`.")
    if export and gdc:
        raise SsmError("`gdc` is another name for `export`. Give one of them.")
    export = export or gdc
    if export_format and not export:
        raise SsmError(f"{option('export_format')} needs {option('export')}.")
    if output:
        check_format(Path(output))
    if report:
        check_ending(Path(report), REPORT_ENDINGS)
    if since and not report:
        raise SsmError(f"{option('since')} adds to the report. Give {option('report')} too.")
    names = choices.cohorts if choices else ()
    if len(names) not in (0, len(sources) or 1):
        raise SsmError(f"Give {option('cohorts')} one name for each table, in the same order.")
    if run is not None:
        if mappings or standard is not None or is_frame(codebook) or codebook or sources[1:]:
            raise SsmError("A run has its own table, decisions, standard and codebook. Give none beside it.")
        from ssm_local.api.opening import resume

        file = Path(sources[0]) if sources else None
        review = resume(run, file, options=options, db=db, progress=progress).refine(llm, progress)
        project = project or (review.snapshot().project if export else None)
        standard = review.run.target
    elif not sources or len(mappings) not in (0, 1, len(sources)):
        raise SsmError("Give at least one table, with one mapping for each table or one for all.")
    target = target_for(read_given(mappings[0], options) if mappings else None, standard, progress)
    if (export or project is not None) and not target.standard.profile.exports:
        require_records(target.standard)
    if export:
        format_of(target.standard, export_format)
        project = (project or "").strip()
        if target.standard.profile.needs_project and not project:
            raise NoProjectError(f"A submission needs a project code. Give it with {option('project')}.")
    if run is not None:
        plans = review.plans(choices=choices, progress=progress)
    else:
        shared = len(mappings) == 1 < len(sources)
        each = _shared(mappings[0], sources, options) if shared else mappings or [None] * len(sources)
        planned = partial(plan, standard=target, llm=llm, db=db, progress=progress)
        plans = [
            planned(
                source,
                mapping,
                codebook=own,
                choices=choices and replace(choices, cohorts=names[place : place + 1]),
                options=shared_options(source, options) if sources[1:] else options,
                derive=project is not None,
            )
            for place, (source, mapping, own) in enumerate(
                zip(sources, each, codebook_for_each(codebook, sources), strict=True)
            )
        ]
    result = check(plans, project, progress=progress)
    files = [Path(mapping) for mapping in mappings if isinstance(mapping, str | os.PathLike)]
    result = replace(result, inputs=(*result.inputs, *files))
    result.check_places(output, report, folder=export)
    written: list[Path] = []
    if report and since:  # First, since the output may take the earlier one's place.
        result.write_report(report, since=since)
    if output and not result.is_stopped:
        result.write_table(output, progress=progress)
        written.append(Path(output))
    if export and not result.has_errors:
        result.write_submission(export, export_format)
        written.append(Path(export))
    if report:
        if not since:
            result.write_report(report)
        written.append(Path(report))
    return replace(result, written=tuple(written))


def _shared(
    mapping: MappingSource, sources: Sequence[TableSource], options: ReadOptions | None
) -> list[MappingSource]:
    """One mapping for several tables. Each gets the pairs that name its columns."""
    given = read_given(mapping, options)
    if not isinstance(given, Sequence):
        return [mapping] * len(sources)
    tables = (read_source(source, shared_options(source, options)) for source in sources)
    headers = [Headers(column.key for column in table.columns) for table in tables]
    own = [[pair for pair in given if each.find(pair.source, pair.occurrence)] for each in headers]
    named = {pair for pairs in own for pair in pairs}
    for pair in given:
        if pair not in named:
            raise SsmError(f"No table has the column {pair.source!r}.")
    return list(own)
