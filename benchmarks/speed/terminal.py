"""Times the review screen in a real terminal."""

import fcntl
import os
import pty
import select
import signal
import struct
import termios
import time
from collections.abc import Iterator
from math import nan

from benchmarks.speed.measure import Bench, Command, Timing, finish

QUIET = 0.25  # Seconds with no output, after which an answer is complete.
PRESSES = 6
KEYS = {
    "down": "\x1b[B",
    "page down": "\x1b[6~",
    "accept": "a",
    "pick": "2",
    "no match": "n",
    "undo": "u",
    "redo": "r",
    "sort": "s",
    "hide cells": "x",
}


class Terminal:
    def __init__(self, bench: Bench, command: Command) -> None:
        self._fd, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
        self._process = bench.start(command, stdin=theirs, stdout=theirs, stderr=theirs)
        self._started, self._timeout = time.perf_counter(), bench.timeout
        os.close(theirs)

    def wait_for(self, *texts: str, keys: str = "") -> float:
        """The seconds from the start until all the texts have been drawn."""
        os.write(self._fd, keys.encode())
        drawn = b""
        while not all(text.encode() in drawn for text in texts):
            if not select.select([self._fd], [], [], self._timeout)[0]:
                self.close()
                raise TimeoutError(texts)
            drawn += os.read(self._fd, 1 << 16)
        return time.perf_counter() - self._started

    def press(self, keys: str, quiet: float = QUIET) -> float:
        """The seconds from when the keys are sent until the last byte of the screen's answer."""
        sent = last = time.perf_counter()
        os.write(self._fd, keys.encode())
        while select.select([self._fd], [], [], quiet)[0]:
            os.read(self._fd, 1 << 16)
            last = time.perf_counter()
        return last - sent

    def close(self) -> Timing:
        os.kill(self._process.pid, signal.SIGKILL)
        timing = finish(self._process, self._started)
        os.close(self._fd)
        return timing


def first_results(bench: Bench, command: Command) -> Timing:
    terminal = Terminal(bench, command)
    seconds = terminal.wait_for("matched", "Candidates", "Why:")
    return terminal.close()._replace(seconds=seconds)


def answers_to_keys(bench: Bench, command: Command) -> Iterator[tuple[str, list[float]]]:
    """Each action, with the milliseconds that each press took."""
    terminal = Terminal(bench, command)
    terminal.wait_for("Candidates")
    terminal.press("", quiet=2)

    def pressed(key: str, count: int = PRESSES) -> list[float]:
        times = (terminal.press(key) for _ in range(count))
        return [1000 * seconds for seconds in times if seconds] or [nan]  # A key may change nothing.

    terminal.wait_for("Why:", "Accept column", keys="v")
    terminal.press("", quiet=2)
    yield "accept a column's values", pressed("A")
    terminal.wait_for("Candidates", keys="c")
    terminal.press("", quiet=1)
    for name, key in KEYS.items():
        yield name, pressed(key)
    yield "open the list of answers", pressed("A", 1)
    terminal.press("\x1b", quiet=1)
    yield "open the search", pressed("/", 1)
    yield "type in the search", pressed("e")
    terminal.press("\x1b", quiet=1)
    yield "filter", pressed("f")
    terminal.close()
