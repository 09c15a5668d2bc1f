"""A database that cannot be trusted is refused, with its bytes untouched."""

import asyncio
import shutil
import sqlite3
from contextlib import closing
from random import Random

import pytest

from ssm_local.api import memory, opening
from ssm_local.core.errors import SsmError
from ssm_local.store.database import transaction
from ssm_local.store.key import key_file
from tests.durability.jobs import visible_files
from tests.durability.processes import apart, refusal, succeeds
from tests.durability.screens import at_home, words
from tests.durability.test_formats import FIRST

SECTOR = 512


def copy_to(folder):
    folder.mkdir()
    for name in ("runs.db", "runs.db.key"):
        shutil.copy(FIRST / "home" / name, folder)
    return folder / "runs.db"


def migrate(db):
    with transaction(db):
        pass


def newer(db, journal="DELETE"):
    with closing(sqlite3.connect(db)) as connection:
        connection.executescript(f"""
            PRAGMA journal_mode = {journal};
            ALTER TABLE runs RENAME TO reviews;
            INSERT INTO _sqlite_migrations (migration_set, name) VALUES ('ssm-local', 'format_999')""")


def newer_with_a_log(db):
    newer(db, "WAL")


def cut_short(db):
    db.write_bytes(db.read_bytes()[:-5000])


def overwritten(db):
    db.write_bytes(bytes(SECTOR) + db.read_bytes()[SECTOR:])


def without_its_key(db):
    migrate(db)
    key_file(db).unlink()


def with_another_key(db):
    migrate(db)
    key_file(db).write_bytes(bytes(32))


CAUSES = {
    newer: "written by a newer release",
    newer_with_a_log: "written by a newer release",
    cut_short: "it is damaged",
    overwritten: "it is damaged",
    without_its_key: "runs.db.key is missing",
    with_another_key: "is not the key of this database",
}


@pytest.mark.parametrize("spoil", CAUSES, ids=lambda spoil: spoil.__name__)
@apart
def test_the_commands_and_the_screens_name_the_cause(forks, spoil, tmp_path):
    spoil(db := copy_to(tmp_path / "db"))
    before, table = visible_files(db.parent), FIRST / "cohort.csv"
    for command in (
        ("match", table, "--llm", "off"),
        ("harmonize", table, "--llm", "off", "-o", db.parent / "out.csv"),
        ("decisions", "list"),
        ("decisions", "forget", "--all"),
        ("decisions", "export", 1, "--file", table),
    ):
        assert CAUSES[spoil] in refusal(*command, "--db", db)

    async def use():
        async with at_home(db) as user:
            await user.press("o", "slash")
            await user.answer(table)
            await user.press("enter")
            assert "That did not work" in words(user) and CAUSES[spoil] in words(user), words(user)

    asyncio.run(use())
    assert visible_files(db.parent) == before


@apart
def test_the_way_on_from_a_lost_key_is_the_one_that_the_error_gives(forks, tmp_path):
    without_its_key(db := copy_to(tmp_path / "db"))
    assert "(1, 2) with `ssm-local forget`" in refusal("decisions", "list", "--db", db)
    succeeds("forget", 1, 2, "--yes", "--db", db)
    opening.open_review(FIRST / "cohort.csv", db=db)


def test_no_bad_sector_changes_a_decision_unnoticed(tmp_path):
    def read(db):
        return [history.entries for history in memory.histories(db=db).values()], opening.list_runs(db=db)

    whole, random, refused = read(copy_to(tmp_path / "whole")), Random(7), 0
    for start in range(0, (FIRST / "home" / "runs.db").stat().st_size, SECTOR):
        content = bytearray((db := copy_to(tmp_path / str(start))).read_bytes())
        content[start : start + SECTOR] = random.choice((bytes, random.randbytes))(SECTOR)
        db.write_bytes(content)
        try:
            assert read(db) == whole
        except SsmError as error:
            assert "damaged" in str(error) and db.read_bytes() == content, error
            refused += 1
    assert refused > 30
