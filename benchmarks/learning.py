"""Counts the columns that need review in a CPTAC table, without and with gold decisions on the five others.

Usage: python benchmarks/learning.py BENCH [--llm off|auto]
Each table takes its turn as the sixth. Where the gold allows several variables, the decision is the one that
the machine ranks highest.
"""

import argparse
import tempfile
from pathlib import Path
from typing import NamedTuple

from ssm_local.api.matching import match
from ssm_local.api.opening import open_review
from ssm_local.api.resources import load_standard
from ssm_local.core.status import DecidedBy, Status
from ssm_local.decisions.decision import Decision, Topic
from ssm_local.evaluation.gold import LabelledTable, read_labelled


class Tally(NamedTuple):
    reviews: int
    in_gold: int  # The reviews of columns that the gold labels. It teaches nothing about the others.
    remembered: int
    missed: int  # Gold columns that are called no match.
    wrong: int  # Gold columns that are matched, to a variable that the gold does not allow.


def decide_gold(table: LabelledTable, db: Path) -> None:
    review = open_review(table.table.path, db=db)
    decisions = []
    for column in review.columns.machine:
        allowed = [name for name in sorted(table.gold.get(column.key, ())) if review.standard.find(name)]
        ranked = [found.target for found in column.candidates if found.target.rpartition(".")[2] in allowed]
        if allowed:
            decisions.append(
                Decision(Topic.COLUMN, review.standard.variable([*ranked, *allowed][0]).id, column.key)
            )
    review.decide(decisions)


def tally(table: LabelledTable, db: Path, llm: str) -> Tally:
    columns = match(table.table.path, llm=llm, db=db).columns
    labelled = [(column, table.gold[column.key]) for column in columns if column.key in table.gold]
    return Tally(
        sum(column.status == Status.REVIEW for column in columns),
        sum(column.status == Status.REVIEW for column, _ in labelled),
        sum(column.decided_by == DecidedBy.REMEMBERED for column in columns),
        sum(column.status == Status.NO_MATCH for column, _ in labelled),
        sum(
            column.status == Status.MATCHED and (column.target or "").rpartition(".")[2] not in allowed
            for column, allowed in labelled
        ),
    )


def print_row(name: str, before: Tally, after: Tally) -> None:
    print(f"{name:<18}" + "".join(f"{f'{old} -> {new}':>12}" for old, new in zip(before, after, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("bench", type=Path)
    parser.add_argument("--llm", choices=("off", "auto"), default="off")
    arguments = parser.parse_args()
    tables = read_labelled(arguments.bench, load_standard(), only="cptac_")
    print(f"{'The sixth table':<18}" + "".join(f"{name:>12}" for name in Tally._fields))
    befores, afters = [], []
    for sixth in tables:
        with tempfile.TemporaryDirectory() as folder:
            db = Path(folder) / "runs.db"
            befores.append(tally(sixth, db, arguments.llm))
            for table in tables:
                if table is not sixth:
                    decide_gold(table, db)
            afters.append(tally(sixth, db, arguments.llm))
        print_row(sixth.name, befores[-1], afters[-1])
    print_row("All", *(Tally(*map(sum, zip(*tallies, strict=True))) for tallies in (befores, afters)))


if __name__ == "__main__":
    main()
