"""Match every benchmark table to every other as its standard, with no training.

    python benchmarks/table_to_table.py ../shared/bench [--no-bridge]

Two columns match where their gold shares a variable. Every column of the standard competes. The gold cannot
judge a pair in which the standard's column is unlabelled, or in which neither column has a GDC variable: P@1
counts those as wrong, and precision is given both ways.
"""

import argparse
from collections import Counter
from functools import cache
from itertools import permutations
from pathlib import Path

from ssm_local.api import resources
from ssm_local.core.progress import silent
from ssm_local.core.status import Status
from ssm_local.evaluation.gold import read_labelled
from ssm_local.install import parts
from ssm_local.matching.bridge import GdcBridge
from ssm_local.matching.calibration import Calibration
from ssm_local.matching.column_text import text_of_column
from ssm_local.matching.decide import decide
from ssm_local.matching.index import build_index
from ssm_local.matching.retrieve import retrieve
from ssm_local.runtime.encoder import RememberingEncoder
from ssm_local.standards.formats.detect import read_standard


def print_statuses(count: Counter[str]) -> None:
    for side in ("with", "without"):
        print(
            f"{side} a counterpart:", ", ".join(f"{count[f'{side} {status}']} {status}" for status in Status)
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", type=Path)
    parser.add_argument("--no-bridge", action="store_true", help="as for a field that the GDC does not cover")
    arguments = parser.parse_args()

    encoder = RememberingEncoder(resources.load_encoder())
    calibration = Calibration.load(parts.OTHER_CALIBRATION)
    cross = cache(GdcBridge(resources.load_index(), encoder, resources.load_calibration()))
    bridge = None if arguments.no_bridge else lambda column_texts, _: cross(tuple(column_texts), silent)
    golds, indexes, columns, column_texts = {}, {}, {}, {}
    for labelled in read_labelled(arguments.bench, resources.load_standard()):
        path = labelled.table.path
        golds[path] = {str(key).strip(): variables for key, variables in labelled.gold.items()}
        indexes[path] = build_index(read_standard(path), [], {}, encoder, bridge=bridge)
        columns[path] = [profile.column.key for profile in labelled.profiles]
        column_texts[path] = [text_of_column(profile) for profile in labelled.profiles]

    count: Counter[str] = Counter()
    for source, target in permutations(golds, 2):
        names = {slot.target: slot.name for slot in indexes[target].slots}
        retrievals = retrieve(column_texts[source], indexes[target], encoder, calibration, 64, bridge=bridge)
        for key, retrieval in zip(columns[source], retrievals, strict=True):
            match = decide(key, retrieval, calibration.confidence, 1)
            ours = golds[source][str(key).strip()]
            theirs = golds[target].get(names[match.candidates[0].target])
            right = bool(theirs and ours & theirs)
            side = "with" if any(ours & variables for variables in golds[target].values()) else "without"
            count.update({side: 1, f"{side} {match.status}": 1, "first": right})
            if match.status == Status.MATCHED:
                count[
                    "right" if right else "unjudged" if theirs is None or not ours | theirs else "wrong"
                ] += 1

    right, wrong, unjudged = count["right"], count["wrong"], count["unjudged"]
    print(f"P@1 {count['first'] / count['with']:.3f} over {count['with']} columns that have a counterpart")
    print(f"matched: {right} right, {wrong} wrong, {unjudged} unjudged; coverage {right / count['with']:.3f}")
    print(
        f"precision {right / max(1, right + wrong):.3f}, "
        f"or {right / max(1, right + wrong + unjudged):.3f} if every unjudged pair is wrong"
    )
    print_statuses(count)


if __name__ == "__main__":
    main()
