"""The further kinds of evidence that an index with details gives."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ssm_local.core.progress import silent
from ssm_local.matching.column_text import ColumnText
from ssm_local.matching.details import ANY_VARIABLE, Bridge, Details, meaning_text
from ssm_local.runtime.encoder import Encoder
from ssm_local.runtime.search import cosines

_SMALLEST_FITTED = 10  # Variables.
_FAINT = 0.003  # A chance of being the same GDC variable that says nothing.


def detail_evidence(
    column_texts: Sequence[ColumnText], details: Details, encoder: Encoder, bridge: Bridge | None
) -> Iterator[dict[str, NDArray[np.float64]]]:
    """For each column, one score a slot for each kind."""
    size = len(details.nodes)
    # The more variables, the likelier a chance resemblance.
    crowd = np.append(np.zeros(size), np.log(max(size, _SMALLEST_FITTED)))
    meanings = cosines(
        details.meanings, encoder.embed([meaning_text(column_text) for column_text in column_texts])
    )
    bridged = bridge(column_texts, silent) if bridge else [{}] * len(column_texts)
    for meaning, shares in zip(meanings, bridged, strict=True):
        both = details.bridged.dot({ANY_VARIABLE: shares.get(ANY_VARIABLE, 0)}, size + 1)
        same = details.bridged.dot({**shares, ANY_VARIABLE: 0}, size + 1)
        yield {
            "meaning": np.append(meaning, 0.0),
            "same_in_gdc": same,
            "akin_in_gdc": np.log1p(same / _FAINT),
            "apart_in_gdc": both - same,
            "size": crowd,
        }
