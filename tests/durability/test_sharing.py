"""Several processes, or several windows, on one database and one folder."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from ssm_local.api import memory, opening
from ssm_local.core.errors import SsmError
from ssm_local.core.files import atomic_write
from ssm_local.decisions.decision import NoteDecision
from ssm_local.store import database
from ssm_local.store.key import key_file, read_key
from ssm_local.tables.table import ColumnKey
from tests.durability.jobs import TABLE, query
from tests.durability.processes import Child, apart, refusal
from tests.durability.screens import at_review, words
from tests.review.fakes import COHORT, GENDER, PATHOLOGIC, column, match_of

NOTES = 15


def together(function, *arguments):
    children = [Child(function, *each) for each in arguments]
    return [child.result() for child in [child.go() for child in children]]


def first_key(db):
    with database.transaction(db) as opened:
        return read_key(opened)


def test_racing_processes_make_one_database_and_one_key(forks, tmp_path):
    for attempt in range(10):
        db = tmp_path / str(attempt) / "runs.db"
        assert set(together(first_key, *[(db,)] * 4)) == {key_file(db).read_bytes()}
        assert sorted(db.parent.iterdir()) == [db, key_file(db)]


def take_notes(table, db, who):
    review = opening.open_review(table, db=db)
    for number in range(NOTES):
        review.decide([NoteDecision(ColumnKey("Sex"), f"{who} {number}")])
    return review.id


@pytest.mark.parametrize("is_new", [True, False], ids=["in a new database", "in one run"])
def test_racing_reviews_keep_every_decision(forks, tmp_path, is_new):
    (table := tmp_path / "table.csv").write_text(TABLE)
    db = tmp_path / "runs.db"
    if not is_new:
        opening.open_review(table, db=db)
    numbers = together(take_notes, *((table, db, who) for who in "ABC"))
    histories = memory.histories(db=db)
    for who, number in zip("ABC", numbers, strict=True):
        notes = [entry.decision.text for entry in histories[number].entries]
        assert [note for note in notes if note[0] == who] == [f"{who} {count}" for count in range(NOTES)]
    assert query(db, "SELECT count(DISTINCT step) FROM history") == [(3 * NOTES,)]


def write_often(path, letter):
    for _ in range(40):
        with atomic_write(path) as scratch:
            scratch.write_text(letter * 50_000)
        assert len(set(text := path.read_text())) == 1 and len(text) == 50_000


def test_racing_writers_leave_each_others_scratch_alone(forks, tmp_path):
    together(write_often, *((tmp_path / "out.csv", letter) for letter in "abcd"))
    assert [path.name for path in tmp_path.iterdir()] == ["out.csv"]


def test_a_window_takes_in_the_decisions_of_another(opened):
    first, second = opened(), opened()
    first.decide([column("Stage", PATHOLOGIC)])
    second.decide([column("Status", None)])
    assert match_of(second, "Stage").target == PATHOLOGIC
    assert [decision.column.header for decision in first.undo()] == ["Stage"]
    assert (match_of(first, "Stage").status, match_of(first, "Status").status) == ("review", "no_match")
    assert first.history.decisions() == opened().history.decisions()


def test_a_window_saves_nothing_into_a_run_that_is_no_longer_its_own(opened, db):
    stale = opened()
    db.unlink()
    assert opened(COHORT | {"Sex": ["M"]}, "other.csv").id == stale.id
    with pytest.raises(SsmError, match="has been erased"):
        stale.decide([column("Sex", GENDER)])
    assert not memory.histories(db=db)


@apart
def test_a_database_that_another_program_holds_is_a_clear_error(forks, tmp_path):
    database._PATIENCE = 0.01
    (table := tmp_path / "table.csv").write_text(TABLE)
    review = opening.open_review(table, db=tmp_path / "runs.db")

    async def use():
        async with at_review(review) as user:
            with closing(sqlite3.connect(review.db)) as other:
                other.execute("BEGIN EXCLUSIVE")
                await user.press("n")
                assert "another program is holding it" in words(user) and not review.history.entries
            await user.press("escape", "n")
            assert "holding it" not in words(user) and len(review.history.entries) == 1

    asyncio.run(use())
    with closing(sqlite3.connect(review.db)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert "another program is holding it" in refusal("decisions", "list", "--db", review.db)
