"""Finds the directions in which the encoder's vectors differ. Keeping only those makes the search faster."""

from collections.abc import Sequence

import numpy as np

from ssm_local.core.progress import Progress
from ssm_local.runtime.encoder import Encoder, Vectors, embed_all

WIDTH = 256


def fit_projection(encoder: Encoder, texts: Sequence[str], progress: Progress) -> Vectors:
    """The principal directions, turned at random so that each part of a vector has the same spread."""
    vectors = embed_all(encoder, texts, "Fitting the projection", progress)
    _, directions = np.linalg.eigh(vectors.T @ vectors)
    turn, _ = np.linalg.qr(np.random.default_rng(0).normal(size=(WIDTH, WIDTH)))
    projection: Vectors = turn @ directions[:, -WIDTH:].T
    return projection
