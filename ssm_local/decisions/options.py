"""A person's answers to a mapping's open questions, given without editing a file."""

from dataclasses import dataclass, replace

from ssm_local.cells.units import DATE, unit_choices, unit_named
from ssm_local.core.errors import SsmError
from ssm_local.core.status import DecidedBy, Status
from ssm_local.mapping.mapping import PRIMARY_SITE, CaseKey, Constant, Link, Mapping, Site
from ssm_local.mapping.proposer import Proposer
from ssm_local.standards.graph import ancestors, is_nullable, not_reported
from ssm_local.standards.standard import Standard
from ssm_local.tables.headers import Headers
from ssm_local.tables.table import ColumnKey
from ssm_local.values.categories.sites import site_named
from ssm_local.values.value_map import Several


@dataclass(frozen=True)
class Choices:
    """Columns are named by header. What is None or empty leaves the mapping as it is."""

    case_key: str | None = None
    index_date: str | None = None
    date_order: str | None = None  # For the columns of dates that allow more than one.
    site: str | None = None
    several: Several | None = None  # For the links that have no rule yet.
    units: tuple[tuple[str, str], ...] = ()  # A column, and its unit.
    keep_sensitive: tuple[str, ...] = ()
    constants: tuple[Constant, ...] = ()
    record_per_row: tuple[str, ...] = ()
    create_parents: bool = False
    accepted: tuple[str, ...] = ()
    not_reported: bool = False  # Say so in each required variable that has no value.


def before_proposals(mapping: Mapping, choices: Choices, proposer: Proposer) -> Mapping:
    """Apply the choices on which proposals depend."""
    if (choices.create_parents or choices.record_per_row) and not proposer.standard.is_gdc:
        raise SsmError(
            f"--create-parents and --record-per-row shape a GDC submission, and do not apply to "
            f"{proposer.standard.name}."
        )
    mapping = proposer.recheck(mapping)
    if choices.case_key is not None:
        mapping = mapping.with_case_key(CaseKey(_column(choices.case_key, proposer)))
    if choices.index_date is not None:
        mapping = proposer.with_index_date(mapping, _column(choices.index_date, proposer))
    kept = [*mapping.keep_sensitive, *(_column(header, proposer) for header in choices.keep_sensitive)]
    return replace(
        mapping,
        site=Site(site_named(choices.site)) if choices.site else mapping.site,
        keep_sensitive=tuple(dict.fromkeys(kept)),
        record_per_row=tuple(dict.fromkeys((*mapping.record_per_row, *choices.record_per_row))),
        create_parents=mapping.create_parents or choices.create_parents,
        accepted=tuple(dict.fromkeys((*mapping.accepted, *choices.accepted))),
    )


def after_proposals(mapping: Mapping, choices: Choices, proposer: Proposer) -> Mapping:
    """Apply the choices that settle or overrule proposals."""
    for constant in choices.constants:
        mapping = mapping.with_constant(
            replace(constant, target=proposer.standard.variable(constant.target).id)
        )
    for header, unit in choices.units:
        mapping = _with_unit(mapping, _column(header, proposer), unit, proposer)
    if choices.not_reported:
        mapping = with_not_reported(mapping, proposer.standard)
    index = mapping.index_date
    if index and not index.date_order:
        mapping = replace(mapping, index_date=replace(index, date_order=choices.date_order))
    return replace(mapping, links=tuple(_answered(link, choices) for link in mapping.links))


def with_not_reported(mapping: Mapping, standard: Standard) -> Mapping:
    """Give each required variable that has no constant `Not Reported`, or null, where it permits that."""
    settled = [link for link in mapping.links if link.status == Status.MATCHED]
    targets = [link.target for link in settled] + [constant.target for constant in mapping.constants]
    nodes = {"case", *(variable.node for variable in map(standard.find, targets) if variable)}
    nodes |= {parent for node in nodes for parent in ancestors(standard, node)}
    waiting = {link.target for link in mapping.links} - {link.target for link in settled}
    taken = waiting | {constant.target for constant in mapping.constants if not constant.group}
    if mapping.site and mapping.site.confirmed:
        taken.add(PRIMARY_SITE)
    for variable in standard.variables:
        wanted = variable.required and variable.node in nodes and variable.id not in taken
        if wanted and (not_reported(variable) or is_nullable(standard, variable)):
            mapping = mapping.with_constant(Constant(variable.id, not_reported(variable) or ""))
    return mapping


def _column(header: str, proposer: Proposer) -> ColumnKey:
    return Headers(proposer.cells.columns, proposer.cells.table.name).require(header)[0]


def _answered(link: Link, choices: Choices) -> Link:
    values = replace(link.values, several=link.values.several or choices.several)
    if (
        choices.date_order
        and values.unit == DATE
        and (values.status == Status.REVIEW or not values.date_order)
    ):
        values = replace(
            values,
            date_order=choices.date_order,
            status=Status.MATCHED,
            reason="",
            decided_by=DecidedBy.PERSON,
        )
    return replace(link, values=values)


def _with_unit(mapping: Mapping, column: ColumnKey, spelling: str, proposer: Proposer) -> Mapping:
    suited = False
    for link in mapping.links_of(column):
        if unit := unit_named(spelling, unit_choices(proposer.standard.variable(link.target))):
            values = replace(
                link.values, unit=unit, status=Status.MATCHED, reason="", decided_by=DecidedBy.PERSON
            )
            mapping, suited = mapping.with_link(link, replace(link, values=values)), True
    if not suited:
        raise SsmError(f"The column {str(column)!r} feeds no variable that can be measured in {spelling!r}.")
    return mapping
