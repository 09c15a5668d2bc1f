"""Folders for unfinished work. They may hold patients' data, so none outlasts its writer for long."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ssm_local.core.permissions import make_private_folder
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
        _empty_files_in(scratch)

    with cleared_up_by(clear):
        with uninterrupted():
            with suppress(OSError):  # Some network drives have no locks, and then nothing is cleared there.
                lock.acquire()
            make_private_folder(scratch)
        yield scratch


def clear_scratch(folder: Path) -> None:
    """Remove what killed processes left in the folder. The scratch of a live one stays."""
    left = (path for path in folder.glob(f"{PREFIX}*") if path.suffix in (".lock", ".part"))
    for lock_file in {path.with_suffix(".lock") for path in left}:  # On Windows a lock's file goes with it.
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


def _empty_files_in(scratch: Path) -> None:
    """Windows cannot remove a file that is open, as it is when a signal ends its writer."""
    for file in scratch.rglob("*"):
        with suppress(OSError):
            if not file.is_symlink() and file.stat().st_nlink == 1:
                os.truncate(file, 0)
