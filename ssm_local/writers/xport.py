"""One dataset as a SAS transport file of version 5, which regulators ask for."""

import re
import struct
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssm_local.core.errors import SsmError

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,7}")
_LONGEST_TEXT, _CARD, _ROWS_AT_A_TIME = 200, 80, 10_000
_MONTHS = "JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC"
_VARIABLE = struct.Struct(">hhhh8s40s8shhh2s8shhl52s")


class Field(NamedTuple):
    name: str
    label: str
    is_number: bool
    texts: NDArray[Any]


def xport(name: str, label: str, fields: Sequence[Field]) -> Iterator[bytes]:
    """Raises if the format cannot hold a name or a value. A label is cut to its 40 characters."""
    for each in (name, *(field.name for field in fields)):
        if not _NAME.fullmatch(each):
            raise SsmError(f"XPT takes names of up to 8 letters and digits, and not {each!r}. Write CSV.")
    widths = [8 if field.is_number else _width(name, field) for field in fields]
    now = datetime.now()
    stamp = f"{now:%d}{_MONTHS[now.month * 3 - 3 : now.month * 3]}{now:%y:%H:%M:%S}"
    cards = (
        _header("LIBRARY"),
        f"SAS     SAS     SASLIB  9.4{'':37}{stamp}",
        stamp,
        _header("MEMBER", "00000000000000000160000000014"),
        _header("DSCRPTR"),
        f"SAS     {name.upper():8}SASDATA 9.4{'':37}{stamp}",
        f"{stamp:32}{label[:40]}",
        _header("NAMESTR", f"{len(fields):010}"),
    )
    yield b"".join(_padded(card, _CARD) for card in cards)
    blank, starts = b" " * 8, np.cumsum([0, *widths]).tolist()
    for place, (field, width) in enumerate(zip(fields, widths, strict=True)):
        names = _padded(field.name, 8), _padded(field.label, 40)
        kind = 1 if field.is_number else 2
        yield _VARIABLE.pack(
            kind, 0, width, place + 1, *names, blank, 0, 0, 0, b"", blank, 0, 0, starts[place], b""
        )
    yield b" " * (-len(fields) * _VARIABLE.size % _CARD) + _header("OBS").encode()
    rows = len(fields[0].texts)
    for start in range(0, rows, _ROWS_AT_A_TIME):
        block = slice(start, start + _ROWS_AT_A_TIME)
        spelt = [
            _numbers(field, block)
            if field.is_number
            else np.char.ljust(field.texts[block].astype("S"), width)
            for field, width in zip(fields, widths, strict=True)
        ]
        columns = zip(spelt, widths, strict=True)
        yield np.hstack([each.view(np.uint8).reshape(-1, width) for each, width in columns]).tobytes()
    yield b" " * (-rows * starts[-1] % _CARD)


def _header(kind: str, numbers: str = "") -> str:
    return f"HEADER RECORD*******{kind:8}HEADER RECORD!!!!!!!{numbers:0<30}  "


def _padded(text: str, width: int) -> bytes:
    return text.encode("ascii", "replace")[:width].ljust(width)


def _width(dataset: str, field: Field) -> int:
    texts = set(field.texts.tolist())
    width = max(map(len, texts), default=0)
    if width > _LONGEST_TEXT or not all(map(str.isascii, texts)):
        raise SsmError(
            f"XPT takes up to {_LONGEST_TEXT} characters of plain ASCII, and {dataset}.{field.name} has "
            "other text. Correct it, or write CSV."
        )
    return max(width, 1)


def _numbers(field: Field, block: slice) -> NDArray[Any]:
    """As IBM's floats: a sign, a power of 16, and 56 bits, which hold a double's 53."""
    texts = field.texts[block]
    try:
        numbers = np.where(texts == "", "0", texts).astype(float)
    except ValueError:
        raise SsmError(f"XPT stores {field.name} as a number, and it holds text. Write CSV.") from None
    fraction, twos = np.frexp(abs(numbers))
    sixteens = -(-twos // 4)
    is_rounded = any(text.isdigit() and int(text) > 2**53 for text in texts[abs(numbers) >= 2**53].tolist())
    if is_rounded or (abs(sixteens) > 63).any():
        raise SsmError(f"{field.name} has a number that XPT cannot hold. Write CSV.")
    lead = np.where(numbers == 0, 0, sixteens + 64 + 128 * (numbers < 0))
    lead = np.where(texts == "", ord("."), lead).astype(np.uint64)
    bits = np.ldexp(fraction, 56 + twos - 4 * sixteens).astype(np.uint64)
    return np.asarray(lead << np.uint64(56) | bits, ">u8")
