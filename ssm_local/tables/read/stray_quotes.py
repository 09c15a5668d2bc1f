"""Tells a quoted cell that holds line breaks from a stray quote that has swallowed the rows below it."""

import re
from collections.abc import Sequence

_DIGITS = re.compile(r"\d+")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


def is_full(line: str, delimiter: str, width: int) -> bool:
    """Whether the line is a whole row if its quotes are only characters."""
    return line.count(delimiter) == width - 1 > 0


def are_rows(lines: Sequence[str], delimiter: str, width: int) -> bool:
    """Whether lines that quotes join into one row are rows of their own."""
    first, *later = lines
    rows = [line for line in later if is_full(line, delimiter, width)]
    if not rows or not is_full(first, delimiter, width):
        return False
    if delimiter == "\t":
        return True
    # Prose may hold just as many commas, so it takes a ditto mark or a key like the first.
    key, *keys = (_DIGITS.sub("0", line.partition(delimiter)[0]) for line in (first, *rows))
    has_ditto = all('"' in line.rstrip("\n").split(delimiter) for line in (first, later[-1]))
    return width > 2 and (has_ditto or ("0" in key and key in keys))


def split_at_tabs(line: str) -> list[str]:
    """The cells of a line in which a quote is a character, unless a pair encloses a whole cell."""
    cells = line.removesuffix("\n").split("\t")
    return [found[1].replace('""', '"') if (found := _QUOTED.fullmatch(cell)) else cell for cell in cells]
