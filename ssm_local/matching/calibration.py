"""The few fitted numbers that turn evidence into scores, and scores into a confidence."""

from dataclasses import dataclass
from functools import cache

import msgspec

from ssm_local.core.folders import SHIPPED_MODELS

CALIBRATIONS = SHIPPED_MODELS / "calibration"
GDC_WEIGHTS, OTHER_WEIGHTS, CONVENTION_WEIGHTS = "gdc", "other", "conventions"


@dataclass(frozen=True)
class Calibration:
    weights: dict[str, float]  # Of each kind of evidence for a class.
    none_weights: dict[str, float]  # The same for "no variable".
    table_weights: dict[str, float]  # Of what the column's table tells.
    confidence: list[float]  # Logistic weights of `decide.confidence_inputs`.
    matched_from: float = 0.98  # Confidence.
    no_match_from: float = 0.8  # The share of "no variable".


@cache
def shipped_calibration(name: str) -> Calibration:
    return msgspec.json.decode((CALIBRATIONS / f"{name}.json").read_bytes(), type=Calibration)


@dataclass(frozen=True)
class VoteWeight:
    """How far a language model's vote counts."""

    retrieval: float  # The weight left to retrieval's scores.
    vote: float
    none_bias: float

    @property
    def share(self) -> float:
        return self.vote / (self.vote + self.retrieval)
