"""The first stage: weighs the evidence, and keeps each column's best options."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ssm_local.core.progress import Progress, silent
from ssm_local.core.text import letters, words
from ssm_local.matching.calibration import Calibration
from ssm_local.matching.details import Bridge
from ssm_local.matching.evidence import Evidence, Scores, gather_evidence
from ssm_local.matching.index import Index, Slot
from ssm_local.matching.sketch import DATE, Sketch
from ssm_local.runtime.encoder import Encoder
from ssm_local.standards.standard import ValueType

# The corpus has no caDSR ids to fit this on. An id multiplies its variable's odds by 20, and no more,
# since forms reuse ids loosely.
_SAME_CDE = 3.0


@dataclass(frozen=True)
class Option:
    slot: Slot
    score: float  # Its log-probability among all the slots.
    similarity: float  # To its nearest entry.
    like: str  # The header of that entry, if it is among the column's neighbours.
    permissible: float  # The share of the column's commonest cells that are permissible values.
    same_cde: bool


@dataclass(frozen=True)
class Retrieval:
    sketch: Sketch
    options: tuple[Option, ...]  # Best first.
    none: Option
    named: Slot | None  # The variable that the header names. It is always among the options.
    contradicted: bool  # Whether the cells speak against the named variable.
    is_gdc: bool = True  # Only there has a language model earned a say.


def retrieve(
    sketches: Sequence[Sketch],
    index: Index,
    encoder: Encoder,
    calibration: Calibration,
    count: int,
    progress: Progress = silent,
    bridge: Bridge | None = None,
) -> list[Retrieval]:
    by_name = defaultdict(list)
    for place, variable in enumerate(index.slots[:-1]):
        for name in (variable.target, variable.name):
            by_name[letters(name)].append(place)
    by_words = {_in_any_order(slot.name): by_name[letters(slot.name)] for slot in index.slots[:-1]}
    cde_ids = np.array([slot.cde_id or "-" for slot in index.slots])
    retrievals = []
    gathered = gather_evidence(sketches, index, encoder, progress, bridge)
    for sketch, evidence in zip(sketches, gathered, strict=True):
        same_cde = cde_ids == sketch.cde_id
        scores = log_shares(_weigh(evidence, calibration) + _SAME_CDE * same_cde)
        places = (-scores[:-1]).argsort(kind="stable")[:count].tolist()
        namesakes = by_name.get(letters(sketch.header)) or by_words.get(_in_any_order(sketch.header), [])
        named = max(namesakes, key=scores.__getitem__) if namesakes and sketch.header else None
        if named is not None and named not in places:
            places.append(named)
        # Reversed, so that each slot keeps its nearest entry.
        entries = evidence.nearest[::-1]
        like = dict(zip(index.slots_of(entries).tolist(), entries.tolist(), strict=True))
        *options, none = (
            Option(
                index.slots[place],
                float(scores[place]),
                float(evidence.kinds["nearest"][place]),
                index.headers[like[place]] if place in like else "",
                float(evidence.kinds["permissible"][place]),
                bool(same_cde[place]),
            )
            for place in (*places, len(scores) - 1)
        )
        slot = None if named is None else index.slots[named]
        contradicted = named is not None and _contradicts(sketch, index.slots[named], evidence, named)
        retrievals.append(Retrieval(sketch, tuple(options), none, slot, contradicted, calibration.is_gdc))
    return retrievals


def log_shares(scores: Scores) -> Scores:
    shares: Scores = scores - np.logaddexp.reduce(scores)
    return shares


def _in_any_order(name: str) -> tuple[str, ...]:
    """The same for `year_of_birth` and `Birth year`."""
    return tuple(sorted(word for word in words(name) if word not in ("at", "of", "to")))


def _weigh(evidence: Evidence, calibration: Calibration) -> Scores:
    kinds, none_weights = evidence.kinds, calibration.none_weights
    scores = np.sum([weight * kinds[kind] for kind, weight in calibration.weights.items()], axis=0)
    scores[-1] = sum(
        weight * (1 if kind == "bias" else kinds[kind][-1]) for kind, weight in none_weights.items()
    )
    return np.asarray(scores)


def _contradicts(sketch: Sketch, slot: Slot, evidence: Evidence, place: int) -> bool:
    """Whether the cells are not of the variable's type, or are known better as another variable's."""
    if not sketch.cells or slot.type == ValueType.TEXT:
        return False
    if slot.type in (ValueType.INTEGER, ValueType.NUMBER):
        return (
            sum(cell != DATE and not any(map(str.isdigit, cell)) for cell in sketch.cells)
            > len(sketch.cells) / 2
        )
    known = np.maximum(evidence.kinds["permissible"], evidence.kinds["example_cells"])
    return bool(evidence.kinds["permissible"][place] < 0.5 and known[place] < max(0.5, known.max()))
