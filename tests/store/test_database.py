import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from ssm_local.api import match
from ssm_local.core.errors import SsmError
from ssm_local.core.permissions import is_private
from ssm_local.store.database import transaction


def test_a_run_is_saved_with_its_versions_for_its_owner_alone(installed, example, tmp_path):
    run = match(example, llm="off", db=tmp_path / "runs.db")
    assert is_private(tmp_path / "runs.db")
    with transaction(tmp_path / "runs.db") as db:
        assert json.loads(db["runs"].get(run.id)["versions"]).keys() >= {"dictionary", "encoder"}
        sex = db["columns"].get((run.id, 1))
    assert (sex["header"], sex["status"]) == ("Sex", "matched")
    assert json.loads(sex["candidates"])[0][0] == "demographic.sex_at_birth"


def test_a_failed_transaction_changes_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), transaction(tmp_path / "runs.db") as db:
        db["scratch"].insert({"a": 1})
        raise KeyboardInterrupt
    with transaction(tmp_path / "runs.db") as db:
        assert "scratch" not in db.table_names()


def test_racing_writers_create_one_database(tmp_path):
    def write(number):
        with transaction(tmp_path / "runs.db") as db:
            db["scratch"].insert({"number": number})

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(write, range(6)))
    with transaction(tmp_path / "runs.db") as db:
        assert db["scratch"].count == 6


def newer(path):
    with transaction(path) as db:
        db["_sqlite_migrations"].insert(
            {"migration_set": "ssm-local", "name": "999_future", "applied_at": ""}
        )


def foreign(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE patients (name)")


def not_a_database(path):
    path.write_text("id,sex\n" * 100)


@pytest.mark.parametrize(
    ("make", "message"),
    [(newer, "newer release"), (foreign, "another program"), (not_a_database, "not a database")],
)
def test_a_file_that_is_not_ours_is_refused_untouched(tmp_path, make, message):
    make(path := tmp_path / "runs.db")
    before = path.read_bytes()
    with pytest.raises(SsmError, match=message), transaction(path):
        pass
    assert path.read_bytes() == before
