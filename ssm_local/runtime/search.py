"""Nearest neighbours, with USearch."""

import numpy as np
import onnxruntime  # noqa: F401  Must come first: loaded after USearch's own C++ runtime, it crashes.
from numpy.typing import NDArray
from usearch.compiled import MetricKind
from usearch.index import search

from ssm_local.runtime.encoder import Vectors, cores


def cosines(stored: Vectors, queries: Vectors) -> Vectors:
    """A row for each query. Unlike a matrix product, it rounds a query's alike in any batch."""
    found: Vectors = np.vecdot(stored[:, np.newaxis], queries)  # Which reads each stored vector once.
    return found.T


def nearest(stored: NDArray[np.float16], queries: Vectors, count: int) -> tuple[NDArray[np.int32], Vectors]:
    """For each query, the rows of its nearest unit vectors and their cosines, nearest first."""
    count = min(count, len(stored))  # USearch would pad the result.
    found = search(stored, queries.astype(stored.dtype), count, MetricKind.IP, exact=True, threads=cores())
    rows, distances = np.atleast_2d(found.keys).astype(np.int32), np.atleast_2d(found.distances)
    order = np.lexsort((rows, distances))  # Ties come in no fixed order.
    return np.take_along_axis(rows, order, 1), 1 - np.take_along_axis(distances, order, 1)
