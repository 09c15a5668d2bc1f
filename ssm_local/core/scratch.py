"""Folders for unfinished work. They may hold patients' data, so none outlasts its writer for long."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ssm_local.core.termination import cleared_up_by, uninterrupted

PREFIX = ".ssm-local-"


@contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    """An empty folder inside `folder`, for its owner alone. A lock beside it shows that it is in use."""
    folder.stat()  # FileLock would create it.
    clear_scratch(folder)
    from filelock import FileLock

    lock_file = folder / f"{PREFIX}{os.urandom(8).hex()}.lock"
    lock, scratch = FileLock(lock_file, mode=0o600), lock_file.with_suffix(".part")

    def clear() -> None:
        lock.release()
        _remove(lock_file)

    with cleared_up_by(clear):
        with uninterrupted():
            with suppress(OSError):  # Some network drives have no locks, and then nothing is cleared there.
                lock.acquire()
            scratch.mkdir(0o700)
        yield scratch


def clear_scratch(folder: Path) -> None:
    """Remove what killed processes left in the folder. The scratch of a live one stays."""
    for lock_file in list(folder.glob(f"{PREFIX}*.lock")):
        from filelock import FileLock

        with suppress(OSError), FileLock(lock_file, timeout=0, mode=0o600):  # A time-out is an OSError.
            _remove(lock_file)


def _remove(lock_file: Path) -> None:
    scratch = lock_file.with_suffix(".part")
    for _ in range(3):  # When a signal ends the process, another thread may still be adding files.
        if scratch.exists():
            shutil.rmtree(scratch, ignore_errors=True)
    with suppress(OSError):
        if not scratch.exists():
            lock_file.unlink()
