"""Text as the UI draws it. None of it is ever read as markup, and a cell can be hidden wherever it stands."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from ssm_local.core.status import DecidedBy, Status
from ssm_local.core.text import printable

HIDDEN = "•••••"
_LONGEST = 20_000  # Characters that are wrapped.
_WRAPPER = Console()


class Span(NamedTuple):
    text: str
    tone: str = ""  # Any of good, warn, bad, accent, dim, faint, bold, chosen and resting.
    width: int | None = None  # It is cut or padded to this.
    is_cell: bool = False
    key: str = ""  # What a click on it presses.


Line = Sequence[Span]


def fit(text: str, width: int) -> str:
    text = printable(text[: 4 * max(width, 1)])
    if width > 0 and cell_len(text) > width:
        return set_cell_size(text, width - 1) + "…"
    return set_cell_size(text, max(width, 0))


def width_of(text: str) -> int:
    return cell_len(printable(text[:500]))


def wrapped(text: str, width: int, tone: str = "", *, is_cell: bool = False) -> list[Line]:
    text = printable(text[:_LONGEST])
    if cell_len(text) <= width:
        return [[Span(text, tone, is_cell=is_cell)]] if text else []
    return [[Span(line.plain, tone, is_cell=is_cell)] for line in Text(text).wrap(_WRAPPER, max(width, 2))]


def flowed(pieces: Sequence[Line], width: int) -> list[Line]:
    """The pieces in a row, going on to a new line where one does not fit."""
    lines: list[list[Span]] = []
    room = 0
    for piece in pieces:
        needed = sum(width_of(span.text) for span in piece)
        if not lines or needed > room:
            lines.append([])
            room = width
        lines[-1] += piece
        room -= needed
    return list(lines)


def bar(share: float, width: int) -> str:
    return ("■" * math.ceil(share * width)).ljust(width)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def typed_path(text: str) -> Path:
    return Path(os.path.expanduser(text))  # noqa: PTH111  Path's own raises on a name such as `~old.csv`.


def mark(status: Status | None, decided_by: DecidedBy = DecidedBy.MODEL) -> Span:
    """Each status has a sign of its own, so that none is told by colour alone."""
    if status is None:
        return Span("  ")
    if decided_by != DecidedBy.MODEL and status != Status.REVIEW:
        return Span("● " if decided_by == DecidedBy.PERSON else "↺ ", "accent")
    sign, tone = {Status.REVIEW: ("? ", "warn bold"), Status.MATCHED: ("✓ ", "good")}.get(
        status, ("– ", "dim")
    )
    return Span(sign, tone)


def standing(status: Status, decided_by: DecidedBy, confidence: float | None) -> Span:
    """The status in words. A person's choice has no score."""
    if decided_by != DecidedBy.MODEL and status != Status.REVIEW:
        text = "decided" if decided_by == DecidedBy.PERSON else "remembered"
    elif status == Status.NO_MATCH:
        text = "no match"
    else:
        text = f"{status:<8}{'' if confidence is None else f'{confidence:.2f}'}"
    return Span(text, mark(status, decided_by).tone.removesuffix(" bold"), 12)
