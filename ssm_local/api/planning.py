"""From a table and whatever mapping there is to a complete one."""

import os
from collections.abc import Mapping as Lookup
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ssm_local.api.codebooks import TableSource, beside, read_source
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
from ssm_local.mapping.mapping import Mapping, NoMatch, Pair, Site
from ssm_local.mapping.mapping_file import is_full_mapping, read_mapping
from ssm_local.mapping.migration import migrated
from ssm_local.mapping.pairs_file import read_pairs
from ssm_local.mapping.plan import Plan
from ssm_local.mapping.proposer import Proposer
from ssm_local.mapping.rechecks import rechecked
from ssm_local.matching.column_text import text_of_column
from ssm_local.matching.judge import Judge
from ssm_local.matching.result import ColumnMatch
from ssm_local.standards.standard import Variable
from ssm_local.tables.encoded_study import encoded
from ssm_local.tables.profile.column_profile import ColumnProfile
from ssm_local.tables.table import ReadOptions, Table
from ssm_local.values.value_map import ValueMap

MappingSource = StrPath | Mapping | Sequence[Pair] | None


def plan(
    source: TableSource,
    mapping: MappingSource = None,
    *,
    standard: StandardSource | None = None,
    codebook: StrPath | None = None,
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
    unless `refresh` asks for proposals for its new columns and unsettled cells.
    With no `standard`, it is the one that a full mapping names, or else the GDC.
    """
    given = read_given(mapping, options)
    target = target_for(given, standard, progress)

    def matched() -> Run:
        from ssm_local.api.matching import match

        return match(
            source, standard=target, codebook=codebook, options=options, llm=llm, db=db, progress=progress
        )

    run = matched() if given is None else None
    proposer = proposer_for(run.table if run else read_source(source, options, codebook), target)
    cells, start, matches = proposer.cells, proposer.empty(), list[ColumnMatch]()
    decisions = list(decisions_in_options(choices or Choices(), cells, target.standard))
    if isinstance(given, Mapping):
        start = _fitted(given, proposer, progress)
        run = matched() if refresh and start.unknown_among(cells.columns) else None
        refresh = refresh or any(isinstance(each, SiteDecision | ShareDecision) for each in decisions)
    else:
        from ssm_local.api.memory import remembering

        proposer = remembering(proposer, db, target.id)
        matches, paired = decisions_in_pairs(given or (), cells, target.standard, progress)
        decisions, derive = [*paired, *decisions], derive or any(pair.match for pair in given or ())
    if run:
        cells.remember(run.profiles)
        new = {*start.unknown_among(cells.columns)}
        matches, derive = [match for match in run.columns if match.key in new], True
        start = replace(start, made_with=tuple(run.versions.items()))
    matches = _judged(target.judge(cells.profile), matches, decisions, start)
    full = Interpreter(proposer, start, derive=derive, refresh=refresh)(matches, decisions, progress)
    if not isinstance(given, Mapping):  # Pairs leave out the columns that they do not list.
        full = replace(full, no_match=(*full.no_match, *map(NoMatch, full.unknown_among(cells.columns))))
    file = Path(mapping) if isinstance(mapping, str | os.PathLike) else None
    return Plan(proposer, full, (file, Path(codebook) if codebook else None, target.origin), db=db)


def _judged(
    judge: Judge, matches: list[ColumnMatch], decisions: list[Decision], start: Mapping
) -> list[ColumnMatch]:
    """The matches beside the case key that a person has named, if one has."""
    keys = [start.case_key.column] if start.case_key else []
    for decision in decisions:
        is_key = isinstance(decision, ColumnDecision) and decision.target == judge.standard.roles.case_id
        keys += decision.columns if is_key or isinstance(decision, CaseKeyDecision) else []
    return judge([*map(judge.placed, matches)], keys[-1] if keys else None)


def decisions_in_file(path: Path, proposer: Proposer, progress: Progress = silent) -> list[Decision]:
    given = read_given(path)
    if not isinstance(given, Mapping):
        return decisions_in_pairs(given or (), proposer.cells, proposer.standard)[1]
    mapping = _fitted(given, proposer, progress)
    present, decisions = (
        proposer.seeing(mapping).cells.columns,
        decisions_in_mapping(mapping, proposer.standard),
    )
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

    return Proposer(target.standard, encoded(table), propose, target.implied_by, match_column)


def target_for(
    given: Mapping | Sequence[Pair] | None, standard: StandardSource | None, progress: Progress = silent
) -> Target:
    if standard is not None or not isinstance(given, Mapping):
        return load_target(GDC if standard is None else standard, progress)
    try:
        return named(given.standard)
    except SsmError:
        raise SsmError(
            f"The mapping is to {given.standard}, which is not added here. Give its file with "
            f"{option('standard')}."
        ) from None


def read_given(mapping: MappingSource, options: ReadOptions | None = None) -> Mapping | Sequence[Pair] | None:
    if not isinstance(mapping, str | os.PathLike):
        return mapping
    path = Path(mapping)
    return read_mapping(path) if is_full_mapping(path) else read_pairs(path, beside(path, options))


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
