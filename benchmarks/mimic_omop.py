"""Match the MIMIC-III schema to OMOP's by their descriptions alone, with no training.

python benchmarks/mimic_omop.py ../shared/standards/mimic_omop [--llm off]
"""

import argparse
import csv
import os
import tempfile
from collections import Counter
from pathlib import Path

from ssm_local import api
from ssm_local.core.folders import data_folder
from ssm_local.core.status import Status
from ssm_local.standards.formats.detect import read_standard


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--llm", default="auto")
    arguments = parser.parse_args()

    with (arguments.folder / "MIMIC_to_OMOP_Mapping.csv").open(encoding="utf-8") as file:
        gold = {
            f"{r['SRC_ENT']}.{r['SRC_ATT']}": f"{r['TGT_ENT']}.{r['TGT_ATT']}" for r in csv.DictReader(file)
        }
    mimic, omop = arguments.folder / "MIMIC_III_Schema.csv", arguments.folder / "OMOP_Schema.csv"
    with tempfile.TemporaryDirectory() as home:  # The standard is added there, and not among the user's.
        Path(home, "runtime").symlink_to(data_folder() / "runtime")
        os.environ["SSM_LOCAL_HOME"] = home
        run = api.match(codebook=mimic, standard=omop, top_k=5, llm=arguments.llm)
        variables = run.target.standard.matchable

    count: Counter[str] = Counter()
    for name, match in zip(read_standard(mimic).matchable, run.columns, strict=True):
        if answer := gold.get(name):
            targets = [candidate.target for candidate in match.candidates]
            side = "with" if answer in variables else "without"
            count.update(
                {side: 1, f"{side} {match.status}": 1, "1": answer == targets[0], "5": answer in targets}
            )
            if match.status == Status.MATCHED:
                count["right" if answer == targets[0] else "wrong"] += 1

    reachable = count["with"]
    print(f"accuracy {count['1'] / reachable:.3f} at 1 and {count['5'] / reachable:.3f} at 5, of {reachable}")
    print(
        f"matched: {count['right']} right, {count['wrong']} wrong; coverage {count['right'] / reachable:.3f}"
    )
    for side in ("with", "without"):
        print(
            f"{side} a counterpart:", ", ".join(f"{count[f'{side} {status}']} {status}" for status in Status)
        )


if __name__ == "__main__":
    main()
