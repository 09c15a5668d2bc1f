"""What of a table and its mapping may be sent on: of the cells, only public words and codes."""

import re
from dataclasses import replace

from ssm_local.cells.missing import is_missing
from ssm_local.core.status import DecidedBy, Status
from ssm_local.harmonize.findings import shown_formula
from ssm_local.mapping.mapping import Link, Mapping
from ssm_local.mapping.plan import Plan
from ssm_local.mapping.private_cells import may_identify
from ssm_local.standards.public_words import is_public
from ssm_local.standards.standard import Variable
from ssm_local.tables.profile.column_profile import Kind
from ssm_local.tables.table import ColumnKey
from ssm_local.values.value_map import CellMapping

_MOST_CODES = 20  # A column with more numbers holds measurements.
_LONGEST_CODE = 5
_NUMBERS = re.compile(r"\W*\d[\W\d]*")
_ALWAYS_A_CODE = re.compile(r"(-\d+|99\d*|888+|777+)(\.\d*)?|\d{4}/\d")  # For a missing value, or of ICD-O.
_OLD_AGE = re.compile(r"9[0-8]([.,]\d)?")


class Public:
    def __init__(self, plan: Plan) -> None:
        self._cells, self._keys, self._standard = plan.cells, plan.mapping.keys, plan.standard
        self._open: dict[ColumnKey, bool] = {}

    def is_open(self, column: ColumnKey) -> bool:
        """Whether any of its cells may be shown. Among other surnames, `White` is one too."""
        if column not in self._open:
            self._open[column] = column in self._cells.columns and self._is_mostly_public(column)
        return self._open[column]

    def shows(self, column: ColumnKey, cell: str) -> bool:
        if is_missing(cell):
            return True
        if not self.is_open(column):
            return False
        if self._is_labelled(column, cell):
            return True
        profile = self._cells.profile(column)
        has_codes = profile.distinct <= min(_MOST_CODES, (profile.rows - profile.missing) / 2)
        is_measurement = _NUMBERS.fullmatch(cell) and not (has_codes or _ALWAYS_A_CODE.fullmatch(cell))
        return is_public(cell) and not is_measurement and not _OLD_AGE.fullmatch(cell)

    def shows_value(self, link: Link, cell: CellMapping) -> bool:
        """Whether the cell may be shown together with what it becomes."""
        variable, column = self._standard.find(link.target), self._cells.columns.get(link.column)
        return self.shows(link.column, cell.raw) and not may_identify(cell, variable, column)

    def spelt(self, column: ColumnKey, cell: str) -> str:
        """A code with its label, unless that may be someone's name."""
        label = self._cells.columns[column].value_labels.get(cell, cell)
        return f"{cell} = {label}" if label != cell and is_public(label) else cell

    def part_of(self, mapping: Mapping) -> Mapping | None:
        """The mapping with its other cells back in review. None if it would be wrong without some text."""
        formulas = (mapping.keep_rows, *(each.formula for each in mapping.derived))
        conditions = (condition for link in mapping.links for condition in link.conditions)
        if (
            any(formula != shown_formula(formula) for formula in formulas)
            or not all(self.shows(each.column, cell) for each in conditions for cell in each.cells)
            or not all(_is_listed(c.value, self._standard.find(c.target)) for c in mapping.constants)
        ):
            return None
        return replace(mapping, links=tuple(map(self._link, mapping.links)))

    def _link(self, link: Link) -> Link:
        shown = {cell.raw: cell for cell in link.values.cells if self.shows_value(link, cell)}
        if len(shown) == len(link.values.cells):
            return link
        variable = self._standard.find(link.target)
        permitted = {value.value.casefold() for value in variable.values} if variable else set()
        hidden = {cell.raw.casefold() for cell in link.values.cells if cell.raw not in shown}
        link = replace(link, values=replace(link.values, cells=tuple(shown.values())))
        if permitted and permitted.isdisjoint(hidden):
            return link  # Any other cell would be written as it stands, once it is no longer listed.
        reason = "some of its cells were settled with another database"
        return replace(link, status=Status.REVIEW, decided_by=DecidedBy.MODEL, reason=reason)

    def _is_mostly_public(self, column: ColumnKey) -> bool:
        profile, sources = self._cells.profile(column), self._cells.sources.get(column, ())
        if any(key in self._keys or self._cells.profile(key).sensitive for key in (column, *sources)):
            return False
        if profile.kind in (Kind.IDENTIFIER, Kind.DATE):
            return False
        public = sum(is_public(cell) or self._is_labelled(column, cell) for cell, _ in profile.frequent)
        return profile.numbers is not None or 2 * public >= len(profile.frequent)

    def _is_labelled(self, column: ColumnKey, cell: str) -> bool:
        is_code = len(cell) <= _LONGEST_CODE and (cell.isdigit() or cell.isupper())
        return is_code and cell in self._cells.columns[column].value_labels


def _is_listed(value: str, variable: Variable | None) -> bool:
    return is_public(value) or bool(variable and any(value == each.value for each in variable.values))
