"""From a table and whatever mapping there is to a complete one."""

from collections.abc import Callable, Sequence
from collections.abc import Mapping as Lookup
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ssm_local.api.codebooks import TableSource, read_source
from ssm_local.api.frames import DictionarySource, path_of
from ssm_local.api.given import Given, pairs_of
from ssm_local.api.given import MappingSource as MappingSource
from ssm_local.api.given import read_given as read_given
from ssm_local.api.run import Run
from ssm_local.api.standards import GDC, StandardSource, Target, load_target, named
from ssm_local.core.errors import SsmError
from ssm_local.core.files import StrPath
from ssm_local.core.progress import Progress, silent
from ssm_local.core.remedies import option
from ssm_local.core.status import Status
from ssm_local.decisions.decision import (
    CaseKeyDecision,
    ColumnDecision,
    Decision,
    ShareDecision,
    SiteDecision,
)
from ssm_local.decisions.from_mapping import decisions_in_mapping
from ssm_local.decisions.from_pairs import decisions_in_pairs
from ssm_local.decisions.interpreter import Interpreter
from ssm_local.decisions.options import Choices, decisions_in_options
from ssm_local.mapping.fitting import under_names_of
from ssm_local.mapping.mapping import Mapping, NoMatch, Site
from ssm_local.mapping.migration import migrated
from ssm_local.mapping.plan import Plan
from ssm_local.mapping.proposer import Proposer
from ssm_local.mapping.rechecks import rechecked
from ssm_local.matching.column_text import text_of_column
from ssm_local.matching.judge import Judge
from ssm_local.matching.result import ColumnMatch
from ssm_local.standards.standard import Variable
from ssm_local.tables.encoded_study import encoded
from ssm_local.tables.headers import Headers
from ssm_local.tables.profile.column_profile import ColumnProfile
from ssm_local.tables.table import ReadOptions, Table
from ssm_local.values.value_map import ValueMap

if TYPE_CHECKING:
    from ssm_local.clinician.reading import Answered


def plan(
    source: TableSource,
    mapping: MappingSource = None,
    *,
    standard: StandardSource | None = None,
    codebook: DictionarySource | None = None,
    options: ReadOptions | None = None,
    choices: Choices | None = None,
    derive: bool = False,
    refresh: bool = False,
    llm: str = "auto",
    db: StrPath | None = None,
    progress: Progress = silent,
) -> Plan:
    """Complete a mapping for a file or a DataFrame.

    With no mapping, the columns are matched first. Pairs, or a `source,target` file, are given value maps;
    `derive` adds the variables that follow from them. A full mapping is taken as it is and loads no model,
    unless `refresh` asks for proposals for its new columns and unsettled cells. So is a clinician's workbook,
    with their answers laid over it. With no `standard`, it is the mapping's own, or else the GDC.
    """
    given = read_given(mapping, options)
    target = target_for(given, standard, progress)
    given = pairs_of(given) if isinstance(given, Run) else given

    def matched() -> Run:
        from ssm_local.api.matching import match

        return match(
            source, standard=target, codebook=codebook, options=options, llm=llm, db=db, progress=progress
        )

    run = matched() if given is None else None
    table, book = run.table if run else read_source(source, options, codebook), None
    if not (given is None or isinstance(given, Mapping | Sequence)):
        book, (given, table) = given, _unpacked(given, table, db)
    proposer = proposer_for(table, target)
    cells, start, matches = proposer.cells, proposer.empty(), list[ColumnMatch]()
    decisions = list(decisions_in_options(choices or Choices(), cells, target.standard))
    if isinstance(given, Mapping):
        start = _fitted(given, proposer, progress)
        if book:
            from ssm_local.decisions.answers import with_answers

            start = with_answers(start, _answers(book, start, proposer), proposer, progress)
        run = matched() if refresh and start.unknown_among(cells.columns) else None
        refresh = refresh or any(isinstance(each, SiteDecision | ShareDecision) for each in decisions)
    else:
        from ssm_local.api.memory import remembering

        proposer = remembering(proposer, db, target.id)
        matches, paired = decisions_in_pairs(given or (), cells, target.standard, progress)
        decisions = [*paired, *decisions]
        derive = derive or any(pair.match and not pair.particulars for pair in given or ())
    if run:
        cells.remember(run.profiles)
        proposer = replace(proposer, match_table=partial(tuple, run.columns))
        new = {*start.unknown_among(cells.columns)}
        matches, derive = [match for match in run.columns if match.key in new], True
        start = replace(start, made_with=tuple(run.versions.items()))
    matches = _judged(target.judge(cells.profile), matches, decisions, start)
    full = Interpreter(proposer, start, derive=derive, refresh=refresh)(matches, decisions, progress)
    if not isinstance(given, Mapping):  # Pairs leave out the columns that they do not list.
        full = replace(full, no_match=(*full.no_match, *map(NoMatch, full.unknown_among(cells.columns))))
    files = path_of(mapping), path_of(codebook), target.origin
    return Plan(proposer, full, files, db=db, comments=tuple(book.comments()) if book else ())


def _unpacked(book: "Answered", table: Table, db: StrPath | None) -> tuple[Mapping, Table]:
    """A workbook's mapping, and the table with notes on it. A note quotes no comment."""
    from ssm_local.api.workbooks import mapping_in

    mapping, note = mapping_in(book, db)
    table = table.with_note(note) if note else table
    if count := len(book.comments()):
        table = table.with_note(f"Comments in {book.name}: {count:,}. They change nothing.")
    return mapping, table


def _answers(book: "Answered", mapping: Mapping, proposer: Proposer) -> list[Decision]:
    from ssm_local.api.workbooks import about_this_table

    headers = Headers(proposer.seeing(mapping).cells.columns, proposer.cells.table.name)
    return [about_this_table(each, headers) for each in book.decisions(mapping, proposer.standard)]


def _judged(
    judge: Judge, matches: list[ColumnMatch], decisions: list[Decision], start: Mapping
) -> list[ColumnMatch]:
    """The matches beside the case key that a person has named, if one has."""
    keys = [start.case_key.column] if start.case_key else []
    for decision in decisions:
        is_key = isinstance(decision, ColumnDecision) and decision.target == judge.standard.roles.case_id
        keys += decision.columns if is_key or isinstance(decision, CaseKeyDecision) else []
    return judge([*map(judge.placed, matches)], keys[-1] if keys else None)


def decisions_in_file(
    path: Path, proposer: Proposer, progress: Progress = silent, so_far: Callable[[], Plan] | None = None
) -> list[Decision]:
    """`so_far` is the plan of the review, whose decisions may be newer than a workbook's mapping."""
    given, standard, book = read_given(path), proposer.standard, None
    assert not (given is None or isinstance(given, Run))
    if isinstance(given, Sequence):
        return decisions_in_pairs(given, proposer.cells, standard)[1]
    now = so_far() if so_far and not isinstance(given, Mapping) else None
    if not isinstance(given, Mapping):
        book, given = given, _unpacked(given, proposer.cells.table, now.db if now else None)[0]
    mapping = _fitted(given, proposer, progress)
    present, decisions = proposer.seeing(mapping).cells.columns, [*decisions_in_mapping(mapping, standard)]
    if book:
        answers = [*_answers(book, mapping, proposer), *book.notes(mapping)]
        newer = {
            each.subject for each in (*answers, *(decisions_in_mapping(now.mapping, standard) if now else ()))
        }
        decisions = [*(each for each in decisions if each.subject not in newer), *answers]
    return [each for each in decisions if all(key in present for key in each.columns)]


def proposer_for(table: Table, standard: StandardSource = GDC) -> Proposer:
    target = load_target(standard)

    def propose(
        profile: ColumnProfile, counts: Lookup[str, int], variable: Variable, site: Site | None
    ) -> ValueMap:
        name = site.name if site else None
        return target.value_mapper.propose(
            profile, counts, variable, name if site and site.confirmed else None, name
        )

    def match_column(profile: ColumnProfile) -> str | None:
        (match,) = target.matcher([text_of_column(profile)])
        return match.target if match.status == Status.MATCHED else None

    def match_table() -> Sequence[ColumnMatch]:
        from ssm_local.api.matching import judged, retrieve_candidates

        return judged(retrieve_candidates(table, standard=target)).columns

    return Proposer(target.standard, encoded(table), propose, target.implied_by, match_column, match_table)


def target_for(given: Given, standard: StandardSource | None, progress: Progress = silent) -> Target:
    if standard is not None or given is None or isinstance(given, Sequence):
        return load_target(GDC if standard is None else standard, progress)
    if isinstance(given, Run):
        return given.target
    try:
        return named(given.standard)
    except SsmError:
        raise SsmError(
            f"The mapping is to {given.standard}, which is not added here. Give its file with "
            f"{option('standard')}."
        ) from None


def _fitted(mapping: Mapping, proposer: Proposer, progress: Progress) -> Mapping:
    """A full mapping under the names of this table and this standard, and checked against the cells."""
    standard = proposer.standard
    renamed = mapping.version == standard.version  # An added standard can get a new name.
    if mapping.standard.casefold() != standard.name.casefold() and not renamed:
        raise SsmError(f"The mapping is to {mapping.standard}, not {standard.name}.")

    def in_full(target: str) -> str:
        variable = standard.find(target)
        return variable.id if variable else target

    mapping = under_names_of(proposer.cells, mapping, standard)
    links = tuple(replace(link, target=in_full(link.target)) for link in mapping.links)
    constants = tuple(replace(constant, target=in_full(constant.target)) for constant in mapping.constants)
    proposer.cells.load((key for key in mapping.used_columns if key in proposer.cells.columns), progress)
    mapping = replace(mapping, standard=standard.name, links=links, constants=constants)
    mapping = rechecked(mapping, proposer.cells, standard)
    if mapping.derived:  # Their inputs are checked first.
        mapping = rechecked(mapping, proposer.seeing(mapping).cells, standard)
    return migrated(mapping, proposer)
