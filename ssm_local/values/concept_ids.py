"""Proposes the ids of OMOP's concepts. Words make a shortlist, which the encoder ranks by meaning."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from ssm_local.cells.missing import is_missing
from ssm_local.core.status import Status
from ssm_local.core.text import words
from ssm_local.standards import athena
from ssm_local.standards.athena import NO_CONCEPT, Concept, Vocabulary
from ssm_local.tables.table import Column
from ssm_local.values.value_map import CellMapping, ValueMap

if TYPE_CHECKING:
    from ssm_local.runtime.encoder import Encoder

_SHORTLIST = 20
_SMALL_DOMAIN = 100  # All of its concepts are ranked, so a cell needs no word in common with one.
_MOST_SEARCHED = 200  # Of a column's cells. The rarer ones are only looked up by name.
_CANDIDATES = 5


def search(vocabulary: Vocabulary, text: str, domain: str, encoder: "Encoder") -> list[tuple[Concept, float]]:
    """The best first, each with its score. An id, a name or a code that is the text itself leads."""
    from ssm_local.runtime.search import as_bytes, nearest

    by_id = filter(None, [vocabulary.concept(text)])
    found = dict.fromkeys((*by_id, *vocabulary.called(text, domain), *vocabulary.coded(text, domain)), 1.0)
    if near := vocabulary.few_of(domain, _SMALL_DOMAIN) or vocabulary.worded_like(text, domain, _SHORTLIST):
        vectors = encoder.embed([text.lower(), *(concept.name.lower() for concept in near)])
        (places,), (scores,) = nearest(as_bytes(vectors[1:]), vectors[:1], _SHORTLIST)
        for place, score in zip(places.tolist(), scores.clip(0, 1).tolist(), strict=True):
            # The encoder puts a variable's values close together, as `Black` and `White`. Words part them.
            found.setdefault(near[place], (score + _share_of_words(text, near[place].name)) / 2)
    return sorted(found.items(), key=lambda each: -each[1])


def _share_of_words(text: str, name: str) -> float:
    said = {*words(text)}
    return len(said & {*words(name)}) / (len(said) or 1)


def propose_concepts(
    column: Column, counts: Mapping[str, int], domain: str, encoder: Callable[[], "Encoder"]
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
            found = search(vocabulary, text, domain, encoder()) if place < _MOST_SEARCHED else []
            if not found:
                return CellMapping(cell, NO_CONCEPT, Status.REVIEW, 0.0, "no concept was found for it")
            ranked = tuple((str(concept.id), score) for concept, score in found[:_CANDIDATES])
            named = "; ".join(f"{concept.id} is {concept}" for concept, _ in found[:_CANDIDATES])
            return CellMapping(cell, ranked[0][0], Status.REVIEW, ranked[0][1] / 2, named, ranked)

        return ValueMap(tuple(proposed(place, cell) for place, cell in enumerate(cells)))
