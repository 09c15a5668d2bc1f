"""Works out the unit, the sign and the date order of a column that feeds a numeric variable."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice

from ssm_local.cells import units
from ssm_local.cells.dates import is_date, looks_like_date, possible_orders
from ssm_local.cells.legends import legend
from ssm_local.cells.missing import absence, is_missing
from ssm_local.core.status import Status
from ssm_local.core.text import letters
from ssm_local.standards.standard import Terminology, Variable
from ssm_local.tables.profile.column_profile import ColumnProfile
from ssm_local.values.categories.gleason import gleason_sums
from ssm_local.values.converted import Conversion
from ssm_local.values.numbers.bulk import IN_BULK_FROM, needing_a_look
from ssm_local.values.numbers.concept_units import ConceptScale
from ssm_local.values.numbers.converter import NumberConverter
from ssm_local.values.numbers.doubts import doubt_about, doubt_about_marks
from ssm_local.values.numbers.non_measurements import in_another_unit, non_measurements
from ssm_local.values.numbers.quantities import read_quantities
from ssm_local.values.numbers.unit_of_column import UnitOfColumn, stated_units
from ssm_local.values.value_map import CellMapping, ValueMap

_MOST_CELLS_LISTED = 500  # Those beyond stay unsettled all the same.
_ORDER_IN_HEADER = {"dmy": "ddmmyy", "mdy": "mmddyy", "ymd": "yymmdd"}
_NO_SCALE = ConceptScale()


def propose_measure(
    profile: ColumnProfile, counts: Mapping[str, int], variable: Variable, scale: ConceptScale = _NO_SCALE
) -> ValueMap:
    present = {cell: n for cell, n in counts.items() if cell and not is_missing(cell)}
    column = profile.column
    labelled = {**legend((column.key.header, *column.labels)), **column.value_labels}
    sample = [cell for cell in islice(present, 1000) if not absence(cell)]
    dated = sum(looks_like_date(cell) for cell in sample)
    codes: dict[str, str] = {}
    if variable.takes_dates and dated * 2 > len(sample):
        value_map = propose_dates(profile, present, variable)
    else:
        codes = non_measurements(present, profile.decimal_mark, variable)
        measured = {cell: n for cell, n in present.items() if cell not in codes and cell not in labelled}
        value_map = _numbers(profile, measured, variable, scale)
        codes |= in_another_unit(measured, value_map, variable) if len(measured) < IN_BULK_FROM else {}
        if reason := doubt_about(profile, measured, value_map, variable) or doubt_about_marks(
            profile, present, value_map.unit, variable
        ):
            value_map = replace(value_map, status=Status.REVIEW, reason=reason)
    if variable.vocabulary == Terminology.GLEASON_SCORE:
        value_map = replace(value_map, cells=tuple(gleason_sums(present)))
    cells = chain(value_map.cells, _cells_needing_a_word(counts, codes, labelled, value_map, variable))
    return replace(value_map, cells=tuple(islice(cells, _MOST_CELLS_LISTED)))


def propose_dates(profile: ColumnProfile, cells: Collection[str], variable: Variable) -> ValueMap:
    orders = possible_orders(cells)
    if profile.column.swapped_dates:
        reason = "a spreadsheet seems to have swapped day and month in some cells: correct them in the file"
        return ValueMap(
            unit=units.DATE, date_order=next(iter(orders), None), status=Status.REVIEW, reason=reason
        )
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


def _numbers(
    profile: ColumnProfile, cells: Mapping[str, int], variable: Variable, scale: ConceptScale
) -> ValueMap:
    plausible = None if variable.plausible or variable.quantity else scale.plausible
    plain = ValueMap(decimal_mark=profile.decimal_mark, factors=scale.factors, plausible=plausible)
    names = (profile.column.key.header, *profile.column.labels)
    if not variable.unit:
        if variable.is_year and profile.numbers and profile.numbers.median > 10_000:
            return replace(
                plain,
                status=Status.REVIEW,
                reason="the numbers look like a spreadsheet's dates: save them as dates",
            )
        if any(stated_units(name, units.plain_units()) for name in names[:2]):
            return replace(plain, reason="the standard states no unit, so the numbers are kept as they are")
        return plain
    unit_of = UnitOfColumn(
        names, variable, plain, variable.usual or (() if variable.quantity else scale.usual)
    )
    bare: Counter[float] = Counter()
    written: Counter[str] = Counter()
    for cell, count in cells.items():
        for number, unit in read_quantities(cell, profile.decimal_mark, unit_of.choices) or ():
            if unit:
                written[unit] += count
            else:
                bare[number] += count
    backwards = variable.is_age and variable.maximum != 0 and len(bare) > 1 and max(bare) <= 0
    unit, is_sure, reason = unit_of(bare, written)
    return replace(
        plain, unit=unit, negate=backwards, status=Status.MATCHED if is_sure else Status.REVIEW, reason=reason
    )


def _cells_needing_a_word(
    counts: Mapping[str, int],
    codes: Mapping[str, str],
    labels: Mapping[str, str],
    value_map: ValueMap,
    variable: Variable,
) -> Iterator[CellMapping]:
    """Codes first, since they alone would otherwise be converted."""
    for cell in sorted(codes.keys() | (labels.keys() & counts.keys())):
        if cell in labels and (absence(labels[cell])):
            yield CellMapping(cell, None, Status.NO_MATCH, 1.0, "the file labels it as missing")
        elif cell in codes:
            yield CellMapping(cell, None, Status.REVIEW, 0.0, codes[cell])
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
            elif converted.outcome == Conversion.UNSETTLED and not _hangs_on_unit(cell, value_map, variable):
                yield CellMapping(cell, None, Status.REVIEW, 0.0, converted.reason)


def _hangs_on_unit(cell: str, value_map: ValueMap, variable: Variable) -> bool:
    """Whether another unit or date order may settle the cell. If so, it is judged when it is converted."""
    if value_map.status == Status.MATCHED and not variable.unit:
        return False
    if value_map.unit == units.DATE:
        return value_map.status != Status.MATCHED and is_date(cell)
    return len(read_quantities(cell, value_map.decimal_mark, ()) or ()) == 1 or (
        value_map.status != Status.MATCHED
        and bool(is_date(cell) or read_quantities(cell, value_map.decimal_mark, ()))
    )
