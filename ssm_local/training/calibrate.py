"""Fits the evidence weights and the confidence on exams."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ssm_local.core.progress import Progress
from ssm_local.matching.calibration import Calibration
from ssm_local.matching.decide import confidence_inputs, ranked
from ssm_local.training.exams import Exam
from ssm_local.training.fit import Array, fit_choice, fit_logistic

_RIVALS = 60
_ABSENT = -100.0  # The score of an option that is not on offer.
_RIDGE = 3.0

Choice = tuple[Array, NDArray[np.bool_]]  # The options' features, and which options are right.


def calibrate(exams: Sequence[Exam], progress: Progress, without: str = "") -> Calibration:
    """Fit the weights that the exams' calibration names, but for `without`. Its thresholds stay."""
    start = exams[0].retriever.calibration
    kinds, none_kinds, table_kinds = (
        [kind for kind in weights if kind != without]
        for weights in (start.weights, start.none_weights, start.table_weights)
    )
    questions = [question for exam in exams for question in exam.questions]
    importance = np.array([question.importance for question in questions])
    weights = fit_choices(
        [choice for exam in exams for choice in _alone(exam, kinds, none_kinds, progress)], importance
    )
    fitted = replace(
        start,
        weights=dict(zip(kinds, weights[: len(kinds)], strict=True)),
        none_weights=dict(zip(none_kinds, weights[len(kinds) :], strict=True)),
    )
    choices = [choice for exam in exams for choice in _in_tables(exam.with_calibration(fitted), table_kinds)]
    fitted = replace(
        fitted, table_weights=dict(zip(table_kinds, fit_choices(choices, importance), strict=True))
    )
    retrievals = [found for exam in exams for found in exam.with_calibration(fitted).retrieve()]
    right = [ranked(found)[0].slot.twin in q.answers for found, q in zip(retrievals, questions, strict=True)]
    return replace(
        fitted, confidence=fit_logistic(list(map(confidence_inputs, retrievals)), right, importance)
    )


def _alone(exam: Exam, kinds: list[str], none_kinds: list[str], progress: Progress) -> Iterable[Choice]:
    """For each column: its right classes, their likeliest rivals and, last, "no variable"."""
    index, questions = exam.retriever.index, exam.questions
    twins, none = np.array([slot.twin for slot in index.slots])[index.class_slots], len(index.slots) - 1
    found = exam.retriever.evidence([question.column for question in questions], progress, "Calibrating")
    for (_, _, evidence, _), question in zip(found, questions, strict=True):
        right, known = np.isin(twins, list(question.answers)), evidence.kinds
        plausible = known["nearest"] + known["centroid"] + known["spelling"] + known["header_words"]
        plausible[np.flatnonzero(right)[(-plausible[right]).argsort()[:3]]] += 10
        plausible[none] = -np.inf
        places = (-plausible).argsort(kind="stable")[: min(_RIVALS, len(twins) - 1)]
        inputs = np.zeros((len(places) + 1, len(kinds) + len(none_kinds)))
        inputs[:-1, : len(kinds)] = np.stack([known[kind][places] for kind in kinds], axis=1)
        inputs[-1, len(kinds) :] = [known[kind][none] for kind in none_kinds]
        yield inputs, right[[*places, none]]


def _in_tables(exam: Exam, kinds: list[str]) -> Iterable[Choice]:
    twins = np.array([slot.twin for slot in exam.retriever.index.slots])
    for table in exam.tables:
        found = exam.retriever.in_tables([question.column for question in table])
        for (shortlist, known), question in zip(found, table, strict=True):
            yield (
                np.stack([known[kind] for kind in kinds], axis=1),
                np.isin(twins[shortlist.slots], list(question.answers)),
            )


def fit_choices(choices: list[Choice], importance: Array) -> list[float]:
    size = max(len(right) for _, right in choices)
    inputs = np.array([np.pad(features, ((size - len(features), 0), (0, 0))) for features, _ in choices])
    right = np.array([np.pad(marks, (size - len(marks), 0)) for _, marks in choices])
    offset = np.array([np.where(np.arange(size) < size - len(marks), _ABSENT, 0) for _, marks in choices])
    winnable = right.any(axis=1)
    return fit_choice(inputs[winnable], right[winnable], importance[winnable], _RIDGE, offset[winnable])
