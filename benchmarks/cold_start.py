"""The cold start: the GDC as a plain dictionary, with the untuned encoder and none of our corpus or adapters.

    python benchmarks/cold_start.py BENCH WORK [--generator large]

It reports P@1 on the tables in BENCH before `train`, with the generated corpus alone, and after `train`.
WORK keeps the corpus and the model, and an interrupted run goes on from there.
"""

import argparse
import csv
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ssm_local.api.resources import load_standard
from ssm_local.api.training import proposals_for
from ssm_local.core.files import atomic_folder
from ssm_local.core.progress import silent
from ssm_local.core.status import Status
from ssm_local.evaluation.gold import read_labelled
from ssm_local.install import parts, sources
from ssm_local.install.build_encoder import build_encoder
from ssm_local.install.fetch import fetch
from ssm_local.matching.calibration import Calibration
from ssm_local.matching.column_text import ColumnText, text_of_column
from ssm_local.matching.decide import decide
from ssm_local.matching.index import build_index
from ssm_local.matching.retrieve import retrieve
from ssm_local.runtime.encoder import Encoder, OnnxEncoder, RememberingEncoder
from ssm_local.standards.corpus import Example, read_corpus
from ssm_local.standards.formats.detect import read_standard
from ssm_local.standards.standard import Standard, Variable
from ssm_local.store.own_models import DEFAULT
from ssm_local.tables.table import ColumnKey
from ssm_local.training.augment import lacking, write_corpus
from ssm_local.training.own_model import Course, train_model

Questions = dict[str, list[tuple[ColumnText, set[str]]]]  # Columns with their acceptable variables, by group.


def plain_dictionary(variables: Sequence[Variable], work: Path) -> Standard:
    with (work / "dictionary.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(("name", "description", "type", "values"))
        for variable in variables:
            values = " | ".join(value.value for value in variable.values)
            writer.writerow((variable.name, variable.description, variable.type, values))
    return read_standard(work / "dictionary.csv")


def untuned_encoder(work: Path) -> Encoder:
    if not (work / "untuned").exists():
        with atomic_folder(work / "untuned") as scratch:
            build_encoder(fetch(sources.ENCODER_BASE, silent), None, scratch)
    return RememberingEncoder(OnnxEncoder(work / "untuned"))


def trained(
    standard: Standard, corpus: list[Example], encoder: Encoder, work: Path
) -> tuple[Encoder, Calibration]:
    """What `train` leaves in use."""
    generic = Calibration.load(parts.OTHER_CALIBRATION)
    course = Course(standard, corpus, fetch(sources.ENCODER_BASE, silent), {}, generic=generic)
    training = train_model(course, encoder, generic, work, silent)
    print(training)
    if not training.is_better:
        return encoder, generic
    return OnnxEncoder(work / "model" / "encoder"), Calibration.load(work / "model" / "calibration.json")


def read_questions(bench: Path) -> Questions:
    questions: Questions = defaultdict(list)
    for table in read_labelled(bench, load_standard()):
        group = "CPTAC" if table.name.startswith("cptac") else "others"
        questions[group] += [(text_of_column(p), set(table.gold[p.column.key])) for p in table.profiles]
    return questions


def score(
    questions: Questions,
    standard: Standard,
    corpus: list[Example],
    encoder: Encoder,
    calibration: Calibration,
) -> str:
    index, figures, accepted = build_index(standard, corpus, {}, encoder), [], []
    for group, columns in questions.items():
        right = []
        found = retrieve([column_text for column_text, _ in columns], index, encoder, calibration, 64)
        for retrieval, (_, gold) in zip(found, columns, strict=True):
            match = decide(ColumnKey(""), retrieval, calibration.confidence, 1)
            right.append(match.candidates[0].target in gold)
            if match.status == Status.MATCHED:
                accepted.append(right[-1])
        answerable = sum(bool(gold) for _, gold in columns)
        figures.append(f"{group} {sum(right) / answerable:.3f} of {answerable}")
    return f"P@1: {', '.join(figures)}. Matched: {sum(accepted)} right of {len(accepted)}."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--generator", default=DEFAULT)
    arguments = parser.parse_args()
    work, folder = arguments.work, arguments.work / "corpus"
    folder.mkdir(parents=True, exist_ok=True)

    standard = plain_dictionary(list(load_standard().by_name.values()), work)
    questions, encoder = read_questions(arguments.bench), untuned_encoder(work)
    generic = Calibration.load(parts.OTHER_CALIBRATION)
    print("Before.", score(questions, standard, [], encoder, generic), flush=True)

    started, variables = time.monotonic(), lacking(standard, [], folder)
    proposals = proposals_for(variables, arguments.generator, silent)
    write_corpus(standard, proposals, len(variables), folder, silent)
    corpus = read_corpus(folder)
    print(f"Augmenting took {time.monotonic() - started:.0f} s. The corpus has {len(corpus)} lines.")
    print("Corpus alone.", score(questions, standard, corpus, encoder, generic), flush=True)

    started = time.monotonic()
    model = trained(standard, corpus, encoder, work)
    print(f"Training took {time.monotonic() - started:.0f} s.")
    print("After.", score(questions, standard, corpus, *model))


if __name__ == "__main__":
    main()
