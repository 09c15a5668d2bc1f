"""Time `match` as a whole process, in each LLM mode and through Python, beside a peer.

    python benchmarks/match.py TABLE [--peer "PYTHON peer.py"]

Each run starts with an empty database, so none can reuse another's work.
"""

import argparse
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time

PYTHON_API = "import sys; from ssm_local.api import match; match(sys.argv[1], llm='off', db=sys.argv[3])"


def measure(command: list[str], repeats: int) -> tuple[float, float]:
    """The median wall time in seconds, and the peak memory in GB."""
    seconds, peak = [], 0
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as scratch:
            started = time.perf_counter()
            process = subprocess.Popen(
                [*command, "--db", f"{scratch}/runs.db"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds.append(time.perf_counter() - started)
        if status:
            sys.exit(f"Failed: {shlex.join(command)}")
        peak = max(peak, usage.ru_maxrss)
    return statistics.median(seconds), peak / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    parser.add_argument("--peer", type=shlex.split, help="a command that takes `match TABLE --json`")
    parser.add_argument("--modes", nargs="+", default=["off", "auto", "all"])
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()

    match = ["match", arguments.table, "--json"]
    commands = {
        f"--llm {mode}": [sys.executable, "-m", "ssm_local", *match, "--llm", mode]
        for mode in arguments.modes
    }
    commands["Python, off"] = [sys.executable, "-c", PYTHON_API, arguments.table]
    results = {name: measure(command, arguments.repeats) for name, command in commands.items()}
    if arguments.peer:
        results["peer"] = measure([*arguments.peer, *match], 1)
    for name, (seconds, gigabytes) in results.items():
        ratio = f"{results['peer'][0] / seconds:6.1f} x the peer's speed" if arguments.peer else ""
        print(f"{name:12} {seconds:7.2f} s {gigabytes:6.2f} GB {ratio}")


if __name__ == "__main__":
    main()
