"""A file, gzipped or not, becomes blocks of whole lines."""

import gzip
import io
import re
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import BinaryIO, cast

from ssm_local.core.errors import SsmError
from ssm_local.core.remedies import option
from ssm_local.tables.read.limits import LONGEST_LINE, check_unpacked

_SAMPLE_BYTES = 2_000_000
_WORDS_SHOWN = 5
_FOREIGN_WORD = re.compile(r"\w{0,12}[^\0-\x7f][^\s,;|\"]{0,20}")


@contextmanager
def _open(path: Path) -> Iterator[BinaryIO]:
    try:
        with path.open("rb") as file:
            yield (
                cast(BinaryIO, gzip.GzipFile(fileobj=file)) if file.peek(2).startswith(b"\x1f\x8b") else file
            )
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise SsmError(f"{path.name} is a damaged or unfinished gzip file.") from None
    except OSError as error:
        raise SsmError(f"Cannot read {path}: {error.strerror}.") from None


def find_encoding(path: Path) -> str:
    found = _detected(path)
    return "utf-8" if found == "ascii" else found  # ASCII is a part of UTF-8.


def holds_unicode(path: Path) -> bool:
    return path.is_file() and is_unicode(_detected(path))


def _detected(path: Path) -> str:
    import chardet

    with _open(path) as stream:
        start = stream.read(_SAMPLE_BYTES + 1)  # One byte more tells chardet that the file goes on.
    if found := chardet.detect(start, max_bytes=_SAMPLE_BYTES, compat_names=False)["encoding"]:
        return found
    raise SsmError(
        f"{path.name} holds binary data, not a table. If it is text, name its {option('encoding')}."
    )


def is_unicode(encoding: str) -> bool:
    """Unicode shows in a file's bytes. Any other encoding can only be guessed."""
    return encoding.startswith(("utf-8", "utf-16", "utf-32"))


def foreign_words(text: str) -> str:
    """The first words that are not ASCII, which look wrong if the encoding is."""
    lines = islice((line for line in text.split("\n") if not line.isascii()), _WORDS_SHOWN)
    return ", ".join(list(dict.fromkeys(_FOREIGN_WORD.findall("\n".join(lines))))[:_WORDS_SHOWN])


def read_blocks(path: Path, encoding: str, size: int) -> Generator[str, None, None]:
    """Blocks of about `size` characters, in which every line ends with `\\n`."""
    packed = path.stat().st_size
    try:
        with _open(path) as stream, io.TextIOWrapper(stream, encoding) as text:
            block = text.read(size).lstrip("\ufeff")
            while block:
                rest = text.readline(LONGEST_LINE)
                if len(rest) == LONGEST_LINE:
                    raise SsmError(
                        f"{path.name} has a line longer than the limit of {LONGEST_LINE:,} characters."
                    )
                check_unpacked(path.name, packed, stream.tell())
                block += rest
                if "\0" in block:
                    raise SsmError(f"{path.name} holds binary data, not a table in {encoding} text.")
                yield block if block.endswith("\n") else block.removesuffix("\x1a") + "\n"
                block = text.read(size)
    except UnicodeError:
        raise SsmError(
            f"{path.name} is not {encoding} text throughout. Name its {option('encoding')}."
        ) from None
    except LookupError:
        raise SsmError(f"{encoding} is not a known encoding. Try utf-8, utf-16 or cp1252.") from None
