"""From a table and whatever mapping there is to a complete one."""

import os
from collections.abc import Mapping as Lookup
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ssm_local.api.codebooks import TableSource, read_source
from ssm_local.api.standards import GDC, StandardSource, Target, load_target, named
from ssm_local.core.errors import SsmError
from ssm_local.core.files import StrPath
from ssm_local.core.progress import Progress, silent
from ssm_local.core.status import DecidedBy, Status
from ssm_local.decisions.options import Choices, after_proposals, before_proposals
from ssm_local.mapping.mapping import Link, Mapping, NoMatch, Pair, Site
from ssm_local.mapping.mapping_file import is_full_mapping, mapping_text, read_mapping
from ssm_local.mapping.proposer import Proposer, ProposeValues, held_back_as, links_from
from ssm_local.mapping.roles import key_like
from ssm_local.standards.standard import Standard, Variable
from ssm_local.tables.encoded import EncodedTable
from ssm_local.tables.headers import Headers
from ssm_local.tables.profile.column_profile import ColumnProfile
from ssm_local.tables.table import ColumnKey, ReadOptions, Table
from ssm_local.values.value_map import ValueMap
from ssm_local.writers.exchange import read_pairs

if TYPE_CHECKING:
    from ssm_local.api.matching import Run
    from ssm_local.values.propose import ValueMapper

MappingSource = StrPath | Mapping | Sequence[Pair] | None


@dataclass(frozen=True)
class Plan:
    """A table with its mapping, for `check` and `export_mapping`."""

    proposer: Proposer
    mapping: Mapping
    files: tuple[Path | None, ...] = ()  # Of the mapping, the codebook and the standard.
    warning: str = ""  # Of a reviewed run: the decisions on what the standard no longer has.

    @property
    def inputs(self) -> tuple[Path, ...]:
        """The files that no output may replace."""
        return tuple(path for path in (self.table.path, *self.files) if path)

    @property
    def table(self) -> Table:
        return self.proposer.cells.table

    @property
    def standard(self) -> Standard:
        return self.proposer.standard

    def to_yaml(self) -> str:
        """The text of the full mapping file."""
        return mapping_text(self.mapping)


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
    choices = choices or Choices()
    given = read_given(mapping)
    target = target_for(given, standard, progress)

    def matched() -> "Run":
        from ssm_local.api.matching import match

        return match(
            source, standard=target, codebook=codebook, options=options, llm=llm, db=db, progress=progress
        )

    run = matched() if given is None else None
    proposer = proposer_for(run.table if run else read_source(source, options, codebook), target)
    if isinstance(given, Mapping):
        full = _from_full(proposer, given, choices, progress)
        if refresh or choices.site or choices.keep_sensitive:
            full = proposer.refresh(full)
        if refresh and full.unknown_among(proposer.cells.columns):
            full = _with_matches(proposer, full, matched(), progress)
    else:
        from ssm_local.api.memory import remembering

        proposer = remembering(proposer, db, target.id)
        full = before_proposals(proposer.empty(), choices, proposer)
        if run:
            full = _with_matches(proposer, full, run, progress)
        else:
            full = _with_pairs(proposer, full, given or (), derive, progress)
    file = Path(mapping) if isinstance(mapping, str | os.PathLike) else None
    files = file, Path(codebook) if codebook else None, target.origin
    return Plan(proposer, after_proposals(full, choices, proposer), files)


def proposer_for(table: Table, standard: StandardSource = GDC) -> Proposer:
    target = load_target(standard)
    return Proposer(target.standard, EncodedTable(table), _lazy_proposer(target))


def target_for(
    given: Mapping | Sequence[Pair] | None, standard: StandardSource | None, progress: Progress = silent
) -> Target:
    if standard is not None or not isinstance(given, Mapping):
        return load_target(GDC if standard is None else standard, progress)
    try:
        return named(given.standard)
    except SsmError:
        raise SsmError(
            f"The mapping is to {given.standard}, which is not added here. Give its file with --standard."
        ) from None


def read_given(mapping: MappingSource) -> Mapping | Sequence[Pair] | None:
    if not isinstance(mapping, str | os.PathLike):
        return mapping
    path = Path(mapping)
    return read_mapping(path) if is_full_mapping(path) else read_pairs(path)


def _lazy_proposer(target: Target) -> ProposeValues:
    @cache
    def mapper() -> "ValueMapper":
        from ssm_local.api.values import value_mapper

        return value_mapper(target)

    def propose(
        profile: ColumnProfile, counts: Lookup[str, int], variable: Variable, site: Site | None
    ) -> ValueMap:
        name = site.name if site else None
        return mapper().propose(profile, counts, variable, name if site and site.confirmed else None, name)

    return propose


def _from_full(proposer: Proposer, mapping: Mapping, choices: Choices, progress: Progress) -> Mapping:
    standard = proposer.standard
    renamed = not standard.is_gdc and mapping.version == standard.version
    if mapping.standard.casefold() != standard.name.casefold() and not renamed:
        raise SsmError(f"The mapping is to {mapping.standard}, not {standard.name}.")

    def in_full(target: str) -> str:
        variable = standard.find(target)
        return variable.id if variable else target

    unknown = Headers(mapping.unknown_among(proposer.cells.columns))

    def in_table(column: ColumnKey) -> ColumnKey:
        """A header may have changed its case or its surrounding spaces."""
        alike = [] if column in proposer.cells.columns else unknown.find(str(column))
        return alike[0] if len(alike) == 1 else column

    mapping = mapping.with_columns(in_table)
    links = tuple(replace(link, target=in_full(link.target)) for link in mapping.links)
    constants = tuple(replace(constant, target=in_full(constant.target)) for constant in mapping.constants)
    proposer.cells.load((key for key in mapping.used_columns if key in proposer.cells.columns), progress)
    return before_proposals(
        replace(mapping, standard=standard.name, links=links, constants=constants), choices, proposer
    )


def _with_matches(proposer: Proposer, mapping: Mapping, run: "Run", progress: Progress) -> Mapping:
    proposer.cells.remember(run.profiles)
    known = {link.column for link in mapping.links} | {entry.column for entry in mapping.no_match}
    matches = [found for found in run.columns if found.key not in known]
    mapping = replace(mapping, made_with=tuple(run.versions.items()))
    return proposer.extend(mapping, links_from(matches), progress=progress)


def _with_pairs(
    proposer: Proposer, mapping: Mapping, pairs: Sequence[Pair], derive: bool, progress: Progress
) -> Mapping:
    cells = proposer.cells
    headers = Headers(cells.columns, cells.table.name)
    paired = [(key, pair) for pair in pairs for key in headers.require(pair.source, pair.occurrence)]
    unmatched = [NoMatch(key) for key, pair in paired if not pair.target]
    links = [
        Link(key, pair.target)
        if pair.confirmed
        else Link(key, pair.target, Status.REVIEW, None, DecidedBy.MODEL)
        for key, pair in paired
        if pair.target
    ]
    confirmed = {
        link: proposer.standard.variable(link.target) for link in links if link.status == Status.MATCHED
    }
    cells.load([*(link.column for link in links), *key_like(cells.columns)], progress)
    held = [
        link.column for link, variable in confirmed.items() if held_back_as(link, mapping, variable, cells)
    ]
    if not any(pair.occurrence for pair in pairs):  # A person wrote them, where `match` numbers its own.
        mapping = replace(mapping, keep_sensitive=tuple(dict.fromkeys((*mapping.keep_sensitive, *held))))
    mapping = proposer.extend(mapping, [*links, *unmatched], derive=derive, progress=progress)
    unlisted = map(NoMatch, mapping.unknown_among(cells.columns))
    return replace(mapping, no_match=(*mapping.no_match, *unlisted))
