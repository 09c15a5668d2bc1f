"""Slow work, on a thread. What it reports and returns is handed to the UI's own."""

import time
from collections.abc import Callable
from typing import TypeVar

from textual.dom import DOMNode
from textual.worker import Worker, get_current_worker

from ssm_local.core.errors import SsmError
from ssm_local.core.progress import Progress

Result = TypeVar("Result")

_SECONDS_BETWEEN_REPORTS = 0.1


class Cancelled(BaseException):
    """Not an `Exception`, so that no library takes it for a failure of its own."""


def in_background(
    node: DOMNode,
    work: Callable[[Progress], Result],
    done: Callable[[Result], object],
    failed: Callable[[SsmError], object],
    progress: Progress | None = None,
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

        try:
            result = work(report)
        except Cancelled:
            return
        except SsmError as error:
            node.call_later(failed, error)
        else:
            if not worker.is_cancelled:
                node.call_later(done, result)

    return node.run_worker(run, name="work", description="work", thread=True)  # Textual logs descriptions.
