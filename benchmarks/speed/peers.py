"""Harmonizes as others do. It also runs in bdi-kit's environment, so it imports nothing of ours.

Usage: python peers.py pandas|bdi-kit|compare TABLE
"""

import json
import sys
from pathlib import Path

import pandas as pd

OURS, THEIRS = "ours.csv", "theirs.csv"


def with_pandas(table: pd.DataFrame, recipe: dict) -> pd.DataFrame:
    result = {"submitter_id": table["id"]}
    for column, (name, how) in recipe.items():
        result[name] = table[column].map(how) if isinstance(how, dict) else table[column] * how
    result["age_at_diagnosis"] = (-(-result["age_at_diagnosis"] // 1)).astype("Int64")
    return pd.DataFrame(result)


def with_bdi_kit(table: pd.DataFrame, recipe: dict) -> pd.DataFrame:
    import bdikit

    links = [
        {"source_attribute": column, "target_attribute": name}
        | ({"matches": list(how.items())} if isinstance(how, dict) else {"mapper": float(how).__mul__})
        for column, (name, how) in recipe.items()
    ]
    key = {"source_attribute": "id", "target_attribute": "submitter_id"}
    return bdikit.materialize_mapping(table, [key, *links])


if __name__ == "__main__":
    task, source = sys.argv[1], Path(sys.argv[2])
    if task == "compare":
        ours, theirs = (pd.read_csv(name, nrows=100_000) for name in (OURS, THEIRS))
        pd.testing.assert_frame_equal(ours, theirs, check_dtype=False, rtol=2e-3)  # Ours are rounded.
    else:
        harmonize = with_pandas if task == "pandas" else with_bdi_kit
        recipe = json.loads(source.with_suffix(".json").read_text())
        harmonize(pd.read_csv(source, dtype={"id": str}), recipe).to_csv(THEIRS, index=False)
