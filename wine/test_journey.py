"""What a user does, through the installed `ssm-local.exe`, in a folder whose name cp1252 cannot spell."""

import asyncio
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pandas
import pyarrow.parquet
import pyreadstat
import pytest

from ssm_local import api
from ssm_local.api.opening import open_review
from ssm_local.tables.read.files import read_table
from ssm_local.tui.app import SsmApp
from ssm_local.tui.reviewing import ReviewScreen
from ssm_local.tui.settings import Settings
from tests.tui.conftest import User

EXAMPLES = Path(__file__).parent.parent / "examples"
PROGRAM = Path(sys.executable).with_name("ssm-local")
HARMONIZE = "harmonize cohort.csv --mapping mapping.yaml --db runs.db"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(EXAMPLES, tmp_path / "Łódź 病院"))


def run(line, statuses=(0,)):
    done = subprocess.run([PROGRAM, *line.split()], stdin=subprocess.DEVNULL, capture_output=True)
    assert done.returncode in statuses, done.stderr.decode()
    return done.stdout.decode(), done.stderr.decode()


def rows_of(name):
    return Path(name).read_text("utf-8").splitlines()


def test_the_installation_is_sound():
    checks = json.loads(run("doctor --json --db runs.db")[0])["checks"]
    assert {"libraries", "models", "self-test"} <= {c["name"] for c in checks if c["outcome"] == "passed"}


def test_a_table_is_matched_and_any_text_is_printed():
    Path("t.csv").write_text("Sex,Płeć ≥ 病\nF,1\nM,2\n", "utf-8")
    printed, _ = run("match t.csv -o matches.csv --db runs.db")
    assert "sex_at_birth" in printed and "Płeć ≥ 病" in printed
    assert rows_of("matches.csv")[1].startswith("Sex,demographic.sex_at_birth,matched")
    assert "病.csv" in run("match 病.csv --db runs.db", (1, 2))[1]


def test_a_standard_in_use_is_updated_and_removed():
    pyreadstat.write_sav(pandas.DataFrame({"sex": ["F", "M"]}), "t.sav")
    api.add_standard("dictionary.csv", "trial")
    run = api.match(Path("t.sav").resolve(), standard="trial", db="runs.db")
    Path("dictionary.csv").write_text("\n".join(rows_of("dictionary.csv")[:-1]), "utf-8")
    api.update_standard("trial")
    assert api.match("cohort.csv", standard="trial", db="runs.db").versions != run.versions
    assert len(list(run.target.folder.glob("index-*"))) == 1
    api.remove_standard("trial")
    assert [path.name for path in run.target.folder.parent.iterdir() if path.is_dir()] == ["gdc"]


def test_a_review_is_kept_and_exported():
    review = open_review(Path("cohort.csv"), db=Path("runs.db"))

    async def decide():
        app = SsmApp(lambda: ReviewScreen(review, Settings(Path("runs.db"), "auto")))
        async with app.run_test(size=(110, 34)) as pilot:
            await (user := User(pilot)).wait()
            await user.press("t", *"seen", "enter", "a", "v", "e")
            assert "Valid" in user.sees or "✗" in user.sees

    asyncio.run(decide())
    assert json.loads(run("decisions runs --json --db runs.db")[0])["runs"][0]["decisions"] >= 2
    for name in ("decided.yaml", "decided.tsv", "decided.csv"):
        run(f"decisions export 1 -o {name} --db runs.db")
        assert "sex_at_birth" in Path(name).read_text("utf-8")


def test_each_export_is_written():
    run(f"{HARMONIZE} -o out.csv --gdc submission --project DEMO --report report.html")
    for ending in ("tsv", "xlsx", "parquet"):
        run(f"{HARMONIZE} -o out.{ending}")
    assert len(rows_of("out.csv")) == len(rows_of("out.tsv")) == len(rows_of("submission/case.tsv")) == 41
    assert len(read_table(Path("out.xlsx")).columns) == len(rows_of("out.tsv")[0].split("\t"))
    assert pyarrow.parquet.read_table("out.parquet").num_rows == 40
    assert b"\r" not in Path("out.csv").read_bytes() + Path("submission/case.tsv").read_bytes()
    assert "sex_at_birth" in Path("report.html").read_text("utf-8")
    assert not list(Path().rglob(".ssm-local-*"))


def test_a_submission_that_is_open_in_another_program_stays_whole():
    run(line := f"{HARMONIZE} --gdc submission --project DEMO")
    before = {file: file.read_bytes() for file in Path("submission").iterdir()}
    with Path("submission/diagnosis.tsv").open():
        assert "diagnosis.tsv: another program has it open" in run(line, (1,))[1]
    assert {file: file.read_bytes() for file in Path("submission").iterdir()} == before
    run(line)
