"""The first stage: weighs the evidence, and keeps each column's best options."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from ssm_local.core.progress import Progress, silent
from ssm_local.core.text import letters, words
from ssm_local.matching.calibration import Calibration
from ssm_local.matching.column_text import A_DATE, ColumnText
from ssm_local.matching.context import Contexts
from ssm_local.matching.details import Bridge
from ssm_local.matching.evidence import Evidence, Scores, gather_evidence
from ssm_local.matching.index import Index, Slot
from ssm_local.matching.tokens import cell_keys
from ssm_local.runtime.encoder import Encoder
from ssm_local.standards.standard import ValueType

# The corpus has no caDSR ids to fit this on. An id multiplies its variable's odds by 20, and no more,
# since forms reuse ids loosely.
_SAME_CDE = 3.0
_CLEAR_FROM = 0.95


@dataclass(frozen=True, slots=True)
class Option:
    slot: Slot
    score: float  # Its log-probability among all the slots.
    similarity: float  # To its nearest entry.
    like: str  # The header of that entry, if it is among the column's neighbours.
    permissible: float  # The share of the column's commonest cells that are permissible values.
    same_cde: bool
    context: float = 0.0  # The part of `score` that is owed to the column's table.
    same_in_gdc: float = 0.0  # The chance that the column and the variable are one GDC variable.


@dataclass(frozen=True)
class Retrieval:
    column_text: ColumnText
    options: tuple[Option, ...]  # Best first.
    none: Option
    named: Slot | None  # The variable that the header names. It is always among the options.
    contradicted: bool  # Whether the cells speak against the named variable.
    is_gdc: bool = True  # Only there has a language model earned a say.


def retrieve(
    column_texts: Sequence[ColumnText],
    index: Index,
    encoder: Encoder,
    calibration: Calibration,
    count: int,
    progress: Progress = silent,
    bridge: Bridge | None = None,
) -> list[Retrieval]:
    retriever = _Retriever(index, encoder, calibration, count, bridge)
    tables = defaultdict(list)
    for column_text in column_texts:
        tables[column_text.context].append(column_text)
    loose = tables.pop("", [])
    if not (tables and index.details and len(index.details.node_vectors) > 1):
        return retriever.retrieve(column_texts, progress)

    contexts = Contexts(tables, index.details, [slot.name for slot in index.slots[:-1]], encoder)
    found = dict(zip(loose, retriever.retrieve(loose, silent), strict=True))
    for context, columns in tables.items():
        progress("Matching columns", len(found), len(column_texts))
        # Weighed twice, so that only one column's scores are held at a time.
        claims = reduce(np.logaddexp, (scores[:-1] for _, scores in retriever.weigh(columns, silent)))
        shift = contexts.shift(context, claims)
        found.update(zip(columns, retriever.retrieve(columns, silent, shift), strict=True))
    return [found[column_text] for column_text in column_texts]


class _Retriever:
    def __init__(
        self, index: Index, encoder: Encoder, calibration: Calibration, count: int, bridge: Bridge | None
    ) -> None:
        self._index, self._encoder, self._calibration = index, encoder, calibration
        self._count, self._bridge = count, bridge
        self._cde_ids = np.array([slot.cde_id or "-" for slot in index.slots])
        self._by_name = defaultdict(list)
        for place, slot in enumerate(index.slots[:-1]):
            for name in (slot.target, slot.name):
                self._by_name[letters(name)].append(place)
        self._by_words = {_in_any_order(s.name): self._by_name[letters(s.name)] for s in index.slots[:-1]}

    def weigh(
        self, column_texts: Sequence[ColumnText], progress: Progress
    ) -> Iterator[tuple[Evidence, Scores]]:
        gathered = gather_evidence(column_texts, self._index, self._encoder, progress, self._bridge)
        for column_text, evidence in zip(column_texts, gathered, strict=True):
            yield (
                evidence,
                _weigh(evidence, self._calibration) + _SAME_CDE * (self._cde_ids == column_text.cde_id),
            )

    def retrieve(
        self, column_texts: Sequence[ColumnText], progress: Progress, shift: Scores | None = None
    ) -> list[Retrieval]:
        return [
            self._best_options(column_text, evidence, log_shares(scores), shift)
            for column_text, (evidence, scores) in zip(
                column_texts, self.weigh(column_texts, progress), strict=True
            )
        ]

    def _best_options(
        self, column_text: ColumnText, evidence: Evidence, alone: Scores, shift: Scores | None
    ) -> Retrieval:
        index, header = self._index, column_text.header
        scores = alone if shift is None else _shifted(alone, shift)
        places = _best(scores[:-1], self._count)
        namesakes = self._by_name.get(letters(header)) or self._by_words.get(_in_any_order(header), [])
        named = max(namesakes, key=scores.__getitem__) if namesakes and header else None
        if scores is not alone and named != places[0]:
            named = None  # A namesake in an unlike node does not lead.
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
                bool(self._cde_ids[place] == column_text.cde_id),
                float(scores[place] - alone[place]),
                float(evidence.kinds["same_in_gdc"][place]) if index.details else 0.0,
            )
            for place in (*places, len(scores) - 1)
        )
        slot = None if named is None else index.slots[named]
        contradicted = named is not None and _contradicts(column_text, index, evidence, named)
        return Retrieval(column_text, tuple(options), none, slot, contradicted, self._calibration.is_gdc)


def _best(scores: Scores, count: int) -> list[int]:
    """The places of the highest scores, best first, and the earlier of equals first."""
    places = np.flatnonzero(scores >= np.sort(scores)[-count:].min(initial=np.inf))
    best: list[int] = places[(-scores[places]).argsort(kind="stable")[:count]].tolist()
    return best


def _shifted(alone: Scores, shift: Scores) -> Scores:
    """The variables' total shared out anew, unless the column is clear without its context."""
    if np.exp(alone[:-1].max()) >= _CLEAR_FROM:
        return alone
    return np.append(log_shares(alone[:-1] + shift) + np.logaddexp.reduce(alone[:-1]), alone[-1])


def log_shares(scores: Scores) -> Scores:
    shares: Scores = scores - np.logaddexp.reduce(scores)
    return shares


def _in_any_order(name: str) -> tuple[str, ...]:
    """The same for `year_of_birth` and `Birth year`."""
    return tuple(sorted(word for word in words(name) if word not in ("at", "of", "to")))


def _weigh(evidence: Evidence, calibration: Calibration) -> Scores:
    kinds, none_weights = evidence.kinds, calibration.none_weights
    scores = reduce(np.add, (weight * kinds[kind] for kind, weight in calibration.weights.items()))
    scores[-1] = sum(
        weight * (1 if kind == "bias" else kinds[kind][-1]) for kind, weight in none_weights.items()
    )
    return np.asarray(scores)


def _contradicts(column_text: ColumnText, index: Index, evidence: Evidence, place: int) -> bool:
    """Whether the cells are not of the variable's type, or are known better as another variable's."""
    slot = index.slots[place]
    if not column_text.cells or slot.type == ValueType.TEXT:
        return False
    if slot.type in (ValueType.INTEGER, ValueType.NUMBER):
        return (
            sum(cell != A_DATE and not any(map(str.isdigit, cell)) for cell in column_text.cells)
            > len(column_text.cells) / 2
        )
    in_examples = index.example_cells.dot(cell_keys(column_text.cells), len(index.slots))
    known = np.maximum(evidence.kinds["permissible"], in_examples)
    return bool(evidence.kinds["permissible"][place] < 0.5 and known[place] < max(0.5, known.max()))
