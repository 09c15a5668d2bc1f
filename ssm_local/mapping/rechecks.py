"""Holds a mapping to the table and the standard that it is applied to, which may both have changed."""

from dataclasses import replace

from ssm_local.cells.units import DATE
from ssm_local.core.status import DecidedBy, Status
from ssm_local.core.text import letters
from ssm_local.mapping import roles
from ssm_local.mapping.mapping import Link, Mapping
from ssm_local.standards.standard import Standard, Variable
from ssm_local.tables.encoded import EncodedTable
from ssm_local.tables.table import ColumnKey
from ssm_local.values.numbers.doubts import doubt_about_marks, held_to_cells, other_unit, typical_of
from ssm_local.values.value_map import ValueMap

_CELLS_RECHECKED = 1000


def stamped(mapping: Mapping, cells: EncodedTable, standard: Standard) -> Mapping:
    """The mapping, with a record of the units, the codes and the sizes for which it is settled."""

    def stamp(link: Link) -> Link:
        variable, values = standard.find(link.target), link.values
        if not variable or link.column not in cells.columns:
            return link
        used = {cell.value for cell in values.cells}
        labels = tuple((v.value, v.label) for v in variable.values if v.label and v.value in used)
        is_measured = values.unit not in (None, DATE) and values.status == link.status == Status.MATCHED
        typical = typical_of(cells.profile(link.column)) if is_measured else None
        if (labels, variable.unit, typical) == (values.labels, values.to_unit, values.typical):
            return link
        return replace(link, values=replace(values, labels=labels, to_unit=variable.unit, typical=typical))

    return replace(mapping, links=tuple(map(stamp, mapping.links)))


def rechecked(mapping: Mapping, cells: EncodedTable, standard: Standard) -> Mapping:
    """The mapping, with whatever the table or the standard now denies in review."""

    def check(link: Link) -> Link:
        variable = standard.find(link.target)
        if not variable or link.column not in cells.columns:
            return link
        values = _held_to_standard(
            link.values,
            variable,
            is_other_version=mapping.is_first_format and mapping.version not in ("", standard.version),
        )
        if variable.unit_choices or variable.is_numeric:
            values = _held_to_table(values, link, variable, cells)
        return replace(link, values=values)

    index = mapping.index_date
    if index and index.column in cells.columns:
        order = held_to_cells(ValueMap((), DATE, index.date_order), _some(cells, index.column))
        index = replace(index, date_order=None) if order.status == Status.REVIEW else index
    return replace(mapping, links=tuple(map(check, mapping.links)), index_date=index)


def with_one_date_order(mapping: Mapping) -> Mapping:
    """One table has one order of day and month. Where its columns differ, a mistyped date may be why."""
    orders = {link.values.date_order for link in mapping.links if link.values.status == Status.MATCHED}
    if not {"dmy", "mdy"} <= {*orders, mapping.index_date and mapping.index_date.date_order}:
        return mapping
    reason = "the table's columns of dates seem to be in different orders"
    links = [
        replace(link, values=_in_review(link.values, reason))
        if link.values.date_order in ("dmy", "mdy") and link.values.decided_by == DecidedBy.MODEL
        else link
        for link in mapping.links
    ]
    return replace(mapping, links=tuple(links))


def _in_review(values: ValueMap, reason: str) -> ValueMap:
    return replace(values, status=Status.REVIEW, reason=reason, decided_by=DecidedBy.MODEL)


def _some(cells: EncodedTable, column: ColumnKey) -> list[str]:
    some: list[str] = cells[column].distinct[:_CELLS_RECHECKED].to_pylist()
    return some


def _held_to_standard(values: ValueMap, variable: Variable, *, is_other_version: bool) -> ValueMap:
    """A mapping of format 1 has no labels, so on another version of its standard no code can be trusted."""
    now = {value.value: value.label for value in variable.values if value.label}
    recoded = {code for code, label in values.labels if letters(now.get(code, label)) != letters(label)}
    recoded |= set(now) if is_other_version else set()
    reason = "the standard may now mean something else by this code"
    cells = tuple(
        replace(cell, status=Status.REVIEW, reason=reason, decided_by=DecidedBy.MODEL)
        if cell.value in recoded
        else cell
        for cell in values.cells
    )
    if values.to_unit not in ("", variable.unit):
        reason = f"the variable was in {values.to_unit}, and is now in {variable.unit or 'no stated unit'}"
        values = replace(_in_review(values, reason), factors=(), plausible=None)
    return replace(values, cells=cells)


def _held_to_table(values: ValueMap, link: Link, variable: Variable, cells: EncodedTable) -> ValueMap:
    values = held_to_cells(values, _some(cells, link.column))
    if values.unit in (None, DATE) or values.status != Status.MATCHED or values.unit_column:
        return values
    if values.decided_by == DecidedBy.MODEL and not link.when:
        profile = replace(cells.profile(link.column), decimal_mark=values.decimal_mark, ambiguous_mark=False)
        if doubt := doubt_about_marks(profile, _some(cells, link.column), values.unit, variable):
            return _in_review(values, doubt)
        unit_column = roles.unit_column_of(link.column, cells, values.unit_choices(variable))
        if unit_column:
            return replace(values, unit_column=unit_column, unit=None)
    median = values.typical and typical_of(cells.profile(link.column))
    if (
        median
        and values.typical
        and values.unit
        and (other := other_unit(median, values.typical, values.unit, values, variable))
    ):
        return _in_review(
            values,
            f"the numbers were about {values.typical:g} and are now about {median:g}, as if in {other}",
        )
    return values
