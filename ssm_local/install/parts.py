"""The runtime files. A part's folder is named after its inputs, so a stale one is never used."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ssm_local.core.errors import NotSetUpError
from ssm_local.core.files import sha256
from ssm_local.core.folders import SHIPPED_MODELS, data_folder
from ssm_local.install import sources

CORPUS = SHIPPED_MODELS / "corpus"
SELECTOR_SAY = SHIPPED_MODELS / "calibration" / "selector.json"
ENCODER_ADAPTER = SHIPPED_MODELS / "adapters" / "encoder.safetensors"
SELECTOR_ADAPTER = SHIPPED_MODELS / "adapters" / "selector.safetensors"
GGUF = "model.gguf"
_HASHES = "hashes.json"


def runtime_folder() -> Path:
    return data_folder() / "runtime"


@dataclass(frozen=True)
class Part:
    name: str
    revision: int  # Raise it when the code that builds the part gives other files.
    inputs: tuple["str | Path | Part", ...]  # Pinned sources by name, shipped files, and other parts.

    @cached_property
    def version(self) -> str:
        ingredients: list[object] = [self.revision]
        for ingredient in self.inputs:
            if isinstance(ingredient, Part):
                ingredients.append(ingredient.version)
            elif isinstance(ingredient, Path):
                ingredients.append(sha256(ingredient))
            else:
                ingredients.append(sources.source(ingredient).files)
        return hashlib.sha256(json.dumps(ingredients).encode()).hexdigest()[:12]

    @property
    def folder(self) -> Path:
        return runtime_folder() / f"{self.name}-{self.version}"

    def require(self) -> Path:
        if not self.folder.is_dir():
            raise NotSetUpError("The models are not set up for this release. Run `ssm-local setup`.")
        return self.folder

    def is_intact(self) -> bool:
        return is_sealed(self.folder)


def is_sealed(folder: Path) -> bool:
    try:
        return bool(json.loads((folder / _HASHES).read_bytes()) == _hashes(folder))
    except (OSError, ValueError):
        return False


def seal(folder: Path) -> None:
    """Record the hashes of a part that has just been built."""
    (folder / _HASHES).write_text(json.dumps(_hashes(folder)), encoding="utf-8")


def _hashes(folder: Path) -> dict[str, str]:
    return {file.name: sha256(file) for file in folder.iterdir() if file.name != _HASHES}


DICTIONARY = Part("dictionary", 4, (sources.DICTIONARY, SHIPPED_MODELS / "releases" / "gdc.toml"))
ENCODER = Part("encoder", 1, (sources.ENCODER_BASE, ENCODER_ADAPTER))
_INDEXED = (
    "corpus/*.txt",
    "corpus/*.list",
    "concepts/*.txt",
    "studies/*.txt",
    "lexicon/*.txt",
    "adapters/*.npy",
)
INDEX = Part(
    "index", 3, (DICTIONARY, ENCODER, *sorted(f for files in _INDEXED for f in SHIPPED_MODELS.glob(files)))
)
LANGUAGE_MODEL = Part("language-model", 1, (sources.SELECTOR_BASE,))
SELECTOR = Part("selector", 1, (SELECTOR_ADAPTER,))
LARGE_GENERATOR = Part("large-generator", 1, (sources.LARGE_GENERATOR,))
REQUIRED = (DICTIONARY, ENCODER, INDEX, LANGUAGE_MODEL, SELECTOR)  # Each after its inputs.
