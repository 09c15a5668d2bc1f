"""Writing files so that a half-written one never carries its final name."""

import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ssm_local.core.errors import SsmError

StrPath = str | os.PathLike[str]


@contextmanager
def atomic_write(path: Path, inputs: Iterable[Path | None] = ()) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` if the block succeeds. `path` may not be one of `inputs`."""
    if path.exists() and any(source and source.exists() and path.samefile(source) for source in inputs):
        raise SsmError(f"{path} is an input, and inputs are never replaced. Choose another name.")
    scratch = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        scratch.touch()
        yield scratch
        _flush(scratch)
        scratch.replace(path)
    except OSError as error:
        raise SsmError(f"Cannot write {path}: {error.strerror or error}.") from None
    finally:
        if scratch.exists():
            scratch.unlink()


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yield a scratch folder that becomes `path`, which must not exist, if the block succeeds."""
    scratch = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        scratch.mkdir(parents=True, exist_ok=True)
        yield scratch
        for file in scratch.iterdir():
            _flush(file)
        scratch.rename(path)
    except OSError as error:
        raise SsmError(f"Cannot write {path}: {error.strerror or error}.") from None
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _flush(path: Path) -> None:
    with path.open("rb+") as written:
        os.fsync(written.fileno())
