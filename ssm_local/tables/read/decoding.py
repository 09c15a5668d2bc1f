"""A file, gzipped or not, becomes blocks of whole lines."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from ssm_local.core.errors import SsmError
from ssm_local.core.remedies import option
from ssm_local.tables.read.limits import LONGEST_LINE, check_unpacked

_SAMPLE_BYTES = 1 << 20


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


def _telling_sample(path: Path) -> bytes:
    """The first stretch of the file that is not plain ASCII, however late it comes."""
    packed = path.stat().st_size
    with _open(path) as stream:
        while (sample := stream.read(_SAMPLE_BYTES)) and sample.isascii() and b"\0" not in sample:
            check_unpacked(path.name, packed, stream.tell())
        return sample + stream.read(4)


def find_encoding(path: Path) -> str:
    sample = _telling_sample(path)
    wide = sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or sample.count(0) > len(sample) / 4
    try:
        if not wide:
            codecs.utf_8_decode(sample, "strict", len(sample) < _SAMPLE_BYTES)
            return "utf-8"
    except UnicodeDecodeError:
        pass
    from charset_normalizer import from_bytes

    candidates = ["utf_16", "utf_16_le", "utf_16_be"] if wide else ["cp1252"]
    best = from_bytes(sample, cp_isolation=candidates, threshold=100, preemptive_behaviour=False).best()
    if best is None:
        raise SsmError(
            f"{path.name} is not a table in UTF-8, UTF-16 or cp1252 text. If it is text, name its "
            f"{option('encoding')}."
        )
    return codecs.lookup(best.encoding).name


def read_blocks(path: Path, encoding: str, size: int) -> Iterator[str]:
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
