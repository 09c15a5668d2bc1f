"""Fits the evidence weights and the confidence on corpus lines that no model was trained on."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from ssm_local.core.progress import Progress
from ssm_local.matching.calibration import Calibration
from ssm_local.matching.decide import confidence_inputs, ranked
from ssm_local.matching.evidence import Evidence, gather_evidence
from ssm_local.matching.index import Index, build_index
from ssm_local.matching.retrieve import Retrieval, retrieve
from ssm_local.matching.sketch import Sketch, sketch_example
from ssm_local.runtime.encoder import Encoder
from ssm_local.standards.corpus import NONE, Example
from ssm_local.standards.standard import Standard
from ssm_local.training.fit import Array, fit_choice, fit_logistic

_RIVALS = 60
_RIDGE = 1.0
_OPTIONS = 64
_COMMON_FROM = 60  # Lines.


@dataclass(frozen=True)
class Exam:
    """The held-back columns, and an index that lacks them."""

    index: Index
    encoder: Encoder
    sketches: list[Sketch]
    answers: list[str]  # Each column's group of twins.
    importance: Array
    held_back: int  # How many of the columns come first and have a header that is new to every model.

    def retrieve(self, calibration: Calibration) -> list[Retrieval]:
        return retrieve(self.sketches, self.index, self.encoder, calibration, _OPTIONS)


def prepare_exam(
    standard: Standard,
    examples: Sequence[Example],
    twins: Mapping[str, str],
    encoder: Encoder,
    progress: Progress,
) -> Exam:
    trained = [line for line in examples if not line.held_back]
    held_back = [line for line in examples if line.held_back]
    columns = held_back + _under_known_headers(held_back[::2], trained)
    # Real tables are mostly the common variables, which have the most lines, and columns with no variable.
    lines = Counter(example.variable for example in examples)
    importance = np.array([min(lines[column.variable], _COMMON_FROM) for column in columns]) ** 0.75
    return Exam(
        build_index(standard, trained, twins, encoder, progress),
        encoder,
        [sketch_example(column) for column in columns],
        [twins.get(column.variable, column.variable) for column in columns],
        importance / importance.mean(),
        len(held_back),
    )


def _under_known_headers(lines: Sequence[Example], trained: Sequence[Example]) -> list[Example]:
    """Many real headers are in the corpus, over other cells. These stand for them."""
    random, known = Random(0), defaultdict(list)
    for line in trained:
        known[line.variable].append(line)
    columns = []
    for line in lines:
        if known[line.variable]:
            other = random.choice(known[line.variable])
            # Columns with no variable are too unlike one another to swap cells.
            columns.append(replace(other, cells=other.cells[:0:-1] if line.variable == NONE else line.cells))
    return columns


def calibrate(exam: Exam, progress: Progress) -> Calibration:
    evidence = list(gather_evidence(exam.sketches, exam.index, exam.encoder, progress))
    kinds, twins = list(evidence[0].kinds), np.array([slot.twin for slot in exam.index.slots])
    choices = [_choice(found, twins == answer) for found, answer in zip(evidence, exam.answers, strict=True)]
    inputs, right = map(np.array, zip(*choices, strict=True))
    fitted = fit_choice(inputs, right, exam.importance, _RIDGE)
    weights = dict(zip(kinds, fitted, strict=False))
    none_weights = dict(zip((*kinds, "bias"), fitted[len(kinds) :], strict=True))
    retrievals = exam.retrieve(Calibration(weights, none_weights, []))
    return Calibration(weights, none_weights, fit_confidence(retrievals, exam.answers, exam.importance))


def fit_confidence(retrievals: Sequence[Retrieval], answers: Sequence[str], importance: Array) -> list[float]:
    right = [ranked(found)[0].slot.twin == answer for found, answer in zip(retrievals, answers, strict=True)]
    return fit_logistic(list(map(confidence_inputs, retrievals)), right, importance)


def is_right(retrieval: Retrieval, answer: str) -> bool:
    """Whether the right variable comes first or, for a column with none, "no variable" beats it."""
    first = ranked(retrieval)[0]
    return retrieval.none.score > first.score if answer == NONE else first.slot.twin == answer


def _choice(evidence: Evidence, right: np.ndarray) -> tuple[Array, np.ndarray]:
    """The features of the right variables, their likeliest rivals and, last, "no variable"."""
    kinds = evidence.kinds
    plausible = kinds["nearest"] + kinds["centroid"] + kinds["spelling"] + 10 * right
    places = (-plausible[:-1]).argsort(kind="stable")[:_RIVALS]
    inputs = np.zeros((len(places) + 1, 2 * len(kinds) + 1))
    inputs[:-1, : len(kinds)] = np.stack([scores[places] for scores in kinds.values()], axis=1)
    inputs[-1, len(kinds) :] = [*(scores[-1] for scores in kinds.values()), 1]
    return inputs, right[[*places, -1]]
