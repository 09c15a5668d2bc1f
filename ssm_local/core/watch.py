"""Notices when an input changes while it is in use, so that no result mixes two versions of it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from ssm_local.core.errors import SsmError
from ssm_local.core.files import sha256

Item = TypeVar("Item")


class Watch:
    """Make it before the file is first read. A codebook may be a folder of files."""

    def __init__(self, path: Path) -> None:
        self._path, self._name, self._digest = path.absolute(), str(path), ""
        self._stamp = self._stamp_now()

    @property
    def digest(self) -> str:
        """Of the bytes that were read."""
        if not self._digest:
            with self.reading():
                digest = self._digest_now()
            self._digest = digest
        return self._digest

    def check(self) -> None:
        """Raise if the file has changed. Once its digest is known, the same bytes saved anew will do."""
        if (stamp := self._stamp_now()) == self._stamp:
            return
        if not stamp:
            raise SsmError(f"{self._name} was moved or deleted while it was in use. Open it again.")
        if not self._digest or self._digest != self._digest_now():
            raise SsmError(f"{self._name} changed while it was in use. Open it again.")
        self._stamp = stamp

    @contextmanager
    def reading(self) -> Iterator[None]:
        """If the file changes, that is the error, in place of whatever a reader made of it."""
        try:
            yield
        except Exception:
            self.check()
            raise
        self.check()

    def over(self, items: Iterable[Item]) -> Iterator[Item]:
        """What a reader streams, for as long as the file stays the same."""
        with self.reading():
            for item in items:
                self.check()
                yield item

    def _files(self) -> list[Path]:
        return sorted(filter(Path.is_file, self._path.iterdir())) if self._path.is_dir() else [self._path]

    def _stamp_now(self) -> list[tuple[int, int, int]]:
        try:
            return [(s.st_ino, s.st_size, s.st_mtime_ns) for s in map(Path.stat, self._files())]
        except OSError:
            return []

    def _digest_now(self) -> str:
        try:
            return " ".join(map(sha256, self._files()))
        except OSError as error:
            raise SsmError(f"Cannot read {self._name}: {error.strerror}.") from None
