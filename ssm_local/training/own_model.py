"""Trains, builds and examines an encoder for one standard, and keeps the model that it replaces."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from ssm_local.core.errors import SsmError
from ssm_local.core.files import atomic_folder, move, remove_folder, sha256
from ssm_local.core.progress import Progress
from ssm_local.core.status import Status
from ssm_local.install.build_encoder import build_encoder
from ssm_local.matching.decide import Matcher
from ssm_local.runtime.encoder import Encoder, OnnxEncoder
from ssm_local.standards.corpus import NONE, Example
from ssm_local.standards.standard import Standard
from ssm_local.tables.table import ColumnKey
from ssm_local.training.exams import Question, corpus_questions, is_right
from ssm_local.training.lessons import from_corpus
from ssm_local.training.noise import clip

EPOCHS = 3
_FEWEST_HELD_BACK = 5
_LEAST_GAIN = 0.02  # Less is luck.
_ONWARD_RATE = 3e-4  # For an adapter that is trained already, and should not forget.
_FIRST_RATE = 7e-4
_MODEL, _EARLIER, _WORK = "model", "earlier-model", "training"


@dataclass(frozen=True)
class Course:
    """What a model is trained from."""

    standard: Standard
    corpus: Sequence[Example]
    base: Path
    twins: Mapping[str, str]
    matcher: Callable[[Sequence[Example], Encoder | None], Matcher]  # With the model in use, if given none.
    decided: Sequence[Example] = ()  # They are trained on, but never indexed.
    start: Path | None = None  # The adapter that training begins at.
    epochs: int = EPOCHS

    def known(self, lines: Sequence[Example], held_back: bool) -> list[Example]:
        keys = {*self.standard.matchable, NONE}
        return [line for line in lines if line.variable in keys and line.held_back == held_back]


@dataclass(frozen=True)
class Training:
    """How many held-back columns got the right variable first, and how many were rightly `matched`."""

    held_back: int
    before: int
    after: int
    matched_before: int = 0  # Less those that were matched wrongly.
    matched_after: int = 0

    @property
    def is_better(self) -> bool:
        gains = self.after - self.before, self.matched_after - self.matched_before
        return min(gains) >= 0 and max(gains) >= _LEAST_GAIN * self.held_back

    def __str__(self) -> str:
        verdict = (
            "The new model is in use." if self.is_better else "It is not clearly better, so the model stays."
        )
        return (
            f"Of {self.held_back:,} held-back columns, {self.before:,} ({self.before / self.held_back:.0%}) "
            f"were right before training and {self.after:,} ({self.after / self.held_back:.0%}) after. "
            f"{self.matched_before:,} needed no review before, and {self.matched_after:,} after. {verdict}"
        )


def train_model(course: Course, folder: Path, progress: Progress) -> Training:
    """Make the new model `folder`'s own if it is better than the one in use, and in no way worse."""
    held_back = len(course.known([*course.corpus, *course.decided], True))
    if held_back < _FEWEST_HELD_BACK:
        raise SsmError(
            f"The corpus is too small to test a model on: {_FEWEST_HELD_BACK} of its lines must be held "
            f"back, and {held_back} are. Add lines to it, or match with no training."
        )
    work = folder / _WORK
    work.mkdir(exist_ok=True)
    adapter = _fine_tune(course, work, progress)

    progress("Building the encoder", 0, 0)
    built = work / _MODEL
    remove_folder(built)
    with atomic_folder(built / "encoder") as scratch:
        build_encoder(course.base, adapter, scratch)
    columns, trained = _exam(course), course.known(course.corpus, False)
    progress("Examining the models", 0, 0)
    before, after = (
        _marks(course.matcher(trained, each), columns) for each in (None, OnnxEncoder(built / "encoder"))
    )
    training = Training(len(columns), before[0], after[0], before[1], after[1])
    if training.is_better:
        if (folder / _MODEL).exists():
            remove_folder(folder / _EARLIER)
            move(folder / _MODEL, folder / _EARLIER)
        move(built, folder / _MODEL)
    remove_folder(work)
    return training


def go_back(folder: Path) -> None:
    """Delete the model in use. The one before it, if there is one, takes its place."""
    remove_folder(folder / _MODEL)
    if (folder / _EARLIER).exists():
        move(folder / _EARLIER, folder / _MODEL)


def _fine_tune(course: Course, work: Path, progress: Progress) -> Path:
    progress("Loading the encoder", 0, 0)
    from ssm_local.training.encoder import train_encoder

    lines = course.known([*course.corpus, *course.decided], False)
    # A checkpoint is named after its inputs, so training never goes on from that of another corpus.
    start = course.start and sha256(course.start)
    inputs = course.standard.variables, lines, course.twins, course.base.name, start, course.epochs
    checkpoint = work / f"checkpoint-{hashlib.sha256(ascii(inputs).encode()).hexdigest()[:12]}.safetensors"
    for stale in set(work.glob("*checkpoint-*")) - {checkpoint}:
        stale.unlink()
    adapter = work / "adapter.safetensors"
    train_encoder(
        course.base,
        from_corpus(course.standard, lines, course.twins, course.epochs),
        adapter,
        progress,
        learning_rate=_ONWARD_RATE if course.start else _FIRST_RATE,
        start=course.start,
        checkpoint=checkpoint,
        gpu=True,
    )
    return adapter


def _exam(course: Course) -> list[Question]:
    """A generated line shares cells and words with its neighbours, so it is asked in harder forms too."""
    random, tables = (
        Random(0),
        corpus_questions(course.standard, [*course.corpus, *course.decided], course.twins),
    )
    return [
        question._replace(column=column)
        for (question,) in tables
        for column in (
            question.column,
            replace(question.column, cells=()),
            replace(
                question.column,
                header=" ".join(clip(word, random) for word in question.column.header.split()),
            ),
        )
    ]


def _marks(matcher: Matcher, questions: Sequence[Question]) -> tuple[int, int]:
    right = matched = 0
    for question in questions:
        (found,) = matcher.retriever([question.column])
        right += (is_so := is_right(found, question))
        if matcher.decide(ColumnKey(""), found, 1).status == Status.MATCHED:
            matched += 1 if is_so else -1
    return right, max(matched, 0)
