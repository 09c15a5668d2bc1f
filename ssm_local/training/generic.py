"""Fits the calibration for standards that have none, on mock standards cut from the GDC and its corpus.

A mock is a table of held-back lines or a part of the bare dictionary. Other held-back lines are matched to
it, and half have no counterpart there. Some mocks get no bridge, as for a field that the GDC does not cover.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from random import Random

import numpy as np

from ssm_local.core.progress import Progress, silent
from ssm_local.core.text import letters
from ssm_local.matching.calibration import Calibration
from ssm_local.matching.details import Bridge
from ssm_local.matching.index import build_index
from ssm_local.matching.sketch import sketch_example
from ssm_local.runtime.encoder import Encoder, Vectors
from ssm_local.standards.corpus import NONE, Example
from ssm_local.standards.standard import Standard, Variable
from ssm_local.training.calibrate import ABSENT, RIVALS, Exam, choices, fit_confidence, with_weights
from ssm_local.training.fit import fit_choice

_MOCKS = 60
_COLUMNS = 80  # Matched to each mock.
_SIZES = (12, 30, 60, 120, 250)
_RIDGE = 10.0
_UNWEIGHED = ("examples", "size")


class RememberingEncoder:
    """Embeds each text once."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._known: dict[str, Vectors] = {}

    def embed(self, texts: Sequence[str]) -> Vectors:
        if new := [text for text in texts if text not in self._known]:
            self._known.update(zip(new, self._encoder.embed(new), strict=True))
        return np.array([self._known[text] for text in texts])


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
    for number in range(_MOCKS):
        progress("Mocking standards", number, _MOCKS)
        random.shuffle(lines)
        size = random.choice(_SIZES)
        # Drawn by their lines, so that the common variables come up most, as they do in real tables.
        chosen = _one_of_each(lines[:size], twins)
        variables = [_mock_variable(line, gdc, as_table=number % 3 > 0) for line in chosen]
        standard = Standard("mock", "", tuple(variables))
        meant = {
            v.name: twins.get(line.variable, line.variable) for v, line in zip(variables, chosen, strict=True)
        }
        meant = {name: twin for name, twin in meant.items() if twin != NONE}
        present = set(meant.values())
        with_one = [line for line in lines[size:] if twins.get(line.variable, line.variable) in present]
        without = [line for line in lines[size:] if twins.get(line.variable, line.variable) not in present]
        columns = with_one[: _COLUMNS // 2]
        columns += without[: len(columns)]
        # Tables often share a header, over other cells.
        headers = {
            line.variable: v.name for v, line in zip(variables, chosen, strict=True) if v.name in meant
        }
        columns += [
            replace(line, header=headers[line.variable]) for line in with_one[-4:] if line.variable in headers
        ]
        crossing = bridge if number % 5 < 3 else None
        answers = [twins.get(line.variable, line.variable) for line in columns]
        yield Exam(
            build_index(standard, [], meant, encoder, bridge=crossing),
            encoder,
            [sketch_example(line) for line in columns],
            [answer if answer in present else NONE for answer in answers],
            np.ones(len(columns)),
            len(columns),
            crossing,
        )


def fit_generic(exams: Sequence[Exam]) -> Calibration:
    kinds = [kind for kind in next(exams[0].evidence()).kinds if kind not in _UNWEIGHED]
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
    return replace(weighed, confidence=fit_confidence(retrievals, answers, importance))


def _one_of_each(lines: Sequence[Example], twins: Mapping[str, str]) -> list[Example]:
    """One line for each header and for each variable."""
    distinct = {letters(line.header): line for line in lines}.values()
    return list({line.header if line.variable == NONE else line.variable: line for line in distinct}.values())


def _mock_variable(line: Example, gdc: Standard, *, as_table: bool) -> Variable:
    if as_table or line.variable == NONE:
        return Variable("", line.header, example_cells=line.cells)
    return replace(gdc.by_name[line.variable], node="")
