"""Time an OMOP vocabulary of synthetic concepts: adding it, and proposing concepts for a column's cells.

python benchmarks/vocabulary.py [--concepts 1000000]

The names are random words of the shipped concepts, each as often as it stands there, so common words are
common. That shows speed, and whether a cell finds its concept among so many. It says nothing of meaning.
"""

import argparse
import os
import random
import re
import resource
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ssm_local import api
from ssm_local.api.resources import load_encoder, load_retriever
from ssm_local.core.folders import SHIPPED_MODELS, data_folder
from ssm_local.standards.athena import vocabulary_file
from ssm_local.tables.table import Column, ColumnKey
from ssm_local.values.concept_ids import propose_concepts

_DOMAINS = ("Drug",) * 5 + ("Condition", "Observation", "Measurement", "Procedure", "Device")
_HEADER = "concept_id concept_name domain_id vocabulary_id concept_code standard_concept invalid_reason"
_CELLS = 50
_SPELLINGS: dict[str, Callable[[list[str]], list[str]]] = {
    "the name": lambda words: words,
    "its words in another order": lambda words: words[::-1],
    "a word more": lambda words: [*words, "of", "unspecified"],
    "its longest word misspelt": lambda words: [
        w[:-2] + w[-1] if w == max(words, key=len) else w for w in words
    ],
}


def write_athena(folder: Path, count: int) -> dict[int, str]:
    """Every other concept has a synonym. Returns the names of some conditions, by their ids."""
    text = " ".join(file.read_text("utf-8") for file in sorted((SHIPPED_MODELS / "concepts").glob("*.txt")))
    words = re.findall(r"\b[a-z]{2,}\b", " ".join(re.findall(r"(?m)^labels: (.*)", text)).lower())
    chance, conditions = random.Random(0), dict[int, str]()

    def name() -> str:
        return " ".join(chance.choices(words, k=chance.randint(3, 9)))

    with (folder / "CONCEPT.csv").open("w") as concepts, (folder / "CONCEPT_SYNONYM.csv").open("w") as others:
        print(*_HEADER.split(), sep="\t", file=concepts)
        print("concept_id", "concept_synonym_name", sep="\t", file=others)
        for number in range(1, count + 1):
            called, domain = name(), chance.choice(_DOMAINS)
            concepts.write(f"{number}\t{called}\t{domain}\tSynthetic\tS{number}\tS\t\n")
            if number % 2:
                others.write(f"{number}\t{name()}\n")
            if domain == "Condition" and len(conditions) < _CELLS:
                conditions[number] = called
    return conditions


@contextmanager
def timed(what: str) -> Iterator[list[str]]:
    notes: list[str] = []
    clock, cpu = time.perf_counter(), time.process_time()
    yield notes
    spent = f"{time.perf_counter() - clock:.2f} | {time.process_time() - cpu:.2f}"
    print(f"| {what} | {spent} | {', '.join(notes)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--concepts", type=int, default=1_000_000)
    count = parser.parse_args().concepts
    with tempfile.TemporaryDirectory() as home:  # The user's own vocabulary stays.
        Path(home, "runtime").symlink_to(data_folder() / "runtime")
        os.environ["SSM_LOCAL_HOME"] = home
        conditions = write_athena(Path(home), count)
        print("| | Seconds | CPU seconds | |\n|---|---|---|---|")
        with timed(f"Add {count:,} concepts") as notes:
            api.add_vocabulary(home)
            notes.append(f"{vocabulary_file().stat().st_size / 1e6:,.0f} MB on disk")
            notes.append(f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:,.0f} MB of memory")
        api.search_concepts("warm")
        for how, spell in _SPELLINGS.items():
            meant = {" ".join(spell(name.split())): str(number) for number, name in conditions.items()}
            with timed(f"{len(meant)} cells: {how}") as notes:
                column, counts = Column(ColumnKey("Diagnosis"), 0), dict.fromkeys(meant, 1)
                cells = propose_concepts(
                    column, counts, "Condition", lambda: (load_encoder(), load_retriever())
                ).cells
                notes.append(
                    f"{sum(cell.value == meant[cell.raw] for cell in cells)} have their concept first"
                )


if __name__ == "__main__":
    main()
