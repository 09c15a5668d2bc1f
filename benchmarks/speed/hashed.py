"""`ssm-local` with a hash in place of the encoder, to show cheaply how everything else grows."""

from collections.abc import Sequence
from zlib import crc32

from ssm_local.api import resources
from ssm_local.cli import main


class HashingEncoder:
    def __init__(self) -> None:
        import numpy as np

        from ssm_local.runtime.encoder import unit

        self._vectors = unit(np.random.default_rng(0).standard_normal((4096, 256), np.float32))

    def embed(self, texts: Sequence[str]):
        return self._vectors[[crc32(text.encode()) % len(self._vectors) for text in texts]]


if __name__ == "__main__":
    resources.load_encoder = HashingEncoder
    main()
