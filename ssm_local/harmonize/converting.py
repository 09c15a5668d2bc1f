"""Applies one link to its column: each distinct cell is converted once, and whatever is changed is noted."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ssm_local.cells.missing import absence
from ssm_local.cells.units import DATE, DAYS_IN_YEAR
from ssm_local.core.errors import SsmError
from ssm_local.core.remedies import Remedy, Step, correct
from ssm_local.core.status import DecidedBy, Status
from ssm_local.harmonize.findings import Finding, Severity, Topic, about, conditions_of, rows_where
from ssm_local.harmonize.variable_column import ManyValues, Rank, Values, VariableColumn, split
from ssm_local.mapping.link_cells import rows_answered, rows_applied, with_row_units
from ssm_local.mapping.mapping import IndexDate, Link
from ssm_local.mapping.roles import DAYS_TO_INDEX
from ssm_local.standards.standard import ValueType, Variable
from ssm_local.tables.arrays import numeric_array
from ssm_local.tables.codes import Codes, Floats, Mask, compact
from ssm_local.tables.encoded import CodedColumn, EncodedTable
from ssm_local.tables.profile.column_profile import Kind
from ssm_local.tables.table import ColumnKey
from ssm_local.values.convert import convert
from ssm_local.values.converted import Conversion, Converted
from ssm_local.values.numbers.bulk import IN_BULK_FROM, PlainNumbers
from ssm_local.values.numbers.converter import OLDEST_AGE
from ssm_local.values.value_map import CellMapping, ValueMap

_ORDER = Remedy(Step.DATE_ORDER, "give the order of day and month")
_CELLS_AT_A_TIME = 20_000
_CELLS_KEPT = 50
_MOST_CATEGORIES = 100


def cells_can_be_shown(cells: EncodedTable, column: ColumnKey) -> bool:
    """Whether a column's cells are categories or codes, which tell nothing of any one patient."""
    profile = cells.profile(column)
    codes = profile.kind == Kind.INTEGER and profile.distinct <= 10 and profile.rows >= 3 * profile.distinct
    categories = profile.kind in (Kind.CATEGORY, Kind.EMPTY) and profile.distinct <= _MOST_CATEGORIES
    return (codes or categories) and not profile.sensitive


def convert_link(
    link: Link, variable: Variable, cells: EncodedTable, column: CodedColumn | None = None
) -> tuple[VariableColumn, list[Finding]]:
    """`column` stands in for the link's own."""
    column = column or with_row_units(link, cells)
    in_bulk = variable.is_numeric and len(column.distinct) >= IN_BULK_FROM
    codes, values, ranks, alike = (_in_bulk if in_bulk else _one_by_one)(
        column.distinct, link.values, variable
    )
    rows = compact(codes, len(values))[column.codes] if in_bulk else column.codes
    feed = VariableColumn(variable, link.group, (link.column,), rows, values, ranks)
    applies, answered = rows_applied(link, cells), rows_answered(link, cells)
    findings = list(_trace(link, column, cells, alike, applies & answered))
    if (silent := ~answered & (feed.row_ranks < Rank.EMPTY)).any():
        note = about(link, Severity.NOTE, Topic.CHANGE, "left empty: the question was not answered")
        findings.append(replace(note, rows=rows_where(silent)))
    if _is_copied(link, variable, cells):
        message = "copied as it stands: the standard lists no values for the variable"
        findings.append(about(link, Severity.NOTE, Topic.CHANGE, message))
    if link.when and (skipped := ~applies & (feed.row_ranks < Rank.EMPTY)).any():
        message = f"not written here, but only where {conditions_of(link)}"
        findings.append(replace(about(link, Severity.NOTE, Topic.CHANGE, message), rows=rows_where(skipped)))
    return feed.emptied(~(applies & answered)), findings


def _is_copied(link: Link, variable: Variable, cells: EncodedTable) -> bool:
    """Whether categories go into free text, where they might be taken for harmonized ones."""
    is_free = variable.type == ValueType.TEXT and not link.values.cells
    return is_free and cells.profile(link.column).kind == Kind.CATEGORY


class _ConvertedCells(NamedTuple):
    """What becomes of each of a column's distinct cells."""

    codes: Codes  # Each cell's place in `values` and `ranks`.
    values: Sequence[Values]
    ranks: Codes
    alike: dict[Converted, Codes]  # The places of the cells that were left out or changed.


def _one_by_one(cells: pa.Array, value_map: ValueMap, variable: Variable) -> _ConvertedCells:
    in_days = variable.unit == "days"
    values, ranks, alike = [], [], defaultdict(list)
    for start in range(0, len(cells), _CELLS_AT_A_TIME):
        distinct = cells.slice(start, _CELLS_AT_A_TIME).to_pylist()
        results = convert(distinct, value_map, variable)
        for place, (cell, result) in enumerate(zip(distinct, results, strict=True), start):
            values.append(result.values)
            ranks.append(_rank(cell, result, variable, in_days))
            if cell and (result.note or result.outcome != Conversion.EXACT):
                alike[result.outcome, result.note, result.remedy].append(place)
    places = {Converted((), *way): np.array(found) for way, found in alike.items()}
    return _ConvertedCells(np.arange(len(cells)), values, np.array(ranks, np.uint8), places)


def _in_bulk(cells: pa.Array, value_map: ValueMap, variable: Variable) -> _ConvertedCells:
    """Plain numbers are converted as an array. Their rank and note are those of the first of their kind."""
    numbers, rounded = PlainNumbers(value_map, variable).convert_all(cells)
    plain = ~np.isnan(numbers)
    peers = np.arange(len(cells))  # For each cell, the one that stands for it.
    for kind in (plain & rounded, plain & ~rounded):
        peers[kind] = kind.argmax()
    stands = peers == np.arange(len(cells))
    peers = (stands.cumsum() - 1)[peers]
    _, others, ranks, alike = _one_by_one(
        cells.take(numeric_array(np.flatnonzero(stands))), value_map, variable
    )
    alike = {way: np.flatnonzero(np.isin(peers, places)) for way, places in alike.items()}
    numbers, own_ranks, codes = numbers[plain], ranks[peers[plain]], np.arange(plain.sum())
    values: Sequence[Values] = ManyValues(numbers, others)
    if variable.type == ValueType.INTEGER:  # Rounding leaves few.
        _, firsts, codes = np.unique(numbers * len(Rank) + own_ranks, return_index=True, return_inverse=True)
        values, own_ranks = [*zip(numbers[firsts].astype(np.int64).tolist()), *others], own_ranks[firsts]
    peers += len(own_ranks)
    peers[plain] = codes
    return _ConvertedCells(peers, values, np.concatenate([own_ranks, ranks]), alike)


def convert_constant(value: str, variable: Variable) -> Converted:
    parts = [part.strip() for part in value.split("|")] if variable.is_array else [value.strip()]
    given = tuple(CellMapping(part, part, Status.MATCHED, decided_by=DecidedBy.PERSON) for part in parts)
    results = convert(parts, ValueMap(given), variable)
    failed = next((result for result in results if not result.values), None)
    return failed or replace(results[0], values=tuple(v for result in results for v in result.values))


def constant_values(value: str, variable: Variable) -> Values:
    """What a person's constant gives; an empty one gives nothing."""
    values = convert_constant(value, variable).values
    if value.strip() and not values:
        live = [permitted.value for permitted in variable.values if not permitted.retired]
        near = ", ".join(map(repr, get_close_matches(value, live, cutoff=0.5) or live[:5]))
        raise SsmError(
            f"{variable.id} does not permit the constant {value!r}.{f' Try {near}.' if near else ''}"
        )
    return values


def _rank(cell: str, result: Converted, variable: Variable, in_days: bool) -> Rank:
    if not result.values:
        return Rank.UNSETTLED if result.outcome == Conversion.UNSETTLED else Rank.EMPTY
    if variable.values and (absence(cell)) and absence(str(result.values[0])):
        return Rank.PLACEHOLDER
    return Rank.APPROXIMATE if in_days and result.outcome != Conversion.EXACT else Rank.EXACT


def _trace(
    link: Link, column: CodedColumn, cells: EncodedTable, alike: dict[Converted, Codes], applies: Mask
) -> Iterator[Finding]:
    """One finding for each way in which cells were left out or changed."""
    for way, places in alike.items():
        chosen = np.zeros(len(column.distinct), bool)
        chosen[places] = True
        rows = chosen[column.codes] & applies
        if not rows.any():
            continue
        doubted = way.outcome == Conversion.UNSETTLED and way.note  # The cell, and not its column.
        shown = way.outcome == Conversion.MISSING or (doubted and cells_can_be_shown(cells, link.column))
        met = np.unique(column.codes[rows])[:_CELLS_KEPT].tolist() if shown else []
        listed = tuple(sorted(column.distinct[place].as_py() for place in met))
        yield replace(_finding(link, way), rows=rows_where(rows), cells=listed)


def _finding(link: Link, way: Converted) -> Finding:
    if way.remedy:
        cause = f"the cell {way.note}" if way.note else link.values.reason or "not settled"
        return about(link, Severity.REVIEW, Topic.CELLS, f"not written: {cause}", way.remedy)
    message = {
        Conversion.MISSING: "left empty: a missing-value marker",
        Conversion.APPROXIMATE: f"approximate: {way.note}",
    }.get(way.outcome, way.note)
    return about(link, Severity.NOTE, Topic.CHANGE, message)


def index_days(index: IndexDate, cells: EncodedTable) -> Floats:
    """Each row's index date as a count of days, or NaN."""
    column = cells[index.column]
    value_map = ValueMap(unit=DATE, date_order=index.date_order)
    dates = [result.values for result in convert(column.distinct.to_pylist(), value_map, DAYS_TO_INDEX)]
    return np.array([_day(values) for values in dates], float)[column.codes]


def count_from_index(feed: VariableColumn, link: Link, index: Floats) -> tuple[VariableColumn, list[Finding]]:
    """Turn a feed's dates into days from each row's index date. An age counts from the date to the index."""
    variable = feed.variable
    days = np.array([_day(values) for values in feed.values], float)[feed.codes]
    dated = ~np.isnan(days)
    days -= index
    lowest, highest = variable.minimum, variable.maximum
    if variable.is_age:
        oldest = OLDEST_AGE * DAYS_IN_YEAR
        days, lowest, highest = (days, -oldest, 0) if highest == 0 else (-days, 0, oldest)
    unanchored = dated & np.isnan(index)
    outside = (days < (-np.inf if lowest is None else lowest)) | (
        days > (np.inf if highest is None else highest)
    )
    counted = dated & ~unanchored & ~outside
    numbers, codes = np.unique(days[counted].astype(np.int64), return_inverse=True)
    undated = [() if isinstance(next(iter(values), None), date) else values for values in feed.values]
    feed = replace(feed, values=undated).emptied(unanchored | outside, Rank.UNSETTLED)
    feed = feed.overlaid(
        counted, codes, [(number,) for number in numbers.tolist()], [Rank.EXACT] * len(numbers)
    )
    no_index = "not written: the row has no index date that can be read"
    too_far = f"not written: the days are outside the range of {variable.name}"
    found = (
        (counted, about(link, Severity.NOTE, Topic.CHANGE, "dates to days from the index date")),
        (
            unanchored,
            about(link, Severity.REVIEW, Topic.INDEX_DATE, no_index, correct("fill it in"), _ORDER),
        ),
        (
            outside,
            about(link, Severity.REVIEW, Topic.CELLS, too_far, correct("correct the date or the index date")),
        ),
    )
    return feed, [replace(finding, rows=rows_where(rows)) for rows, finding in found if rows.any()]


def holds_dates(feed: VariableColumn) -> bool:
    return any(isinstance(value, date) for values in split(feed.values)[1] for value in values)


def _day(values: Values) -> float:
    return values[0].toordinal() if values and isinstance(values[0], date) else np.nan
