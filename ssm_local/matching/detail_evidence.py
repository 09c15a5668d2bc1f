"""The further kinds of evidence that an index with details gives."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ssm_local.core.progress import silent
from ssm_local.matching.details import ANY_VARIABLE, Bridge, Details, meaning_text, name_text, prose_stems
from ssm_local.matching.postings import Bag
from ssm_local.matching.sketch import Sketch
from ssm_local.runtime.encoder import Encoder

Scores = NDArray[np.float64]

_FAINT = 0.003  # A chance of being the same GDC variable that says nothing.


def detail_evidence(
    sketches: Sequence[Sketch], details: Details, encoder: Encoder, bridge: Bridge | None
) -> Iterator[dict[str, Scores]]:
    """For each column, one score a slot for each kind."""
    size = len(details.nodes)
    crowd = np.append(np.zeros(size), np.log(size))  # The more variables, the likelier a chance resemblance.
    names = encoder.embed([name_text(sketch) for sketch in sketches])
    meanings = encoder.embed([meaning_text(sketch) for sketch in sketches])
    bridged = bridge(sketches, silent) if bridge else [{}] * len(sketches)
    for sketch, name, meaning, shares in zip(sketches, names, meanings, bridged, strict=True):
        kinds = {
            "name": np.vecdot(details.names, name),
            "meaning": np.vecdot(details.meanings, meaning),
            "prose_words": details.prose_stems.cosine(prose_stems(sketch), size),
            **_across_bridge(shares, details),
        }
        yield {kind: np.append(scores, 0.0) for kind, scores in kinds.items()} | {"size": crowd}


def _across_bridge(shares: Bag, details: Details) -> dict[str, Scores]:
    size = len(details.nodes)
    both = details.bridged.dot({ANY_VARIABLE: shares.get(ANY_VARIABLE, 0)}, size)
    same = details.bridged.dot({**shares, ANY_VARIABLE: 0}, size)
    return {"same_in_gdc": same, "akin_in_gdc": np.log1p(same / _FAINT), "apart_in_gdc": both - same}
