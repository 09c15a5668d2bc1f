"""Writing files so that a half-written one never carries its final name."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ssm_local.core.errors import SsmError


@contextmanager
def atomic_write(path: Path, inputs: Iterable[Path | None] = ()) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` if the block succeeds. `path` may not be one of `inputs`."""
    if path.exists() and any(source and source.exists() and path.samefile(source) for source in inputs):
        raise SsmError(f"{path} is an input, and inputs are never replaced. Choose another name.")
    scratch = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        scratch.touch()
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    except OSError as error:
        raise SsmError(f"Cannot write {path}: {error.strerror or error}.") from None
    finally:
        if scratch.exists():
            scratch.unlink()
