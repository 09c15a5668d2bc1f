import json

import pytest
from click.testing import CliRunner

from ssm_local.cli import cli
from tests.review.fakes import COHORT, GENDER, PATHOLOGIC, cell, column


def run(db, *arguments):
    return CliRunner().invoke(cli, ["decisions", *map(str, arguments), "--db", str(db)])


def test_decisions_are_listed_and_forgotten_and_the_history_keeps_both(opened, db):
    opened().decide([column("Stage", PATHOLOGIC), cell("Sex", GENDER, "W", "female")])
    assert f"Stage → {PATHOLOGIC}" in run(db, "list").stdout
    assert run(db, "forget", "--column", "stage").exit_code == 0
    (left,) = json.loads(run(db, "list", "--json").stdout)["decisions"]
    assert (left["who"], left["text"]) == ("reviewer", "Sex → gender: 'W' is female")
    run(db, "forget", left["id"])
    assert "Nothing is remembered" in run(db, "list").stderr
    entries = json.loads(run(db, "history", 1, "--json").stdout)["decisions"]
    assert [entry["action"] for entry in entries] == ["decide", "decide", "forget", "forget"]
    assert json.loads(run(db, "runs", "--json").stdout)["runs"][0]["decisions"] == 2
    assert run(db, "forget").exit_code == 2


def test_a_reviewed_run_is_exported_unless_its_file_has_changed(opened, write, db, tmp_path):
    opened().decide([column("Stage", PATHOLOGIC)])
    assert run(db, "export", 1, "-o", tmp_path / "mapping.yaml").exit_code == 0
    assert PATHOLOGIC in (tmp_path / "mapping.yaml").read_text()
    changed = write(COHORT | {"Scanner": ["Gamma"]})
    refused = run(db, "export", 1)
    assert (refused.exit_code, refused.stdout) == (1, "")
    assert "has changed since run 1" in refused.stderr
    assert PATHOLOGIC in run(db, "export", 1, "--file", changed).stdout


def test_without_a_terminal_the_bare_command_prints_its_help():
    assert "decisions" in CliRunner().invoke(cli, []).stdout


@pytest.mark.parametrize("name", ["runs.db", "runs.db.key", "runs.db-journal"])
def test_no_output_replaces_a_database_or_its_key(opened, write, db, tmp_path, name):
    opened().decide([cell("Sex", GENDER, "W", "female")])
    for command, link, database in (
        (["match", "-o"], "link.csv", db),
        (["harmonize", "--report"], "link.html", tmp_path / "other.db"),
    ):
        db.with_name(link).symlink_to(db.with_name(name))
        arguments = [*command, db.with_name(link), write(), "--llm", "off", "--db", database]
        assert "is a database or belongs to one" in CliRunner().invoke(cli, [*map(str, arguments)]).stderr
    assert "'W' is female" in run(db, "list").stdout


def test_a_mistyped_database_is_not_made(db):
    assert "does not exist" in run(db, "list").stderr and not db.exists()


def test_a_path_that_the_system_refuses_is_named():
    assert "File name too long" in CliRunner().invoke(cli, ["standards", "add", "n" * 300]).stderr
