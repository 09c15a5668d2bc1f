"""Trains, builds and examines an encoder for one standard, and keeps the model that it replaces."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from random import Random

from ssm_local.core.errors import SsmError
from ssm_local.core.files import atomic_folder, remove_folder, sha256, write_text
from ssm_local.core.progress import Progress
from ssm_local.install.build_encoder import build_encoder
from ssm_local.matching.calibration import Calibration
from ssm_local.matching.details import Bridge
from ssm_local.runtime.encoder import Encoder, OnnxEncoder, RememberingEncoder
from ssm_local.standards.corpus import NONE, Example
from ssm_local.standards.standard import Standard
from ssm_local.training.calibrate import Exam, calibrate, is_right, prepare_exam
from ssm_local.training.noise import clip

EPOCHS = 3
_FEWEST_HELD_BACK = 5
_LEAST_GAIN = 0.02  # Less is luck, and not worth the stricter confidence that training brings.
_FORMS = 3  # Of a held-back column: as it is, without its cells, and with its header abbreviated.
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
    decided: Sequence[Example] = ()  # They are trained on, but never indexed.
    start: Path | None = None  # The adapter that training begins at.
    generic: Calibration | None = None  # None for the GDC, whose corpus is enough to calibrate on.
    bridge: Bridge | None = None
    epochs: int = EPOCHS

    def known(self, lines: Sequence[Example], held_back: bool) -> list[Example]:
        keys = {*self.standard.matchable, NONE}
        return [line for line in lines if line.variable in keys and line.held_back == held_back]

    def exam(self, encoder: Encoder, progress: Progress) -> Exam:
        lines = [*self.corpus, *self.known(self.decided, True)]
        return prepare_exam(
            self.standard, lines, self.twins, RememberingEncoder(encoder), progress, self.bridge
        )


@dataclass(frozen=True)
class Training:
    """How many held-back columns got the right variable first."""

    held_back: int
    before: int
    after: int

    @property
    def is_better(self) -> bool:
        return self.after - self.before >= _LEAST_GAIN * self.held_back

    def __str__(self) -> str:
        verdict = (
            "The new model is in use." if self.is_better else "It is not clearly better, so the model stays."
        )
        return (
            f"Of {self.held_back:,} held-back columns, {self.before:,} ({self.before / self.held_back:.0%}) "
            f"were right before training and {self.after:,} ({self.after / self.held_back:.0%}) after. "
            + verdict
        )


def train_model(
    course: Course, encoder: Encoder, calibration: Calibration, folder: Path, progress: Progress
) -> Training:
    """Make the new model `folder`'s own if it beats `encoder` with `calibration`."""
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
    exam = course.exam(OnnxEncoder(built / "encoder"), progress)
    fitted = calibrate(exam, progress, course.generic)
    write_text(built / "calibration.json", json.dumps(asdict(fitted), indent=2))
    before = _right(course.exam(encoder, progress), calibration)
    training = Training(exam.held_back * _FORMS, before, _right(exam, fitted))
    if training.is_better:
        if (folder / _MODEL).exists():
            remove_folder(folder / _EARLIER)
            (folder / _MODEL).rename(folder / _EARLIER)
        built.rename(folder / _MODEL)
    remove_folder(work)
    return training


def go_back(folder: Path) -> None:
    """Delete the model in use. The one before it, if there is one, takes its place."""
    remove_folder(folder / _MODEL)
    if (folder / _EARLIER).exists():
        (folder / _EARLIER).rename(folder / _MODEL)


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
        course.standard,
        lines,
        course.twins,
        adapter,
        progress,
        course.epochs,
        learning_rate=_ONWARD_RATE if course.start else _FIRST_RATE,
        start=course.start,
        checkpoint=checkpoint,
        gpu=True,
    )
    return adapter


def _right(exam: Exam, calibration: Calibration) -> int:
    """A generated line shares cells and words with its neighbours, so it is asked in harder forms too."""
    random, columns = Random(0), exam.column_texts[: exam.held_back]
    bare = [replace(column, cells=()) for column in columns]
    clipped = [replace(c, header=" ".join(clip(word, random) for word in c.header.split())) for c in columns]
    retrievals = replace(exam, column_texts=[*columns, *bare, *clipped]).retrieve(calibration)
    return sum(map(is_right, retrievals, exam.answers[: exam.held_back] * _FORMS))
