"""Times every feature as a whole process, checks the targets, and prints Markdown.

    python -m benchmarks.speed [FEATURE...] [--peer PYTHON] [--bench ../shared/bench]

Run it from the checkout, on a quiet Linux machine. The exit status is 1 if a target is missed.
"""

import argparse
import os
import platform
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

from benchmarks.speed.features import FEATURES
from benchmarks.speed.measure import ROOT, Bench, print_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("features", nargs="*", help=f"by default all: {', '.join(FEATURES)}")
    parser.add_argument("--peer", type=Path, help="a Python that has bdi-kit")
    parser.add_argument(
        "--bench", type=Path, default=ROOT.parent / "shared" / "bench", help="holds peer.py and a real table"
    )
    parser.add_argument("--timeout", type=float, default=150, help="seconds for one run")
    parser.add_argument("--work", type=Path, help="keeps the generated inputs for the next time")
    arguments = parser.parse_args()
    if unknown := set(arguments.features) - set(FEATURES):
        parser.error(f"there is no feature {min(unknown)}")

    started = time.monotonic()
    print(
        f"{len(os.sched_getaffinity(0))} cores, Python {platform.python_version()}, "
        f"pandas {version('pandas')}, pyarrow {version('pyarrow')}. "
        "Each figure is a median time by the clock, and the peak memory."
    )
    with tempfile.TemporaryDirectory() as scratch:
        work, peer = (
            (arguments.work or Path(scratch)).absolute(),
            arguments.peer and arguments.peer.absolute(),
        )
        work.mkdir(parents=True, exist_ok=True)
        bench = Bench(work, Path(scratch), arguments.bench.absolute(), peer, arguments.timeout)
        for name in arguments.features or FEATURES:
            try:
                FEATURES[name](bench)
            except OSError as error:  # Such as a screen that never shows what is waited for.
                bench.targets.append((f"{name} runs to its end", repr(error), "", "no"))
            print(f"{name} ended at {time.monotonic() - started:.0f} s", file=sys.stderr)
    if bench.targets:
        print_table("Targets", ("", "Measured", "Target", "Met"), bench.targets)
    sys.exit(any(met == "no" for *_, met in bench.targets))


if __name__ == "__main__":
    main()
