"""Fits the calibration for standards that have none, on mock standards cut from the GDC and its corpus.

A mock is a table of held-back lines or a part of the bare dictionary. Other held-back lines are matched to
it, and half have no counterpart there. Some mocks have a corpus. Some get no bridge, as for a field that the
GDC does not cover.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from random import Random

import numpy as np

from ssm_local.core.progress import Progress, silent
from ssm_local.core.text import letters
from ssm_local.matching.calibration import Calibration
from ssm_local.matching.column_text import text_of_example
from ssm_local.matching.details import Bridge
from ssm_local.matching.index import build_index
from ssm_local.runtime.encoder import Encoder
from ssm_local.standards.corpus import NONE, Example
from ssm_local.standards.standard import Standard, Variable
from ssm_local.training.calibrate import ABSENT, RIVALS, Exam, choices, fit_confidence, with_weights
from ssm_local.training.fit import fit_choice

_MOCKS = 90
_COLUMNS = 80  # Matched to each mock.
_SIZES = (12, 30, 60, 120, 250)
_NAMESAKES = 4
_RIDGE = 10.0
# Taken off the confidence's log-odds, since our models know a mock's variables better than a user's.
_MARGIN = 1.0


def mock_exams(
    gdc: Standard,
    examples: Sequence[Example],
    twins: Mapping[str, str],
    encoder: Encoder,
    bridge: Bridge,
    progress: Progress,
) -> Iterator[Exam]:
    """`bridge` must not know the held-back lines."""
    random = Random(0)
    lines = [line for line in examples if line.held_back]
    trained = [line for line in examples if not line.held_back and line.variable != NONE]

    def twin(line: Example) -> str:
        return twins.get(line.variable, line.variable)

    for number in range(_MOCKS):
        progress("Mocking standards", number, _MOCKS)
        random.shuffle(lines)
        size = random.choice(_SIZES)
        # Drawn by their lines, so that the common variables come up most, as they do in real tables.
        chosen = {
            _mock_variable(line, gdc, as_table=number % 2 > 0): line for line in _distinct(lines[:size])
        }
        meant = {variable.name: twin(line) for variable, line in chosen.items() if line.variable != NONE}
        present = set(meant.values())
        with_one = [line for line in lines[size:] if twin(line) in present]
        without = [line for line in lines[size:] if twin(line) not in present]
        columns = with_one[: _COLUMNS // 2]
        columns += without[: len(columns)]
        # Tables often share a header, over other cells.
        names = {group: name for name, group in meant.items()}
        columns += [replace(line, header=names[twin(line)]) for line in with_one[-_NAMESAKES:]]
        corpus = random.sample(trained, len(trained) // 3) if number % 6 == 0 else []
        crossing = bridge if number % 5 < 3 else None
        yield Exam(
            build_index(Standard("mock", "", tuple(chosen)), corpus, meant, encoder, bridge=crossing),
            encoder,
            [text_of_example(line) for line in columns],
            [twin(line) if twin(line) in present else NONE for line in columns],
            np.ones(len(columns)),
            len(columns),
            crossing,
        )


def fit_generic(exams: Sequence[Exam]) -> Calibration:
    kinds = [kind for kind in next(exams[0].evidence()).kinds if kind != "size"]
    blank = Calibration(dict.fromkeys(kinds, 0), {"size": 0, "bias": 0}, [])
    padded = []
    for exam in exams:
        inputs, right = choices(exam, blank, silent)
        gap = ((0, 0), (RIVALS + 1 - right.shape[1], 0))
        offset = np.pad(np.zeros(right.shape), gap, constant_values=ABSENT)
        padded.append((np.pad(inputs, (*gap, (0, 0))), np.pad(right, gap), offset))
    inputs, right, offset = map(np.concatenate, zip(*padded, strict=True))
    importance = np.ones(len(right))
    weighed = with_weights(blank, fit_choice(inputs, right, importance, _RIDGE, offset))
    retrievals = [retrieval for exam in exams for retrieval in exam.retrieve(weighed)]
    answers = [answer for exam in exams for answer in exam.answers]
    bias, *slopes = fit_confidence(retrievals, answers, importance)
    return replace(weighed, confidence=[round(bias - _MARGIN, 4), *slopes])


def _distinct(lines: Sequence[Example]) -> list[Example]:
    """One line for each header and for each variable."""
    distinct = {letters(line.header): line for line in lines}.values()
    return list({line.header if line.variable == NONE else line.variable: line for line in distinct}.values())


def _mock_variable(line: Example, gdc: Standard, *, as_table: bool) -> Variable:
    if as_table or line.variable == NONE:
        return Variable("", line.header, example_cells=line.cells)
    return replace(gdc.by_name[line.variable], node="")
