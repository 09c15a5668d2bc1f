"""The installed standard and models, each loaded once, on first use."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from ssm_local.core.errors import NotSetUpError, SsmError
from ssm_local.core.progress import Progress, silent
from ssm_local.install import parts, sources

if TYPE_CHECKING:
    from ssm_local.matching.index import Index
    from ssm_local.matching.retrieve import Retriever
    from ssm_local.runtime.encoder import Encoder
    from ssm_local.standards.corpus import Example
    from ssm_local.standards.standard import Standard

TRAINING_PACKAGES = ("torch", "peft", "transformers")
LARGE_GENERATOR = "large-generator"
_BASES = {"training": sources.ENCODER_BASE, "baselines": "roberta-base"}


def setup(*, also_for: Iterable[str] = (), progress: Progress = silent) -> None:
    """Download the base models and the dictionary, and build what is missing or damaged.

    `also_for` adds what `training`, the `large-generator` or the `baselines` need.
    """
    from ssm_local.install.fetch import fetch
    from ssm_local.install.setup import set_up

    uses = set(also_for)
    if unknown := uses - {*_BASES, LARGE_GENERATOR}:
        raise SsmError(f"There is nothing to set up for {min(unknown)!r}.")
    set_up([*parts.REQUIRED, parts.LARGE_GENERATOR] if LARGE_GENERATOR in uses else parts.REQUIRED, progress)
    for use in uses & _BASES.keys():
        fetch(_BASES[use], progress)


def downloaded(use: str) -> Path:
    """The folder of the base model for `training` or the `baselines`. Only set-up downloads it."""
    base = sources.source(_BASES[use])
    if base.unverified():
        raise SsmError(f"{base.name} is missing or damaged. Run `ssm-local setup --for {use}`.")
    return base.folder


def require_extra(extra: str, *packages: str) -> None:
    if missing := [name for name in packages if not find_spec(name)]:
        offline = " With no network, install a bundle made by `ssm-local bundle --training`." * (
            extra == "train"
        )
        raise SsmError(f"This needs {missing[0]}. In the checkout, run `pip install '.[{extra}]'`.{offline}")


@cache
def load_standard() -> Standard:
    from ssm_local.install.build_dictionary import read_dictionary

    return _read(read_dictionary)


def load_snapshot() -> Standard:
    """The pinned release, without the later changes and with no profile."""
    from ssm_local.install.build_dictionary import read_snapshot

    return _read(read_snapshot)


def _read(read: Callable[[Path], Standard]) -> Standard:
    try:
        return read(parts.DICTIONARY.require())
    except (OSError, ValueError):
        raise NotSetUpError("The dictionary is damaged. Run `ssm-local setup`.") from None


@cache
def load_examples() -> list[Example]:
    from ssm_local.standards.corpus import read_corpus

    return read_corpus(parts.CORPUS)


@cache
def load_encoder() -> Encoder:
    from ssm_local.runtime.encoder import OnnxEncoder

    return OnnxEncoder(parts.ENCODER.require())


@cache
def load_index() -> Index:
    from ssm_local.matching.index import Index

    try:
        return Index.load(parts.INDEX.require())
    except (OSError, ValueError, EOFError):
        raise NotSetUpError("The index is damaged. Run `ssm-local setup`.") from None


@cache
def load_retriever() -> Retriever:
    """The GDC's, which also recognizes concepts for every other standard."""
    from ssm_local.matching.retrieve import Retriever
    from ssm_local.runtime.encoder import LazyEncoder

    return Retriever.of(load_index(), LazyEncoder(load_encoder))
