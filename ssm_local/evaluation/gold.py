"""Reads a folder of tables and gold matches, and marks a method's answers against them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ssm_local.core.errors import SsmError
from ssm_local.core.status import Status
from ssm_local.mapping.pairs_file import read_pairs
from ssm_local.matching.result import ColumnMatch
from ssm_local.standards.standard import Standard
from ssm_local.tables.profile.column_profile import ColumnProfile
from ssm_local.tables.profile.profiling import profile_table
from ssm_local.tables.read.files import read_table
from ssm_local.tables.table import ColumnKey, Table

DEPTH = 80  # Candidates a column. A variable ranked lower counts as not found.


class Answer(NamedTuple):
    targets: Sequence[str]  # Variables' ids, best first.
    matched: bool = False
    confidence: float | None = None

    @classmethod
    def of(cls, column: ColumnMatch) -> "Answer":
        return cls([c.target for c in column.candidates], column.status == Status.MATCHED, column.confidence)


class Judged(NamedTuple):
    source: str
    has_match: bool  # False where the gold says that no variable fits.
    rank: int | None  # Of the first right variable, from 1.
    matched: bool
    confidence: float | None


@dataclass(frozen=True)
class LabelledTable:
    name: str
    table: Table
    gold: Mapping[ColumnKey, frozenset[str]]  # The right variables' names or ids. Others are unlabelled.
    standard: Standard

    @cached_property
    def labelled_keys(self) -> set[ColumnKey]:
        """The gold's columns that the table has."""
        return {column.key for column in self.table.columns} & self.gold.keys()

    @cached_property
    def profiles(self) -> list[ColumnProfile]:
        """Of the labelled columns."""
        return [profile for profile in profile_table(self.table) if profile.column.key in self.gold]

    def mark(self, answers: Mapping[ColumnKey, Answer]) -> Iterator[Judged]:
        for key, right in self.gold.items():
            answer = answers.get(key, Answer([]))
            variables = enumerate(map(self.standard.variable, answer.targets), 1)
            rank = next((place for place, found in variables if {found.id, found.name} & right), None)
            yield Judged(str(key), bool(right), rank, answer.matched, answer.confidence)

    def notes(self) -> Iterator[str]:
        """What the gold names in vain."""
        for key, right in self.gold.items():
            if key not in self.labelled_keys:
                yield f"{self.name} has no column {str(key)!r}, so it counts as not found."
            elif right and not any(map(self.standard.find, right)):
                yield f"{self.name}: the standard has no {min(right)!r}, so {str(key)!r} counts as wrong."


Method = Callable[[LabelledTable], Mapping[ColumnKey, Answer]]


def read_labelled(folder: Path, standard: Standard, only: str = "", skip: str = "") -> list[LabelledTable]:
    """`gold/NAME.csv` labels `tables/NAME.*`. `only` and `skip` are beginnings of names."""
    files = _visible(folder / "gold")
    if not files:
        raise SsmError(f"{folder} needs a table in tables/NAME.csv, and its matches in gold/NAME.csv.")
    labelled = []
    for file in files:
        if file.stem.startswith(only) and not (skip and file.stem.startswith(skip)):
            found = [path for path in _visible(folder / "tables") if path.stem == file.stem]
            if len(found) != 1:
                raise SsmError(f"{file} needs one table named {file.stem} in tables/, and has {len(found)}.")
            table = read_table(found[0])
            labelled.append(LabelledTable(file.stem, table, _gold(file, table, standard), standard))
    if not any(any(table.gold.values()) for table in labelled):
        raise SsmError(f"None of the chosen files in {folder / 'gold'} gives a column a variable.")
    return labelled


def _visible(folder: Path) -> list[Path]:
    """Less hidden files, and those by which Office marks an open one."""
    return sorted(folder.glob("[!.~]*.*"))


def _gold(file: Path, table: Table, standard: Standard) -> dict[ColumnKey, frozenset[str]]:
    keys = {ColumnKey(c.key.header.strip(), c.key.occurrence): c.key for c in reversed(table.columns)}
    gold: dict[ColumnKey, frozenset[str]] = defaultdict(frozenset)
    for pair in read_pairs(file):
        if pair.confirmed:
            key = ColumnKey(pair.source.strip(), pair.occurrence or 1)
            target = (
                standard.current_key(pair.target.rpartition(".")[2]) if standard.merges_names else pair.target
            )
            gold[keys.get(key, key)] |= {target} - {""}
    return dict(gold)
