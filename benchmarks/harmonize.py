"""Harmonizes a synthetic table of a million rows by 40 columns, and does the same job with pandas.

Usage: python benchmarks/harmonize.py [--rows N] [--runs N]
Each side is a whole process, from the CSV on disk to the harmonized CSV on disk.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# For each numeric column: its variable, unit, range, decimals, and the factor to the variable's unit.
NUMBERS = {
    "age": ("age_at_diagnosis", "years", (20, 80), 0, 365.25),
    "follow_up": ("days_to_follow_up", "days", (0, 3000), 0, 1),
    "death": ("days_to_death", "days", (0, 3000), 0, 1),
    "year": ("year_of_diagnosis", None, (1995, 2024), 0, 1),
    "nodes": ("lymph_nodes_tested", None, (0, 60), 0, 1),
    "size": ("tumor_largest_dimension_diameter", "mm", (1, 200), 0, 0.1),
    "weight": ("weight", "lb", (90, 300), 1, 0.45359237),
    "height": ("height", "cm", (140, 205), 1, 1),
    "bmi": ("bmi", None, (15, 50), 2, 1),
    "pack_years": ("pack_years_smoked", None, (0, 120), 1, 1),
}
CATEGORIES = 29

PANDAS = """
import json, sys
import pandas as pd
source, recipe, output = sys.argv[1:]
table = pd.read_csv(source, dtype={"id": str})
result = {"submitter_id": table["id"]}
for column, (name, how) in json.load(open(recipe)).items():
    result[name] = table[column].map(how) if isinstance(how, dict) else table[column] * how
result["age_at_diagnosis"] = ((result["age_at_diagnosis"] + 0.5) // 1).astype("Int64")
pd.DataFrame(result).to_csv(output, index=False)
"""


def prepare(folder: Path, rows: int) -> None:
    """Write the table, with 5% of its cells empty, and what each side is to do with it."""
    import numpy as np
    import pyarrow as pa
    import pyarrow.csv
    import yaml

    from ssm_local.api.resources import load_standard

    random = np.random.default_rng(0)
    columns = {"id": pa.array([f"P{row:07}" for row in range(rows)])}
    links, recipe = [], {}
    for column, (name, unit, (low, high), decimals, factor) in NUMBERS.items():
        columns[column] = pa.array(
            random.uniform(low, high, rows).round(decimals), mask=random.random(rows) < 0.05
        )
        links.append({"column": column, "target": name, "unit": unit or ""})
        recipe[column] = (name, factor)
    variables = [v for v in load_standard().by_name.values() if v.node in ("demographic", "diagnosis")]
    for variable in [v for v in variables if 3 <= len(v.values) <= 30 and not v.retired][:CATEGORIES]:
        live = [value.value for value in variable.values if not value.retired]
        cells = {f"{value[:8].upper()} {number}": value for number, value in enumerate(live)}
        picks = pa.array(random.integers(len(cells), size=rows), mask=random.random(rows) < 0.05)
        column = variable.name.upper()
        columns[column] = pa.array(list(cells)).take(picks)
        links.append({"column": column, "target": variable.id, "cells": cells})
        recipe[column] = (variable.name, cells)
    pyarrow.csv.write_csv(pa.table(columns), folder / "table.csv")
    mapping = {"format": 1, "standard": "GDC", "case_key": "id", "links": links}
    (folder / "mapping.yaml").write_text(yaml.safe_dump(mapping))
    (folder / "recipe.json").write_text(json.dumps(recipe))


def compare(folder: Path) -> None:
    import pandas as pd

    ours, theirs = (pd.read_csv(folder / name, nrows=100_000) for name in ("ours.csv", "pandas.csv"))
    pd.testing.assert_frame_equal(ours, theirs, check_dtype=False)
    print(f"The first {len(ours):,} rows of {len(ours.columns)} columns agree.")


def measure(*arguments: str, folder: Path) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak megabytes."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], cwd=folder, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(arguments[:3])} failed.")
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=3, help="the fastest counts")
    parser.add_argument("--prepare", type=Path, help="only write the inputs, to this folder")
    arguments = parser.parse_args()
    if arguments.prepare:
        return prepare(arguments.prepare, arguments.rows)
    commands = {
        "ssm-local": (
            "-m",
            "ssm_local",
            "harmonize",
            "table.csv",
            "--mapping",
            "mapping.yaml",
            "-o",
            "ours.csv",
        ),
        "pandas": ("-c", PANDAS, "table.csv", "recipe.json", "pandas.csv"),
    }
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # In a process of its own, since a child's peak memory starts from its parent's.
        subprocess.run(
            [sys.executable, __file__, "--rows", str(arguments.rows), "--prepare", scratch], check=True
        )
        print(f"{arguments.rows:,} rows, {(folder / 'table.csv').stat().st_size / 1e6:.0f} MB")
        best = {}
        for name, command in commands.items():
            best[name] = wall, cpu, peak = min(
                measure(*command, folder=folder) for _ in range(arguments.runs)
            )
            print(f"{name:10} {wall:6.1f} s wall {cpu:6.1f} s CPU {peak:6.0f} MB")
        ours, theirs = best.values()
        print(f"{theirs[0] / ours[0]:.1f} times as fast by the clock, {theirs[1] / ours[1]:.1f} by CPU time")
        compare(folder)


if __name__ == "__main__":
    main()
