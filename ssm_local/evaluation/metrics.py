"""Ranking metrics with bootstrap intervals, and how far confidences hold."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import mean
from typing import NamedTuple

import numpy as np

from ssm_local.evaluation.gold import Judged

CUTOFFS = (3, 5, 10, 20, 50)
_RESAMPLES = 2000
_BAND_EDGES = (0, 0.5, 0.9, 0.98, 1.01)


class Estimate(NamedTuple):
    """A mean over columns, with its 95% interval."""

    value: float
    low: float
    high: float
    columns: int


class Band(NamedTuple):
    """The columns whose confidence is from `start` up to the next band's."""

    start: float
    confidence: float  # Their mean.
    right: Estimate


def metrics(outcomes: Sequence[Judged]) -> dict[str, Estimate]:
    """A metric that no column bears on is left out."""
    with_match = [outcome for outcome in outcomes if outcome.has_match]
    samples = {
        "P@1": found_within(outcomes, 1),
        **{f"R@{k}": found_within(outcomes, k) for k in CUTOFFS},
        "MRR": [1 / outcome.rank if outcome.rank else 0.0 for outcome in with_match],
    }
    if any(outcome.confidence is not None for outcome in outcomes):
        samples |= {
            "precision": [outcome.rank == 1 for outcome in outcomes if outcome.matched],
            "coverage": [outcome.matched and outcome.rank == 1 for outcome in with_match],
            "false_accepts": [outcome.matched for outcome in outcomes if not outcome.has_match],
        }
    return {name: estimate(sample) for name, sample in samples.items() if sample}


def found_within(outcomes: Sequence[Judged], k: int) -> list[float]:
    return [bool(outcome.rank and outcome.rank <= k) for outcome in outcomes if outcome.has_match]


def bands(outcomes: Sequence[Judged]) -> list[Band]:
    stated = [(o.confidence, o.rank == 1) for o in outcomes if o.confidence is not None]
    found = []
    for start, end in pairwise(_BAND_EDGES):
        if band := [pair for pair in stated if start <= pair[0] < end]:
            confidences, right = zip(*band, strict=True)
            found.append(Band(start, mean(confidences), estimate(right)))
    return found


def estimate(sample: Sequence[float]) -> Estimate:
    """A seeded percentile bootstrap. Drawing a count for each distinct value resamples the columns."""
    values, counts = np.unique(np.array(sample, float), return_counts=True)
    drawn = np.random.default_rng(0).multinomial(len(sample), counts / len(sample), _RESAMPLES)
    low, high = np.quantile(drawn @ values / len(sample), (0.025, 0.975))
    return Estimate(float(mean(sample)), float(low), float(high), len(sample))
