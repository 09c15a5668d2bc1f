"""A column's distinct cells beside what becomes of them, for a person to read."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from ssm_local.cells.lists import splits
from ssm_local.cells.units import DATE
from ssm_local.core.status import Status
from ssm_local.standards.standard import ValueType, Variable
from ssm_local.values.convert import convert
from ssm_local.values.converted import Conversion, Converted, Value
from ssm_local.values.numbers.bulk import needing_a_look
from ssm_local.values.value_map import CellMapping, Setting, ValueMap

MOST_NUMBERS_LISTED = 1000


@dataclass(frozen=True)
class ListedCell:
    raw: str
    rows: int  # 0 for a part of a cell that holds several values.
    values: tuple[Value, ...]  # The best guess, while in review.
    status: Status
    confidence: float | None
    reason: str
    candidates: tuple[tuple[str, float], ...] = ()
    waits_for: Setting | None = None


def list_cells(counts: Mapping[str, int], value_map: ValueMap, variable: Variable) -> tuple[ListedCell, ...]:
    """Commonest first. Of free text, dates and long columns of numbers, only the cells that need a word."""
    mappings = {mapping.raw: mapping for mapping in value_map.cells}
    counts_days_from_dates = value_map.unit == DATE and not variable.is_year
    too_many = variable.is_numeric and len(counts) > MOST_NUMBERS_LISTED
    lists_all = not (variable.type == ValueType.TEXT or counts_days_from_dates or too_many)
    in_lists = {part for cell in counts if variable.values for way in splits(cell) for part in way}
    parts = [raw for raw in mappings if raw in in_lists and raw not in counts]
    confirmed = replace(value_map, status=Status.MATCHED)
    cells = [*filter(None, needing_a_look(counts, confirmed, variable) if too_many else counts), *parts]
    guesses = zip(cells, convert(cells, confirmed, variable), strict=True)
    kept = {
        cell: guess
        for cell, guess in guesses
        if lists_all
        or cell in mappings
        or (guess.outcome == Conversion.UNSETTLED and value_map.status == Status.MATCHED)
    }
    cells = sorted(kept, key=lambda cell: (-counts.get(cell, 0), cell))
    return tuple(
        _listed(cell, counts.get(cell, 0), mappings.get(cell), result, kept[cell])
        for cell, result in zip(cells, convert(cells, value_map, variable), strict=True)
    )


def _listed(
    raw: str, rows: int, mapping: CellMapping | None, result: Converted, guess: Converted
) -> ListedCell:
    if result.outcome != Conversion.UNSETTLED:
        status = Status.MATCHED if result.values else Status.NO_MATCH
        if mapping and mapping.status != Status.REVIEW:
            return ListedCell(
                raw, rows, result.values, status, mapping.confidence, mapping.reason, mapping.candidates
            )
        return ListedCell(raw, rows, result.values, status, 1.0, result.note)
    waits_for = Setting.SEVERAL if result.is_several else mapping.waits_for if mapping else None
    if mapping and mapping.status == Status.REVIEW:
        values = () if mapping.value is None else (mapping.value,)
        reason = mapping.reason or result.reason
        return ListedCell(
            raw, rows, values, Status.REVIEW, mapping.confidence, reason, mapping.candidates, waits_for
        )
    return ListedCell(
        raw, rows, guess.values, Status.REVIEW, 0.5 if guess.values else 0.0, result.reason, (), waits_for
    )
