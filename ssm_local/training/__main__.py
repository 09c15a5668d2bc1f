"""Rebuilds what `models/` ships: `python -m ssm_local.training STEP...`. `./just train` runs every step."""

import json
import sys
import time
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from random import Random

import click
import numpy as np

from ssm_local.core.files import write_text
from ssm_local.install import parts, sources
from ssm_local.install.build_dictionary import read_snapshot
from ssm_local.install.fetch import fetch
from ssm_local.install.setup import set_up
from ssm_local.matching.calibration import (
    CALIBRATIONS,
    CONVENTION_WEIGHTS,
    GDC_WEIGHTS,
    OTHER_WEIGHTS,
    Calibration,
)
from ssm_local.matching.classes import classes_of
from ssm_local.matching.column_text import serialize, text_of_example
from ssm_local.matching.index import Index
from ssm_local.matching.retrieve import Retriever
from ssm_local.matching.select import Selector
from ssm_local.meaning.knowledge import CONVENTIONS, Knowledge
from ssm_local.meaning.studies import Study, read_studies
from ssm_local.runtime.encoder import PROJECTION, OnnxEncoder, RememberingEncoder
from ssm_local.standards.corpus import Example, read_corpus, read_twins
from ssm_local.standards.profiling import with_profile
from ssm_local.standards.standard import Standard
from ssm_local.store.own_models import MeasuredModel
from ssm_local.training.calibrate import calibrate
from ssm_local.training.exams import Exam, convention_exams, gdc_exam, mock_exams
from ssm_local.training.lessons import from_corpus, from_knowledge
from ssm_local.training.measure import measure
from ssm_local.training.projection import fit_projection

_STARTED = time.monotonic()
_PROJECTED_FROM = 6000  # Texts.
_CORRECTIONS = {"same_spelling": 2.0, "rivals": 1.5, "shape": 0.2}  # Chosen on the development tables.


@click.group(chain=True)
def steps() -> None:
    """Rebuild the shipped adapters and calibration."""


@steps.command()
@click.option("--base", default=sources.ENCODER_BASE, help="A name in models/sources.json.")
@click.option("--output", type=Path, default=parts.ENCODER_ADAPTER)
def encoder(base: str, output: Path) -> None:
    """Fine-tune the encoder: on the corpus, and then on everything."""
    from ssm_local.training.encoder import train_encoder

    weights, taught = fetch(base, _log), (_standard(), _training_lines(), read_twins(parts.CORPUS))
    train_encoder(weights, from_corpus(*taught, epochs=6), output, _log)
    everything = from_knowledge(Knowledge.shipped().without_held_back(), _conventions(), *taught, epochs=3)
    train_encoder(weights, everything, output, _log, learning_rate=6e-4, start=output)


@steps.command()
def projection() -> None:
    """Fit the projection that shortens the encoder's vectors."""
    set_up([parts.ENCODER], _log)
    known = classes_of(_standard(), _training_lines(), {}, is_gdc=True)
    texts = [serialize(entry.text) for each in known.classes for entry in each.entries if entry.is_embedded]
    texts += [serialize(text_of_example(column)) for table in _conventions() for column in table.columns]
    whole = OnnxEncoder(parts.ENCODER.folder, projection=None)
    np.save(
        PROJECTION, fit_projection(whole, Random(0).sample(texts, _PROJECTED_FROM), _log).astype(np.float16)
    )


@steps.command()
def calibration() -> None:
    """Fit the evidence weights and the confidence: for the GDC, for any standard, and for conventions."""
    fitted = _for_real_tables(calibrate([_exam()], _log))
    gdc = _exam().with_calibration(fitted)
    mocks = [*mock_exams(gdc, _log), *convention_exams(gdc, taught=False)]
    for name, exams in {
        GDC_WEIGHTS: [gdc],
        OTHER_WEIGHTS: mocks,
        CONVENTION_WEIGHTS: [*convention_exams(gdc, taught=True)],
    }.items():
        weights = fitted if name == GDC_WEIGHTS else calibrate(exams, _log)
        _write_json(asdict(weights), CALIBRATIONS / f"{name}.json")
        right = sum(exam.with_calibration(weights).count_right() for exam in exams)
        print(f"{name}: {right} of {sum(len(exam.questions) for exam in exams)} held-back columns are right.")


@steps.command()
@click.option("--output", type=Path, default=parts.SELECTOR_ADAPTER)
def selector(output: Path) -> None:
    """Fine-tune the language model: to name the GDC's variables, and then to describe any column."""
    from ssm_local.training.selector import describing_lines, naming_lines, train_selector

    base = fetch(sources.SELECTOR_BASE, _log)
    train_selector(base, naming_lines(_standard(), _training_lines()), output, _log)
    lines = describing_lines(Knowledge.shipped().without_held_back(), _conventions())
    train_selector(base, lines, output, _log, learning_rate=5e-4, start=output)


@steps.command()
def say() -> None:
    """Set how far the tuned language model's vote counts, on the GDC and on other standards."""
    from ssm_local.runtime.gguf_model import GgufModel

    set_up([parts.LANGUAGE_MODEL, parts.SELECTOR], _log)
    model = GgufModel(parts.LANGUAGE_MODEL.folder / parts.GGUF, parts.SELECTOR.folder / parts.GGUF)
    mocks = [*mock_exams(_exam(), _log), *convention_exams(_exam(), taught=False)]
    measured = {
        name: asdict(
            MeasuredModel(
                "", *measure(Selector("", model, True, knows_names=name == GDC_WEIGHTS), exams, _log)
            )
        )
        for name, exams in {GDC_WEIGHTS: [_exam()], OTHER_WEIGHTS: mocks}.items()
    }
    _write_json(measured, parts.SELECTOR_SAY)
    print(measured)


def _for_real_tables(fitted: Calibration) -> Calibration:
    """Real tables repeat known headers and variables more than invented ones, and have truer cells."""

    def corrected(weights: dict[str, float]) -> dict[str, float]:
        return {kind: round(weight + _CORRECTIONS.get(kind, 0), 4) for kind, weight in weights.items()}

    return replace(
        fitted,
        weights=corrected(fitted.weights),
        none_weights=corrected(fitted.none_weights),
        table_weights=corrected(fitted.table_weights),
    )


def _standard() -> Standard:
    """The pinned snapshot, in whose names the corpus is written."""
    set_up([parts.DICTIONARY], _log)
    return with_profile(read_snapshot(parts.DICTIONARY.folder), "gdc")


def _training_lines() -> list[Example]:
    return [example for example in read_corpus(parts.CORPUS) if not example.held_back]


def _conventions() -> list[Study]:
    return [table for table in read_studies(*sorted(CONVENTIONS.glob("*.txt"))) if not table.held_back]


@cache
def _exam() -> Exam:
    set_up([parts.DICTIONARY, parts.ENCODER, parts.INDEX], _log)
    shipped = Retriever.of(
        Index.load(parts.INDEX.folder), RememberingEncoder(OnnxEncoder(parts.ENCODER.folder))
    )
    return gdc_exam(_standard(), read_corpus(parts.CORPUS), read_twins(parts.CORPUS), shipped, _log)


def _write_json(content: object, path: Path) -> None:
    write_text(path, json.dumps(content, indent=2) + "\n")


def _log(step: str, done: int, total: int) -> None:
    if total and done % max(1, total // 20) == 0:
        print(f"{time.monotonic() - _STARTED:5.0f} s  {step}: {done} of {total}", file=sys.stderr)


if __name__ == "__main__":
    steps()
