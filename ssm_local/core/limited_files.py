"""Which files of a standard may be read, and how large they may be."""

from collections.abc import Sequence
from pathlib import Path

from ssm_local.core.errors import SsmError

MOST_BYTES = 64_000_000
MOST_FILES = 10_000


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise SsmError(f"Cannot read {path}: {error.strerror}.") from None
    if len(content) > MOST_BYTES:
        raise SsmError(f"{path.name} is larger than the limit of {MOST_BYTES // 10**6} MB.")
    return content


def files_in(folder: Path, suffixes: Sequence[str], pattern: str = "*") -> list[Path]:
    """A folder's files of some kinds, but for hidden ones and a spreadsheet's lock files."""
    try:
        paths = [path for path in folder.glob(pattern) if path.suffix.lower() in suffixes]
    except OSError as error:
        raise SsmError(f"Cannot read {folder}: {error.strerror}.") from None
    if len(paths) > MOST_FILES:
        raise SsmError(f"{folder} has more than the limit of {MOST_FILES:,} files.")
    return [inside(folder, path) for path in sorted(paths) if not path.name.startswith((".", "~$"))]


def inside(folder: Path, path: Path) -> Path:
    """The path with its links followed, which must lie within the folder."""
    try:
        if (real := path.resolve()).is_relative_to(folder.resolve()):
            return real
    except (OSError, RuntimeError, ValueError):
        pass
    raise SsmError(f"{path.name[:200]!r} lies outside the standard's folder, and is not read. Copy it there.")
