"""Times commands, each in a data folder that is new unless one is named.

It imports nothing heavy, since a child's peak memory starts from its parent's.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import isnan, nan
from pathlib import Path
from statistics import median
from typing import NamedTuple

from ssm_local.core.folders import data_folder

ROOT = Path(__file__).resolve().parent.parent.parent
EXAMPLES = ROOT / "examples"
_INCOMPLETE = 3  # The exit status of `harmonize` when something is left to review.
_REPEATED_FOR = 0.8  # Seconds.

Command = Sequence[str | Path]


class Timing(NamedTuple):
    seconds: float = nan
    megabytes: float = nan
    instead: str = "not run"  # Why there are no figures.

    def __str__(self) -> str:
        if isnan(self.seconds):
            return self.instead
        decimals = 3 if self.seconds < 0.1 else 2 if self.seconds < 10 else 1
        return f"{self.seconds:.{decimals}f} s, {self.megabytes:,.0f} MB"


@dataclass
class Bench:
    work: Path  # Holds the inputs. Commands run there.
    scratch: Path
    shared: Path
    peer: Path | None
    timeout: float
    targets: list[tuple[str, str, str, str]] = field(default_factory=list)

    def input(self, name: str) -> str:
        """Generate the input of that name, unless it is there."""
        if not (self.work / name).exists():
            command = [sys.executable, "-m", "benchmarks.speed.inputs", self.work / name]
            subprocess.run(command, check=True, cwd=ROOT)
        return name

    def start(self, command: Command, home: str = "", **streams: object) -> subprocess.Popen[bytes]:
        """Every run has an empty database. Those with the same `home` share their standards."""
        folder = self.scratch / f"home-{home}"
        if not home:
            shutil.rmtree(folder, ignore_errors=True)
        if not folder.exists():
            folder.mkdir()
            for part in ("runtime", "downloads"):
                (folder / part).symlink_to(data_folder() / part)
        for file in folder.glob("runs.db*"):
            file.unlink()
        settings = {"SSM_LOCAL_HOME": str(folder), "PYTHONPATH": str(ROOT)}
        terminal = {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
        return subprocess.Popen(command, cwd=self.work, env=os.environ | settings | terminal, **streams)

    def time(self, command: Command, runs: int = 1, home: str = "") -> Timing:
        """At least `runs` runs, and more if they are short."""
        timings = [self.once(command, home)]
        while not isnan(spent := sum(timing.seconds for timing in timings)):
            if len(timings) >= runs and spent >= _REPEATED_FOR:
                return typical(timings)
            timings.append(self.once(command, home))
        return timings[-1]

    def at_most(self, what: str, measured: float, limit: float) -> None:
        self._check(what, measured, f"at most {limit:,g}", measured <= limit)

    def at_least(self, what: str, measured: float, limit: float) -> None:
        self._check(what, measured, f"at least {limit:,g}", measured >= limit)

    def _check(self, what: str, measured: float, target: str, met: bool) -> None:
        figure = "no figure" if isnan(measured) else f"{measured:,.{2 if measured < 20 else 0}f}"
        self.targets.append((what, figure, target, "yes" if met else "no"))

    def once(self, command: Command, home: str) -> Timing:
        with tempfile.TemporaryFile() as errors:
            process = self.start(
                command, home, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=errors
            )
            started, timer = time.perf_counter(), threading.Timer(self.timeout, process.kill)
            timer.daemon = True
            timer.start()
            timing = finish(process, started)
            timer.cancel()
            if timing.seconds >= self.timeout:
                return Timing(instead=f"timed out at {self.timeout:g} s")
            if process.returncode in (0, _INCOMPLETE):
                return timing
            errors.seek(0)
            print(*command, errors.read().decode()[-500:], file=sys.stderr)
            return Timing(instead="failed")


def finish(process: subprocess.Popen[bytes], started: float) -> Timing:
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return Timing(time.perf_counter() - started, usage.ru_maxrss * 1024 / 10**6)


def typical(timings: Sequence[Timing]) -> Timing:
    return Timing(median(timing.seconds for timing in timings), max(timing.megabytes for timing in timings))


def print_table(title: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Each row is printed as soon as it is measured."""
    print(f"\n### {title}\n\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
