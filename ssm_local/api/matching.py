"""Matching a table's columns to the standard."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import groupby

from sqlite_utils import Database

from ssm_local.api import language_models
from ssm_local.api.codebooks import TableSource, read_source
from ssm_local.api.frames import DictionarySource, path_of
from ssm_local.api.run import Run
from ssm_local.api.standards import GDC, StandardSource, Target, load_target
from ssm_local.core.errors import SsmError
from ssm_local.core.files import StrPath
from ssm_local.core.progress import Progress, silent
from ssm_local.core.status import DecidedBy
from ssm_local.matching.column_text import text_of_column
from ssm_local.matching.result import ColumnMatch
from ssm_local.matching.retrieve import OPTIONS, Retrieval
from ssm_local.matching.select import LlmMode, ballot, questions
from ssm_local.runtime.language_model import MOST_ANSWERS, has_llama
from ssm_local.store.database import transaction
from ssm_local.store.runs import has_decisions, save_run
from ssm_local.tables.profile.column_profile import ColumnProfile
from ssm_local.tables.profile.profiling import profile_table
from ssm_local.tables.table import ColumnKey, ReadOptions, Table


def match(
    source: TableSource = None,
    *,
    standard: StandardSource = GDC,
    codebook: DictionarySource | None = None,
    options: ReadOptions | None = None,
    top_k: int = 10,
    llm: str = "auto",
    llm_k: int = 10,
    db: StrPath | None = None,
    progress: Progress = silent,
) -> Run:
    """Match the columns of a file or a DataFrame, and save the run in `db` or the user's database.

    The decisions in that database on the same standard are used again: see `ColumnMatch.decided_by`.
    `codebook` describes the source or, with no source, is matched alone.
    """
    check_settings(top_k, llm, llm_k)
    table, target = read_source(source, options, codebook), load_target(standard, progress)
    run = retrieve_candidates(table, top_k, progress, target)
    run = replace(run, codebook=path_of(codebook), db=db)
    with transaction(db) as database:
        recall = _recall(database, target)
    settled = {column.key for column in recall(run) if column.decided_by != DecidedBy.MODEL}
    for revised in select_among_candidates(run, LlmMode(llm), llm_k, progress, settled):
        run = revised
    run = _lengthened(run, top_k, progress) if top_k > OPTIONS else run
    return replace(save(judged(run), db), columns=recall(run))


def check_settings(top_k: int, llm: str, llm_k: int) -> None:
    if llm not in tuple(LlmMode):
        raise SsmError(f"`llm` must be one of {', '.join(LlmMode)}.")
    if top_k < 1 or not 1 <= llm_k < MOST_ANSWERS:
        raise SsmError(f"`top_k` must be at least 1, and `llm_k` from 1 to {MOST_ANSWERS - 1}.")


def judged(run: Run) -> Run:
    """The machine's matches with their final statuses."""
    return replace(run, columns=tuple(run.judge([*map(run.judge.placed, run.columns)])))


def _recall(database: Database, target: Target) -> Callable[[Run], tuple[ColumnMatch, ...]]:
    """What gives a run's matches in the light of past decisions. With none, nothing more is imported."""
    if not has_decisions(database):
        return lambda run: judged(run).columns
    from ssm_local.api.memory import columns_of, read_memory

    memory = read_memory(database, target.id)
    return lambda run: tuple(columns_of(run, memory).matches)


def retrieve_candidates(
    table: Table, top_k: int = 10, progress: Progress = silent, standard: StandardSource = GDC
) -> Run:
    """The first stage alone, unsaved."""
    target = load_target(standard, progress)
    target.load_index(progress)
    with ThreadPoolExecutor(1) as pool:
        if table.held_rows is None:  # The encoder loads while a long table is read. A failure recurs below.
            pool.submit(lambda: target.encoder)
        profiles = profile_table(table, progress)
    retrievals = _retrieved(target, profiles, OPTIONS, progress)
    columns = tuple(
        target.matcher.decide(column.key, retrieval, top_k)
        for column, retrieval in zip(table.columns, retrievals, strict=True)
    )
    return Run(table, profiles, columns, target.title, target.versions, tuple(retrievals), target=target)


def _retrieved(
    target: Target, profiles: Iterable[ColumnProfile], count: int, progress: Progress
) -> list[Retrieval]:
    """Each part of a study is weighed as a table of its own."""
    return [
        retrieval
        for _, of_part in groupby(profiles, lambda profile: profile.column.key.part)
        for retrieval in target.matcher.retriever(list(map(text_of_column, of_part)), count, progress)
    ]


def _lengthened(run: Run, top_k: int, progress: Progress) -> Run:
    """Candidates beyond the usual number are only listed, so that `top_k` changes no match."""
    columns = []
    for match, longer in zip(run.columns, _retrieved(run.target, run.profiles, top_k, progress), strict=True):
        listed = {candidate.target for candidate in match.candidates}
        more = (
            c
            for c in run.target.matcher.decide(match.key, longer, top_k).candidates
            if c.target not in listed
        )
        columns.append(replace(match, candidates=(*match.candidates, *more)[:top_k]))
    return replace(run, columns=tuple(columns))


def select_among_candidates(
    run: Run,
    llm: LlmMode = LlmMode.AUTO,
    llm_k: int = 10,
    progress: Progress = silent,
    settled: Container[ColumnKey] = (),
) -> Iterator[Run]:
    """The second stage. Yields the run again each time the language model has voted."""
    if llm == LlmMode.AUTO and not has_llama():
        return
    unsettled = {
        place: found for place, found in enumerate(run.retrievals) if run.columns[place].key not in settled
    }
    asked, selector = questions(unsettled, llm), None
    for done, places in enumerate(asked):
        progress("Asking the language model", done, len(asked))
        selector = selector or language_models.load_selector(knows_names=run.target.is_gdc)
        first, columns = run.retrievals[places[0]], list(run.columns)
        votes = selector.votes(first.column_text, ballot(first, llm_k))
        for place in places:
            columns[place] = selector.select(columns[place], run.retrievals[place], votes, run.target.matcher)
        run = replace(run, columns=tuple(columns), versions={**run.versions, "llm": selector.name})
        yield run


def save(run: Run, db: StrPath | None) -> Run:
    with transaction(db) as database:
        number = save_run(
            database, run.table, run.profiles, run.columns, run.standard, run.versions, codebook=run.codebook
        )
    return replace(run, id=number)
