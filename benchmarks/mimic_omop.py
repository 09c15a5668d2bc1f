"""Match the MIMIC-III schema to OMOP's by their descriptions alone, with no training.

python benchmarks/mimic_omop.py ../shared/standards/mimic_omop [--no-context]
"""

import argparse
import csv
from collections import Counter
from dataclasses import replace
from pathlib import Path

from table_to_table import print_statuses

from ssm_local.api import resources
from ssm_local.core.folders import SHIPPED_MODELS
from ssm_local.core.status import Status
from ssm_local.matching.bridge import GdcBridge
from ssm_local.matching.calibration import Calibration
from ssm_local.matching.column_text import text_of_column
from ssm_local.matching.decide import decide
from ssm_local.matching.index import build_index
from ssm_local.matching.retrieve import retrieve
from ssm_local.standards.codebook import as_table
from ssm_local.standards.formats.detect import read_standard
from ssm_local.tables.profile.profiling import profile_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--no-context", action="store_true", help="hide which table each column is in")
    arguments = parser.parse_args()

    with (arguments.folder / "MIMIC_to_OMOP_Mapping.csv").open(encoding="utf-8") as file:
        gold = {
            f"{r['SRC_ENT']}.{r['SRC_ATT']}": f"{r['TGT_ENT']}.{r['TGT_ATT']}" for r in csv.DictReader(file)
        }
    mimic = read_standard(arguments.folder / "MIMIC_III_Schema.csv")
    omop = read_standard(arguments.folder / "OMOP_Schema.csv")
    encoder = resources.load_encoder()
    calibration = Calibration.load(SHIPPED_MODELS / "calibration_other.json")
    bridge = GdcBridge(resources.load_index(), encoder, resources.load_calibration())
    table = as_table(mimic)
    column_texts = [text_of_column(profile) for profile in profile_table(table)]
    if arguments.no_context:
        column_texts = [replace(column_text, context="") for column_text in column_texts]
    index = build_index(omop, [], {}, encoder, bridge=bridge)
    retrievals = retrieve(column_texts, index, encoder, calibration, 64, bridge=bridge)

    count: Counter[str] = Counter()
    for variable, column, retrieval in zip(mimic.matchable.values(), table.columns, retrievals, strict=True):
        if answer := gold.get(variable.id):
            match = decide(column.key, retrieval, calibration.confidence, 5)
            targets = [candidate.target for candidate in match.candidates]
            side = "with" if answer in omop.matchable else "without"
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
    print_statuses(count)


if __name__ == "__main__":
    main()
