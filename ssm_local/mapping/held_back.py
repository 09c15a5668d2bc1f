"""Which columns are kept out of every output until a person lets them through."""

from collections.abc import Callable
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ssm_local.mapping.embedded_keys import embeds, with_key_replaced
from ssm_local.mapping.identifying_text import FREE_TEXT, in_codes, in_text
from ssm_local.mapping.mapping import GENERATED, Link, Mapping
from ssm_local.standards.standard import ValueType, Variable
from ssm_local.tables.arrays import matching, missing_in, numeric_array, text_array
from ssm_local.tables.encoded import CodedColumn, EncodedTable
from ssm_local.tables.profile.column_profile import Kind
from ssm_local.tables.profile.identifying import identifying_data
from ssm_local.tables.table import ColumnKey

HOLDS_KEY = "it holds the case key"
_found: WeakKeyDictionary[CodedColumn, dict[object, str]] = WeakKeyDictionary()


def identifying_key(column: ColumnKey, cells: EncodedTable) -> str:
    """The identifying data that a column would give away as the case key, or ""."""
    return cells.profile(column).sensitive or _once(
        cells[column], in_codes, lambda: in_codes(_present(cells[column].distinct))
    )


def key_held_back_as(mapping: Mapping, cells: EncodedTable) -> str:
    key = mapping.case_key.column if mapping.case_key else None
    if key in (None, GENERATED) or key not in cells.columns or mapping.pseudonymize:
        return ""
    if key is None or not set(mapping.keys).isdisjoint(mapping.keep_sensitive):
        return ""
    return identifying_key(key, cells)


def gets_pseudonyms(link: Link, mapping: Mapping, variable: Variable, cells: EncodedTable) -> bool:
    """Whether pseudonyms are written for the case key where the link's cells hold it."""
    is_text = variable.type == ValueType.TEXT
    return mapping.pseudonymize and is_text and _holds_key(link, mapping, variable, cells)


def held_back_as(link: Link, mapping: Mapping, variable: Variable, cells: EncodedTable) -> str:
    """The identifying data that keeps a link out of every output, or "". Dates may become days or years."""
    key = mapping.case_key.column if mapping.case_key else None
    is_replaced = gets_pseudonyms(link, mapping, variable, cells)
    if held := _in_sources(link, mapping, variable, cells):
        return held
    if link.column in mapping.keys and mapping.pseudonymize and not variable.values:
        return "" if is_replaced else HOLDS_KEY
    if link.column in mapping.keep_sensitive:
        return ""
    if key_held_back_as(mapping, cells) and _holds_key(link, mapping, variable, cells):
        return HOLDS_KEY
    profile = cells.profile(link.column)
    if profile.sensitive:
        return "" if profile.sensitive == "date" and variable.takes_dates else profile.sensitive
    is_copied = variable.type == ValueType.TEXT or (variable.is_numeric and profile.kind == Kind.IDENTIFIER)
    if not is_copied or variable.takes_dates:
        return ""
    around = key if is_replaced else None
    return _once(cells[link.column], around, lambda: _in_copy(link.column, cells, around))


def as_copy(column: ColumnKey) -> tuple[Link, Variable]:
    """What stands for a link and its variable, where a column's cells are written as they are."""
    return Link(column, str(column)), Variable("", str(column))


def can_label_records(column: ColumnKey, mapping: Mapping, cells: EncodedTable) -> bool:
    """Whether its cells may go into identifiers. Dates never may, and the names of REDCap's events always."""
    if column not in cells.columns or cells.profile(column).sensitive == "date":
        return False
    if column.header.startswith("redcap_") and not cells.profile(column).sensitive:
        return True
    link, variable = as_copy(column)
    return not (
        held_back_as(link, mapping, variable, cells) or gets_pseudonyms(link, mapping, variable, cells)
    )


def _in_sources(link: Link, mapping: Mapping, variable: Variable, cells: EncodedTable) -> str:
    """A derived column is held back if one of its inputs would be. A formula cannot take a date apart."""
    for column in cells.sources.get(link.column, ()):
        source = replace(link, column=column)
        if mapping.pseudonymize and _holds_key(source, mapping, variable, cells):
            return HOLDS_KEY
        held = "" if link.column in mapping.keep_sensitive else held_back_as(source, mapping, variable, cells)
        if held and cells.profile(column).sensitive != "date":
            return held
    return ""


def _holds_key(link: Link, mapping: Mapping, variable: Variable, cells: EncodedTable) -> bool:
    """Whether the link would write the case key, alone or within a longer identifier."""
    key = mapping.case_key.column if mapping.case_key else None
    if key is None or key not in cells.columns or variable.values:
        return False
    return link.column in mapping.keys or (
        variable.type == ValueType.TEXT and embeds(cells[link.column], cells[key])
    )


def _in_copy(column: ColumnKey, cells: EncodedTable, key: ColumnKey | None) -> str:
    """What the column holds besides the `key`. A file's labels are written in place of their codes."""
    profile, coded = cells.profile(column), cells[column]
    if key:
        coded = with_key_replaced(coded, cells[key], text_array(["#"] * len(cells[key].distinct)))
    texts, labels = _present(coded.distinct), profile.column.value_labels
    if labels:
        written = [labels.get(cell, cell) for cell in texts.to_pylist()]
        if named := identifying_data(profile.column, written):
            return named
        texts = text_array([cell for cell in texts.to_pylist() if cell not in labels])
    if profile.kind == Kind.IDENTIFIER:
        return in_codes(texts)
    is_prose = profile.kind == Kind.TEXT and 2 * matching(texts, r"\pL{2} +\pL{2}").sum() > len(texts)
    return FREE_TEXT if is_prose else in_text(texts)


def _present(cells: pa.Array) -> pa.Array:
    """In an order that the order of the rows does not affect."""
    present = cells.take(numeric_array(np.flatnonzero(~missing_in(cells))))
    return present.take(pc.sort_indices(present))


def _once(column: CodedColumn, question: object, answer: Callable[[], str]) -> str:
    """A review asks again after every decision."""
    answers = _found.setdefault(column, {})
    if question not in answers:
        answers[question] = answer()
    return answers[question]
