"""From a table and whatever mapping there is to a complete one."""

from collections.abc import Mapping as Lookup
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ssm_local.api.resources import load_standard
from ssm_local.core.errors import SsmError
from ssm_local.core.progress import Progress, silent
from ssm_local.outputs.cells import Cells
from ssm_local.outputs.choices import Choices, after_proposals, before_proposals, column_named
from ssm_local.outputs.mapping import Link, Mapping, NoMatch, Pair
from ssm_local.outputs.mapping_file import is_full_mapping, read_mapping, read_pairs
from ssm_local.outputs.planner import Planner, ProposeValues, held_back_as, links_from
from ssm_local.outputs.roles import key_like
from ssm_local.standards.standard import Standard, Variable
from ssm_local.tables.profile import Profile
from ssm_local.tables.read import read_table
from ssm_local.tables.table import ColumnKey, ReadOptions, Table
from ssm_local.values.value_map import Several, ValueMap

if TYPE_CHECKING:
    from ssm_local.values.propose import ValueMapper

MappingSource = str | Path | Mapping | Sequence[Pair] | None


@dataclass(frozen=True)
class Plan:
    """A table with its mapping. `planner` changes the mapping, and `dataclasses.replace` puts it back."""

    planner: Planner
    mapping: Mapping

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
        known = {"", *(cell.raw for cell in link.values.cells), *(value.value for value in variable.values)}
        return tuple(cell for cell in self.planner.cells.counts(link.column) if cell not in known)


def plan(
    source: object,
    mapping: MappingSource = None,
    *,
    options: ReadOptions | None = None,
    standard: Standard | str | Path = "gdc",
    site: str | None = None,
    several: Several | None = None,
    choices: Choices | None = None,
    derive: bool | None = None,
    refresh: bool = False,
    db: Path | None = None,
    progress: Progress = silent,
) -> Plan:
    """Complete a mapping for a file, a DataFrame or a `Table`.

    With no mapping, the columns are matched first. Pairs, or a `source,target` file, are given value maps;
    `derive` adds the variables that follow from them. A full mapping is taken as it is and loads no model,
    unless `refresh` asks for proposals for its new columns and unsettled cells.
    """
    choices = choices or Choices()
    choices = replace(choices, site=site or choices.site, several=several or choices.several)
    given = read_given(mapping)
    table = source if isinstance(source, Table) else read_table(source, options)
    loaded = standard if isinstance(standard, Standard) else load_standard(standard)
    planner = Planner(loaded, Cells(table), _lazy_proposer(loaded))
    if isinstance(given, Mapping):
        full = _from_full(planner, given, choices, progress)
        if refresh or choices.site or choices.keep_sensitive:
            full = planner.refresh(full)
        if refresh and full.unknown_among(planner.cells.columns):
            full = _with_matches(planner, full, standard, db, progress)
    else:
        full = before_proposals(planner.empty(), choices, planner)
        if given is None:
            full = _with_matches(planner, full, standard, db, progress)
        else:
            full = _with_pairs(planner, full, given, bool(derive), progress)
    return Plan(planner, after_proposals(full, choices, planner))


def read_given(mapping: MappingSource) -> Mapping | Sequence[Pair] | None:
    if not isinstance(mapping, str | Path):
        return mapping
    path = Path(mapping)
    return read_mapping(path) if is_full_mapping(path) else read_pairs(path)


def _lazy_proposer(standard: Standard) -> ProposeValues:
    @cache
    def mapper() -> "ValueMapper":
        from ssm_local.api.values import value_mapper

        return value_mapper(standard)

    def propose(profile: Profile, counts: Lookup[str, int], variable: Variable, site: str | None) -> ValueMap:
        return mapper().propose(profile, counts, variable, site)

    return propose


def _from_full(planner: Planner, mapping: Mapping, choices: Choices, progress: Progress) -> Mapping:
    standard = planner.standard
    if mapping.standard.casefold() != standard.name.casefold():
        raise SsmError(f"The mapping is to {mapping.standard}, not {standard.name}. Give its --standard.")

    def in_full(target: str) -> str:
        variable = standard.find(target)
        return variable.id if variable else target

    links = tuple(replace(link, target=in_full(link.target)) for link in mapping.links)
    constants = tuple(replace(constant, target=in_full(constant.target)) for constant in mapping.constants)
    planner.cells.load((key for key in mapping.used_columns if key in planner.cells.columns), progress)
    return before_proposals(replace(mapping, links=links, constants=constants), choices, planner)


def _with_matches(
    planner: Planner, mapping: Mapping, standard: Standard | str | Path, db: Path | None, progress: Progress
) -> Mapping:
    from ssm_local.api.matching import match

    run = match(planner.cells.table, standard=standard, db=db, progress=progress)
    planner.cells.remember(run.profiles)
    known = {link.column for link in mapping.links} | {entry.column for entry in mapping.no_match}
    matches = [found for found in run.columns if found.key not in known]
    return planner.extend(mapping, links_from(matches), progress=progress)


def _with_pairs(
    planner: Planner, mapping: Mapping, pairs: Sequence[Pair], derive: bool, progress: Progress
) -> Mapping:
    cells = planner.cells
    links, unmatched = [], []
    for source, target in pairs:
        same_header = [key for key in cells.columns if key.header == source]
        for key in same_header or [column_named(source, cells.columns, cells.table.name)]:
            if target:
                links.append(Link(key, target))
            else:
                unmatched.append(NoMatch(key))
    variables = [planner.standard.variable(link.target) for link in links]
    cells.load([*(link.column for link in links), *key_like(cells.columns)], progress)
    # A person who pairs a column has confirmed it.
    held = [
        link.column for link, v in zip(links, variables, strict=True) if held_back_as(link, mapping, v, cells)
    ]
    mapping = replace(mapping, keep_sensitive=tuple(dict.fromkeys((*mapping.keep_sensitive, *held))))
    mapping = planner.extend(mapping, [*links, *unmatched], derive=derive, progress=progress)
    unlisted = map(NoMatch, mapping.unknown_among(cells.columns))
    return replace(mapping, no_match=(*mapping.no_match, *unlisted))
