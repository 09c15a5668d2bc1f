"""Measures a language model on held-back close calls, and sets how far its vote counts."""

import math
from random import Random

import numpy as np

from ssm_local.core.progress import Progress
from ssm_local.matching.calibration import Calibration, VoteWeight
from ssm_local.matching.evidence import Scores
from ssm_local.matching.select import LlmMode, Selector, ballot, count_votes, should_ask
from ssm_local.store.own_models import Measurement
from ssm_local.training.calibrate import Exam, fit_confidence, is_right
from ssm_local.training.fit import fit_choice

COLUMNS = 300
_K = 10
_RIDGE = 1.0


def measure(
    selector: Selector, exam: Exam, calibration: Calibration, progress: Progress
) -> tuple[Measurement, VoteWeight | None]:
    everything = exam.retrieve(calibration)[: exam.held_back]
    close = [place for place, retrieval in enumerate(everything) if should_ask(retrieval, LlmMode.AUTO)]
    places = Random(0).sample(close, min(len(close), COLUMNS))
    retrievals, answers = [everything[place] for place in places], [exam.answers[place] for place in places]
    importance = exam.importance[places]

    votes: list[Scores] = []
    for retrieval in retrievals:
        progress("Measuring the language model", len(votes), len(retrievals))
        votes.append(selector.votes(retrieval, _K))

    ballots = [ballot(retrieval, _K) for retrieval in retrievals]
    right = np.array([[option.slot.twin for option in options] for options in ballots]) == np.c_[answers]
    scores = np.array([[option.score for option in options] for options in ballots])
    inputs = np.stack([scores, votes, np.broadcast_to(np.arange(_K + 1) == _K, scores.shape)], axis=2)
    winnable = right.any(axis=1)
    on_retrieval, on_vote, none_bias = fit_choice(
        inputs[winnable], right[winnable], importance[winnable], _RIDGE
    )
    say = VoteWeight(on_retrieval, on_vote, none_bias, [])
    voted = [count_votes(retrieval, vote, say) for retrieval, vote in zip(retrievals, votes, strict=True)]

    before, after = (np.array(list(map(is_right, found, answers))) for found in (retrievals, voted))
    alone = int(right[np.arange(len(votes)), np.argmax(votes, axis=1)].sum())
    if on_vote <= 0 or not _clearly_more(int((after & ~before).sum()), int((before & ~after).sum())):
        return Measurement(len(places), int(before.sum()), alone, int(before.sum())), None
    measurement = Measurement(len(places), int(before.sum()), alone, int(after.sum()))
    return measurement, VoteWeight(
        on_retrieval, on_vote, none_bias, fit_confidence(voted, answers, importance)
    )


def _clearly_more(fixed: int, broken: int) -> bool:
    """A one-sided sign test at 5%, so that luck earns no say."""
    changed = fixed + broken
    return sum(math.comb(changed, wins) for wins in range(fixed, changed + 1)) * 20 < 1 << changed
