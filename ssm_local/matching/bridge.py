"""Lends what is known of the GDC to another standard.

A column and a variable that are the same GDC variable are likely to be each other, and two that are different
ones are not. Where the GDC knows neither, the bridge says nothing.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ssm_local.core.progress import Progress
from ssm_local.matching.calibration import Calibration
from ssm_local.matching.column_text import ColumnText
from ssm_local.matching.details import ANY_VARIABLE
from ssm_local.matching.index import Index
from ssm_local.matching.postings import Bag
from ssm_local.matching.retrieve import Retrieval, retrieve
from ssm_local.runtime.encoder import Encoder

_OPTIONS = 8
_AT_ONCE = 256


@dataclass(frozen=True)
class GdcBridge:
    index: Index
    encoder: Encoder
    calibration: Calibration

    def __call__(self, column_texts: Sequence[ColumnText], progress: Progress) -> list[Bag]:
        bags: list[Bag] = []
        for start in range(0, len(column_texts), _AT_ONCE):
            progress("Comparing with the GDC", start, len(column_texts))
            chunk = column_texts[start : start + _AT_ONCE]
            bags += map(_shares, retrieve(chunk, self.index, self.encoder, self.calibration, _OPTIONS))
        return bags


def _shares(retrieval: Retrieval) -> Bag:
    shares: dict[str, float] = defaultdict(float)
    for option in retrieval.options:
        shares[option.slot.twin] += math.exp(option.score)
    return {**shares, ANY_VARIABLE: sum(shares.values())}
