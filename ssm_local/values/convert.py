"""Applies a value map to cells. It needs no model."""

from collections.abc import Sequence

from ssm_local.cells.lists import splits
from ssm_local.cells.missing import is_missing
from ssm_local.cells.units import DATE
from ssm_local.core.status import DecidedBy, Status
from ssm_local.standards.standard import ValueType, Variable
from ssm_local.values.calendar_dates import convert_date
from ssm_local.values.categories.checkboxes import ticked
from ssm_local.values.converted import (
    MISSING,
    SEVERAL_LEFT_OUT,
    SEVERAL_UNSETTLED,
    Conversion,
    Converted,
    Value,
    unsettled,
)
from ssm_local.values.numbers.converter import NumberConverter
from ssm_local.values.value_map import CellMapping, Several, ValueMap

_BOOLEANS = {"true": True, "false": False}
_NOT_TICKED = Converted(
    (), Conversion.LEFT_OUT, "left empty: it names no value, like a box that is not ticked"
)
_IN_REVIEW = unsettled("is in review", "confirm or correct its value")


def convert(cells: Sequence[str], value_map: ValueMap, variable: Variable) -> list[Converted]:
    """One result for each of the given cells. Callers pass a column's distinct cells."""
    converter = _Converter(value_map, variable)
    return [converter(cell.strip()) for cell in cells]


def _is_settled(mapping: CellMapping) -> bool:
    return mapping.status != Status.REVIEW


class _Converter:
    def __init__(self, value_map: ValueMap, variable: Variable) -> None:
        self._map, self._variable = value_map, variable
        self._several = value_map.several
        self._mappings = {mapping.raw: mapping for mapping in value_map.cells}
        self._numbers = NumberConverter(value_map, variable) if variable.is_numeric else None
        self._live = {value.value for value in variable.values if not value.retired}
        self._live |= {value for value, _ in variable.former_values}  # An earlier mapping gives its table.
        self._codes = {value.value for value in variable.values if value.label not in ("", value.value)}
        # Where the table's `1` is the variable's `0`, its `4` need not be the variable's.
        if any(
            m.raw in self._live and len(m.raw) < 3 and m.value not in (None, m.raw) for m in value_map.cells
        ):
            self._codes |= {value for value in self._live if len(value) < 3}
        self._live_twins = {value.casefold(): value for value in sorted(self._live)}

    def __call__(self, cell: str) -> Converted:
        mapping = self._mappings.get(cell)
        if mapping and _is_settled(mapping):
            return self._mapped(mapping)
        if not cell:
            return MISSING
        if self._variable.calendar and self._map.unit == DATE and not self._numbers:
            return convert_date(cell, self._map, self._variable)
        if self._numbers:
            converted = self._numbers(cell)
            # A doubt about the cell stands, unless it was only how to treat several values.
            doubted = mapping and not converted.is_several and converted.outcome != Conversion.UNSETTLED
            return _IN_REVIEW if doubted else converted
        if mapping:
            return self._list(cell) or _IN_REVIEW
        return self._new(cell)

    def _mapped(self, mapping: CellMapping) -> Converted:
        if mapping.value is None or mapping.status == Status.NO_MATCH:
            if mapping.decided_by == DecidedBy.MODEL:
                return _NOT_TICKED if ticked(mapping.raw) is False and not self._numbers else MISSING
            return Converted((), Conversion.LEFT_OUT, "left empty by decision")
        return self._numbers.given(mapping.value) if self._numbers else self._checked(mapping.value)

    def _checked(self, value: str) -> Converted:
        checked: Value | None = value
        if self._variable.type == ValueType.BOOLEAN:
            checked = _BOOLEANS.get(value.casefold())
        elif self._variable.values and value not in self._live:
            checked = self._live_twins.get(value.casefold())
        elif self._variable.type == ValueType.TEXT and not self._variable.fits_pattern(value):
            return unsettled(f"does not have the pattern of {self._variable.name}")
        if checked is None:
            return unsettled(f"its value is not one that {self._variable.name} permits", "choose another")
        return Converted((checked,), Conversion.EXACT)

    def _new(self, cell: str) -> Converted:
        is_value = cell in self._live and cell not in self._codes  # A table may have its own codes.
        if is_value or (self._variable.type == ValueType.BOOLEAN and cell.casefold() in _BOOLEANS):
            return self._checked(cell)
        if self._variable.type == ValueType.TEXT:
            return MISSING if is_missing(cell) else self._checked(cell)
        return self._list(cell) or unsettled("is new to the mapping", "give it a value")

    def _list(self, cell: str) -> Converted | None:
        """The cell as several values, if each of its parts is known."""
        known = (parts for parts in splits(cell) if all(part in self._mappings for part in parts))
        parts = next(known, None)
        if parts is None:
            return None
        if self._several == Several.OMIT:
            return SEVERAL_LEFT_OUT
        if self._several not in (Several.SPLIT, Several.FIRST):
            return SEVERAL_UNSETTLED
        kept = [self._mappings[part] for part in (parts if self._several == Several.SPLIT else parts[:1])]
        results = [self._mapped(mapping) if _is_settled(mapping) else _IN_REVIEW for mapping in kept]
        if doubt := next((result for result in results if result.outcome == Conversion.UNSETTLED), None):
            return doubt
        values = tuple(dict.fromkeys(value for result in results for value in result.values))
        outcome = Conversion.EXACT if self._several == Several.SPLIT else Conversion.APPROXIMATE
        return (
            Converted(values, outcome, f"several values: {self._several}", is_several=True)
            if values
            else results[0]
        )
