"""Keeps the cells that may identify someone out of mapping files."""

import re
from collections.abc import Callable
from dataclasses import replace
from difflib import get_close_matches
from functools import cache

from ssm_local.cells.dates import looks_like_date
from ssm_local.cells.missing import MISSING_CODE
from ssm_local.core.status import DecidedBy, Status
from ssm_local.core.text import fold
from ssm_local.mapping.identifying_text import date_pattern
from ssm_local.mapping.mapping import Link, Mapping
from ssm_local.standards.public_words import LETTERS, is_public, is_sentence, person_names, unknown_words
from ssm_local.standards.standard import Standard, Variable
from ssm_local.tables.encoded import EncodedTable
from ssm_local.tables.table import Column
from ssm_local.values.convert import convert
from ssm_local.values.converted import Conversion
from ssm_local.values.value_map import CellMapping, ValueMap

_LONG_NUMBER = re.compile(r"(?<![\d.,])\d{6}|(\d[ -]?){7}\d(?<![.,]\d{8})|\d{3}[ -]\d{4}")
_SHORTEST_NAME = 3


def _is_private(cell: CellMapping, variable: Variable | None, column: Column | None) -> bool:
    """Whether it holds a date, a long number, or a word that is neither public nor spells its value."""
    raw, given = cell.raw, cell.value if variable and variable.values else None
    if is_public(raw) or MISSING_CODE.fullmatch(raw) or (column and raw in column.value_labels):
        return False
    meant = [v for v in (variable.values if variable and given else ()) if v.value == given]
    own = fold(" ".join(text for v in meant for text in (v.value, v.label, v.code)))
    if meant and f" {fold(raw)} " in f" {own} ":
        return False
    if looks_like_date(raw) or _date().search(raw) or _LONG_NUMBER.search(raw):
        return True
    spelt = LETTERS.findall(own)
    spelt += ["".join(spelt)]

    def is_strange(word: str) -> bool:
        if word in spelt or (len(word) < _SHORTEST_NAME and word.isascii()):
            return False
        return word in person_names() or not get_close_matches(word, spelt, 1, 0.75)

    return (is_sentence(raw) and cell.status == Status.REVIEW) or any(map(is_strange, unknown_words(raw)))


@cache
def _date() -> re.Pattern[str]:
    return re.compile(date_pattern())


def with_private_cells_in_review(values: ValueMap, variable: Variable, column: Column) -> ValueMap:
    """The machine settles no cell that a mapping file could not hold."""

    def judged(cell: CellMapping) -> CellMapping:
        if cell.status == Status.REVIEW or cell.decided_by != DecidedBy.MODEL:
            return cell
        doubted = replace(cell, status=Status.REVIEW, reason="it holds text that may identify someone")
        return doubted if _is_private(cell, variable, column) else cell

    return replace(values, cells=tuple(map(judged, values.cells)))


def without_private_cells(
    mapping: Mapping, standard: Standard, cells: EncodedTable, *, even_if_settled: bool = False
) -> Mapping:
    """The mapping as a file may hold it. A cell that is left out is in review when the file is applied."""

    def is_left_out(link: Link) -> Callable[[CellMapping], bool]:
        variable, column = standard.find(link.target), cells.columns.get(link.column)
        private = {cell.raw for cell in link.values.cells if may_identify(cell, variable, column)}
        # Among other surnames, `White` is one too.
        hides_all = link.status != Status.MATCHED and 2 * len(private) > len(link.values.cells)
        return lambda cell: (
            (hides_all or cell.raw in private) and (even_if_settled or cell.decided_by == DecidedBy.MODEL)
        )

    def shared(link: Link) -> Link:
        if link.column in mapping.keep_sensitive:
            return link
        left_out = set(filter(is_left_out(link), link.values.cells))
        if variable := standard.find(link.target):
            left_out -= _doubted_numbers([*left_out], link.values, variable)
        kept = tuple(cell for cell in link.values.cells if cell not in left_out)
        return replace(link, values=replace(link.values, cells=kept))

    return replace(mapping, links=tuple(map(shared, mapping.links)))


def may_identify(cell: CellMapping, variable: Variable | None, column: Column | None) -> bool:
    """Its value counts too if that is a guess or was typed, where the variable lists no values."""
    is_label = (cell.status, cell.decided_by) == (Status.MATCHED, DecidedBy.MODEL)
    is_own_text = cell.value and not is_label and not (variable and variable.values)
    guess = replace(cell, raw=cell.value or "") if is_own_text else None
    return _is_private(cell, variable, column) or bool(guess and _is_private(guess, variable, None))


def _doubted_numbers(cells: list[CellMapping], values: ValueMap, variable: Variable) -> set[CellMapping]:
    """Those that would be written as measurements if the file did not list them, such as a code."""
    doubted = [cell for cell in cells if cell.status == Status.REVIEW and variable.is_numeric]
    unlisted = convert(
        [cell.raw for cell in doubted], replace(values, cells=(), status=Status.MATCHED), variable
    )
    return {
        cell for cell, result in zip(doubted, unlisted, strict=True) if result.outcome != Conversion.UNSETTLED
    }
