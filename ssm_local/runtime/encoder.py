"""Text to unit vectors, with a RoBERTa in ONNX."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ssm_local.core.errors import NotSetUpError
from ssm_local.core.folders import SHIPPED_MODELS
from ssm_local.core.progress import Progress
from ssm_local.core.windows import WINDOWS

Vectors = NDArray[np.float32]

GRAPH = "encoder.onnx"
TOKENIZER = "tokenizer.json"
WEIGHTS = "weights.bin"
MAX_TOKENS = 128
_TEXTS_A_REPORT = 128
_RECENT_TEXTS = 512  # The catalogue asks again for the columns that were just embedded.
PROJECTION = SHIPPED_MODELS / "adapters" / "projection.npy"


class Encoder(Protocol):
    def embed(self, texts: Sequence[str]) -> Vectors:
        """One unit vector for each text. A text's vector does not depend on the others."""


def unit(vectors: Vectors) -> Vectors:
    """Each vector at length 1, unless it is all zeros."""
    scaled: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled


def embed_all(encoder: Encoder, texts: Sequence[str], step: str, progress: Progress) -> Vectors:
    """`encoder.embed`, reporting progress on the way."""
    parts = []
    for start in range(0, len(texts) or 1, _TEXTS_A_REPORT):
        progress(step, start, len(texts))
        parts.append(encoder.embed(texts[start : start + _TEXTS_A_REPORT]))
    return np.concatenate(parts)


class RememberingEncoder:
    """Embeds each text once."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._known: dict[str, Vectors] = {}

    def embed(self, texts: Sequence[str]) -> Vectors:
        if new := [text for text in texts if text not in self._known]:
            self._known.update(zip(new, self._encoder.embed(new), strict=True))
        return np.array([self._known[text] for text in texts])


class LazyEncoder:
    """Loads the encoder when a text first needs it."""

    def __init__(self, load: Callable[[], Encoder]) -> None:
        self._load = load

    def embed(self, texts: Sequence[str]) -> Vectors:
        return self._load().embed(texts)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class OnnxEncoder:
    def __init__(self, folder: Path, projection: Path | None = PROJECTION) -> None:
        """The projection keeps the directions in which columns differ, and so makes the vectors short."""
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        try:
            if WINDOWS:  # There a mapped file cannot be replaced, as training does.
                weights = np.fromfile(folder / WEIGHTS, np.uint8)
                options.add_external_initializers_from_files_in_memory([WEIGHTS], [weights], [len(weights)])
            self._session = onnxruntime.InferenceSession(
                folder / GRAPH, options, providers=["CPUExecutionProvider"], enable_fallback=0
            )
            self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        except Exception:  # Neither library has a base class for its errors.
            raise NotSetUpError(f"The encoder in {folder} is damaged. Run `ssm-local setup`.") from None
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        width = self._session.get_outputs()[0].shape[-1]
        self._projection = (np.load(projection) if projection else np.eye(width)).astype(np.float32)
        self._embed_recent = lru_cache(_RECENT_TEXTS)(self._embed_one)

    def embed(self, texts: Sequence[str]) -> Vectors:
        # One text a run: int8 scales are chosen per run, so batch-mates would change each other's vectors.
        distinct = list(dict.fromkeys(texts))
        with ThreadPoolExecutor(cores()) as pool:
            vectors = dict(zip(distinct, pool.map(self._embed_recent, distinct), strict=True))
        return np.array([vectors[text] for text in texts], np.float32).reshape(
            len(texts), len(self._projection)
        )

    def _embed_one(self, text: str) -> Vectors:
        tokens = np.array([self._tokenizer.encode(text).ids], np.int64)
        (states,) = self._session.run(None, {"input_ids": tokens, "attention_mask": np.ones_like(tokens)})
        return unit(np.vecdot(self._projection, states[0].mean(axis=0)))
