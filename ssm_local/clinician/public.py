"""What of a table and its mapping may be sent on: of the cells, only public words and codes."""

import math
import re
from dataclasses import replace
from functools import cache

from ssm_local.cells.missing import MISSING_CODE, is_missing
from ssm_local.cells.numbers import parse_number
from ssm_local.cells.units import unit_spelt
from ssm_local.core.status import DecidedBy, Status
from ssm_local.harmonize.findings import shown_formula
from ssm_local.mapping.mapping import Link, Mapping
from ssm_local.mapping.plan import Plan
from ssm_local.mapping.private_cells import may_identify
from ssm_local.standards.public_words import LETTERS, is_public
from ssm_local.standards.standard import Variable
from ssm_local.tables.profile.column_profile import RECURS_FROM, Kind
from ssm_local.tables.table import ColumnKey
from ssm_local.values.value_map import CellMapping

_MOST_CODES = 20  # A column with more numbers holds measurements.
_LONGEST_CODE = 5
_FEWEST_AVERAGED = 10  # Rows.
# A number that is no part of a code such as `pT1` or `C34.1`, with the word that follows it.
_NUMBER = re.compile(
    r"(?<![\w.,])(?P<whole>[.,]?\d+)([.,]0+\b|(?P<fraction>[.,]\d+))?(?P<word> ?(%|[^\W\d_][\w/]*)|)"
)
_ALWAYS_A_CODE = re.compile(r"(-1|-9+|999+|888+|777+)(\.0*)?|\d{4}/\d")  # For a missing value, or of ICD-O.
_OLD_AGE = re.compile(r"9[0-8]")


class Public:
    def __init__(self, plan: Plan) -> None:
        self._cells, self._keys, self._standard = plan.cells, plan.mapping.keys, plan.standard
        self._settled = {key: plan.standard.find(target) for key, target in plan.targets.items()}
        self.is_open, self._has_codes = cache(self._is_open), cache(self._holds_codes)
        self._recurring = cache(self._recurring_in)

    def shows(self, column: ColumnKey, cell: str) -> bool:
        if is_missing(cell):
            return True
        if not self.is_open(column):
            return False
        if self._is_labelled(column, cell):
            return True
        return is_public(cell) and not (self._is_free_text(column, cell) or self._is_measured(column, cell))

    def size_of(self, column: ColumnKey) -> tuple[float, float] | None:
        """Round numbers on either side of its median, which would be some patient's own."""
        profile = self._cells.profile(column)
        if not (self.is_open(column) and profile.numbers and profile.numbers.median):
            return None
        step = 10.0 ** math.floor(math.log10(abs(profile.numbers.median)))
        low = step * math.floor(round(profile.numbers.median / step, 9))
        return (low, low + step) if profile.rows - profile.missing >= _FEWEST_AVERAGED else None

    def shows_value(self, link: Link, cell: CellMapping) -> bool:
        """Whether the cell may be shown together with what it becomes, which may be its label."""
        variable, column = self._standard.find(link.target), self._cells.columns.get(link.column)
        if cell.value and not _is_listed(cell.value, variable):
            return False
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

    def _is_open(self, column: ColumnKey) -> bool:
        """Whether any of its cells may be shown. Among other surnames, `White` is one too."""
        if column not in self._cells.columns:
            return False
        profile, sources = self._cells.profile(column), self._cells.sources.get(column, ())
        if any(key in self._keys or self._cells.profile(key).sensitive for key in (column, *sources)):
            return False
        if profile.kind in (Kind.IDENTIFIER, Kind.DATE):
            return False
        public = sum(is_public(cell) or self._is_labelled(column, cell) for cell, _ in profile.frequent)
        return profile.numbers is not None or 2 * public >= len(profile.frequent)

    def _is_free_text(self, column: ColumnKey, cell: str) -> bool:
        is_prose = self._cells.profile(column).kind == Kind.TEXT and " " in cell
        return is_prose and cell not in self._recurring(column)

    def _is_measured(self, column: ColumnKey, cell: str) -> bool:
        """A number is a measurement, unless it is a code, or a part of a category such as `Grade 2`."""
        numbers = list(_NUMBER.finditer(cell))
        if not numbers or _ALWAYS_A_CODE.fullmatch(cell):
            return False
        if any(_OLD_AGE.fullmatch(number["whole"]) for number in numbers):
            return True
        is_quantity = any(map(_is_quantity, numbers))
        has_words = LETTERS.search(_NUMBER.sub(lambda n: "" if _is_quantity(n) else n["word"], cell))
        if not has_words or self._cells.profile(column).numbers:
            return is_quantity or not self._has_codes(column)
        is_small = all(len(number["whole"]) == 1 for number in numbers)
        return (is_quantity or not is_small) and cell not in self._recurring(column)

    def _holds_codes(self, column: ColumnKey) -> bool:
        """Unless its variable tells, only single digits are taken for codes."""
        profile, variable = self._cells.profile(column), self._settled.get(column)
        if profile.distinct > min(_MOST_CODES, (profile.rows - profile.missing) / 2):
            return False
        if variable and (variable.values or variable.is_numeric):
            return not variable.is_numeric
        numbers = (parse_number(cell) for cell, _ in profile.frequent if not MISSING_CODE.fullmatch(cell))
        return all(number in range(10) for number in numbers if number is not None)

    def _recurring_in(self, column: ColumnKey) -> set[str]:
        return {cell for cell, rows in self._cells.profile(column).frequent if rows >= RECURS_FROM}

    def _is_labelled(self, column: ColumnKey, cell: str) -> bool:
        is_code = len(cell) <= _LONGEST_CODE and (cell.isdigit() or cell.isupper())
        return is_code and cell in self._cells.columns[column].value_labels


def without_sizes(mapping: Mapping) -> Mapping:
    """With no column's median, which is some patient's own number."""
    links = (
        replace(link, values=replace(link.values, typical=None, reason=unit_reason(link)))
        for link in mapping.links
    )
    return replace(mapping, links=tuple(links))


def unit_reason(link: Link) -> str:
    return "" if _NUMBER.search(link.values.reason) else link.values.reason


def _is_quantity(number: re.Match[str]) -> bool:
    """One letter right after it is a subdivision, as in stage `1d`."""
    has_unit = (len(number["word"]) > 1 or number["word"] == "%") and unit_spelt(number["word"])
    return bool(number["fraction"] or not number["whole"].isdigit() or has_unit)


def _is_listed(value: str, variable: Variable | None) -> bool:
    return is_public(value) or bool(variable and any(value == each.value for each in variable.values))
