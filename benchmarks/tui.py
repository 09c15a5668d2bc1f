"""Times the review screen in a real terminal: its first results, and its answer to each key.

Usage: python benchmarks/tui.py [--table FILE] [--runs N] [--columns N]
The first results are timed against the whole of `match --json --llm off` on the same table. A key is timed
from when it is sent until the last byte of the screen's answer, in a synthetic table of 2,000 columns.
"""

import argparse
import csv
import fcntl
import os
import pty
import random
import select
import struct
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path
from statistics import median

EXAMPLE = Path(__file__).resolve().parent.parent / "examples" / "cohort.csv"
COMMAND = [sys.executable, "-m", "ssm_local", "match"]
QUIET = 0.25  # Seconds with no output, after which an answer is complete.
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
    "filter": "f",
}


class Terminal:
    def __init__(self, table: Path, db: Path, llm: str, size: tuple[int, int] = (120, 40)) -> None:
        self._fd, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", size[1], size[0], 0, 0))
        self.started = time.perf_counter()
        self._process = subprocess.Popen(
            [*COMMAND, str(table), "--llm", llm, "--db", str(db)],
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            env=os.environ | {"TERM": "xterm-256color", "COLORTERM": "truecolor"},
        )
        os.close(theirs)

    def wait_for(self, *texts: str, keys: str = "") -> float:
        """The seconds from the start until all the texts have been drawn."""
        os.write(self._fd, keys.encode())
        drawn = b""
        while not all(text.encode() in drawn for text in texts):
            if not select.select([self._fd], [], [], 300)[0]:
                raise TimeoutError(texts)
            drawn += os.read(self._fd, 1 << 16)
        return time.perf_counter() - self.started

    def press(self, keys: str, quiet: float = QUIET) -> float:
        sent = last = time.perf_counter()
        os.write(self._fd, keys.encode())
        while select.select([self._fd], [], [], quiet)[0]:
            os.read(self._fd, 1 << 16)
            last = time.perf_counter()
        return last - sent

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        os.close(self._fd)


def first_results(table: Path, folder: Path, runs: int) -> None:
    printed, shown = [], []
    for run in range(runs):
        started = time.perf_counter()
        command = [*COMMAND, str(table), "--json", "--llm", "off", "--db", str(folder / f"json{run}.db")]
        subprocess.run(command, check=True, capture_output=True)
        printed.append(time.perf_counter() - started)
        terminal = Terminal(table, folder / f"screen{run}.db", "auto")
        shown.append(terminal.wait_for("matched", "Candidates", "Why:"))
        terminal.close()
    print(
        f"{table.name}: match --json {median(printed):.2f} s, first results on screen {median(shown):.2f} s: "
        f"{median(shown) / median(printed):.2f} times (medians of {runs})"
    )


def wide_table(path: Path, columns: int) -> None:
    """The example's columns under many headers, among numbered measurements."""
    with EXAMPLE.open(encoding="utf-8", newline="") as file:
        known = list(zip(*csv.reader(file), strict=True))
    chance = random.Random(0)
    table = []
    for number in range(columns):
        header, *cells = chance.choice(known)
        if number % 2:
            header, cells = "marker", [f"{chance.gauss(5, 2):.2f}" for _ in cells]
        table.append((f"{header} {chance.choice(('visit', 'form', 'v', 'entry'))} {number}", *cells))
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(zip(*table, strict=True))


def keys(folder: Path, columns: int, presses: int) -> None:
    wide_table(folder / "wide.csv", columns)
    terminal = Terminal(folder / "wide.csv", folder / "wide.db", "off")
    terminal.wait_for("Candidates")
    terminal.press("", quiet=2)
    print(f"Milliseconds to answer a key among {columns:,} columns ({presses} presses each)")

    def measure(name: str, key: str, count: int = presses) -> None:
        times = [1000 * terminal.press(key) for _ in range(count)]
        print(f"  {name:<24}median {median(times):5.1f}   worst {max(times):5.1f}")

    for name, key in KEYS.items():
        measure(name, key)
    measure("accept confident, once", "A", 1)
    measure("open the search, once", "/", 1)
    measure("type in the search", "e")
    terminal.press("\x1b", quiet=1)
    terminal.wait_for("Why:", keys="v")
    terminal.press("", quiet=2)
    measure("accept a value", "A")
    measure("down among the values", KEYS["down"])
    terminal.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--table", type=Path, default=EXAMPLE)
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("--columns", type=int, default=2000)
    parser.add_argument("--presses", type=int, default=12)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.runs:
            first_results(arguments.table, Path(folder), arguments.runs)
        if arguments.columns:
            keys(Path(folder), arguments.columns, arguments.presses)


if __name__ == "__main__":
    main()
