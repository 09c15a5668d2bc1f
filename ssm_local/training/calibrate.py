"""Fits the evidence weights and the confidence on corpus lines that no model was trained on."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from ssm_local.core.progress import Progress, silent
from ssm_local.matching.calibration import Calibration
from ssm_local.matching.column_text import ColumnText, text_of_example
from ssm_local.matching.decide import confidence_inputs, ranked
from ssm_local.matching.details import Bridge
from ssm_local.matching.evidence import Evidence, gather_evidence
from ssm_local.matching.index import Index, build_index
from ssm_local.matching.retrieve import Retrieval, log_shares, retrieve
from ssm_local.runtime.encoder import Encoder
from ssm_local.standards.corpus import NONE, Example
from ssm_local.standards.standard import Standard
from ssm_local.training.fit import Array, fit_choice, fit_logistic

RIVALS = 60
ABSENT = -100.0  # The score of an option that is not on offer.
_RIDGE = 1.0
_OPTIONS = 64
_COMMON_FROM = 60  # Lines.
_MOST_HELD_BACK = 2000
_FEWEST_TO_FIT = 30
_TRUST_IN_GENERIC = 100.0  # A ridge: about as many columns must disagree before the weights move far.


@dataclass(frozen=True)
class Exam:
    """The held-back columns, and an index that lacks them."""

    index: Index
    encoder: Encoder
    column_texts: list[ColumnText]
    answers: list[str]  # Each column's group of twins.
    importance: Array
    held_back: int  # How many of the columns come first and have a header that is new to every model.
    bridge: Bridge | None = None

    def evidence(self, progress: Progress = silent) -> Iterator[Evidence]:
        return gather_evidence(self.column_texts, self.index, self.encoder, progress, self.bridge)

    def retrieve(self, calibration: Calibration) -> list[Retrieval]:
        return retrieve(
            self.column_texts, self.index, self.encoder, calibration, _OPTIONS, bridge=self.bridge
        )


def prepare_exam(
    standard: Standard,
    examples: Sequence[Example],
    twins: Mapping[str, str],
    encoder: Encoder,
    progress: Progress,
    bridge: Bridge | None = None,
) -> Exam:
    examples = [line for line in examples if line.variable == NONE or line.variable in standard.matchable]
    trained = [line for line in examples if not line.held_back]
    held_back = [line for line in examples if line.held_back]
    held_back = held_back[:: 1 + len(held_back) // _MOST_HELD_BACK]
    columns = held_back + _under_known_headers(held_back[::2], trained)
    # Real tables are mostly the common variables, which have the most lines, and columns with no variable.
    lines = Counter(example.variable for example in examples)
    importance = np.array([min(lines[column.variable], _COMMON_FROM) for column in columns]) ** 0.75
    return Exam(
        build_index(
            standard, trained, twins, encoder, progress, bridge=bridge, detailed=not standard.schemas
        ),
        encoder,
        [text_of_example(column) for column in columns],
        [twins.get(column.variable, column.variable) for column in columns],
        importance / importance.mean() if columns else importance,
        len(held_back),
        bridge,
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


def calibrate(
    exam: Exam, progress: Progress, generic: Calibration | None = None, without: str = ""
) -> Calibration:
    """Fit afresh or, for a user's standard, adjust `generic` as far as the exam gives reason to.

    A fresh fit leaves out the kind of evidence `without`.
    """
    if generic and exam.index.details:
        return _adjust(generic, exam, progress)
    kinds = [kind for kind in next(exam.evidence()).kinds if kind != without]
    blank = Calibration(dict.fromkeys(kinds, 0), dict.fromkeys((*kinds, "bias"), 0), [])
    inputs, right = choices(exam, blank, progress)
    weighed = with_weights(blank, fit_choice(inputs, right, exam.importance, _RIDGE))
    return replace(weighed, confidence=fit_confidence(exam.retrieve(weighed), exam.answers, exam.importance))


def _adjust(generic: Calibration, exam: Exam, progress: Progress) -> Calibration:
    """A corpus written from the variables' own text is easier than real columns, and may lack NONE lines.

    So each column is also asked with its variable hidden, the scores may spread no wider than the generic
    ones, and the confidence can only fall.
    """
    if exam.held_back < _FEWEST_TO_FIT:
        return generic
    inputs, right = choices(exam, generic, progress)
    start = np.array([*generic.weights.values(), *generic.none_weights.values()])
    is_none = np.broadcast_to(np.arange(right.shape[1]) == right.shape[1] - 1, right.shape)
    before = inputs @ start
    moves = fit_choice(
        np.concatenate([inputs, inputs]),
        np.concatenate([right, is_none]),
        np.concatenate([exam.importance, exam.importance]) / 2,
        _TRUST_IN_GENERIC,
        np.concatenate([before, np.where(right & ~is_none, ABSENT, before)]),
    )
    fitted = start + moves
    widening = np.ptp(inputs @ fitted, axis=1).mean() / np.ptp(before, axis=1).mean()
    weighed = with_weights(generic, (fitted / max(1, widening)).round(4).tolist())
    return replace(weighed, confidence=_no_surer(generic.confidence, exam.retrieve(weighed), exam.answers))


def _no_surer(weights: list[float], retrievals: Sequence[Retrieval], answers: Sequence[str]) -> list[float]:
    """The confidence's weights, with the bias lowered if they promise more than the exam bears out."""
    asked = [*retrievals, *map(_without, retrievals, answers)]
    outcomes = [
        (confidence_inputs(found), ranked(found)[0].slot.twin == answer)
        for found, answer in zip(asked, [*answers, *answers], strict=True)
        if found.options
    ]
    inputs, right = map(np.array, zip(*outcomes, strict=True))
    yes_or_no = np.broadcast_to([1.0, 0.0], (len(right), 2))
    odds = yes_or_no * (inputs @ weights)[:, None]
    (shift,) = fit_choice(yes_or_no[..., None], np.c_[right, ~right], np.ones(len(right)), _RIDGE, odds)
    return [round(weights[0] + min(0, shift), 4), *weights[1:]]


def _without(retrieval: Retrieval, twin: str) -> Retrieval:
    """As if the standard lacked those variables."""
    kept = [*(option for option in retrieval.options if option.slot.twin != twin), retrieval.none]
    scores = log_shares(np.array([option.score for option in kept]))
    *options, none = (replace(option, score=score) for option, score in zip(kept, scores, strict=True))
    named = None if retrieval.named and retrieval.named.twin == twin else retrieval.named
    return replace(retrieval, options=tuple(options), none=none, named=named)


def with_weights(calibration: Calibration, weights: Sequence[float]) -> Calibration:
    """`weights` follows the order of the features of `choices`."""
    count = len(calibration.weights)
    return replace(
        calibration,
        weights=dict(zip(calibration.weights, weights[:count], strict=True)),
        none_weights=dict(zip(calibration.none_weights, weights[count:], strict=True)),
    )


def fit_confidence(retrievals: Sequence[Retrieval], answers: Sequence[str], importance: Array) -> list[float]:
    right = [ranked(found)[0].slot.twin == answer for found, answer in zip(retrievals, answers, strict=True)]
    return fit_logistic(list(map(confidence_inputs, retrievals)), right, importance)


def count_right(exam: Exam, calibration: Calibration) -> int:
    """Of the held-back columns."""
    held_back = replace(exam, column_texts=exam.column_texts[: exam.held_back])
    return sum(map(is_right, held_back.retrieve(calibration), exam.answers))


def is_right(retrieval: Retrieval, answer: str) -> bool:
    """Whether the right variable comes first or, for a column with none, "no variable" beats it."""
    first = ranked(retrieval)[0]
    return retrieval.none.score > first.score if answer == NONE else first.slot.twin == answer


def choices(exam: Exam, like: Calibration, progress: Progress) -> tuple[Array, np.ndarray]:
    """For `fit_choice`: each column's options with the features that `like` weighs, and the right ones."""
    twins = np.array([slot.twin for slot in exam.index.slots])
    asked = zip(exam.evidence(progress), exam.answers, strict=True)
    inputs, right = zip(*(_choice(found, twins == answer, like) for found, answer in asked), strict=True)
    return np.array(inputs), np.array(right)


def _choice(evidence: Evidence, right: np.ndarray, like: Calibration) -> tuple[Array, np.ndarray]:
    """The features of the right variables, their likeliest rivals and, last, "no variable"."""
    kinds, count = evidence.kinds, len(like.weights)
    plausible = kinds["nearest"] + kinds["centroid"] + kinds["spelling"] + 10 * right
    places = (-plausible[:-1]).argsort(kind="stable")[:RIVALS]
    inputs = np.zeros((len(places) + 1, count + len(like.none_weights)))
    inputs[:-1, :count] = np.stack([kinds[kind][places] for kind in like.weights], axis=1)
    inputs[-1, count:] = [1 if kind == "bias" else kinds[kind][-1] for kind in like.none_weights]
    return inputs, right[[*places, -1]]
