"""The installed standard and models, each loaded once, on first use."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from ssm_local.core.errors import NotSetUpError
from ssm_local.core.progress import Progress, silent
from ssm_local.install import parts

if TYPE_CHECKING:
    from ssm_local.matching.calibration import Calibration
    from ssm_local.matching.index import Index
    from ssm_local.runtime.encoder import Encoder
    from ssm_local.standards.corpus import Example
    from ssm_local.standards.standard import Standard


def setup(progress: Progress = silent) -> None:
    """Download the base models and the dictionary, and build what is missing or damaged."""
    from ssm_local.install.setup import BUILDERS, set_up

    set_up(list(BUILDERS), progress)


@cache
def load_standard() -> Standard:
    from ssm_local.install.build_dictionary import read_dictionary

    try:
        return read_dictionary(parts.DICTIONARY.require())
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
def load_calibration() -> Calibration:
    from ssm_local.matching.calibration import Calibration

    return Calibration.load(parts.CALIBRATION)
