"""Reads safetensors weights and LoRA adapters with NumPy alone."""

from pathlib import Path

import ml_dtypes  # noqa: F401  Teaches NumPy bfloat16.
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import load_file

Matrix = NDArray[np.float32]


def read_adapter(path: Path) -> dict[str, tuple[Matrix, Matrix]]:
    """For each adapted weight, `(a, b)` such that the tuned weight is `weight + b @ a`."""
    tensors = {key: tensor.astype(np.float32) for key, tensor in load_file(path).items()}
    keys = sorted({key.rpartition(".")[0] for key in tensors})
    return {key: (tensors[f"{key}.lora_a"], tensors[f"{key}.lora_b"]) for key in keys}


class Weights:
    """A model's weights, read one at a time, with an adapter merged in."""

    def __init__(self, folder: Path, adapter: Path | None = None) -> None:
        self._file = safe_open(folder / "model.safetensors", framework="numpy")
        self._adapter = read_adapter(adapter) if adapter else {}
        # A checkpoint with a task head prefixes the encoder's keys.
        self.keys: dict[str, str] = {key.removeprefix("roberta."): key for key in self._file.keys()}  # noqa: SIM118

    def __getitem__(self, key: str) -> Matrix:
        weight: Matrix = self._file.get_tensor(self.keys[key]).astype(np.float32)
        if key in self._adapter:
            a, b = self._adapter[key]
            weight += b @ a
        return weight
