"""Works out the unit, the sign and the date order of a column that feeds a numeric variable."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from ssm_local.cells import units
from ssm_local.cells.dates import is_date, looks_like_date, possible_orders
from ssm_local.cells.missing import absence, is_missing
from ssm_local.core.status import Status
from ssm_local.core.text import letters, words
from ssm_local.standards.standard import Terminology, Variable
from ssm_local.tables.profile.column_profile import ColumnProfile
from ssm_local.values.categories.gleason import gleason_sums
from ssm_local.values.converted import Conversion
from ssm_local.values.numbers.bulk import needing_a_look
from ssm_local.values.numbers.converter import OLDEST_AGE, NumberConverter
from ssm_local.values.numbers.doubts import codes_for_missing, doubt_about, period_in
from ssm_local.values.numbers.quantities import read_quantities
from ssm_local.values.value_map import CellMapping, ValueMap

_MOST_CELLS_LISTED = 500  # Those beyond stay unsettled all the same.
_DATE_WORDS = {"date", "dt", "dob", "dod", "datum", "fecha", "born"}
_SERIAL_DATES = "the numbers look like a spreadsheet's dates: save them as dates"
_ORDER_IN_HEADER = {"dmy": "ddmmyy", "mdy": "mmddyy", "ymd": "yymmdd"}
_ANY = float("inf")


class _Reading(NamedTuple):
    """When a column's median and largest number, sign aside, point to a unit."""

    unit: str
    median: tuple[float, float]
    largest: tuple[float, float] = (0, _ANY)
    sure: bool = True


_AGE = (
    _Reading("years", (25, 95), (0, OLDEST_AGE)),
    _Reading("days", (0, _ANY), (12 * OLDEST_AGE, _ANY)),
    _Reading("years", (0, _ANY), (0, OLDEST_AGE), sure=False),  # Children's ages may be in months.
    _Reading("months", (0, _ANY), sure=False),
)
_INTERVAL = (
    _Reading("days", (0, _ANY), (600, _ANY)),  # Fifty years, were they months.
    _Reading("days", (0, _ANY), (0, 0)),
)
_TUMOR_SIZE = (_Reading("cm", (1, 7), (0, 30)), _Reading("mm", (12, 150), (45, 500)))
_READINGS = {
    "weight": (
        _Reading("kg", (50, 100), (0, 250)),
        _Reading("lb", (135, 260)),
        _Reading("lb", (110, 260), sure=False),
    ),
    "height": (
        _Reading("cm", (100, 200)),
        _Reading("m", (0.5, 2), (0, 2.5)),
        _Reading("in", (55, 76), (0, 90), sure=False),  # Or infants, in cm.
    ),
    "tumor_largest_dimension_diameter": _TUMOR_SIZE,
    "greatest_tumor_dimension": _TUMOR_SIZE,
    "breslow_thickness": (_Reading("mm", (0.5, 10)),),
    "cigarettes_per_day": (_Reading("cigarettes", (0, 80), (8, 200)),),
    "weeks_gestation_at_birth": (_Reading("weeks", (22, 44)),),
}
_SHARE = (_Reading("percent", (0, 100), (1.5, 100)), _Reading("fraction", (0.01, 0.99), (0.2, 1)))
_YEARS_OF_HABIT = (_Reading("years", (8, 60), (0, 89)),)


def propose_measure(profile: ColumnProfile, counts: Mapping[str, int], variable: Variable) -> ValueMap:
    present = {cell: n for cell, n in counts.items() if cell and not is_missing(cell)}
    labelled = profile.column.value_labels
    sample = [cell for cell in islice(present, 1000) if not absence(cell)]
    dated = sum(looks_like_date(cell) for cell in sample)
    if variable.takes_dates and dated * 2 > len(sample):
        value_map = _dates(profile, present, variable)
        codes: set[str] = set()
    else:
        codes = codes_for_missing(present, profile.decimal_mark)
        value_map = _numbers(
            profile, {c: n for c, n in present.items() if c not in codes and c not in labelled}, variable
        )
        if reason := doubt_about(profile, present, value_map.unit, variable):
            value_map = replace(value_map, status=Status.REVIEW, reason=reason)
    if variable.vocabulary == Terminology.GLEASON_SCORE:
        value_map = replace(value_map, cells=tuple(gleason_sums(present)))
    cells = chain(value_map.cells, _cells_needing_a_word(counts, codes, labelled, value_map, variable))
    return replace(value_map, cells=tuple(islice(cells, _MOST_CELLS_LISTED)))


def _dates(profile: ColumnProfile, cells: Mapping[str, int], variable: Variable) -> ValueMap:
    orders = possible_orders(cells)
    header = letters(" ".join((profile.column.key.header, *profile.column.labels)))
    if (declared := profile.column.date_order) in orders:
        return ValueMap(unit=units.DATE, date_order=declared, reason="dates, in the codebook's order")
    stated = [order for order in orders if _ORDER_IN_HEADER[order] in header]
    if len(stated) == 1:
        return ValueMap(
            unit=units.DATE, date_order=stated[0], reason="dates, in the order that the header gives"
        )
    if len(orders) == 1:
        return ValueMap(unit=units.DATE, date_order=orders[0], reason="dates that allow one order only")
    if variable.is_year and "ymd" not in orders:
        return ValueMap(
            unit=units.DATE, date_order=next(iter(orders), None), reason="dates, of which the year is kept"
        )
    reason = "the dates can be read in more than one order" if orders else "the dates are in different orders"
    guess = next((order for order in orders if order != "ymd"), None)
    return ValueMap(unit=units.DATE, date_order=guess, status=Status.REVIEW, reason=reason)


def _numbers(profile: ColumnProfile, cells: Mapping[str, int], variable: Variable) -> ValueMap:
    plain = ValueMap(decimal_mark=profile.decimal_mark)
    own = variable.unit
    if not own:
        if variable.is_year and profile.numbers and profile.numbers.median > 10_000:
            return replace(plain, status=Status.REVIEW, reason=_SERIAL_DATES)
        names = (profile.column.key.header, *profile.column.labels[:1])
        if any(map(units.names_a_unit, names)):
            return replace(plain, reason="the standard states no unit, so the numbers are kept as they are")
        return plain
    choices = [unit for unit in variable.unit_choices if unit != units.DATE]
    bare: Counter[float] = Counter()
    written: Counter[str] = Counter()
    for cell, count in cells.items():
        for number, unit in read_quantities(cell, profile.decimal_mark, choices) or ():
            if unit:
                written[unit] += count
            else:
                bare[number] += count
    backwards = variable.is_age and variable.maximum != 0 and len(bare) > 1 and max(bare) <= 0
    unit, sure, reason = _unit(profile, variable, choices, bare, written)
    return replace(
        plain, unit=unit, negate=backwards, status=Status.MATCHED if sure else Status.REVIEW, reason=reason
    )


def _unit(
    profile: ColumnProfile,
    variable: Variable,
    choices: list[str],
    bare: Counter[float],
    written: Counter[str],
) -> tuple[str | None, bool, str]:
    """The unit of the numbers that name none, whether it is safe to use, and why."""
    names = (profile.column.key.header, *profile.column.labels)
    stated = next(
        (found[0] for name in names if len(found := units.units_in_header(name, choices)) == 1), None
    )
    if (as_rate := f"{stated or choices[0]} per {period_in(names[0])}") in choices:
        return as_rate, True, f"the header says {as_rate}"
    if not bare:
        # Left open, so that a later extract's bare numbers are asked about.
        return stated, True, "each cell names its unit" if written else "the column holds no numbers"
    reading = _reading(variable, bare)
    if stated == "fraction" and reading and reading.unit == "percent":
        stated = None  # The word is used of any share.
    if doubt := _calendar_doubt(names[0], variable, bare):
        return None, False, doubt
    if stated == "percent" and 0 < _spread(bare)[1] <= 1 and not all(n.is_integer() for n in bare):
        return "fraction", False, "the header says percent, but a spreadsheet keeps 5% as 0.05"
    if stated:
        if reading and reading.sure and reading.unit != stated and not _is_possible(bare, stated, variable):
            return reading.unit, False, f"the header says {stated}, but the numbers look like {reading.unit}"
        return stated, True, f"the header says {stated}"
    if len(written) == 1 and written.total() >= bare.total():
        [unit] = written
        return unit, not reading or reading.unit == unit, f"most cells say {unit}"
    if reading and reading.sure and (variable.unit_is_declared or reading.unit == choices[0]):
        return reading.unit, True, f"the numbers make sense only as {reading.unit}"
    if letters(names[0]) == letters(variable.name) and not _readings(variable):
        return choices[0], True, "the column has the variable's own name"
    guess = reading.unit if reading else _likeliest(choices[0], bare)
    return guess, False, "neither the header nor the numbers settle the unit"


def _calendar_doubt(header: str, variable: Variable, numbers: Counter[float]) -> str:
    if not variable.takes_dates:
        return ""
    median, largest = _spread(numbers)
    if min(numbers) >= 1900 and largest <= 2100:
        return "the numbers look like calendar years"
    is_dated = median > 10_000 and not _DATE_WORDS.isdisjoint(words(header))
    is_recent = min(numbers) > 30_000 and largest < 50_000  # As dates, from 1982 to 2036.
    if (is_dated or is_recent) and "days" not in words(header):
        return _SERIAL_DATES
    return ""


def _readings(variable: Variable) -> tuple[_Reading, ...]:
    own = variable.unit
    if variable.name in _READINGS and (variable.unit_is_declared or _READINGS[variable.name][0].unit == own):
        return _READINGS[variable.name] if variable.node not in ("portion", "sample") else ()
    if variable.is_age:
        return (
            (_Reading("years", (10, 95), (0, OLDEST_AGE)), *_AGE)
            if own == "years" and "index" not in variable.name
            else _AGE
        )
    if own == "years" and not variable.unit_is_declared:
        return ()
    return {"days": _INTERVAL, "percent": _SHARE, "fraction": _SHARE, "years": _YEARS_OF_HABIT}.get(
        own or "", ()
    )


def _spread(numbers: Counter[float]) -> tuple[float, float]:
    """The median and the largest, sign aside. The top hundredth is set aside as possible mistakes."""
    sizes = np.abs(list(numbers))
    order = sizes.argsort()
    reached = np.array(list(numbers.values()))[order].cumsum()
    median, largest = sizes[order[reached.searchsorted(np.array([0.5, 0.99]) * reached[-1])]].tolist()
    return median, largest


def _reading(variable: Variable, numbers: Counter[float]) -> _Reading | None:
    median, largest = _spread(numbers)
    for reading in _readings(variable):
        if (
            reading.median[0] <= median <= reading.median[1]
            and reading.largest[0] <= largest <= reading.largest[1]
        ):
            return reading
    return None


def _is_possible(numbers: Counter[float], unit: str, variable: Variable) -> bool:
    """Whether the header's unit is believable, although the numbers point to another."""
    median, _ = _spread(numbers)
    if variable.is_age:  # Children's ages in months look like adults' in years.
        return unit == "months" and median < 12 * OLDEST_AGE
    if unit == "lb":  # Children's weights in lb look like adults' in kg.
        return True
    if variable.unit == "days":
        return median * units.factor(unit, "years") < 30
    return _readings(variable) is _TUMOR_SIZE and median * units.factor(unit, "cm") < 20


def _likeliest(own: str, numbers: Counter[float]) -> str:
    if own == "days" and not all(number.is_integer() for number in numbers):
        return "months" if _spread(numbers)[1] > 25 else "years"
    return own


def _cells_needing_a_word(
    counts: Mapping[str, int],
    codes: set[str],
    labels: Mapping[str, str],
    value_map: ValueMap,
    variable: Variable,
) -> Iterator[CellMapping]:
    """Codes first, since they alone would otherwise be converted."""
    for cell in sorted(codes | (labels.keys() & counts.keys())):
        if cell in labels and (absence(labels[cell])):
            yield CellMapping(cell, None, Status.NO_MATCH, 1.0, "the file labels it as missing")
        elif cell in codes:
            yield CellMapping(cell, None, Status.REVIEW, 0.0, "may be a code for a missing value")
        elif labels[cell] != cell:
            yield CellMapping(cell, None, Status.REVIEW, 0.0, "the file labels it, so it may be a code")
    # As if the unit were confirmed, to show only what is wrong with the cell itself.
    confirmed = replace(value_map, status=Status.MATCHED)
    converter = NumberConverter(confirmed, variable)
    said = {*codes, *labels, *(mapping.raw for mapping in value_map.cells)}
    for cell in needing_a_look(counts, confirmed, variable):
        if cell and cell not in said:
            converted = converter(cell)
            if converted.outcome == Conversion.MISSING:
                yield CellMapping(cell, None, Status.NO_MATCH, 1.0, "a missing-value marker")
            elif converted.outcome == Conversion.UNSETTLED and _is_about_cell(cell, value_map):
                yield CellMapping(cell, None, Status.REVIEW, 0.0, converted.reason)


def _is_about_cell(cell: str, value_map: ValueMap) -> bool:
    """False where settling the column's unit or date order may settle the cell too."""
    if value_map.status == Status.MATCHED:
        return True
    return not (is_date(cell) or read_quantities(cell, value_map.decimal_mark, ()))
