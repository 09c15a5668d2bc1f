"""Text to unit vectors, with a RoBERTa in ONNX."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


class Encoder(Protocol):
    def embed(self, texts: Sequence[str]) -> Vectors:
        """One unit vector for each text. A text's vector does not depend on the others."""
