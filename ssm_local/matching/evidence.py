"""Measures how well a column fits every slot of the index, by each kind of evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from ssm_local.core.progress import Progress, silent
from ssm_local.matching import tokens
from ssm_local.matching.column_text import ColumnText, serialize
from ssm_local.matching.detail_evidence import detail_evidence
from ssm_local.matching.details import Bridge
from ssm_local.matching.index import Index
from ssm_local.runtime.encoder import Encoder, Vectors, unit
from ssm_local.runtime.search import cosines, nearest

Scores = NDArray[np.float64]

_NEIGHBOURS = 200
_COLUMNS_A_REPORT = 64
_LABELS = 2  # A display name and a description.
_TEMPERATURE = 0.05


@dataclass(frozen=True)
class Evidence:
    kinds: dict[str, Scores]  # One score a slot, for each kind.
    nearest: NDArray[np.int32]  # The nearest entries, the most alike in meaning and spelling first.


def gather_evidence(
    column_texts: Sequence[ColumnText],
    index: Index,
    encoder: Encoder,
    progress: Progress = silent,
    bridge: Bridge | None = None,
) -> Iterator[Evidence]:
    entries = np.diff(index.starts, append=len(index.vectors))
    constant = {
        "examples": np.log(entries),
        "retired": np.array([slot.retired for slot in index.slots], float),
    }
    # A generated corpus may stray from its variables, so their own text counts apart. The GDC's needs none.
    means = {"centroid": index.centroids}
    if index.details:
        means["own_text"] = index.vectors[index.starts].astype(np.float32)
    for start in range(0, len(column_texts), _COLUMNS_A_REPORT):
        progress("Matching columns", start, len(column_texts))
        chunk = column_texts[start : start + _COLUMNS_A_REPORT]
        vectors = _embed(chunk, encoder)
        further = detail_evidence(chunk, index.details, encoder, bridge) if index.details else repeat({})
        found = nearest(index.vectors, vectors, _NEIGHBOURS)
        likeness = {kind: cosines(rows, vectors) for kind, rows in means.items()}
        for place, (column_text, near, similarity) in enumerate(zip(chunk, *found, strict=True)):
            meaning = _neighbours(near, similarity.astype(float), index)
            meaning |= {kind: scores[place].astype(float) for kind, scores in likeness.items()}
            spelling = _spelling(column_text, index)
            kinds = (
                meaning
                | _header(column_text, spelling, index)
                | _cells(column_text, index)
                | constant
                | next(further)
            )
            yield Evidence(kinds, near[(-similarity - spelling[near]).argsort(kind="stable")])


def _embed(column_texts: Sequence[ColumnText], encoder: Encoder) -> Vectors:
    """A column with other names is the mean of itself under each name."""
    views = [
        [replace(column_text, header=header) for header in _names(column_text)]
        for column_text in column_texts
    ]
    vectors = encoder.embed([serialize(view) for group in views for view in group])
    return unit(np.add.reduceat(vectors, np.cumsum([0, *map(len, views[:-1])])))


def _names(column_text: ColumnText) -> tuple[str, ...]:
    return (column_text.header, *column_text.labels[:_LABELS])


def _neighbours(entries: NDArray[np.int32], similarity: Scores, index: Index) -> dict[str, Scores]:
    slots = index.slots_of(entries)
    floor = similarity[-1]
    closest = np.full(len(index.slots), floor, float)
    np.maximum.at(closest, slots, similarity)
    votes = np.bincount(slots, np.exp((similarity - floor) / _TEMPERATURE) - 1, len(index.slots))
    return {"nearest": closest, "neighbours": floor + _TEMPERATURE * np.log1p(votes)}


def _spelling(column_text: ColumnText, index: Index) -> Scores:
    """How like each entry's header the column's is spelt."""
    by_name = [
        index.entry_trigrams.cosine(tokens.trigrams(name), len(index.vectors)) for name in _names(column_text)
    ]
    return np.asarray(np.max(by_name, axis=0))


def _header(column_text: ColumnText, by_entry: Scores, index: Index) -> dict[str, Scores]:
    size, names = len(index.slots), _names(column_text)
    spellings = [tokens.trigrams(name) for name in names]
    spelling = np.maximum.reduceat(by_entry, index.starts)
    return {
        "spelling": spelling,
        "same_spelling": spelling**6,
        "header_trigrams": np.max([index.header_trigrams.cosine(bag, size) for bag in spellings], axis=0),
        "header_words": index.header_stems.cosine(tokens.stems(names), size),
    }


def _cells(column_text: ColumnText, index: Index) -> dict[str, Scores]:
    size = len(index.slots)
    return {
        "permissible": index.permissible.dot(tokens.cell_keys(column_text.cells), size),
        "cell_words": index.cell_stems.cosine(tokens.stems(column_text.cells), size),
        "shape": np.log(0.01 + index.shapes.dot(tokens.shapes(column_text.cells), size)),
    }
