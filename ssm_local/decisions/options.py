"""Turns the options of a command or a call into decisions."""

from collections.abc import Iterator
from dataclasses import dataclass

from ssm_local.core.errors import SsmError
from ssm_local.core.remedies import option
from ssm_local.decisions.decision import (
    CaseKeyDecision,
    CheckDecision,
    ConstantDecision,
    Decision,
    DefaultsDecision,
    IndexDateDecision,
    ParentsDecision,
    PseudonymDecision,
    RecordPerRowDecision,
    ShareDecision,
    SiteDecision,
    UnitDecision,
)
from ssm_local.harmonize.converting import constant_values
from ssm_local.mapping.mapping import Constant
from ssm_local.standards.standard import Standard
from ssm_local.tables.encoded import EncodedTable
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
    pseudonymize: bool = False  # Write stable pseudonyms in place of the case key.


def decisions_in_options(choices: Choices, cells: EncodedTable, standard: Standard) -> Iterator[Decision]:
    def column(header: str) -> ColumnKey:
        return Headers(cells.columns, cells.table.name).require(header)[0]

    if (choices.create_parents or choices.record_per_row) and not standard.profile.writer:
        raise SsmError(
            f"{option('create_parents')} and {option('record_per_row')} shape a submission, and do "
            "not apply to "
            f"{standard.name}."
        )
    if choices.case_key is not None:
        yield CaseKeyDecision(column(choices.case_key))
    if choices.pseudonymize:
        yield PseudonymDecision()
    if choices.index_date is not None:
        yield IndexDateDecision(column(choices.index_date))
    if choices.site:
        yield SiteDecision(site_named(choices.site))
    if choices.create_parents:
        yield ParentsDecision()
    for constant in choices.constants:
        constant_values(constant.value, variable := standard.variable(constant.target))
        yield ConstantDecision(variable.id, constant.group, constant.value)
    yield from (ShareDecision(column(header)) for header in choices.keep_sensitive)
    yield from (UnitDecision(column(header), "", unit) for header, unit in choices.units)
    yield from map(RecordPerRowDecision, choices.record_per_row)
    yield from map(CheckDecision, choices.accepted)
    yield DefaultsDecision(choices.several, choices.date_order, choices.not_reported)
