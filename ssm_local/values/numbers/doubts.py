"""Why a column of numbers, or some of its cells, may not mean what they seem to."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

from ssm_local.cells.dates import read_date
from ssm_local.cells.missing import RARER_CODE, USUAL_CODE
from ssm_local.cells.numbers import evident_mark, parse_number
from ssm_local.cells.units import DATE
from ssm_local.core.status import DecidedBy, Status
from ssm_local.core.text import fold, words
from ssm_local.standards.standard import ValueType, Variable
from ssm_local.tables.profile.column_profile import ColumnProfile
from ssm_local.values.numbers.quantities import read_quantities
from ssm_local.values.value_map import ValueMap

_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(\.\d{3})+")
_PERIOD = re.compile(r"(?:\bper |/ ?)(day|week|month|year|wk|mo|yr)\b|\b(dai|week|month|year)ly\b")
_PERIODS = {"dai": "day", "wk": "week", "mo": "month", "yr": "year"}
_SHORT = {
    "milli": "m", "micro": "u", "nano": "n", "deci": "d", "grams": "g", "gram": "g", "liter": "l",
    "litre": "l", " per ": "/", "μ": "u", "mcg": "ug", "celsius": "°c", "fahrenheit": "°f",
}  # fmt: skip
# Units that are never converted: concentrations, temperatures, pressures and doses of radiation.
_UNCONVERTED = re.compile(
    r"(?<![a-z])([kmunp]?(?:g|mol|eq|i?u)[/_][dmu]?l|mmhg|kpa|c?gy)(?![a-z])|[(\[°]([cf])(?:[)\]]|$)"
)


def doubt_about(profile: ColumnProfile, cells: Collection[str], unit: str | None, variable: Variable) -> str:
    """Why the whole column needs review although its unit is settled, or ""."""
    names = " ".join((profile.column.key.header, *profile.column.labels[:1]))
    theirs, ours = _unconverted(names), _unconverted(f"{variable.label} {variable.description}")
    if theirs and ours and theirs.isdisjoint(ours):
        return f"the header says {min(theirs)} and the variable {min(ours)}, which are not converted"
    period, own = period_in(names), period_in(" ".join(words(variable.name)))
    if period and own and period != own and not (unit or "").endswith(f"per {period}"):
        return f"the header counts per {period} and the variable per {own}, which are not converted"
    if unit == "ft" and any(re.fullmatch(r"\d[.,]\d\d?", cell) for cell in cells):
        return "5.10 may be 5 feet 10 inches: if so, write it as 5'10"
    return _doubt_about_marks(profile, cells, unit, variable)


def rechecked(value_map: ValueMap, cells: Collection[str]) -> ValueMap:
    """The value map, in review if a later extract contradicts its order of dates or its decimal mark."""
    cells = set(cells) - {mapping.raw for mapping in value_map.cells}
    if value_map.unit == DATE and (order := value_map.date_order):
        other = "mdy" if order == "dmy" else "dmy"
        lead = sum(bool(read_date(cell, other)) - bool(read_date(cell, order)) for cell in cells)
        reason = f"the dates fit the order {other} better than the mapping's"
        return (
            replace(value_map, date_order=other, status=Status.REVIEW, reason=reason)
            if lead > 0
            else value_map
        )
    if value_map.unit != DATE and (mark := evident_mark(cells)) not in ("", value_map.decimal_mark):
        reason = f"the decimal mark seems to be '{mark}', unlike the mapping's"
        return replace(value_map, decimal_mark=mark, status=Status.REVIEW, reason=reason)
    return value_map


def held_to_units(value_map: ValueMap, said: Collection[str]) -> ValueMap:
    """The value map, in review if the table's column of units says otherwise and no person chose."""
    if (
        value_map.unit in (None, DATE)
        or value_map.decided_by != DecidedBy.MODEL
        or {*said} <= {value_map.unit}
    ):
        return value_map
    reason = f"the column of units says {' and '.join(sorted(said))}"
    reason += "; give each unit a link of its own, with a condition" if len(said) > 1 else ""
    return replace(value_map, status=Status.REVIEW, reason=reason)


def period_in(name: str) -> str:
    """The `week` of `Cigarettes per week`, or ""."""
    found = _PERIOD.search(" ".join(fold(name).replace("_", " ").split()))
    return _PERIODS.get(period := found[1] or found[2], period) if found else ""


def _unconverted(text: str) -> set[str]:
    text = fold(text)
    for long, short in _SHORT.items():
        text = text.replace(long, short)
    return {unit.replace("_", "/") or f"°{degrees}" for unit, degrees in _UNCONVERTED.findall(text)}


def _doubt_about_marks(
    profile: ColumnProfile, cells: Collection[str], unit: str | None, variable: Variable
) -> str:
    if profile.ambiguous_mark:
        return "the commas may mark decimals or thousands; for decimals, set `decimal_mark: ','`"
    dotted = [cell for cell in cells if "." in cell]
    if profile.decimal_mark != ".":
        has_points = any(parse_number(cell, ",") is None and parse_number(cell) for cell in dotted)
        is_mixed = has_points and any(map(_THOUSANDS.fullmatch, dotted))
        return "the points mark decimals in some cells, and may mark thousands in others" if is_mixed else ""
    if not dotted or not all(map(_THOUSANDS.fullmatch, dotted)):
        return ""
    # Days and counts have no thousandths, and `1.250` is not often found beside `980`.
    is_whole = unit == "days" or (unit is None and variable.type == ValueType.INTEGER)
    is_whole = is_whole or any(len(cell) == 3 and cell.isdecimal() for cell in cells)
    reason = "the points may mark decimals or thousands; for thousands, set `decimal_mark: ','`"
    return reason if is_whole else ""


def codes_for_missing(cells: Mapping[str, int], decimal_mark: str) -> set[str]:
    """Numbers such as 999 and -99 that stand far from the rest, or that are far commoner."""
    usual, rarer = (set(filter(code.fullmatch, cells)) for code in (USUAL_CODE, RARER_CODE))
    if not usual and not rarer:
        return set()
    others = {
        quantity.number: count
        for cell, count in cells.items()
        if cell not in usual and cell not in rarer
        for quantity in read_quantities(cell, decimal_mark, ()) or ()
    }
    if not others:
        return set()
    codes = {cell for cell in rarer if float(cell) > 3 * max(others)}
    others |= {float(cell): cells[cell] for cell in rarer - codes}
    low, high, commonest = min(others), max(others), max(others.values())
    return codes | {
        cell
        for cell in usual
        if float(cell) > 1.5 * max(high, 0) + 1
        or float(cell) < 1.5 * min(low, 0)
        or (abs(float(cell)) > 100 and cells[cell] > 2 * commonest)
    }
