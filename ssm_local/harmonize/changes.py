"""What differs between a harmonized table and an earlier one. It counts patients, and names none."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssm_local.cells.numbers import parse_number
from ssm_local.core.errors import SsmError
from ssm_local.harmonize.cohort import Cohort
from ssm_local.harmonize.converting import convert_link
from ssm_local.harmonize.harmonized_table import ORIGIN, PART, HarmonizedTable, as_text
from ssm_local.harmonize.variable_column import VariableColumn
from ssm_local.mapping.mapping import Link
from ssm_local.tables.codes import Codes
from ssm_local.tables.encoded import EncodedTable
from ssm_local.tables.table import ColumnKey, Table

_MOSTLY = 0.9
Facts = NDArray[np.int64]  # Each distinct pair of a patient and a value, as one number.
_VALUES = 2**32


class Changes(NamedTuple):
    earlier: str
    kept: int
    added: int
    gone: int
    changed: dict[str, int]  # By column, how many of the patients in both have other values.
    new_columns: list[str]
    gone_columns: list[str]
    renamed: list[tuple[str, str]]  # The old name and the new, in the output or in its input.


class _Numbering:
    """Gives each patient and each value one number, however a file's format spells it."""

    def __init__(self) -> None:
        self._patients: dict[str, int] = {"": 0}
        self._values: dict[str, int] = {"": 0}

    def patients(self, codes: Codes, texts: Sequence[str]) -> Codes:
        known = self._patients
        return np.array([known.setdefault(text.removeprefix("'"), len(known)) for text in texts], np.int64)[
            codes
        ]

    def facts(self, patients: Codes, codes: Codes, texts: Sequence[str]) -> Facts:
        known = self._values
        values = np.array([known.setdefault(_plain(text), len(known)) for text in texts], np.int64)[codes]
        return np.unique((patients * _VALUES + values)[values > 0])


def changes_since(earlier: Table, table: HarmonizedTable, cohorts: Sequence[Cohort]) -> Changes:
    cells, number = EncodedTable(earlier), _Numbering()
    if not table.key or ColumnKey(table.key) not in cells.columns:
        raise SsmError(
            f"To compare with {earlier.name}, both need the case "
            f"key{f' in a column {table.key!r}' * bool(table.key)}."
        )
    cells.load(cells.columns)
    key, others = cells[ColumnKey(table.key)], (table.key, ORIGIN, PART)
    before = number.patients(key.codes, key.distinct.to_pylist())
    now = [number.patients(part[table.key].codes, part[table.key].texts.to_pylist()) for part in table.parts]
    old_patients, new_patients = (np.setdiff1d(each, [0]) for each in (before, np.concatenate(now)))
    both = np.intersect1d(old_patients, new_patients)

    def of_both(*facts: Facts) -> Facts:
        every = np.unique(np.concatenate(facts))
        return every[np.isin(every // _VALUES, both)]

    def differing(left: Facts, right: Facts) -> int:
        return len(np.unique(np.setxor1d(left, right) // _VALUES))

    def is_same(left: Facts, right: Facts) -> bool:
        return differing(left, right) < (1 - _MOSTLY) * len(np.unique(left // _VALUES))

    old = {
        str(column): of_both(number.facts(before, cells[column].codes, cells[column].distinct.to_pylist()))
        for column in cells.columns
        if str(column) not in others
    }
    new = {
        name: of_both(
            *(
                number.facts(own, part[name].codes, part[name].texts.to_pylist())
                for own, part in zip(now, table.parts, strict=True)
            )
        )
        for name in table.types
        if name not in others
    }
    gone, added, renamed = [n for n in old if n not in new], [n for n in new if n not in old], []
    for name in list(gone):
        if len(same := [other for other in added if is_same(old[name], new[other])]) == 1:
            renamed.append((name, same[0]))
            gone.remove(name)
            added.remove(same[0])
    for cohort, patients in zip(cohorts, now, strict=True):
        for link, other, feed in _stand_ins(cohort):
            facts = of_both(number.facts(patients, feed.codes, list(map(as_text, feed.values))))
            if any(is_same(old[name], facts) for name in gone):
                renamed.append((str(link.column), str(other)))
    changed = {name: differing(old[name], new[name]) for name in new if name in old}
    return Changes(
        earlier.name,
        len(both),
        len(new_patients) - len(both),
        len(old_patients) - len(both),
        changed,
        added,
        gone,
        renamed,
    )


def _stand_ins(cohort: Cohort) -> Iterator[tuple[Link, ColumnKey, VariableColumn]]:
    """What each link whose column has gone would make of each column that is new."""
    cells = cohort.cells
    for link in cohort.mapping.links:
        variable = cohort.standard.find(link.target)
        if variable and link.column not in cells.columns and not link.other_columns and not link.follows:
            for column in cohort.mapping.unknown_among(cells.columns):
                yield link, column, convert_link(replace(link, column=column), variable, cells)[0]


def _plain(text: str) -> str:
    measure = parse_number(text := text.removeprefix("'"))
    return text.casefold() if measure is None else f"{measure:.10g}"
