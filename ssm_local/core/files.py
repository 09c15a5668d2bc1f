"""Writing files so that a half-written one never carries its final name, even after a power cut."""

import hashlib
import os
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ssm_local.core.errors import SsmError
from ssm_local.core.scratch import scratch_in

StrPath = str | os.PathLike[str]

PSEUDONYMS = ".pseudonyms.csv"  # Follows the name of the database beside which the file lies.
_SQLITE = b"SQLite format 3\0"  # How each of its files begins.


@contextmanager
def atomic_write(path: Path, inputs: Iterable[Path | None] = ()) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` if the block succeeds. Its folder is scratch too."""
    with writing(path):
        _refuse_database(path)
    with _replacing(path, inputs) as scratch:
        yield scratch


def write_private(path: Path, content: bytes) -> None:
    """Write a file of our own, which only its owner can read."""
    with _replacing(path) as scratch:
        scratch.chmod(0o600)
        scratch.write_bytes(content)


@contextmanager
def _replacing(path: Path, inputs: Iterable[Path | None] = ()) -> Iterator[Path]:
    with writing(path):
        check_replaceable(path, inputs)
        final = Path(os.path.realpath(path))  # A link stays a link.
        with scratch_in(final.parent) as folder:
            scratch = stand_in(final, folder)
            yield scratch
            flush(scratch)
            scratch.replace(final)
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
            (scratch := folder / path.name).mkdir()
            yield scratch
            for written in (*scratch.rglob("*"), scratch):
                flush(written)
            scratch.rename(path)
            flush(path.parent)


def remove_folder(path: Path) -> None:
    """Remove a folder, if it is there, so that no part of it is ever left under its name."""
    if path.exists():
        with writing(path), scratch_in(path.parent) as scratch:
            path.rename(scratch / path.name)
            flush(path.parent)


@contextmanager
def writing(what: object) -> Iterator[None]:
    """Report the system's refusal, such as a full disk, as an error that names `what`."""
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else f"{error}. The disk may be full"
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
    (file := scratch / path.name).touch()
    with suppress(OSError):  # There is none yet, or the drive has no permissions.
        shutil.copymode(path, file)
    return file


def flush(path: Path) -> None:
    """Put a file's bytes, or a folder's names, on the disk itself."""
    is_folder = path.is_dir()
    try:
        descriptor = os.open(path, os.O_RDONLY if is_folder else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError:
        if not is_folder:  # Windows and some network drives cannot flush a folder.
            raise


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
