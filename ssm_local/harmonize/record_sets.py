"""Records, held as a column for each variable."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssm_local.harmonize.variable_column import Values
from ssm_local.tables.codes import Codes, Mask


class Coded(NamedTuple):
    places: Codes  # Each record's place in `values`.
    values: Sequence[Values]

    def of_each(self, judge: Callable[[Values], object], dtype: type = object) -> NDArray[Any]:
        """What each record's value gives. Each distinct one is judged once."""
        met, places = np.unique(self.places, return_inverse=True)
        return np.fromiter((judge(self.values[place]) for place in met.tolist()), dtype, len(met))[places]


class Record(NamedTuple):
    node: str
    id: str
    parent_id: str  # Empty for a case.
    values: dict[str, Values]  # A variable that is fed, and has no value here, holds ().


@dataclass(frozen=True, eq=False)
class RecordSet:
    """A cohort's records of one node and group."""

    node: str
    group: str
    ids: list[str]
    parent_ids: list[str]
    columns: dict[str, Coded]
    owners: Codes  # The rows that share an owner make one record, or several if a cell is split.
    owner_of: Codes  # Of each record.
    own_rows: Mask  # Those that a finding may point to.

    def rows(self, records: Mask) -> Mask:
        return np.isin(self.owners, self.owner_of[records]) & self.own_rows


@dataclass(frozen=True)
class Records:
    """All those of one node."""

    sets: list[RecordSet]

    def __len__(self) -> int:
        return sum(len(each.ids) for each in self.sets)

    def __iter__(self) -> Iterator[Record]:
        for each in self.sets:
            for place, ids in enumerate(zip(each.ids, each.parent_ids, strict=True)):
                yield Record(
                    each.node, *ids, {name: c.values[c.places[place]] for name, c in each.columns.items()}
                )
