"""Adds to a mapping the derived columns that a person has decided on, and those that are proposed."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ssm_local.core.errors import SsmError
from ssm_local.core.status import DecidedBy, Status
from ssm_local.decisions.decision import FormulaDecision
from ssm_local.mapping.derived_cells import derived_key
from ssm_local.mapping.mapping import Derived, Link, Mapping
from ssm_local.mapping.proposer import Proposer
from ssm_local.mapping.recipes import Recipe
from ssm_local.tables.headers import Headers
from ssm_local.tables.table import ColumnKey


def with_derived(
    mapping: Mapping, proposer: Proposer, recipes: Iterable[Recipe], decisions: Sequence[FormulaDecision]
) -> Mapping:
    """A proposed one waits for review. A decided one whose inputs have gone is listed when it is applied."""
    headers = {key.name for key in proposer.cells.columns}

    def key_of(name: str, formula: str) -> ColumnKey | None:
        try:
            return derived_key(name, formula, proposer.cells, mapping, proposer.standard)
        except SsmError:
            return None

    wanted: dict[str, tuple[ColumnKey, Recipe, Status]] = {}
    for recipe in recipes:
        key = key_of(recipe.name, recipe.formula)
        key = key._replace(header=f"{key.header} (derived)") if key and key.name in headers else key
        if key and not mapping.is_derived(key):
            wanted.setdefault(key.name, (key, recipe, Status.REVIEW))
    for decision in decisions:
        if decision.formula == "":
            mapping = _accepted(decision.name, mapping, wanted)
            continue
        proposed, mapping = wanted.pop(decision.name, None), _without(decision.name, mapping)
        if decision.formula:
            key = key_of(decision.name, decision.formula) or ColumnKey(decision.name)
            own = Recipe(key.header, decision.target, decision.formula)
            is_proposed = proposed and proposed[1][1:3] == own[1:3]
            mapping = _without(key.name, mapping)
            wanted[key.name] = key, proposed[1] if proposed and is_proposed else own, Status.MATCHED
    if not wanted:
        return mapping
    mapping = replace(
        mapping, derived=(*mapping.derived, *(Derived(key, r.formula) for key, r, _ in wanted.values()))
    )
    proposer, links = proposer.seeing(mapping), []
    for key, recipe, status in wanted.values():
        by = DecidedBy.MODEL if status == Status.REVIEW else DecidedBy.PERSON
        link = Link(key, recipe.target, status, None, by, recipe.values, reason=recipe.reason)
        if recipe.constant:
            link, mapping = replace(link, group=recipe.constant.group), mapping.with_constant(recipe.constant)
        if key in proposer.cells.columns and proposer.standard.find(link.target):
            links.append(link)
        elif link.target:
            mapping = replace(mapping, links=(*mapping.links, link))
    count, mapping = len(mapping.links), proposer.with_links(mapping, links)
    return replace(
        mapping,
        links=(
            *mapping.links[:count],
            *(_beside_sources(x, mapping, proposer) for x in mapping.links[count:]),
        ),
    )


def _beside_sources(link: Link, mapping: Mapping, proposer: Proposer) -> Link:
    """It joins the record of its first input, unless its own name says what it is of."""
    is_named = any(c.group == link.group for c in mapping.constants if c.group) and link.group != str(
        link.column
    )
    is_named &= link.target not in proposer.standard.roles.name_a_record
    sources = (other for key in proposer.cells.sources[link.column] for other in mapping.links_of(key))
    first = next((x for x in sources if (x.node, x.column.part) == (link.node, link.column.part)), None)
    return replace(link, group=first.group) if first and not is_named else link


def _accepted(name: str, mapping: Mapping, wanted: dict[str, tuple[ColumnKey, Recipe, Status]]) -> Mapping:
    known = [*(each.column for each in mapping.derived), *(key for key, _, _ in wanted.values())]
    if not (keys := Headers(known).find(name)):
        listed = ", ".join(repr(str(key)) for key in known) or "none"
        raise SsmError(f"No derived column is called {name!r}. Those proposed are: {listed}.")
    wanted |= {key.name: (key, wanted[key.name][1], Status.MATCHED) for key in keys if key.name in wanted}
    links = (
        replace(link, status=Status.MATCHED, decided_by=DecidedBy.PERSON) if link.column in keys else link
        for link in mapping.links
    )
    return replace(mapping, links=tuple(links))


def _without(name: str, mapping: Mapping) -> Mapping:
    gone = [each.column for each in mapping.derived if each.column.name == name]
    return replace(
        mapping,
        derived=tuple(each for each in mapping.derived if each.column not in gone),
        links=tuple(link for link in mapping.links if link.column not in gone),
    )
