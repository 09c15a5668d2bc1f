"""Slow work, on a thread. What it reports and returns is handed to the UI's own."""

import os
import sys
import time
from collections.abc import Callable
from typing import TypeVar

from textual.dom import DOMNode
from textual.worker import Worker, get_current_worker

from ssm_local.core.errors import SsmError, refused_paths
from ssm_local.core.progress import Progress

Result = TypeVar("Result")

_SECONDS_BETWEEN_REPORTS = 0.1

_running: dict[object, bool] = {}  # Whether each piece of work writes files.


class Cancelled(BaseException):
    """Not an `Exception`, so that no library takes it for a failure of its own."""


def in_background(
    node: DOMNode,
    work: Callable[[Progress], Result],
    done: Callable[[Result], object],
    failed: Callable[[SsmError], object],
    progress: Progress | None = None,
    *,
    writes: bool = False,
) -> Worker[None]:
    """It stops at its next report once it is cancelled, or `node` is gone."""

    def run() -> None:
        worker, reported = get_current_worker(), 0.0

        def report(step: str, units: int, total: int) -> None:
            nonlocal reported
            if worker.is_cancelled:
                raise Cancelled
            if progress and (not units or time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS):
                reported = time.monotonic()
                node.call_later(progress, step, units, total)

        _running[worker] = writes
        try:
            with refused_paths():
                result = work(report)
        except Cancelled:
            return
        except SsmError as error:
            node.call_later(failed, error)
        else:
            if not worker.is_cancelled:
                node.call_later(done, result)
        finally:
            del _running[worker]

    return node.run_worker(run, name="work", description="work", thread=True)  # Textual logs descriptions.


def exit_past_idle_work() -> None:
    """End the process now if it would only wait for results that nobody will see, such as the LLM's."""
    writing = list(_running.values())
    if writing and not any(writing):
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)
