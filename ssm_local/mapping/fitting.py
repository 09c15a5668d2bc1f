"""Gives a mapping the names that a table's parts and columns have now."""

from contextlib import suppress
from dataclasses import replace

from ssm_local.core.errors import SsmError
from ssm_local.formulas.formula import Formula, with_inputs
from ssm_local.mapping.derived_cells import derived_key
from ssm_local.mapping.mapping import Mapping
from ssm_local.standards.standard import Standard
from ssm_local.tables.encoded import EncodedTable
from ssm_local.tables.headers import Headers
from ssm_local.tables.table import ColumnKey, in_part


def under_names_of(cells: EncodedTable, mapping: Mapping, standard: Standard) -> Mapping:
    """A file names a column after its part. A header may have changed its case or its surrounding spaces."""
    mapping = _with_parts_renamed(mapping, cells)
    unknown = Headers(mapping.unknown_among(cells.columns))

    def in_table(column: ColumnKey) -> ColumnKey:
        alike = [] if column in cells.columns or mapping.is_derived(column) else unknown.find(str(column))
        return alike[0] if len(alike) == 1 else column

    mapping, keys = mapping.with_columns(in_table), {}
    for each in mapping.derived:
        Formula(each.formula)  # One that cannot be read is an error. One that lacks a column is a finding.
        with suppress(SsmError):
            keys[each.column] = derived_key(each.column.name, each.formula, cells, mapping, standard)
        if keys.get(each.column, each.column) in cells.columns:
            raise SsmError(f"The table has a column {str(each.column)!r}. Give the derived one another name.")
    return mapping.with_columns(lambda column: keys.get(column, column))


def _with_parts_renamed(mapping: Mapping, cells: EncodedTable) -> Mapping:
    """A part that has gone is the one new part that has all its columns, as when a file's name has a date."""
    if not cells.table.parts:
        return mapping
    named = [
        key.name
        for key in (*mapping.used_columns, *(n.column for n in mapping.no_match))
        if not mapping.is_derived(key)
    ]
    old = {key.name.partition(": ")[0] for key in mapping.keys}
    present, renamed = {key.name for key in cells.columns}, dict[str, str]()
    for gone in old - {*cells.parts}:
        headers = [name.removeprefix(f"{gone}: ") for name in named if name.startswith(f"{gone}: ")]
        fitting = [part for part in {*cells.parts} - old if all(in_part(part, h) in present for h in headers)]
        renamed |= {gone: fitting[0]} if len(fitting) == 1 else {}

    def now(name: str) -> str:
        part, _, rest = name.partition(": ")
        return in_part(renamed[part], rest) if part in renamed and rest else name

    def formula_now(formula: str) -> str:
        return with_inputs(formula, lambda each: str(each._replace(name=now(each.name))))

    return replace(
        mapping,
        record_per_row=tuple(map(now, mapping.record_per_row)),
        derived=tuple(replace(each, formula=formula_now(each.formula)) for each in mapping.derived),
        keep_rows=formula_now(mapping.keep_rows),
    ).with_columns(lambda key: ColumnKey(now(key.name), key.occurrence))
