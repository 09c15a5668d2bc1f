"""The few fitted numbers that turn evidence into scores, and scores into a confidence."""

import json
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Calibration:
    weights: dict[str, float]  # Of each kind of evidence for a variable.
    none_weights: dict[str, float]  # The same for "no variable", with a `bias`.
    confidence: list[float]  # Logistic weights of `decide.confidence_inputs`.

    @property
    def is_gdc(self) -> bool:
        """Whether it is the GDC's own, which alone weighs no details."""
        return "meaning" not in self.weights

    @classmethod
    def load(cls, path: Path) -> "Calibration":
        return cls(**json.loads(path.read_bytes()))


@dataclass(frozen=True)
class VoteWeight:
    """How far a language model's vote counts."""

    retrieval: float  # The weight left to retrieval's scores.
    vote: float
    none_bias: float
    confidence: list[float]  # Replaces the calibration's, for the columns that the model voted on.

    @property
    def share(self) -> float:
        return self.vote / (self.vote + self.retrieval)
