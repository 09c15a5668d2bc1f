"""Turns the options of a command or a call into decisions."""

from collections.abc import Iterator
from dataclasses import dataclass

from ssm_local.core.errors import SsmError
from ssm_local.core.remedies import option
from ssm_local.decisions.decision import (
    CarryDecision,
    CaseKeyDecision,
    CheckDecision,
    CohortDecision,
    ConstantDecision,
    Decision,
    DefaultsDecision,
    FilterDecision,
    FormulaDecision,
    GeneratedIdsDecision,
    IndexDateDecision,
    JoinDecision,
    LabelDecision,
    ParentsDecision,
    PrefixDecision,
    PseudonymDecision,
    RecordPerRowDecision,
    ShareDecision,
    SiteDecision,
    UnitDecision,
)
from ssm_local.formulas.formula import Formula
from ssm_local.harmonize.converting import constant_values
from ssm_local.mapping.derived_cells import only_column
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
    join: tuple[str, ...] = ()  # In a study, the key of a part, as `Labs: Subject`.
    identify_by: tuple[str, ...] = ()  # The columns that tell a case's rows apart.
    generate_ids: bool = False  # Make each row a case, in a table that has no key.
    # A variable or a new column, and its formula. With an empty one, a proposed column to accept.
    derive: tuple[tuple[str, str], ...] = ()
    keep_rows: str | None = None  # A formula.
    carry: tuple[str, ...] = ()  # The columns to copy to the harmonized table.
    cohorts: tuple[str, ...] = ()  # A name for each table.
    prefix_ids: bool = False  # Put the cohort's name before each case's identifier.


def decisions_in_options(choices: Choices, cells: EncodedTable, standard: Standard) -> Iterator[Decision]:
    made = {name: _input_parts(formula, cells) for name, formula in choices.derive if formula}
    derived = [ColumnKey(name, 1, part) for name, parts in made.items() for part in parts]
    headers = Headers([*cells.columns, *derived], cells.table.name)

    def column(header: str) -> ColumnKey:
        return only_column(header, headers)

    def in_each_part(*names: str) -> list[ColumnKey]:
        return [
            key for name in names for key in {k.part: k for k in reversed(headers.require(name))}.values()
        ]

    if (choices.create_parents or choices.record_per_row) and not standard.profile.writer:
        raise SsmError(
            f"{option('create_parents')} and {option('record_per_row')} shape a submission, and do "
            "not apply to "
            f"{standard.name}."
        )
    if (choices.join and not cells.table.parts) or (choices.generate_ids and cells.table.parts):
        raise SsmError(f"{option('join')} is for a study, and {option('generate_ids')} for a single table.")
    if choices.case_key is not None:
        keys = in_each_part(choices.case_key)
        yield from map(JoinDecision, keys) if keys[1:] else [CaseKeyDecision(keys[0])]
    yield from map(JoinDecision, in_each_part(*choices.join))
    yield from map(LabelDecision, in_each_part(*choices.identify_by))
    yield from map(CarryDecision, in_each_part(*choices.carry))
    yield from map(CohortDecision, choices.cohorts[:1])
    if choices.generate_ids:
        yield GeneratedIdsDecision()
    if choices.prefix_ids:
        yield PrefixDecision()
    if choices.keep_rows is not None:
        yield FilterDecision(choices.keep_rows)
    for name, formula in choices.derive:
        if formula and any(key.header == name for key in cells.columns):
            yield FormulaDecision(f"{name} (derived)", formula, standard.variable(name).id)
        else:
            is_linked = formula and (standard.find(name) or name not in choices.carry)
            yield FormulaDecision(name, formula, standard.variable(name).id if is_linked else "")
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
    yield from map(ShareDecision, in_each_part(*choices.keep_sensitive))
    yield from (UnitDecision(key, "", unit) for header, unit in choices.units for key in in_each_part(header))
    yield from (RecordPerRowDecision(node, stable_ids=True) for node in choices.record_per_row)
    yield from map(CheckDecision, choices.accepted)
    yield DefaultsDecision(choices.several, choices.date_order, choices.not_reported)


def _input_parts(formula: str, cells: EncodedTable) -> set[str]:
    """Raises if the formula cannot be read, or names a column that the table lacks."""
    headers = Headers(cells.columns, cells.table.name)
    return {only_column(each.name, headers).part for each in Formula(formula).inputs}
