"""Clears up before a signal ends the process, and makes a signal wait for a step that must be whole."""

import _thread
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from ssm_local.core.windows import WINDOWS, before_window_closes

_ENDING = [getattr(signal, n) for n in ("SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK") if hasattr(signal, n)]
_USUAL = {signal.SIGINT: signal.default_int_handler} | dict.fromkeys(_ENDING, signal.SIG_DFL)

_cleanups: list[Callable[[], object]] = []
_step = threading.RLock()
_waiting: list[list[int]] = []  # The signals that came during each step that the main thread is in.


@contextmanager
def handling_signals() -> Iterator[None]:
    """Only the main thread can ask for this. A signal that the program handles or ignores is left to it."""
    taken = [n for n, usual in _USUAL.items() if _is_main() and signal.getsignal(n) == usual]
    try:
        for number in taken:
            signal.signal(number, _stop)
        with before_window_closes(_hang_up) if WINDOWS and _ENDING[-1] in taken else nullcontext():
            yield
    finally:
        for number in taken:
            signal.signal(number, _USUAL[number])


@contextmanager
def cleared_up_by(cleanup: Callable[[], object]) -> Iterator[None]:
    """`cleanup` runs when the block ends, or before a signal ends the process within it."""
    with handling_signals():
        try:
            _cleanups.append(cleanup)
            yield
        finally:
            with uninterrupted():
                cleanup()
                _cleanups.remove(cleanup)


@contextmanager
def uninterrupted() -> Iterator[None]:
    is_main = _is_main()
    if is_main:
        _waiting.append([])
    try:
        with _step:
            yield
    finally:
        for number in _waiting.pop()[:1] if is_main else ():
            _stop(number, None)


def _is_main() -> bool:
    return threading.current_thread() is threading.main_thread()


def _hang_up() -> None:
    """Windows has no SIGHUP. It ends the process as soon as it has told it, unless it is kept waiting."""
    _thread.interrupt_main(_ENDING[-1])
    time.sleep(5)


def _stop(number: int, _: object) -> None:
    if _waiting:
        _waiting[-1].append(number)
        return
    if number == signal.SIGINT:
        raise KeyboardInterrupt  # Each block clears up as it is left.
    _waiting.append([])  # A second signal waits for good, and so does any other thread's next step.
    _step.acquire()
    try:
        for cleanup in _cleanups[::-1]:
            cleanup()
    finally:
        if not WINDOWS:  # There the status would be 3, which says that an output was written.
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
        os._exit(128 + number)  # A container's first process outlives its own signal.
