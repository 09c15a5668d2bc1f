"""A table that changes after its run, or while it is being read."""

import asyncio
import hashlib

import pyarrow.csv
import pyarrow.parquet
import pytest

from ssm_local.api import check, harmonize, memory, opening, plan
from ssm_local.core.errors import SsmError
from ssm_local.mapping.mapping import Pair
from ssm_local.tables.read import delimited
from ssm_local.tables.read.files import read_table
from tests.durability.jobs import EXAMPLES, TABLE
from tests.durability.processes import apart, refusal, succeeds
from tests.durability.screens import at_home, at_review, words
from tests.review.fakes import GENDER, column

ROWS = [f"P{number:06},{'FM'[number % 2]},{'x' * 60}\n" for number in range(delimited.HELD_CHARACTERS // 30)]


def save(path, rows):
    """Long enough that each pass reads it afresh."""
    text = "Patient ID,Sex,Filler\n" + "".join(rows)
    if path.suffix == ".parquet":
        pyarrow.parquet.write_table(pyarrow.csv.read_csv(pyarrow.py_buffer(text.encode())), path)
    else:
        path.write_text(text)


@pytest.mark.parametrize("name", ["long.csv", "long.parquet"])
def test_two_passes_never_read_two_versions(tmp_path, name):
    """Or one patient's identifier would meet another's cells."""
    save(path := tmp_path / name, ROWS)
    table = read_table(path)
    assert sum(batch.num_rows for batch in table.batches([0])) == len(ROWS)
    save(path, ROWS[::-1])
    with pytest.raises(SsmError, match="changed while it was in use"):
        next(table.batches([1]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda path: save(path, ROWS[::-1]), "changed"),
        (lambda path: save(path, ROWS[:10]), "changed"),
        (lambda path: path.write_bytes(bytes(path.stat().st_size)), "changed"),
        (lambda path: path.unlink(), "was moved or deleted"),
    ],
    ids=["sorted", "cut", "spoilt", "deleted"],
)
def test_a_change_in_the_middle_of_a_pass_stops_the_export(installed, tmp_path, change, message):
    save(path := tmp_path / "long.csv", ROWS)
    pending = [change]

    def progress(step, done, total):
        if step.startswith("Reading") and done and pending:
            pending.pop()(path)

    with pytest.raises(SsmError, match=f"long.csv {message} while it was in use"):
        pairs, db = [Pair("Sex", GENDER)], tmp_path / "runs.db"
        harmonize(path, mappings=[pairs], output=tmp_path / "out.csv", db=db, progress=progress)
    assert not (tmp_path / "out.csv").exists()


def test_a_report_never_gives_the_hash_of_a_file_that_was_not_read(installed, tmp_path):
    (path := tmp_path / "cohort.csv").write_bytes(read := (EXAMPLES / "cohort.csv").read_bytes())
    reported, unreported = (check([plan(path, EXAMPLES / "mapping.yaml")]) for _ in range(2))
    reported.write_report(tmp_path / "report.html")
    path.write_text(TABLE)
    with pytest.raises(SsmError, match="changed"):
        unreported.write_report(tmp_path / "report.html")
    assert hashlib.sha256(read).hexdigest() in (tmp_path / "report.html").read_text()


@apart
def test_a_review_exports_no_stale_rows_and_keeps_its_decisions(forks, tmp_path):
    (path := tmp_path / "table.csv").write_text(TABLE)
    db, output = tmp_path / "runs.db", tmp_path / "out.csv"
    review = opening.open_review(path, db=db)
    review.decide([column("Sex", GENDER)])

    async def export(user):
        await user.press("e", "w", "down", "enter")
        await user.answer(output)

    async def use():
        async with at_review(review) as user:
            path.write_text(TABLE)
            await export(user)
            assert "Wrote" in words(user), "the same bytes are no change"
            output.unlink()
            path.write_text(TABLE + "P99,F,II\n")
            await export(user)
            assert "changed while it was in use" in words(user) and not output.exists()
        assert "has changed since run 1" in refusal("decisions", "export", 1, "--db", db)
        async with at_home(db) as user:
            await user.press("right", "enter")
            assert "table.csv has changed" in words(user)
            await user.press("enter")
            await export(user)

    asyncio.run(use())
    assert len(output.read_text().splitlines()) == 14 and len(memory.remembered(db)) == 1
    succeeds("decisions", "export", 1, "--db", db)
