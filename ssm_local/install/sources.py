"""The downloads that the runtime files are built from, pinned in `models/sources.json`."""

import json
from dataclasses import dataclass
from pathlib import Path

from ssm_local.core.files import sha256
from ssm_local.core.folders import SHIPPED_MODELS, data_folder

DICTIONARY = "dictionary"
ENCODER_BASE = "all-distilroberta-v1"
SELECTOR_BASE = "SmolLM2-360M-Instruct"
LARGE_GENERATOR = "SmolLM2-1.7B-Instruct"


@dataclass(frozen=True)
class Source:
    name: str
    files: dict[str, str]  # Each file's SHA-256.
    repository: str = ""  # On the model hub.
    revision: str = ""
    requirement: str = ""  # On the package index.
    version: str = ""

    @property
    def folder(self) -> Path:
        return data_folder() / "downloads" / self.name

    def unverified(self) -> list[str]:
        """The files that are absent, or differ from their pinned hash."""
        return [
            name
            for name, pinned in self.files.items()
            if not (self.folder / name).is_file() or sha256(self.folder / name) != pinned
        ]


def source(name: str) -> Source:
    return Source(name, **json.loads((SHIPPED_MODELS / "sources.json").read_bytes())[name])
