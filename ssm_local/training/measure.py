"""Measures a language model on held-back close calls, and sets how far its vote counts."""

import math
from collections.abc import Sequence
from random import Random

import numpy as np

from ssm_local.core.progress import Progress
from ssm_local.matching.calibration import VoteWeight
from ssm_local.matching.select import CLOSE_MARGIN, Selector, Votes, ballot, count_votes, margin
from ssm_local.store.own_models import Measurement
from ssm_local.training.calibrate import fit_choices
from ssm_local.training.exams import Exam, is_right

COLUMNS = 300
_K = 10


def measure(
    selector: Selector, exams: Sequence[Exam], progress: Progress
) -> tuple[Measurement, VoteWeight | None]:
    """A model that we did not tune must earn its say."""
    everything = [pair for exam in exams for pair in zip(exam.retrieve(), exam.questions, strict=True)]
    close = [(found, question) for found, question in everything if margin(found) < CLOSE_MARGIN]
    asked = Random(0).sample(close, min(len(close), COLUMNS))
    votes: list[Votes] = []
    choices, alone = [], 0
    for found, question in asked:
        progress("Measuring the language model", len(votes), len(asked))
        votes.append(selector.votes(found.column_text, ballot(found, _K)))
        options = [option for option in (*found.options, found.none) if option.slot.target in votes[-1]]
        inputs = np.array([[o.score, votes[-1][o.slot.target], o is found.none] for o in options])
        choices.append((inputs, np.array([option.slot.twin in question.answers for option in options])))
        alone += int(choices[-1][1][inputs[:, 1].argmax()])

    say = VoteWeight(*fit_choices(choices, np.ones(len(choices))))
    before = np.array([is_right(found, question) for found, question in asked])
    after = np.array(
        [is_right(count_votes(found, vote, say), q) for (found, q), vote in zip(asked, votes, strict=True)]
    )
    fixed, broken = int((after & ~before).sum()), int((before & ~after).sum())
    if say.vote <= 0 or not (selector.tuned or _clearly_more(fixed, broken)):
        return Measurement(len(asked), int(before.sum()), alone, int(before.sum())), None
    return Measurement(len(asked), int(before.sum()), alone, int(after.sum())), say


def _clearly_more(fixed: int, broken: int) -> bool:
    """A one-sided sign test at 5%, so that luck earns no say."""
    changed = fixed + broken
    return sum(math.comb(changed, wins) for wins in range(fixed, changed + 1)) * 20 < 1 << changed
