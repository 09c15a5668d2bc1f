"""Sparse dot products between one query and many documents, as an inverted index in NumPy arrays."""

import math
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Bag = Mapping[str, float]  # Tokens with their weights.


class Postings(NamedTuple):
    tokens: NDArray[np.uint32]  # Hashed, and sorted.
    starts: NDArray[np.int64]  # Where each token's documents begin, and at last where they end.
    documents: NDArray[np.int32]
    weights: NDArray[np.float32]

    @classmethod
    def of(cls, bags: Sequence[Bag]) -> "Postings":
        hashes = _hash(token for bag in bags for token in bag)
        documents = np.repeat(np.arange(len(bags), dtype=np.int32), [len(bag) for bag in bags])
        weights = np.array([weight for bag in bags for weight in bag.values()], np.float32)
        order = hashes.argsort(kind="stable")
        tokens, starts = np.unique(hashes[order], return_index=True)
        return cls(tokens, np.append(starts, len(order)), documents[order], weights[order])

    @classmethod
    def of_rare(cls, bags: Sequence[Bag]) -> "Postings":
        """Unit-length documents in which rare tokens weigh more (TF-IDF)."""
        spread = Counter(token for bag in bags for token in bag)
        weighted = [{t: weight * _rarity(spread[t], len(bags)) for t, weight in bag.items()} for bag in bags]
        lengths = [math.hypot(*bag.values()) for bag in weighted]
        return cls.of(
            [{t: w / length for t, w in bag.items()} for bag, length in zip(weighted, lengths, strict=True)]
        )

    def dot(self, query: Bag, size: int) -> NDArray[np.float64]:
        """The query's dot product with each of the `size` documents."""
        return self._sum(self._spans(query), query.values(), size)

    def cosine(self, query: Iterable[str], size: int) -> NDArray[np.float64]:
        """The query's cosine with each document of `of_rare`."""
        spans = self._spans(query)
        weights = [_rarity(span.stop - span.start, size) for span in spans]
        return self._sum(spans, weights, size) / (math.hypot(*weights) or 1)

    def covered(self, query: Iterable[str], size: int) -> NDArray[np.float64]:
        """The share of the query's tokens that each document has, where rare ones count for more."""
        spans = self._spans(query)
        shares = np.zeros(size)
        weights = [_rarity(span.stop - span.start, size) for span in spans]
        for span, weight in zip(spans, weights, strict=True):
            shares[self.documents[span]] += weight
        return shares / (sum(weights) or 1)

    def _spans(self, query: Iterable[str]) -> list[slice]:
        hashes = _hash(query)
        starts = self.starts[self.tokens.searchsorted(hashes, "left")]
        stops = self.starts[self.tokens.searchsorted(hashes, "right")]
        return list(map(slice, starts.tolist(), stops.tolist()))

    def _sum(self, spans: list[slice], weights: Iterable[float], size: int) -> NDArray[np.float64]:
        if not spans:
            return np.zeros(size)
        documents = np.concatenate([self.documents[span] for span in spans])
        products = np.concatenate([self.weights[span] * w for span, w in zip(spans, weights, strict=True)])
        return np.bincount(documents, products, size).astype(np.float64, copy=False)


def _hash(tokens: Iterable[str]) -> NDArray[np.uint32]:
    return np.array([zlib.crc32(token.encode(errors="replace")) for token in tokens], np.uint32)


def _rarity(spread: int, size: int) -> float:
    return math.log(1 + size / (1 + spread))


class Texts(NamedTuple):
    """Many texts in two arrays, so that only those which are wanted are read from the disk."""

    data: NDArray[np.uint8]
    starts: NDArray[np.int64]

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Texts":
        encoded = [text.encode(errors="replace") for text in texts]
        return cls(np.frombuffer(b"".join(encoded), np.uint8), np.cumsum([0, *map(len, encoded)]))

    def at(self, place: int) -> str:
        return self.data[self.starts[place] : self.starts[place + 1]].tobytes().decode()
