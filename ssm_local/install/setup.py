"""Builds whichever runtime files are missing or damaged. It is safe to interrupt and to repeat."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from ssm_local.core.errors import SsmError
from ssm_local.core.files import atomic_folder, remove_folder, sha256, writing
from ssm_local.core.folders import data_folder
from ssm_local.core.permissions import make_private_folder
from ssm_local.core.progress import Progress
from ssm_local.core.scratch import clear_scratch
from ssm_local.install import parts, sources
from ssm_local.install.build_dictionary import build_dictionary, read_dictionary
from ssm_local.install.build_encoder import build_encoder
from ssm_local.install.build_gguf import FAST_QUANTIZATION, build_gguf, build_gguf_adapter
from ssm_local.install.fetch import fetch
from ssm_local.matching.build_index import build_index
from ssm_local.matching.classes import classes_of
from ssm_local.matching.index import Index
from ssm_local.runtime.encoder import PROJECTION, OnnxEncoder
from ssm_local.standards.corpus import read_corpus, read_twins

_EMBEDDER = "embedder.txt"


def _dictionary(folder: Path, progress: Progress) -> None:
    build_dictionary(fetch(sources.DICTIONARY, progress), folder)


def _encoder(folder: Path, progress: Progress) -> None:
    base = fetch(sources.ENCODER_BASE, progress)
    progress("Building the encoder", 0, 0)
    build_encoder(base, parts.ENCODER_ADAPTER, folder)


def _index(folder: Path, progress: Progress) -> None:
    standard, encoder = read_dictionary(parts.DICTIONARY.folder), OnnxEncoder(parts.ENCODER.folder)
    known = classes_of(standard, read_corpus(parts.CORPUS), read_twins(parts.CORPUS), is_gdc=True)
    embedder = f"{parts.ENCODER.version} {sha256(PROJECTION)}"
    build_index(known, encoder, progress, like=_earlier_index(embedder)).save(folder)
    (folder / _EMBEDDER).write_text(embedder, encoding="utf-8")


def _earlier_index(embedder: str) -> Index | None:
    """One whose vectors still hold, so that an edit of the corpus embeds only what is new."""
    for folder in parts.runtime_folder().glob(f"{parts.INDEX.name}-*"):
        with suppress(OSError, ValueError):
            if (folder / _EMBEDDER).read_text(encoding="utf-8") == embedder and parts.is_sealed(folder):
                index = Index.load(folder)
                return replace(index, hashes=index.hashes.copy(), vectors=index.vectors.copy())
    return None


def _language_model(folder: Path, progress: Progress) -> None:
    build_gguf(fetch(sources.SELECTOR_BASE, progress), folder / parts.GGUF, progress)


def _selector(folder: Path, progress: Progress) -> None:
    build_gguf_adapter(fetch(sources.SELECTOR_BASE, progress), parts.SELECTOR_ADAPTER, folder / parts.GGUF)


def _large_generator(folder: Path, progress: Progress) -> None:
    build_gguf(fetch(sources.LARGE_GENERATOR, progress), folder / parts.GGUF, progress, FAST_QUANTIZATION)


BUILDERS: dict[parts.Part, Callable[[Path, Progress], None]] = {
    parts.DICTIONARY: _dictionary,
    parts.ENCODER: _encoder,
    parts.INDEX: _index,
    parts.LANGUAGE_MODEL: _language_model,
    parts.SELECTOR: _selector,
    parts.LARGE_GENERATOR: _large_generator,
}


def set_up(wanted: Iterable[parts.Part], progress: Progress) -> None:
    with writing(f"to {data_folder()}"):
        make_private_folder(data_folder())
        parts.runtime_folder().mkdir(exist_ok=True)
        progress("Checking the installed files", 0, 0)
        with FileLock(data_folder() / "setup.lock"):
            clear_scratch(parts.runtime_folder())
            for part in wanted:
                if not part.is_intact():
                    _build(part, progress)
                for older in {*parts.runtime_folder().glob(f"{part.name}-*")} - {part.folder}:
                    with suppress(SsmError):  # On Windows it stays while another window uses it.
                        remove_folder(older)


def _build(part: parts.Part, progress: Progress) -> None:
    remove_folder(part.folder)
    with atomic_folder(part.folder) as scratch:
        BUILDERS[part](scratch, progress)
        parts.seal(scratch)
