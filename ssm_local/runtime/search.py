"""Nearest neighbours, with USearch."""

import numpy as np
import onnxruntime  # noqa: F401  Must come first: loaded after USearch's own C++ runtime, it crashes.
from numpy.typing import NDArray
from usearch.compiled import MetricKind
from usearch.index import search

from ssm_local.runtime.encoder import Vectors, cores, unit

_DEVIATIONS = 5  # The projection spreads a vector evenly, so hardly any part of it lies further out.


def cosines(stored: Vectors, queries: Vectors) -> Vectors:
    """A row for each query. Unlike a matrix product, it rounds a query's alike in any batch."""
    found: Vectors = np.vecdot(stored[:, np.newaxis], queries)  # Which reads each stored vector once.
    return found.T


def as_bytes(vectors: Vectors) -> NDArray[np.int8]:
    """Unit vectors in whole numbers, which take a quarter of the room."""
    scale = 127 * max(1, vectors.shape[-1] ** 0.5 / _DEVIATIONS)
    packed: NDArray[np.int8] = np.rint(vectors * scale).clip(-127, 127).astype(np.int8)
    return packed


def nearest(stored: NDArray[np.int8], queries: Vectors, count: int) -> tuple[NDArray[np.int32], Vectors]:
    """For each query, the rows of its nearest vectors and their cosines, nearest first."""
    count = min(count, len(stored))  # USearch would pad the result.
    found = search(stored, as_bytes(queries), count, MetricKind.IP, exact=True, threads=cores())
    rows = np.sort(np.atleast_2d(found.keys).astype(np.int32))  # Ties come in no fixed order.
    similarity = np.vecdot(unit(stored[rows].astype(np.float32)), queries[:, np.newaxis])
    order = (-similarity).argsort(kind="stable")
    return np.take_along_axis(rows, order, 1), np.take_along_axis(similarity, order, 1)
