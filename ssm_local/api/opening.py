"""Opening a table for review, and going back to a past run."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ssm_local.api.codebooks import read_source
from ssm_local.api.matching import retrieve_candidates
from ssm_local.api.memory import read_memory
from ssm_local.api.reviewing import Review
from ssm_local.api.standards import GDC, StandardSource, Target, list_standards, load_target
from ssm_local.core.errors import RunFileError, SsmError
from ssm_local.core.files import StrPath
from ssm_local.core.progress import Progress, silent
from ssm_local.decisions.history import History
from ssm_local.store.database import transaction
from ssm_local.store.history import read_history
from ssm_local.store.runs import Place, SavedRun, read_runs, read_voted, save_run, save_source
from ssm_local.tables.questions import GuessedEncodingError
from ssm_local.tables.read.files import read_table
from ssm_local.tables.table import ReadOptions, Table, with_answers

if TYPE_CHECKING:
    from ssm_local.mapping.plan import Plan


class FileChangedError(RunFileError):
    """The file is not the one on which a run's decisions were made. Only a person knows if the cohort is."""

    def __init__(self, run: SavedRun, options: ReadOptions, codebook: Path | None = None) -> None:
        super().__init__(f"{run.path} has changed since run {run.id}. The run's decisions are kept.")
        self.run, self.options, self.codebook = run, options, codebook or run.codebook


class FileGoneError(RunFileError):
    def __init__(self, run: SavedRun) -> None:
        super().__init__(f"{run.path}, the table of run {run.id}, is gone. The run's decisions are kept.")
        self.run = run


class _Source(NamedTuple):
    table: Table
    options: ReadOptions
    codebook: Path | None


@dataclass(frozen=True)
class Preview:
    table: Table
    rows: list[tuple[str, ...]]


def preview_table(path: Path, options: ReadOptions, rows: int = 30, columns: int = 60) -> Preview:
    """How a file is read, with its first rows and columns."""
    table = read_table(path, options)
    batch = next(table.batches(range(min(columns, len(table.columns)))), None)
    cells = [column[:rows].to_pylist() for column in batch.columns] if batch else []
    return Preview(table, list(zip(*cells, strict=True)))


def hold_password(path: Path, password: str) -> None:
    """Open this workbook with the password until the program ends. It is held in memory alone."""
    from ssm_local.tables.read.workbooks import passwords

    passwords.hold(path, password)


def list_runs(*, db: StrPath | None = None) -> list[SavedRun]:
    """The runs on files, the last one opened first.

    Of a file's runs that have no decisions, one at most is listed.
    """
    with transaction(db) as database:
        runs = [run for run in read_runs(database) if run.path]
    shown: dict[tuple[Path | None, ReadOptions, str], SavedRun] = {}
    for run in sorted(runs, key=lambda run: not run.digest):
        shown.setdefault((run.path, run.layout, run.standard_id), run)
    return [run for run in runs if run.decisions or shown[run.path, run.layout, run.standard_id] is run]


def open_review(
    path: Path,
    options: ReadOptions | None = None,
    *,
    standard: StandardSource = GDC,
    codebook: Path | None = None,
    anew: bool = False,
    top_k: int = 10,
    db: StrPath | None = None,
    progress: Progress = silent,
) -> Review:
    """Go on with the last review of this file against the standard, or else, or `anew`, start a run.

    A run keeps its codebook, and the answers on how to read its file, until it is given others.
    A question that is still open is raised.
    """
    options, target = options or ReadOptions(), load_target(standard, progress)
    with transaction(db) as database:
        earlier = read_runs(database, path=path)
    earlier = [run for run in earlier if (run.layout.study is None) == (options.study is None)]
    earlier = [run for run in earlier if run.digest and run.standard_id == target.id and not anew]
    codebook = codebook or (_codebook_of(earlier[0]) if earlier else None)
    table = read_source(path, options, codebook)
    digest = table.digest
    same = [run for run in earlier if run.digest == digest and _cut(run.layout) == _cut(table.layout)]
    changed = [run for run in earlier if run.digest != digest and run.layout.sheet == table.layout.sheet]
    if not same and changed and changed[0].decisions:
        raise FileChangedError(changed[0], options, codebook)
    if same and (answered := with_answers(with_answers(options, same[0].options), options)) != options:
        table, options = read_source(path, answered, codebook), answered
    _ask(table)
    return _open(_Source(table, options, codebook), target, next(iter(same), None), top_k, db, progress)


def _cut(layout: ReadOptions) -> ReadOptions:
    """What decides which columns a file has."""
    return replace(layout, encoding=None)


def _ask(table: Table) -> None:
    """An encoding is asked about only if there is text to judge it by."""
    for question in table.questions:
        if not isinstance(question, GuessedEncodingError) or question.sample:
            raise question


def resume(
    run_id: int,
    file: Path | None = None,
    *,
    codebook: Path | None = None,
    options: ReadOptions | None = None,
    asking: bool = False,
    top_k: int = 10,
    db: StrPath | None = None,
    progress: Progress = silent,
) -> Review:
    """Open a past run. To give `file` says that it holds the run's cohort, though it has moved or changed.

    `options` gives an encoding, a password or the answer on hidden rows. `asking` raises an open question.
    """
    with transaction(db) as database:
        run = next(iter(read_runs(database, run_id=run_id)), None)
    if not run:
        raise SsmError(f"There is no run {run_id}. `ssm-local decisions runs` lists them.")
    path = file or run.path
    if not path:
        raise SsmError(f"Run {run_id} was made from a DataFrame, so there is no file to read again.")
    if not file and not path.exists():
        raise FileGoneError(run)
    codebook = codebook or (path if run.codebook == run.path else _codebook_of(run))
    options = with_answers(run.options, options)
    table = read_source(path, options, codebook)
    if not file and run.decisions and table.digest != run.digest:
        raise FileChangedError(run, options)
    if asking:
        _ask(table)
    return _open(_Source(table, options, codebook), target_of(run), run, top_k, db, progress)


def reviewed_plan(
    run: int,
    file: StrPath | None = None,
    *,
    options: ReadOptions | None = None,
    db: StrPath | None = None,
    progress: Progress = silent,
) -> Plan:
    """A past run's table, with the mapping that its decisions make.

    `file` is where the table is now, if it has moved or changed but holds the same cohort.
    `options` gives an encoding, a password or the answer on hidden rows.
    """
    review = resume(run, Path(file) if file else None, options=options, db=db, progress=progress)
    return review.plan(progress=progress)


def _codebook_of(run: SavedRun) -> Path | None:
    if run.codebook and not run.codebook.exists():
        raise SsmError(
            f"{run.codebook}, the codebook of run {run.id}, is gone. Say where it is now with "
            "`ssm-local match FILE --codebook PATH`. The run's decisions are kept."
        )
    return run.codebook


def target_of(run: SavedRun) -> Target:
    """A standard that was removed and added again from another place is known by its name and version."""
    if run.standard_id == GDC:
        return load_target()
    targets = list_standards()
    alike = (
        t for t in targets if t.name == run.standard and t.standard.version == run.versions["dictionary"]
    )
    if target := next((t for t in targets if t.id == run.standard_id), None) or next(alike, None):
        return target
    raise SsmError(
        f"{run.standard}, the standard of run {run.id}, was removed. Add it again under that name with "
        "`ssm-local standards add`. The run's decisions are kept."
    )


def _open(
    source: _Source,
    target: Target,
    saved: SavedRun | None,
    top_k: int,
    db: StrPath | None,
    progress: Progress,
) -> Review:
    table, options, codebook = source
    digest = table.digest
    run = replace(retrieve_candidates(table, top_k, progress, target), codebook=codebook)
    with transaction(db) as database:
        same = saved and (saved.digest, saved.codebook) == (digest, codebook and codebook.resolve())
        if saved and same and run.versions.items() <= saved.versions.items():
            voted = read_voted(database, saved.id)
            # A vote is stored under its header, so it serves only if no other part has that header.
            bare = {column.key: column.key._replace(part="") for column in run.columns}
            counts = Counter(bare.values())
            columns = tuple(
                replace(voted.get(bare[column.key], column), key=column.key)
                if counts[bare[column.key]] == 1
                else column
                for column in run.columns
            )
            run = replace(run, columns=columns, versions=saved.versions)
        number = save_run(
            database,
            table,
            run.profiles,
            run.columns,
            run.standard,
            run.versions,
            saved.id if saved else None,
            codebook,
        )
        save_source(database, number, digest, options)
        history, memory = History(read_history(database, number)), read_memory(database, target.id, number)
    return Review(
        replace(run, id=number),
        history,
        memory,
        db,
        saved.place if saved else Place(),
        partial(reviewed_plan, db=db),
    )
