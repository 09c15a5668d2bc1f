"""From a table and whatever mapping there is to a complete one."""

import os
from collections.abc import Mapping as Lookup
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ssm_local.api.codebooks import read_source
from ssm_local.api.standards import GDC, StandardSource, Target, load_target, named
from ssm_local.core.errors import SsmError
from ssm_local.core.progress import Progress, silent
from ssm_local.core.status import DecidedBy, Status
from ssm_local.outputs.cells import Cells
from ssm_local.outputs.choices import Choices, after_proposals, before_proposals
from ssm_local.outputs.exchange import read_pairs
from ssm_local.outputs.headers import Headers
from ssm_local.outputs.mapping import Link, Mapping, NoMatch, Pair, Site
from ssm_local.outputs.mapping_file import is_full_mapping, read_mapping
from ssm_local.outputs.planner import Planner, ProposeValues, held_back_as, links_from
from ssm_local.outputs.roles import key_like
from ssm_local.standards.standard import Standard, Variable
from ssm_local.tables.profile import Profile
from ssm_local.tables.table import ColumnKey, ReadOptions, Table
from ssm_local.values.value_map import Several, ValueMap

if TYPE_CHECKING:
    from ssm_local.api.matching import Run
    from ssm_local.values.propose import ValueMapper

MappingSource = str | os.PathLike[str] | Mapping | Sequence[Pair] | None


@dataclass(frozen=True)
class Plan:
    """A table with its mapping. `planner` changes the mapping, and `dataclasses.replace` puts it back."""

    planner: Planner
    mapping: Mapping
    files: tuple[Path | None, ...] = ()  # Of the mapping, the codebook and the standard.

    @property
    def inputs(self) -> tuple[Path, ...]:
        """The files that no output may replace."""
        return tuple(path for path in (self.table.path, *self.files) if path)

    @property
    def table(self) -> Table:
        return self.planner.cells.table

    @property
    def standard(self) -> Standard:
        return self.planner.standard

    @property
    def profiles(self) -> tuple[Profile, ...]:
        cells = self.planner.cells
        return tuple(cells.profiles(cells.columns))

    @property
    def new_columns(self) -> tuple[ColumnKey, ...]:
        """The columns that the mapping does not mention."""
        return self.mapping.unknown_among(self.planner.cells.columns)

    def new_cells(self, link: Link) -> tuple[str, ...]:
        """The cells that feed permissible values and that the link does not mention."""
        variable = self.standard.find(link.target)
        if not variable or not variable.values or link.column not in self.planner.cells.columns:
            return ()
        known = {"", *(cell.raw for cell in link.values.cells)}
        known |= {value.value for value in variable.values if not value.label}
        return tuple(cell for cell in self.planner.cells.counts(link.column) if cell not in known)


def plan(
    source: object,
    mapping: MappingSource = None,
    *,
    standard: StandardSource | None = None,
    codebook: str | os.PathLike[str] | None = None,
    options: ReadOptions | None = None,
    site: str | None = None,
    several: Several | None = None,
    choices: Choices | None = None,
    derive: bool = False,
    refresh: bool = False,
    llm: str = "auto",
    db: str | os.PathLike[str] | None = None,
    progress: Progress = silent,
) -> Plan:
    """Complete a mapping for a file or a DataFrame.

    With no mapping, the columns are matched first. Pairs, or a `source,target` file, are given value maps;
    `derive` adds the variables that follow from them. A full mapping is taken as it is and loads no model,
    unless `refresh` asks for proposals for its new columns and unsettled cells.
    With no `standard`, it is the one that a full mapping names, or else the GDC.
    """
    choices = choices or Choices()
    choices = replace(choices, site=site or choices.site, several=several or choices.several)
    given = read_given(mapping)
    target = target_for(given, standard, progress)

    def matched() -> "Run":
        from ssm_local.api.matching import match

        return match(
            source, standard=target, codebook=codebook, options=options, llm=llm, db=db, progress=progress
        )

    if given is None:
        return plan_run(matched(), choices, progress, db)
    planner = planner_for(read_source(source, options, codebook), target)
    if isinstance(given, Mapping):
        full = _from_full(planner, given, choices, progress)
        if refresh or choices.site or choices.keep_sensitive:
            full = planner.refresh(full)
        if refresh and full.unknown_among(planner.cells.columns):
            full = _with_matches(planner, full, matched(), progress)
    else:
        planner = _remembering(planner, target, db)
        full = _with_pairs(
            planner, before_proposals(planner.empty(), choices, planner), given, derive, progress
        )
    file = Path(mapping) if isinstance(mapping, str | os.PathLike) else None
    files = file, Path(codebook) if codebook else None, target.origin
    return Plan(planner, after_proposals(full, choices, planner), files)


def plan_run(
    run: "Run",
    choices: Choices | None = None,
    progress: Progress = silent,
    db: str | os.PathLike[str] | None = None,
) -> Plan:
    """Complete a mapping from a run's column matches."""
    planner, choices = _remembering(planner_for(run.table, run.target), run.target, db), choices or Choices()
    mapping = _with_matches(planner, before_proposals(planner.empty(), choices, planner), run, progress)
    return Plan(planner, after_proposals(mapping, choices, planner), (run.codebook, run.target.origin))


def planner_for(table: Table, standard: StandardSource = GDC) -> Planner:
    target = load_target(standard)
    return Planner(target.standard, Cells(table), _lazy_proposer(target))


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


def _remembering(planner: Planner, target: Target, db: str | os.PathLike[str] | None) -> Planner:
    from ssm_local.api.memory import remembering

    return remembering(planner, Path(db) if db else None, target.id)


def _lazy_proposer(target: Target) -> ProposeValues:
    @cache
    def mapper() -> "ValueMapper":
        from ssm_local.api.values import value_mapper

        return value_mapper(target)

    def propose(
        profile: Profile, counts: Lookup[str, int], variable: Variable, site: Site | None
    ) -> ValueMap:
        name = site.name if site else None
        return mapper().propose(profile, counts, variable, name if site and site.confirmed else None, name)

    return propose


def _from_full(planner: Planner, mapping: Mapping, choices: Choices, progress: Progress) -> Mapping:
    standard = planner.standard
    renamed = not standard.is_gdc and mapping.version == standard.version
    if mapping.standard.casefold() != standard.name.casefold() and not renamed:
        raise SsmError(f"The mapping is to {mapping.standard}, not {standard.name}.")

    def in_full(target: str) -> str:
        variable = standard.find(target)
        return variable.id if variable else target

    unknown = Headers(mapping.unknown_among(planner.cells.columns))

    def in_table(column: ColumnKey) -> ColumnKey:
        """A header may have changed its case or its surrounding spaces."""
        alike = [] if column in planner.cells.columns else unknown.find(str(column))
        return alike[0] if len(alike) == 1 else column

    mapping = mapping.with_columns(in_table)
    links = tuple(replace(link, target=in_full(link.target)) for link in mapping.links)
    constants = tuple(replace(constant, target=in_full(constant.target)) for constant in mapping.constants)
    planner.cells.load((key for key in mapping.used_columns if key in planner.cells.columns), progress)
    return before_proposals(
        replace(mapping, standard=standard.name, links=links, constants=constants), choices, planner
    )


def _with_matches(planner: Planner, mapping: Mapping, run: "Run", progress: Progress) -> Mapping:
    planner.cells.remember(run.profiles)
    known = {link.column for link in mapping.links} | {entry.column for entry in mapping.no_match}
    matches = [found for found in run.columns if found.key not in known]
    mapping = replace(mapping, made_with=tuple(run.versions.items()))
    return planner.extend(mapping, links_from(matches), progress=progress)


def _with_pairs(
    planner: Planner, mapping: Mapping, pairs: Sequence[Pair], derive: bool, progress: Progress
) -> Mapping:
    cells = planner.cells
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
        link: planner.standard.variable(link.target) for link in links if link.status == Status.MATCHED
    }
    cells.load([*(link.column for link in links), *key_like(cells.columns)], progress)
    held = [
        link.column for link, variable in confirmed.items() if held_back_as(link, mapping, variable, cells)
    ]
    if not any(pair.occurrence for pair in pairs):  # A person wrote them, where `match` numbers its own.
        mapping = replace(mapping, keep_sensitive=tuple(dict.fromkeys((*mapping.keep_sensitive, *held))))
    mapping = planner.extend(mapping, [*links, *unmatched], derive=derive, progress=progress)
    unlisted = map(NoMatch, mapping.unknown_among(cells.columns))
    return replace(mapping, no_match=(*mapping.no_match, *unlisted))
