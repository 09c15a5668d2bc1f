"""Finds the headers that were written for one variable and have drifted towards another."""

from collections.abc import Callable, Sequence

import numpy as np

from ssm_local.core.progress import Progress
from ssm_local.core.text import letters
from ssm_local.matching.column_text import ColumnText, plain_header
from ssm_local.matching.details import name_text
from ssm_local.runtime.encoder import Encoder, embed_all
from ssm_local.standards.standard import Standard, Variable

Filter = Callable[[Variable, Sequence[str]], list[str]]  # Gives the headers to keep.

MARGIN = 0.2  # By how much a header may be more like another variable than its own.


def drift_filter(standard: Standard, encoder: Encoder, progress: Progress, margin: float = MARGIN) -> Filter:
    variables = list(standard.matchable.values())
    places = {variable.id: place for place, variable in enumerate(variables)}
    taken = {letters(text) for variable in variables for text in (variable.name, variable.label)}
    names, labels = (
        embed_all(encoder, _texts(headers), "Reading the variables", progress)
        for headers in ([v.name for v in variables], [v.label or v.name for v in variables])
    )

    def keep(variable: Variable, headers: Sequence[str]) -> list[str]:
        others = taken - {letters(variable.name), letters(variable.label)}
        vectors = encoder.embed(_texts(headers))
        likeness = np.maximum(vectors @ names.T, vectors @ labels.T)
        drifts = likeness.max(axis=1) - likeness[:, places[variable.id]]
        return [
            header
            for header, drift in zip(headers, drifts, strict=True)
            if drift <= margin and letters(header) not in others
        ]

    return keep


def _texts(headers: Sequence[str]) -> list[str]:
    return [name_text(ColumnText(plain_header(header), ())) for header in headers]
