"""An entry of a run's history."""

from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct

from ssm_local.decisions.decision import Decision
from ssm_local.matching.result import Caution
from ssm_local.tables.profile.column_profile import Kind


class Traits(Struct, frozen=True):
    """What a column was like when it was decided."""

    kind: Kind
    categories: tuple[str, ...]  # The recurring ones that are public,
    hashes: tuple[str, ...]  # and the keyed hashes of the other recurring ones.
    magnitude: int | None  # The number of digits of the median.
    suggested: str  # The machine's first candidate.
    cautions: tuple[Caution, ...] = ()  # Those that the person was shown.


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
