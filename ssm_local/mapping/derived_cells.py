"""Works out a formula over a table's rows, once for each distinct combination of its inputs."""

from datetime import date
from typing import NamedTuple

import numpy as np

from ssm_local.cells.dates import looks_like_date, possible_orders, read_date
from ssm_local.cells.missing import absence, is_missing
from ssm_local.cells.numbers import parse_number
from ssm_local.core.errors import SsmError
from ssm_local.core.status import Status
from ssm_local.formulas.formula import Formula
from ssm_local.formulas.operands import Number, Operand, Unreadable
from ssm_local.mapping.link_cells import rows_answered, rows_applied, with_row_units
from ssm_local.mapping.mapping import Link, Mapping
from ssm_local.standards.standard import Standard
from ssm_local.tables.arrays import text_array
from ssm_local.tables.codes import Codes, Mask, combined, encode, firsts_of, largest_in_case
from ssm_local.tables.encoded import CodedColumn, EncodedTable
from ssm_local.tables.headers import Headers
from ssm_local.tables.profile.column_profile import Kind
from ssm_local.tables.table import ColumnKey, in_part
from ssm_local.values.convert import convert
from ssm_local.values.converted import Conversion, Converted


class WorkedOut(NamedTuple):
    cells: CodedColumn  # Of the rows that were asked for.
    failed: Mask  # Those of them on which it could not be worked out.


class BoundFormula:
    """A formula whose inputs are columns of a table. Raises `SsmError` if they are not."""

    def __init__(self, text: str, cells: EncodedTable, mapping: Mapping, standard: Standard) -> None:
        self._formula, self._cells, self._standard = Formula(text), cells, standard
        headers = Headers((column.key for column in cells.table.columns), cells.table.name)
        self.sources = tuple(only_column(each.name, headers) for each in self._formula.inputs)
        self.links = tuple(
            _own_link(source, mapping) if each.is_mapped else None
            for each, source in zip(self._formula.inputs, self.sources, strict=True)
        )
        parts = {source.part for source in self.sources} - {mapping.main_part}
        if len(parts) > 1:
            raise SsmError(
                "A formula takes the columns of one part, and those of the part that lists the patients."
            )
        self.part = min(parts, default=mapping.main_part)

    def __call__(self, rows: Mask, key: CodedColumn | None) -> WorkedOut:
        """`key` joins the parts of a study."""
        self._cells.load(self.sources)
        columns = []
        for each, source, link in zip(self._formula.inputs, self.sources, self.links, strict=True):
            codes, operands = self._values(source, link) if each.is_mapped else self._as_written(source)
            if source.part != self.part:
                codes = _of_each_case(codes, self._cells.rows_in(source.part), key, len(operands))
            columns.append((codes[rows], [*operands, Unreadable(), None]))
        combinations = combined(*(codes for codes, _ in columns))
        firsts = firsts_of(combinations)
        inputs = ([operands[code] for code in codes[firsts].tolist()] for codes, operands in columns)
        results = list(map(self._formula, zip(*inputs, strict=True)))
        places, distinct = encode(text_array([result or "" for result in results]))
        failed = np.array([result is None for result in results], bool)
        return WorkedOut(CodedColumn(places[combinations], distinct), failed[combinations])

    def _as_written(self, source: ColumnKey) -> tuple[Codes, list[Operand]]:
        column, profile = self._cells[source], self._cells.profile_with_mark(source)
        cells, labels = column.distinct.to_pylist(), profile.column.value_labels
        is_dated = profile.kind == Kind.DATE or profile.sensitive == "date"
        orders = possible_orders(cells) if is_dated else []
        order = orders[0] if len(orders) == 1 else profile.column.date_order or None

        def read(cell: str) -> Operand:
            if is_missing(cell) or (cell in labels and absence(labels[cell])):
                return None
            if is_dated or (not cell.isdigit() and looks_like_date(cell)):
                found = None if profile.column.swapped_dates else read_date(cell, order)
                return found.day if found else Unreadable()
            measure = (
                None if profile.ambiguous_mark and "," in cell else parse_number(cell, profile.decimal_mark)
            )
            if measure is None:
                return cell
            number = Number(measure)
            number.text = cell if cell.isdigit() else f"{measure:.12g}"
            return number

        return column.codes, list(map(read, cells))

    def _values(self, source: ColumnKey, link: Link | None) -> tuple[Codes, list[Operand]]:
        variable = link and self._standard.find(link.target)
        if not link or not variable or not all(key in self._cells.columns for key in link.other_columns):
            return (~self._cells[source].missing).astype(np.uint8), [None, Unreadable()]
        column = with_row_units(link, self._cells)
        cells = column.distinct.to_pylist()
        operands = list(map(_operand, cells, convert(cells, link.values, variable)))
        applies = rows_applied(link, self._cells) & rows_answered(link, self._cells)
        return np.where(applies, column.codes.astype(np.int64), len(operands)), [*operands, None]


def derived_key(
    name: str, formula: str, cells: EncodedTable, mapping: Mapping, standard: Standard
) -> ColumnKey:
    """A derived column lies in the part that its inputs do."""
    part = BoundFormula(formula, cells, mapping, standard).part
    return ColumnKey(name.removeprefix(in_part(part, "")), 1, part)


def only_column(name: str, headers: Headers) -> ColumnKey:
    first, *others = headers.require(name)
    if any(other.part != first.part for other in others):
        raise SsmError(f"Several parts have a column {name!r}. Name one, as in {str(first)!r}.")
    return first


def _own_link(column: ColumnKey, mapping: Mapping) -> Link | None:
    settled = (link for link in mapping.links_of(column) if link.status == Status.MATCHED)
    return min(settled, key=lambda link: bool(link.follows), default=None)


def _operand(cell: str, converted: Converted) -> Operand:
    if is_missing(cell):
        return None
    if converted.outcome == Conversion.UNSETTLED or converted.values[1:]:
        return Unreadable()
    value = next(iter(converted.values), None)
    if isinstance(value, str):
        return None if absence(value) else value
    return value if isinstance(value, bool | date | None) else float(value)


def _of_each_case(codes: Codes, listed: Mask, key: CodedColumn | None, unreadable: int) -> Codes:
    """On every row, the code that its case has in the `listed` rows. `unreadable + 1` is missing."""
    if key is None:
        return np.full(len(codes), unreadable)
    own = np.where(listed & ~key.missing, codes, np.nan)
    largest, least = largest_in_case(own, key.codes), -largest_in_case(-own, key.codes)
    return np.where(
        np.isnan(largest), unreadable + 1, np.where(largest == least, largest, unreadable)
    ).astype(np.int64)
