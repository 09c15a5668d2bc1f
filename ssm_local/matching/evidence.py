"""Measures how well a column, taken alone, fits every class of the index, by each kind of evidence."""

from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssm_local.cells.numbers import parse_number
from ssm_local.matching import tokens
from ssm_local.matching.column_text import ColumnText
from ssm_local.matching.index import Index
from ssm_local.matching.postings import Bag
from ssm_local.meaning.header_words import role_names, role_phrases, roles_in
from ssm_local.runtime.encoder import Vectors
from ssm_local.runtime.search import cosines, nearest

Scores = NDArray[np.float64]

RECOGNIZED = "*"  # In what the catalogue says of a column: the share of all its concepts.
_NEIGHBOURS = 200
_TEMPERATURE = 0.05
_FAINT = 0.003  # A chance of being the same concept that says nothing.
_SMALLEST_FITTED = 10  # Variables.
_NAMED_IN_WORDS, _MOST_WORDS = 4, 30
_TELLING_LENGTH = 12  # Letters.


class Evidence(NamedTuple):
    kinds: dict[str, Scores]  # One score a class, for each kind.
    spelling: Scores  # Of each entry.
    nearest: NDArray[np.int32]  # Among the embedded entries, the nearest first.


class Witness:
    """Gives the evidence of one index."""

    def __init__(self, index: Index) -> None:
        self._index, self._size = index, len(index.starts)

    def __call__(
        self, column_texts: Sequence[ColumnText], vectors: Vectors, recognized: Sequence[Bag] = ()
    ) -> Iterator[Evidence]:
        """`recognized` is what the catalogue says of each column, where the index is another standard's."""
        index = self._index
        found = nearest(index.vectors, vectors, _NEIGHBOURS)
        means = {
            "centroid": cosines(index.centroids, vectors),
            "own_text": cosines(index.own_vectors, vectors),
        }
        for place, (text, near, similarity) in enumerate(zip(column_texts, *found, strict=True)):
            spellings = [tokens.trigrams(name) for name in text.names[:2]]
            spelling = reduce(
                np.maximum, (index.entry_trigrams.cosine(bag, index.entry_counts.sum()) for bag in spellings)
            )
            kinds = {kind: scores[place].astype(float) for kind, scores in means.items()}
            kinds |= self._neighbours(near, similarity.astype(float)) | self._header(
                text, spellings, spelling
            )
            kinds |= self._roles(text) | self._cells(text) | self._constant
            yield Evidence(kinds | (self._concepts(recognized[place]) if recognized else {}), spelling, near)

    @cached_property
    def _constant(self) -> dict[str, Scores]:
        index = self._index
        is_concept = np.arange(self._size) >= len(index.slots)
        has_no_place = index.class_slots == len(index.slots) - 1
        return {
            "examples": np.log(index.entry_counts),
            "retired": np.array([slot.retired for slot in index.slots], float)[index.class_slots],
            "concept": is_concept.astype(float),
            "no_place": (is_concept & has_no_place).astype(float),
            # The more variables, the likelier a chance resemblance.
            "size": np.full(self._size, np.log(max(self._size, _SMALLEST_FITTED))),
            "bias": np.ones(self._size),
        }

    def _neighbours(self, entries: NDArray[np.int32], similarity: Scores) -> dict[str, Scores]:
        classes, floor = self._index.embedded_classes[entries], similarity[-1]
        closest = np.full(self._size, floor, float)
        np.maximum.at(closest, classes, similarity)
        votes = np.bincount(classes, np.exp((similarity - floor) / _TEMPERATURE) - 1, self._size)
        return {"nearest": closest, "neighbours": floor + _TEMPERATURE * np.log1p(votes)}

    def _header(self, text: ColumnText, spellings: list[Bag], by_entry: Scores) -> dict[str, Scores]:
        index, size, stems = self._index, self._size, tokens.stems(text.names)
        spelling = np.maximum.reduceat(by_entry, index.starts)
        same = index.starts.searchsorted(np.flatnonzero(by_entry > 0.9), "right") - 1
        cubed = spelling * spelling * spelling
        return {
            "spelling": spelling,
            "same_spelling": cubed * cubed,
            "times_spelt_so": np.log1p(np.bincount(same, minlength=size)),
            "header_trigrams": reduce(
                np.maximum, (index.header_trigrams.cosine(bag, size) for bag in spellings)
            ),
            "header_words": index.header_stems.cosine(stems, size),
            "words_known": index.header_stems.covered(stems, size),
            "mentioned": np.log1p(index.whole_headers.dot(_mentions(text), size)),
            "prose": index.prose.cosine(tokens.prose_grams(text.names), size),
        }

    @cached_property
    def _role_odds(self) -> tuple[Vectors, Vectors]:
        """For each role and class: what having the role says, and what lacking it says."""
        shares = self._index.role_shares
        return np.log(0.05 + shares), np.log(1.1 - shares)

    @cached_property
    def _with_no_role(self) -> Scores:
        return np.asarray(self._role_odds[1].sum(axis=0, dtype=float))

    def _roles(self, text: ColumnText) -> dict[str, Scores]:
        said, (having, lacking) = roles_in(" ".join(text.names[:2])), self._role_odds
        places = {place: role.startswith("aspect") for place, role in enumerate(role_names()) if role in said}
        return {
            "aspect": having[[place for place in places if places[place]]].sum(axis=0, dtype=float),
            "roles": having[[place for place in places if not places[place]]].sum(axis=0, dtype=float),
            "roles_lacking": self._with_no_role - lacking[list(places)].sum(axis=0),
        }

    def _cells(self, text: ColumnText) -> dict[str, Scores]:
        index, size = self._index, self._size
        keys, shapes = tokens.cell_keys(text.cells), tokens.shapes(text.cells)
        numbers = sorted(number for number in map(parse_number, text.cells) if number is not None)
        low, high = index.ranges
        median = numbers[len(numbers) // 2] if numbers else np.nan
        names = {name: share for header in text.names[:2] for name, share in _runs(header)}
        as_flag = {name: share * (shapes.get("flag", 0) == 1) for name, share in names.items()}
        return {
            "permissible": index.permissible.dot(keys, size),
            "example_cells": index.example_cells.dot(keys, size),
            "cell_words": index.cell_stems.cosine(tokens.stems(text.cells), size),
            "shape": np.log(0.01 + index.shapes.dot(shapes, size)),
            "out_of_range": ((median < low) | (median > high)).astype(float),
            "names_a_value": np.minimum(1, index.value_names.dot(as_flag, size)),
            "names_a_test": np.minimum(
                1, index.value_names.dot({f"={n}": s for n, s in names.items()}, size)
            ),
        }

    def _concepts(self, shares: Bag) -> dict[str, Scores]:
        recognized, size = self._index.recognized, self._size
        concepts = {key: share for key, share in shares.items() if key.isdigit()}
        same = recognized.dot(concepts, size)
        in_gdc = recognized.dot(
            {k: share for k, share in shares.items() if k not in (*concepts, RECOGNIZED)}, size
        )
        return {
            "same_concept": same,
            "akin_concept": np.log1p(same / _FAINT),
            "other_concept": recognized.dot({RECOGNIZED: shares.get(RECOGNIZED, 0)}, size) - same,
            "akin_in_gdc": np.log1p(in_gdc / _FAINT),
        }


def _runs(name: str) -> Iterator[tuple[str, float]]:
    """Each run of a name's words that is not all harmless, and the root of its share of the name."""
    spoken, known = name.split()[:_MOST_WORDS], role_phrases()
    whole, telling = sum(map(len, spoken)), [known.get((word,)) != frozenset() for word in spoken]
    for start, size in product(range(len(spoken)), range(1, _NAMED_IN_WORDS + 1)):
        if start + size <= len(spoken) and any(telling[start : start + size]):
            run = "".join(spoken[start : start + size])
            yield run, (len(run) / whole) ** 0.5


def _mentions(text: ColumnText) -> Bag:
    """The runs of words that may be a known header. The longer, the more they count."""
    runs = {run: share for name in text.names for run, share in _runs(name)}
    return {
        run: share * min(len(run), _TELLING_LENGTH)
        for run, share in runs.items()
        if len(run) > 2 or not run.isascii()
    }
