"""Proposes the ids of OMOP's concepts.

A vocabulary is too large to embed. So the words of a cell, and of the shipped concept that it is recognized
as, make a shortlist, which the encoder ranks.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

from ssm_local.cells.missing import is_missing
from ssm_local.core.status import Status
from ssm_local.core.text import words
from ssm_local.matching.column_text import ColumnText, plain_header
from ssm_local.standards import athena
from ssm_local.standards.athena import NO_CONCEPT, Concept, Vocabulary
from ssm_local.tables.table import Column
from ssm_local.values.value_map import CellMapping, ValueMap

if TYPE_CHECKING:
    from ssm_local.matching.retrieve import Retriever
    from ssm_local.runtime.encoder import Encoder

_SHORTLIST = 20
_SMALL_DOMAIN = 100  # All of its concepts are ranked, so a cell needs no word in common with one.
_MOST_SEARCHED = 200  # Of a column's cells. The rarer ones are only looked up by name.
_CANDIDATES = 5
_BY_MEANING = 0.8  # What a find by another name counts for.


def search(
    vocabulary: Vocabulary, text: str, domain: str, encoder: "Encoder", catalogue: "Retriever"
) -> list[tuple[Concept, float]]:
    """The best first, each with its score. An id, a name or a code that is the text itself leads."""
    by_id = filter(None, [vocabulary.concept(text)])
    found = dict.fromkeys((*by_id, *vocabulary.called(text, domain), *vocabulary.coded(text, domain)), 1.0)
    for name, weight in (dict.fromkeys(_known_as(text, catalogue), _BY_MEANING) | {text.lower(): 1}).items():
        for concept, score in _ranked(vocabulary, name, domain, encoder):
            found[concept] = max(found.get(concept, 0), weight * score)
    return sorted(found.items(), key=lambda each: -each[1])[:_SHORTLIST]


def _known_as(text: str, catalogue: "Retriever") -> list[str]:
    """`myocardial infarction`, for `heart attack`, `MI` or `Herzinfarkt`."""
    from ssm_local.matching.retrieve import clear_concept

    (shares,) = catalogue.shares([ColumnText(plain_header(text), ())])
    known = catalogue.index.concept(place) if (place := clear_concept(shares)) is not None else None
    return [known.name] if known else []


def _ranked(
    vocabulary: Vocabulary, text: str, domain: str, encoder: "Encoder"
) -> Iterator[tuple[Concept, float]]:
    from ssm_local.runtime.search import as_bytes, nearest

    if near := vocabulary.few_of(domain, _SMALL_DOMAIN) or vocabulary.worded_like(text, domain, _SHORTLIST):
        vectors = encoder.embed([text, *(concept.name.lower() for concept in near)])
        (places,), (scores,) = nearest(as_bytes(vectors[1:]), vectors[:1], _SHORTLIST)
        for place, score in zip(places.tolist(), scores.clip(0, 1).tolist(), strict=True):
            # The encoder puts a variable's values close together, as `Black` and `White`. Words part them.
            yield near[place], (score + _share_of_words(text, near[place].name)) / 2


def _share_of_words(text: str, name: str) -> float:
    said = {*words(text)}
    return len(said & {*words(name)}) / (len(said) or 1)


def propose_concepts(
    column: Column,
    counts: Mapping[str, int],
    domain: str,
    models: Callable[[], tuple["Encoder", "Retriever"]],
) -> ValueMap:
    """A number is a concept's id only under a header that says so: a table may have its own codes."""
    cells = sorted(filter(None, counts), key=lambda cell: (-counts[cell], cell))
    if "concept" in words(column.key.header) and all(cell.isdigit() or is_missing(cell) for cell in cells):
        return ValueMap()
    with athena.opened() as vocabulary:

        def proposed(place: int, cell: str) -> CellMapping:
            text = column.value_labels.get(cell, cell)
            if is_missing(text):
                return CellMapping(cell, None, Status.NO_MATCH, 1.0, "a missing-value marker")
            if vocabulary is None:
                return CellMapping(cell, NO_CONCEPT, Status.MATCHED, 1.0, "no vocabulary is added")
            called = vocabulary.called(text, domain)
            if len(called) == 1 and called[0].name.lower() == text.lower() and not text.isdigit():
                return CellMapping(cell, str(called[0].id), Status.MATCHED, 1.0, f"the name of {called[0]}")
            found = search(vocabulary, text, domain, *models()) if place < _MOST_SEARCHED else []
            if not found:
                return CellMapping(cell, NO_CONCEPT, Status.REVIEW, 0.0, "no concept was found for it")
            ranked = tuple((str(concept.id), score) for concept, score in found[:_CANDIDATES])
            named = "; ".join(f"{concept.id} is {concept}" for concept, _ in found[:_CANDIDATES])
            return CellMapping(cell, ranked[0][0], Status.REVIEW, ranked[0][1] / 2, named, ranked)

        return ValueMap(tuple(proposed(place, cell) for place, cell in enumerate(cells)))
