"""Ranks values by likeness, for the cells that no rule settles. Its results always go to review."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from ssm_local.values.categories.terms import Terms, header_terms, is_negated, terms
from ssm_local.values.categories.value_names import ValueNames

if TYPE_CHECKING:
    from ssm_local.runtime.encoder import Encoder, Vectors

_SHORTLIST = 12
_SHORTEST_SLIP = 5
_SHORTEST_SAFE_SLIP = 7
_ENCODER_WEIGHT = 0.5
_DEFINITION_WEIGHT = 0.15
_ACRONYM = 0.5
_CONFLICT = 0.15
_CLEAR_LEAD = 0.7  # A lexical score from which the encoder is not asked.
_CONTRARIES = (
    {"left", "right"}, {"upper", "middle", "lower"}, {"high", "low"}, {"positive", "negative"},
    {"benign", "malignant"}, {"small", "large"}, {"acute", "chronic"}, {"anterior", "posterior"},
    {"i", "ii", "iii", "iv"}, {"<", "<=", ">", ">="},
)  # fmt: skip


class Similarity:
    def __init__(
        self, lexicon: ValueNames, definitions: Mapping[str, str], encoder: Callable[[], "Encoder"] | None
    ) -> None:
        self._definitions = definitions
        self._encoder = encoder
        self._vectors: dict[str, Vectors] = {}
        self._names = [
            (name, entry.value, 0.8 if entry.sites else 1.0) for name, entry in lexicon if entry.value
        ]
        self._postings: defaultdict[str, list[int]] = defaultdict(list)
        for position, (name, _, _) in enumerate(self._names):
            for term in set(name):
                self._postings[term].append(position)
        self._weights = {
            term: math.log(1 + len(definitions) / len({self._names[position][1] for position in positions}))
            for term, positions in self._postings.items()
        }
        self._acronyms: defaultdict[str, list[str]] = defaultdict(list)
        for value in definitions:
            if len(spoken := terms(value)) > 1:
                self._acronyms["".join(term[0] for term in spoken)].append(value)
        self._words = [term for term in self._weights if term.isalpha() and len(term) > 3]

    def respelled(self, found: Terms) -> tuple[Terms, bool]:
        """The terms with slips of one letter undone, and whether that is safe."""
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        spelt, is_sure = list(found), True
        for at, term in enumerate(found):
            if term in self._weights or len(term) < _SHORTEST_SLIP or not term.isalpha():
                continue
            near = process.extract(term, self._words, scorer=OSA.distance, score_cutoff=1)
            if len(near) == 1 and near[0][0][:2] == term[:2]:  # `atypical` is no slip for `typical`.
                spelt[at] = word = near[0][0]
                replaced = len(word) == len(term) and sorted(word) != sorted(term)  # As in `dysphasia`.
                is_sure = is_sure and len(term) >= _SHORTEST_SAFE_SLIP and not replaced
        return tuple(spelt), is_sure

    def rank(self, cell: str, *, use_encoder: bool) -> list[tuple[str, float]]:
        """Values with scores from 0 to 1, best first."""
        found = terms(cell)
        scores = self._lexical(found)
        if (apart := header_terms(cell)) != found:  # As in `PiloAstro`.
            scores |= {v: score for v, score in self._lexical(apart).items() if score > scores.get(v, 0)}
        for value in self._acronyms.get("".join(found), ()) if cell.isupper() else ():
            scores[value] = max(scores.get(value, 0), _ACRONYM)
        shortlist = sorted(scores, key=lambda value: (-scores[value], value))[:_SHORTLIST]
        if len(self._definitions) <= 3 * _SHORTLIST:
            shortlist = list(self._definitions)
        ranked = {
            value: scores.get(value, 0) + _DEFINITION_WEIGHT * self._in_definition(found, value)
            for value in shortlist
        }
        if use_encoder and self._encoder and ranked and max(ranked.values()) < _CLEAR_LEAD:
            texts = [text for text in (cell, *ranked) if text not in self._vectors]
            self._vectors.update(zip(texts, self._encoder().embed(texts) if texts else (), strict=True))
            for value in ranked:
                likeness = max(0.0, float(self._vectors[cell] @ self._vectors[value]))
                ranked[value] += (
                    _ENCODER_WEIGHT * likeness * (_CONFLICT if _conflict(found, terms(value)) else 1)
                )
        best = sorted(ranked.items(), key=lambda pair: (-pair[1], len(pair[0]), pair[0]))
        return [(value, min(1.0, score)) for value, score in best if score > 0]

    def _lexical(self, found: Terms) -> dict[str, float]:
        """How much of a name the cell holds counts for more than how much of the cell the name does."""
        likeness = {word: share for term in found for word, share in self._alike(term)}
        likeness |= {term: 1.0 for term in found if term in self._weights}
        total = sum(self._weights.get(term, 1.0) for term in set(found))
        scores: dict[str, float] = {}
        for position in {position for term in likeness for position in self._postings[term]}:
            name, value, trust = self._names[position]
            if len(name) == 1 and len(name[0]) < 2 and len(found) > 1:
                continue
            shared = sum(self._weights[term] * likeness.get(term, 0) for term in name)
            score = (shared / sum(self._weights[term] for term in name)) ** 1.5 * min(
                1, shared / total
            ) ** 0.5
            score *= trust * (_CONFLICT if _conflict(found, name) else 1)
            scores[value] = max(scores.get(value, 0), score)
        return scores

    def _alike(self, term: str) -> list[tuple[str, float]]:
        """Words that start as the term does and differ little, such as its cognates."""
        from rapidfuzz.distance import Indel

        if term in self._weights or len(term) < 3 or not term.isalpha():
            return []
        alike = (
            (word, Indel.normalized_similarity(term, word)) for word in self._words if word[:2] == term[:2]
        )
        return [(word, max(share, 0.7)) for word, share in alike if share >= 0.7 or word.startswith(term)]

    def _in_definition(self, found: Terms, value: str) -> float:
        telling = set() if is_negated(found) else {term for term in found if len(term) > 3}
        return len(telling & set(terms(self._definitions[value]))) / len(telling) if telling else 0


def _conflict(cell: Terms, name: Terms) -> bool:
    """Whether the two differ in a negation, a number or a word with a contrary."""
    if is_negated(cell) != is_negated(name):
        return True
    numbers = {term for term in (*cell, *name) if any(map(str.isdigit, term))}
    return any(
        (ours := group.intersection(cell)) and (theirs := group.intersection(name)) and not ours & theirs
        for group in (*_CONTRARIES, numbers)
    )
