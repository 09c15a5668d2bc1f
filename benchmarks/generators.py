"""Compares the generators of `augment` on a part of the GDC, given as in `cold_start.py`.

    python benchmarks/generators.py WORK [--generators rules default large]

The questions are the shipped corpus's lines for those variables, which nothing here indexes or trains on.
"""

import argparse
import math
import time
from pathlib import Path

from cold_start import plain_dictionary, score, trained, untuned_encoder

from ssm_local.api.resources import load_examples, load_standard
from ssm_local.api.training import LARGE, RULES, proposals_for
from ssm_local.core.progress import silent
from ssm_local.install import parts
from ssm_local.matching.calibration import Calibration
from ssm_local.matching.column_text import text_of_example
from ssm_local.standards.corpus import read_corpus
from ssm_local.store.own_models import DEFAULT
from ssm_local.training.augment import GENERATED, write_corpus

NODES = ("case", "demographic", "exposure", "family_history")
QUESTIONS = 600


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--generators", nargs="+", default=[RULES, DEFAULT, LARGE])
    arguments = parser.parse_args()
    work = arguments.work
    work.mkdir(parents=True, exist_ok=True)

    standard = plain_dictionary([v for v in load_standard().by_name.values() if v.node in NODES], work)
    lines = [line for line in load_examples() if line.variable in standard.matchable]
    asked = lines[:: math.ceil(len(lines) / QUESTIONS)]
    questions = {"corpus lines": [(text_of_example(line), {line.variable}) for line in asked]}
    encoder, generic = untuned_encoder(work), Calibration.load(parts.OTHER_CALIBRATION)
    print(
        f"{len(standard.variables)} variables. No corpus.", score(questions, standard, [], encoder, generic)
    )
    for generator in arguments.generators:
        started = time.monotonic()
        proposals = list(proposals_for(standard.variables, generator, silent))
        print(f"{generator}: {(time.monotonic() - started) / len(proposals):.2f} s a variable")
        (work / GENERATED).unlink(missing_ok=True)
        write_corpus(standard, proposals, len(proposals), work, silent)
        corpus = read_corpus(work)
        print(f"  {len(corpus)} lines.", score(questions, standard, corpus, encoder, generic))
        model = trained(standard, corpus, encoder, work)
        print("  Trained.", score(questions, standard, corpus, *model), flush=True)


if __name__ == "__main__":
    main()
