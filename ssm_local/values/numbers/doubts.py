"""Why a column of numbers, or some of its cells, may not mean what they seem to."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from ssm_local.cells.dates import read_date
from ssm_local.cells.legends import split_legend
from ssm_local.cells.numbers import evident_mark, parse_number
from ssm_local.cells.stated_units import compound_units
from ssm_local.cells.units import DATE, unit_named, units_in_header
from ssm_local.core.status import Status
from ssm_local.meaning.header_words import roles_in
from ssm_local.standards.standard import ValueType, Variable
from ssm_local.tables.profile.column_profile import ColumnProfile
from ssm_local.values.numbers.converter import NumberConverter
from ssm_local.values.value_map import ValueMap

_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(\.\d{3})+")
_WORKED_OUT = {
    "form.log": "logarithms", "form.score": "scores or ranks", "form.group": "the codes of groups",
    "form.change": "changes", "form.ratio": "ratios", "form.missing": "flags",
}  # fmt: skip
_COMPARISON = re.compile(r"[<>≤≥]\W*\d|(?<![a-z])(y(es)?\W+no?)\b", re.IGNORECASE)
_FEW_CODES = 5
_MOSTLY_WITHIN = 0.8
_SAMPLE = 1000  # Cells.
_ANOTHER_SCALE, _ALIKE = 1.8, 1.35  # Ratios of medians.


def doubt_about(
    profile: ColumnProfile, cells: Mapping[str, int], value_map: ValueMap, variable: Variable
) -> str:
    """Why the whole column needs review, whatever its unit, or ""."""
    names = split_legend(profile.column.key.header)[1], *profile.column.labels[:1]
    own = f"{variable.name} {variable.label} {variable.description}"
    is_share = variable.unit in ("percent", "fraction")
    for role in sorted(
        _WORKED_OUT.keys() & roles_in(" ".join(split_legend(n)[1] for n in names)) - roles_in(own)
    ):
        if not (role == "form.ratio" and is_share):
            return f"the header says that the numbers may be {_WORKED_OUT[role]}"
    if _COMPARISON.search(names[0]) and not _COMPARISON.search(own):
        return "the header says that the numbers may be answers to a question"
    is_count = "aspect.count" in roles_in(own) and not (variable.unit or units_in_header(own, ["percent"]))
    if is_count and units_in_header(names[0], ["percent"]):
        return "the header says that the numbers may be shares, and the variable is a count"
    if value_map.unit == "ft" and any(re.fullmatch(r"\d[.,]\d\d?", cell) for cell in cells):
        return "5.10 may be 5 feet 10 inches: if so, write it as 5'10"
    if not variable.unit and (clash := _unit_clash(names, own, variable)):
        return clash
    return _doubt_about_sizes(cells, value_map, variable)


def _unit_clash(names: Sequence[str], own: str, variable: Variable) -> str:
    """A variable with no declared unit may still speak of one, such as `per week`."""
    theirs, ours = (compound_units(text)[0] for text in (" ".join(names), own))
    if theirs and ours and not any(unit_named(unit, ours) for unit in theirs) and not variable.unit_in:
        return f"the header says {theirs[0]} and the variable {ours[0]}, which are not converted"
    return ""


def _doubt_about_sizes(cells: Mapping[str, int], value_map: ValueMap, variable: Variable) -> str:
    rows = sum(cells.values())
    takes_codes = variable.special_values or (variable.maximum is not None and 0 < variable.maximum <= 10)
    if rows >= 3 * len(cells) > 3 and not takes_codes and all(re.fullmatch(r"\d", cell) for cell in cells):
        is_measured = (
            variable.unit and not variable.unit.startswith(("per ", "cig")) and len(cells) <= _FEW_CODES
        )
        if cells.keys() == {"0", "1"} or is_measured:
            return "so few small numbers may be codes"
    if value_map.status != Status.MATCHED or variable.quantity:
        return ""
    converter, sample = NumberConverter(value_map, variable), list(islice(cells, _SAMPLE))
    numbers = [cell for cell in sample if parse_number(cell, value_map.decimal_mark) is not None]
    within = sum(cells[cell] for cell in numbers if converter(cell).values)
    if sum(not converter(cell).values for cell in numbers) > 1 and within < _MOSTLY_WITHIN * sum(
        cells[cell] for cell in numbers
    ):
        return f"many of the numbers are outside the range of {variable.name}, so all may be on another scale"
    return ""


def typical_of(profile: ColumnProfile) -> float | None:
    """The median to two digits, which is no one patient's number."""
    return (
        float(f"{profile.numbers.median:.2g}") or None if profile.numbers and profile.distinct > 2 else None
    )


def other_unit(median: float, expected: float, unit: str, value_map: ValueMap, variable: Variable) -> str:
    """The unit that would bring a median near the expected one, which is in `unit`, if it is far from it."""

    def apart(given: str) -> float:
        ours, theirs = value_map.factor(given, variable), value_map.factor(unit, variable)
        sizes = (abs(ours(median)), abs(theirs(expected))) if ours and theirs else (0.0, 0.0)
        return max(sizes) / min(sizes) if min(sizes) else math.inf

    nearest = min(value_map.unit_choices(variable), key=apart, default=unit)
    is_far = _ANOTHER_SCALE <= apart(unit) < math.inf
    return nearest if is_far and apart(nearest) <= max(_ALIKE, apart(unit) ** 0.3) else ""


def held_to_cells(value_map: ValueMap, cells: Collection[str]) -> ValueMap:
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


def doubt_about_marks(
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
