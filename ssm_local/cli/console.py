"""Printing: tables and JSON on standard output, progress and notes on standard error."""

from __future__ import annotations

import errno
import json
import os
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

import click

from ssm_local.core.errors import SsmError
from ssm_local.core.progress import Progress
from ssm_local.core.terminal import is_terminal
from ssm_local.core.text import printable
from ssm_local.core.windows import WINDOWS

if TYPE_CHECKING:
    import rich.progress

_STYLES = {"matched": "green", "review": "yellow", "no_match": "dim"}
_QUIET_SECONDS = 0.7  # Work that ends sooner shows no progress.
_UNLIMITED_WIDTH = 10_000


def is_interactive() -> bool:
    return is_terminal(sys.stdin) and is_terminal(sys.stderr)


def print_json(content: Any) -> None:
    print_text(json.dumps(content, allow_nan=False) + "\n")


def print_line(text: str = "", *, bold: bool = False) -> None:
    print_text(f"{click.style(printable(text), bold=True) if bold else printable(text)}\n")


def print_text(text: str) -> None:
    with _printing():
        click.echo(text, nl=False)


@contextmanager
def _printing() -> Iterator[None]:
    """Standard output may be a file on a full disk."""
    try:
        yield
    except BrokenPipeError:  # The reader has seen enough, and click ends quietly.
        raise
    except OSError as error:
        if WINDOWS and error.errno == errno.EINVAL:  # Its word for the same.
            raise BrokenPipeError(errno.EPIPE, error.strerror) from None
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or Python tries again as it exits.
        raise SsmError(f"Cannot write the output: {error.strerror}.") from None


def note(text: str) -> None:
    click.echo(printable(text), err=True)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Every cell is shown as text. On a terminal, cells under `Status` are coloured and long ones wrap."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in headings:
        table.add_column(heading, overflow="fold", no_wrap=heading == "Status")
    for row in rows:
        table.add_row(
            *(
                Text(printable(cell), _STYLES.get(cell, "") if heading == "Status" else "")
                for heading, cell in zip(headings, row, strict=True)
            )
        )
    with _printing():
        Console(width=None if sys.stdout.isatty() else _UNLIMITED_WIDTH).print(table)


@contextmanager
def progress_display(*, log: bool = False) -> Iterator[Progress]:
    """A progress bar on a terminal. Elsewhere, a line for each step if `log` is set."""
    started, current = time.monotonic(), ""
    bar: rich.progress.Progress | None = None

    def report(step: str, done: int, total: int) -> None:
        nonlocal bar, current
        if not sys.stderr.isatty():
            if log and step != current:
                note(f"{step}...")
        elif bar or log or time.monotonic() - started > _QUIET_SECONDS:
            bar = bar or stack.enter_context(_progress_bar())
            if step != current or not bar.task_ids:
                for task in bar.task_ids:
                    bar.remove_task(task)
                bar.add_task(printable(step), total=None)
            bar.update(bar.task_ids[0], completed=done, total=total or None)
        current = step

    with ExitStack() as stack:
        yield report


def _progress_bar() -> rich.progress.Progress:
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
