"""Writing files so that a half-written one never carries its final name, even after a power cut."""

import hashlib
import os
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ssm_local.core.errors import SsmError
from ssm_local.core.permissions import copy_permissions, keep_private
from ssm_local.core.scratch import scratch_in
from ssm_local.core.termination import uninterrupted
from ssm_local.core.windows import WINDOWS

StrPath = str | os.PathLike[str]

PSEUDONYMS = ".pseudonyms.csv"  # Follows the name of the database beside which the file lies.
_SQLITE = b"SQLite format 3\0"  # How each of its files begins.
_PAUSES = (0.01, 0.03, 0.1, 0.3, 1)  # Seconds between tries.
_CAUSES_ON_WINDOWS = {
    5: "access is denied. If another program has it open, close it there",
    32: "another program has it open. Close it there, and try again",
}


@contextmanager
def atomic_write(path: Path, inputs: Iterable[Path | None] = ()) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` if the block succeeds. Its folder is scratch too."""
    with writing(path):
        _refuse_database(path)
    with _replacing(path, stand_in, inputs) as scratch:
        yield scratch


def write_private(path: Path, content: bytes) -> None:
    """Write a file of our own, which only its owner can read."""
    with _replacing(path, lambda final, folder: folder / final.name) as scratch:
        scratch.touch()
        keep_private(scratch)
        scratch.write_bytes(content)


@contextmanager
def _replacing(
    path: Path, place: Callable[[Path, Path], Path], inputs: Iterable[Path | None] = ()
) -> Iterator[Path]:
    with writing(path):
        check_replaceable(path, inputs)
        final = Path(os.path.realpath(path))  # A link stays a link.
        with scratch_in(final.parent) as folder:
            scratch = place(final, folder)
            yield scratch
            flush(scratch)
            move(scratch, final)
            flush(final.parent)


def write_text(path: Path, text: str, inputs: Iterable[Path | None] = ()) -> None:
    """Atomically, in UTF-8, with the text's own line ends."""
    with atomic_write(path, inputs) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yield a scratch folder that becomes `path`, which must not exist, if the block succeeds."""
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with scratch_in(path.parent) as folder:
            _make_for_outside(scratch := folder / path.name, Path.mkdir)
            yield scratch
            for written in (*scratch.rglob("*"), scratch):
                flush(written)
            move(scratch, path)
            flush(path.parent)


def remove_folder(path: Path) -> None:
    """Remove a folder, if it is there, so that no part of it is ever left under its name."""
    if path.exists():
        with writing(path), scratch_in(path.parent) as scratch:
            move(path, scratch / path.name)
            flush(path.parent)


def move(source: Path, target: Path) -> None:
    """Windows moves nothing that is open, and a virus scanner opens each new file for a moment."""
    for pause in _PAUSES if WINDOWS else ():
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause)
    source.replace(target)


@contextmanager
def writing(what: object) -> Iterator[None]:
    """Report the system's refusal, such as a full disk, as an error that names `what`."""
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else f"{error}. The disk may be full"
        cause = _CAUSES_ON_WINDOWS.get(getattr(error, "winerror", 0), cause)
        raise SsmError(f"Cannot write {what}: {cause}.") from None


def check_ending(path: Path, endings: Collection[str]) -> str:
    """An output's ending is its format."""
    if (ending := path.suffix.lower()) not in endings:
        raise SsmError(f"Cannot tell the format of {path}: end its name in {', '.join(endings)}.")
    return ending


def check_replaceable(path: Path, inputs: Iterable[Path | None] = ()) -> None:
    if not path.exists():
        return
    if is_among(path, inputs):
        raise SsmError(f"{path} is an input, and inputs are never replaced. Choose another name.")
    if not path.is_file():
        raise SsmError(f"Cannot write {path}: it is {'a folder' if path.is_dir() else 'a pipe or a device'}.")
    if not os.access(path, os.W_OK):
        raise SsmError(f"Cannot write {path}: it is read-only.")
    if WINDOWS:
        with writing(path):
            move(path, path)  # It changes nothing, and fails while Excel has the file open.


def _refuse_database(path: Path) -> None:
    """Any database, whether or not this command uses it, and the files that lie beside one."""
    database = Path(
        os.path.realpath(path).removesuffix(".key").removesuffix("-journal").removesuffix(PSEUDONYMS)
    )
    for file in filter(Path.is_file, {path, database}):
        with suppress(PermissionError), file.open("rb") as content:
            if content.read(len(_SQLITE)) == _SQLITE:
                raise SsmError(
                    f"{path} is a database or belongs to one, and is never replaced. Choose another name."
                )


def is_among(path: Path, files: Iterable[Path | None]) -> bool:
    return path.exists() and any(file and file.exists() and path.samefile(file) for file in files)


def stand_in(path: Path, scratch: Path) -> Path:
    """An empty file in the scratch folder, with the name and the permissions of the one it will replace."""
    _make_for_outside(file := scratch / path.name, Path.touch)
    copy_permissions(path, file)
    return file


def _make_for_outside(path: Path, make: Callable[[Path], None]) -> None:
    """Make an empty file or folder in a scratch folder, with the permissions that it would have beside it."""
    if not WINDOWS:
        make(path)
        return
    with uninterrupted():  # There a file inherits from the folder that it is made in, and keeps that.
        make(outside := path.parent.with_suffix(".new"))
        move(outside, path)


def flush(path: Path) -> None:
    """Put a file's bytes, or a folder's names, on the disk itself."""
    if not path.is_dir():
        with path.open("rb+", buffering=0) as file:  # As text, Windows would drop a last byte of 0x1A.
            os.fsync(file)
        return
    with suppress(OSError):  # Windows and some network drives cannot flush a folder.
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
