"""Splitting, comparing and safely showing users' text."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from difflib import get_close_matches

from ssm_local.core.windows import WINDOWS

CASE_BOUNDARY = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z][A-Za-z])(?=[A-Z][a-z]{2})")
_WORD = re.compile(r"[^\W_]+|[%#+]")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_LONGEST_NAME = 200


def fold(text: str) -> str:
    """Lower case with no accents."""
    if text.isascii():
        return text.lower()
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))


def words(text: str) -> list[str]:
    """`tumorSize_CM` gives `tumor`, `size` and `cm`."""
    return _WORD.findall(fold(CASE_BOUNDARY.sub(" ", text)))


def letters(text: str) -> str:
    """The text with case, accents, spaces and punctuation set aside."""
    return "".join(_WORD.findall(fold(text)))


def printable(text: str) -> str:
    """The text with control characters spelt out, so that they cannot act on a terminal."""
    return _CONTROL.sub(lambda control: ascii(control[0])[1:-1], text)


def spreadsheet_safe(text: str) -> str:
    """The text as a CSV field that no spreadsheet runs as a formula. Numbers and lone signs stay."""
    bare = text.strip()
    runs = bare.startswith(("=", "+", "-", "@")) and bare.strip("+-") and not _NUMBER.fullmatch(bare)
    return f"'{text}" if runs else text


def one_line(value: object) -> str:
    """A scalar on one line, and "" for anything else."""
    if isinstance(value, bool):
        return str(value).lower()
    line = " ".join(str(value).split()) if isinstance(value, str | int | float) else ""
    if line.isascii():
        return line
    return unicodedata.normalize("NFC", line.encode(errors="replace").decode())  # JSON has lone surrogates.


def delimited_field(text: str, delimiter: str, *, guarded: bool = True) -> str:
    """The text as a field, in quotes only if it must be. Guarded, it cannot become a formula."""
    text = spreadsheet_safe(text) if guarded else text
    return '"' + text.replace('"', '""') + '"' if re.search(f'["\r\n{delimiter}]', text) else text


def mark_for_excel(suffix: str, *, is_ascii: Callable[[], bool]) -> str:
    """What a file begins with. Windows' Excel takes a CSV with no byte-order mark for the local code page."""
    return "\ufeff" if WINDOWS and suffix.lower() == ".csv" and not is_ascii() else ""


def delimited_text(lines: Iterable[Iterable[str]], delimiter: str) -> str:
    return "".join(
        delimiter.join(delimited_field(field, delimiter) for field in line) + "\n" for line in lines
    )


def did_you_mean(name: str, names: Iterable[str]) -> str:
    """A question to follow an error, if one of the names is spelt much alike."""
    near = get_close_matches(name[:_LONGEST_NAME], list(names), 1, 0.75)
    return f" Did you mean {near[0]!r}?" if near else ""
