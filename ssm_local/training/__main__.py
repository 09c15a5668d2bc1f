"""Rebuilds what `models/` ships: `python -m ssm_local.training STEP...`. `./just train` runs every step."""

import json
import sys
import time
from dataclasses import asdict
from pathlib import Path

import click

from ssm_local.core.files import write_text
from ssm_local.install import parts, sources
from ssm_local.install.build_dictionary import read_dictionary
from ssm_local.install.fetch import fetch
from ssm_local.install.setup import set_up
from ssm_local.matching.bridge import GdcBridge
from ssm_local.matching.calibration import Calibration
from ssm_local.matching.select import Selector
from ssm_local.runtime.encoder import OnnxEncoder, RememberingEncoder
from ssm_local.standards.corpus import Example, read_corpus, read_twins
from ssm_local.standards.standard import Standard
from ssm_local.store.own_models import MeasuredModel
from ssm_local.training.calibrate import Exam, calibrate, count_right, prepare_exam
from ssm_local.training.generic import fit_generic, mock_exams
from ssm_local.training.measure import measure

_STARTED = time.monotonic()


@click.group(chain=True)
def steps() -> None:
    """Rebuild the shipped adapters and calibration."""


@steps.command()
@click.option("--base", default=sources.ENCODER_BASE, help="A name in models/sources.json.")
@click.option("--output", type=Path, default=parts.ENCODER_ADAPTER)
@click.option("--augmentation", type=click.Choice(["corpus", "rows"]), default="corpus")
def encoder(base: str, output: Path, augmentation: str) -> None:
    """Fine-tune the encoder."""
    from ssm_local.training.encoder import Augmentation, train_encoder

    course = fetch(base, _log), _standard(), _training_lines(), read_twins(parts.CORPUS)
    train_encoder(*course, output, _log, augmentation=Augmentation(augmentation))


@steps.command()
def calibration() -> None:
    """Fit the evidence weights and the confidence."""
    exam = _exam()
    fitted = calibrate(exam, _log)
    _write_json(asdict(fitted), parts.CALIBRATION)
    print(f"{count_right(exam, fitted)} of {exam.held_back} held-back columns are right.")


@steps.command()
def calibration_other() -> None:
    """Fit the same for standards that have no calibration of their own."""
    exam = _exam()
    model = exam.encoder
    bridge = GdcBridge(exam.index, model, Calibration.load(parts.CALIBRATION))
    mocks = mock_exams(_standard(), read_corpus(parts.CORPUS), read_twins(parts.CORPUS), model, bridge, _log)
    _write_json(asdict(fit_generic(list(mocks))), parts.OTHER_CALIBRATION)


@steps.command()
@click.option("--output", type=Path, default=parts.SELECTOR_ADAPTER)
def selector(output: Path) -> None:
    """Fine-tune the language model."""
    from ssm_local.training.selector import train_selector

    train_selector(fetch(sources.SELECTOR_BASE, _log), _standard(), _training_lines(), output, _log)


@steps.command()
def say() -> None:
    """Set how far the tuned language model's vote counts."""
    from ssm_local.runtime.gguf_model import GgufModel

    set_up([parts.LANGUAGE_MODEL, parts.SELECTOR], _log)
    model = GgufModel(parts.LANGUAGE_MODEL.folder / parts.GGUF, parts.SELECTOR.folder / parts.GGUF)
    measured = measure(Selector("", model, tuned=True), _exam(), Calibration.load(parts.CALIBRATION), _log)
    _write_json(asdict(MeasuredModel("", *measured)), parts.SELECTOR_SAY)
    print(measured[0])


def _standard() -> Standard:
    set_up([parts.DICTIONARY], _log)
    return read_dictionary(parts.DICTIONARY.folder)


def _training_lines() -> list[Example]:
    return [example for example in read_corpus(parts.CORPUS) if not example.held_back]


def _exam() -> Exam:
    set_up([parts.ENCODER], _log)
    model = RememberingEncoder(OnnxEncoder(parts.ENCODER.folder))
    return prepare_exam(_standard(), read_corpus(parts.CORPUS), read_twins(parts.CORPUS), model, _log)


def _write_json(content: object, path: Path) -> None:
    write_text(path, json.dumps(content, indent=2) + "\n")


def _log(step: str, done: int, total: int) -> None:
    if total and done % max(1, total // 20) == 0:
        print(f"{time.monotonic() - _STARTED:5.0f} s  {step}: {done} of {total}", file=sys.stderr)


steps()
