import csv
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import settings

from ssm_local.api import resources
from ssm_local.core.folders import data_folder
from ssm_local.install import parts
from ssm_local.matching.build_index import build_index
from ssm_local.matching.classes import classes_of
from ssm_local.matching.decide import Matcher
from ssm_local.matching.retrieve import Retriever
from ssm_local.standards.corpus import read_twins
from ssm_local.training.exams import Exam, corpus_questions

ROOT = Path(__file__).resolve().parent.parent

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """A data folder of the tests' own, which borrows the user's runtime files but not their database."""
    resources.setup()
    home = tmp_path_factory.mktemp("home")
    for shared in ("runtime", "downloads"):
        (home / shared).symlink_to(data_folder() / shared)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SSM_LOCAL_HOME", os.fspath(home))
        yield home


@pytest.fixture(scope="session")
def gdc(installed):
    return resources.load_standard()


@pytest.fixture(scope="session")
def bench():
    folder = ROOT.parent / "shared" / "bench"
    if not folder.is_dir():
        pytest.skip("the benchmark is not beside the checkout, in ../shared/bench")
    return folder


@pytest.fixture(scope="session")
def example():
    return ROOT / "examples" / "cohort.csv"


@pytest.fixture
def command(installed):
    """Runs `ssm-local` as a user would, in a process of its own."""

    def run(*arguments, **environment):
        return subprocess.run(
            [sys.executable, "-m", "ssm_local", *map(str, arguments)],
            env=os.environ | {name: str(value) for name, value in environment.items()},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )

    return run


@pytest.fixture
def table_file(tmp_path):
    """Writes a CSV from `(header, cells)` pairs. Short columns repeat their cells to fill the rows."""

    def write(*columns, rows=12, name="table.csv"):
        with (tmp_path / name).open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(header for header, _ in columns)
            writer.writerows([cells[row % len(cells)] for _, cells in columns] for row in range(rows))
        return tmp_path / name

    return write


def matcher_for(standard, examples=()):
    """For a standard that is not added, with the shipped models."""
    shipped = resources.load_retriever()
    known = classes_of(standard, examples, {}, is_gdc=False)
    index = build_index(known, shipped.encoder, recognize=shipped.shares)
    return Matcher(standard, Retriever.of(index, shipped.encoder, shipped))


@pytest.fixture(scope="session")
def exam(gdc):
    """A small one with many close calls: corpus lines under the first letters of their headers."""
    tables = corpus_questions(gdc, resources.load_examples(), read_twins(parts.CORPUS))[::8]
    clipped = [[q._replace(column=replace(q.column, header=q.column.header[:4]))] for (q,) in tables]
    return Exam(gdc, resources.load_retriever(), clipped)
