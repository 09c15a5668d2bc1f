"""Set each band of confidence beside how often its first candidates are right.

Usage: python benchmarks/confidence.py BENCH [off|auto|all]...
"""

import csv
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from statistics import mean

from ssm_local.api import match

EDGES = (0, 0.5, 0.9, 0.98, 1.01)


def outcomes(bench: Path, llm: str, db: Path) -> Iterator[tuple[float, bool]]:
    for table in sorted((bench / "tables").iterdir()):
        gold = defaultdict(set)
        with (bench / "gold" / f"{table.stem}.csv").open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                gold[row["source"].strip()].add(row["target"])
        for column in match(table, llm=llm, db=db).columns:
            if allowed := gold.pop(column.key.header.strip(), None):
                yield column.confidence, column.candidates[0].target.rpartition(".")[2] in allowed


if __name__ == "__main__":
    for mode in sys.argv[2:] or ["auto"]:
        with tempfile.TemporaryDirectory() as scratch:
            found = list(outcomes(Path(sys.argv[1]), mode, Path(scratch) / "runs.db"))
        for low, high in pairwise(EDGES):
            if band := [outcome for outcome in found if low <= outcome[0] < high]:
                stated, right = map(mean, zip(*band, strict=True))
                print(f"{mode:5} from {low:<5} {len(band):4} columns, stated {stated:.3f}, right {right:.3f}")
