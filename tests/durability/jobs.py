"""The work that is interrupted, and what must hold afterwards. Each method runs in a child process."""

import json
import os
import re
import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from ssm_local.api import memory, opening, standards
from ssm_local.core.errors import SsmError
from ssm_local.core.folders import data_folder
from ssm_local.core.progress import silent
from ssm_local.core.scratch import PREFIX
from ssm_local.decisions.decision import NoteDecision
from ssm_local.install import parts
from ssm_local.install.setup import set_up
from ssm_local.store import own_standards
from ssm_local.store.database import transaction
from ssm_local.tables.read.files import read_table
from ssm_local.tables.table import ColumnKey
from ssm_local.writers.export_folder import MANIFEST, UNFINISHED
from tests.durability.processes import acknowledge, ssm_local, succeeds
from tests.review.fakes import GENDER, PATHOLOGIC, cell, column

EXAMPLES = Path(__file__).parents[2] / "examples"
TABLE = "Patient ID,Sex,Stage\n" + "".join(f"P{n},{'FMW'[n % 3]},{'I' * (1 + n % 2)}\n" for n in range(12))
DONE = 0, ""


@dataclass(frozen=True)
class Job:
    name: str
    kills: int

    def prepare(self, folder):
        """Put there what the work finds when it starts."""

    def work(self, folder):
        """Returns what a command would: its exit status, and what it said."""
        try:
            self.call(folder)
        except SsmError as error:
            return 1, f"Error: {error}\n"
        return DONE

    def state(self, folder):
        """What a user would find."""
        raise NotImplementedError

    def check(self, found, before, after, acknowledged):
        assert found in (before, after), found

    def check_repeated(self, found, after):
        assert found == after, found


def visible_files(folder):
    """By name, with the time of writing left out."""

    def content(path):
        if path.suffix == ".xlsx":
            return read_table(path).held_rows
        return re.sub(rb"[\d-]{10} \d\d:\d\d UTC", b"", path.read_bytes())

    files = (path for path in folder.rglob("*") if path.is_file() and PREFIX not in str(path))
    return {str(path.relative_to(folder)): content(path) for path in files}


def query(db, sql):
    """The rows, once the database has opened and proved whole."""
    with transaction(db):
        pass
    with closing(sqlite3.connect(db)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert not connection.execute("PRAGMA foreign_key_check").fetchall()
        return connection.execute(sql).fetchall()


def move_home(folder, *borrowed):
    if not (home := folder / "home").exists():
        home.mkdir()
        for name in borrowed:
            (home / name).symlink_to(data_folder() / name)
    os.environ["SSM_LOCAL_HOME"] = str(home)


class SetUp(Job):
    """Builds the real dictionary, in place of a damaged one and an older release's."""

    def prepare(self, folder):
        move_home(folder, "downloads")
        for part in (parts.DICTIONARY.folder, parts.runtime_folder() / "dictionary-older"):
            part.mkdir(parents=True)
            for name in ("schemas.json", "hashes.json"):
                (part / name).write_text("{}")

    def call(self, folder):
        move_home(folder)
        set_up([parts.DICTIONARY], silent)

    def state(self, folder):
        built = (path for path in (folder / "home" / "runtime").iterdir() if PREFIX not in path.name)
        return {path.name: visible_files(path) for path in built}

    def check(self, found, before, after, acknowledged):
        for name, files in found.items():
            assert files in (before.get(name), after.get(name)), name


class Standards(Job):
    """Updates one standard, adds another and removes a third."""

    def prepare(self, folder):
        move_home(folder, "runtime")
        for name in ("updated", "removed", "added"):
            (folder / f"{name}.csv").write_text(f"variable,description\n{name}_on,The day\nsex,The sex\n")
        for name in ("updated", "removed"):
            standards.add_standard(folder / f"{name}.csv")
        (folder / "updated.csv").write_text("variable,description\nweight,The weight\nsex,The sex\n")

    def call(self, folder):
        move_home(folder)
        standards.update_standard("updated")
        acknowledge("updated")
        standards.add_standard(folder / "added.csv")
        acknowledge("added")
        if "removed" in own_standards.names():
            standards.remove_standard("removed")

    def state(self, folder):
        move_home(folder)
        there = {path.name for path in (folder / "home" / "standards").glob("[!.]*")} - {"gdc"}
        assert there == {*own_standards.names()}, there
        return {own.name: [v.name for v in own.read().variables] for own in own_standards.entries()}

    def check(self, found, before, after, acknowledged):
        for name in before | after:
            assert found.get(name) in (after.get(name), *[before.get(name)] * (name not in acknowledged)), (
                name
            )


@dataclass(frozen=True)
class Match(Job):
    earlier_runs: int

    def prepare(self, folder):
        (folder / "table.csv").write_text(TABLE)
        (folder / "out").mkdir()
        for _ in range(self.earlier_runs):
            self.work(folder)

    def work(self, folder):
        options = "--llm", "off", "--json", "--db", folder / "db" / "runs.db"
        return ssm_local("match", folder / "table.csv", "-o", folder / "out" / "matches.csv", *options)

    def state(self, folder):
        count = "SELECT count(candidates) FROM runs LEFT JOIN columns ON run = id GROUP BY id"
        return query(folder / "db" / "runs.db", count), visible_files(folder / "out")

    def check(self, found, before, after, acknowledged):
        assert found in (before, (after[0], before[1]), after), found

    def check_repeated(self, found, after):
        assert found in (after, ([*after[0], (3,)], after[1])), found


class Review(Job):
    """From the making of the database and its key, through each kind of entry in the history."""

    def prepare(self, folder):
        (folder / "table.csv").write_text(TABLE)

    def call(self, folder):
        review = opening.open_review(folder / "table.csv", db=folder / "runs.db")
        for step in (
            lambda: review.decide([column("Sex", GENDER), column("Stage", PATHOLOGIC)]),
            lambda: review.decide([cell("Sex", GENDER, raw, "female") for raw in "FW"]),
            review.undo,
            review.redo,
            lambda: review.decide([NoteDecision(ColumnKey("Stage"), "a long note " * 900)]),
        ):
            step()
            acknowledge(len(review.history.entries))
        review.save_place()
        memory.forget_decisions(columns=["Stage"], db=review.db)

    def state(self, folder):
        return query(
            folder / "runs.db", "SELECT run, action, step, length(decision) FROM history ORDER BY id"
        )

    def check(self, found, before, after, acknowledged):
        assert found == after[: len(found)] and len(found) >= max(acknowledged, default=0), found
        assert len(found) not in (1, 3), "half of a step was kept"

    def check_repeated(self, found, after):
        assert {run for run, *_ in found} == {1}, "the review did not go on with its run"
        assert [action for _, action, *_ in found[-len(after) :]] == [action for _, action, *_ in after]


@dataclass(frozen=True)
class Export(Job):
    """Writes over an earlier output that had more rows and columns."""

    command: str
    option: str
    output: str
    replaces: bool = True

    def prepare(self, folder):
        (folder / "out").mkdir()
        shutil.copy(EXAMPLES / "cohort.csv", folder)
        whole = (EXAMPLES / "mapping.yaml").read_text()
        if self.replaces:
            (folder / "mapping.yaml").write_text(whole)
            succeeds(*self.arguments(folder))
        smoker = re.search(r"- column: Smoker\n(  .*\n)+", whole)[0]
        fewer = whole.replace(smoker, "").replace("no_match: [", "no_match: [Smoker, ")
        (folder / "mapping.yaml").write_text(fewer)
        (folder / "cohort.csv").write_text("".join((folder / "cohort.csv").read_text().splitlines(True)[:30]))

    def arguments(self, folder):
        given = self.command, folder / "cohort.csv", "--mapping", folder / "mapping.yaml"
        project = ("--project", "DEMO") * (self.option == "--gdc")
        return *given, self.option, folder / "out" / self.output, *project

    def work(self, folder):
        return ssm_local(*self.arguments(folder))

    def state(self, folder):
        return visible_files(folder / "out")


class Resubmission(Export):
    """The folder also holds a file of the user's own."""

    def prepare(self, folder):
        super().prepare(folder)
        (folder / "out" / self.output / "mine.tsv").write_text("mine")

    def state(self, folder):
        return visible_files(folder / "out" / self.output)

    def check(self, found, before, after, acknowledged):
        assert "exposure.tsv" in before.keys() - after.keys() and found["mine.tsv"] == b"mine"
        notice = found.pop(UNFINISHED, None)
        if found not in (before, after):
            assert found.items() <= before.items() or found.items() <= after.items(), "two submissions mix"
            assert MANIFEST not in found and "Upload nothing" in json.loads(notice)["notice"]


JOBS = [
    SetUp("set-up", 24),
    Standards("standards", 16),
    Match("first match", 20, 0),
    Match("later match", 12, 1),
    Review("review", 48),
    Export("table", 8, "harmonize", "-o", "table.csv"),
    Export("parquet", 8, "harmonize", "-o", "table.parquet"),
    Export("workbook", 12, "harmonize", "-o", "table.xlsx"),
    Export("mapping file", 8, "mapping", "-o", "mapping.yaml"),
    Export("report", 8, "harmonize", "--report", "report.html"),
    Export("submission", 12, "harmonize", "--gdc", "gdc", replaces=False),
    Resubmission("resubmission", 24, "harmonize", "--gdc", "gdc"),
]
