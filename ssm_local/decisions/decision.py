"""A person's decision, and the entry of the history that holds it."""

from __future__ import annotations

from enum import StrEnum
from typing import NamedTuple

from ssm_local.tables.profile.column_profile import Kind
from ssm_local.tables.table import ColumnKey

YES = "yes"


class Topic(StrEnum):
    """What a decision settles. An answer of None says no match, leave empty, or not after all."""

    COLUMN = "column"  # The answer is the column's variable.
    NOTE = "note"
    KEEP = "keep"  # Lets through a column that looks identifying.
    LINK = "link"  # Whether the column feeds `target` besides `item`, its own variable.
    GROUP = "group"
    CONDITION = "condition"  # The link holds where the column `other` has `cell`.
    CELL = "cell"
    UNIT = "unit"  # The answer is a unit and a decimal mark, or `date` and an order.
    SEVERAL = "several"
    CASE_KEY = "case key"  # It is the column `other`.
    INDEX_DATE = "index date"  # It is the column `other`; the answer is its order.
    SITE = "site"
    CONSTANT = "constant"  # `item` is its group.
    RECORD_PER_ROW = "record per row"  # `item` is the node.
    CREATE_PARENTS = "create parents"
    CHECK = "check"  # Accepts the failures of the check `item`.
    PROJECT = "project"
    POOL = "pool"  # Exports include the run `item`.


Subject = tuple[Topic, ColumnKey | None, str, str]


class Decision(NamedTuple):
    topic: Topic
    answer: str | None = None
    column: ColumnKey | None = None
    target: str = ""
    item: str = ""  # Of a decision about a cell, once it is sealed: the cell's keyed hash.
    cell: str = ""  # Once it is sealed: empty, unless the cell is a recurring, public category.
    other: ColumnKey | None = None

    @property
    def subject(self) -> Subject:
        """A decision replaces any earlier one on its subject."""
        return self.topic, self.column, self.target, self.item


class Traits(NamedTuple):
    """What a column was like when it was decided."""

    kind: Kind
    categories: tuple[str, ...]  # The recurring ones that are public,
    hashes: tuple[str, ...]  # and the keyed hashes of the other recurring ones.
    magnitude: int | None  # The number of digits of the median.
    suggested: str  # The machine's first candidate.


class Action(StrEnum):
    DECIDE = "decide"
    UNDO = "undo"
    REDO = "redo"
    FORGET = "forget"


class Entry(NamedTuple):
    id: int
    run: int
    made: str  # In UTC.
    person: str
    action: Action
    # The decisions of one key share a step, which undo and redo name. To forget names an entry instead.
    step: int
    decision: Decision | None = None
    traits: Traits | None = None
