"""The real command, with the real models, in a real terminal."""

import json
import os
import sys
from contextlib import ExitStack

import pytest

from ssm_local.api.search import search_variables
from tests.tui.terminal import in_terminal

CRASHING = """
import sys
from ssm_local.cli import main
from ssm_local.api.reviewing import Review
def fail(self, *arguments):
    cell = self.run.profiles[0].frequent[0][0]
    raise ValueError(cell)
Review.{} = fail
main()
"""


@pytest.fixture
def terminal(installed):
    with ExitStack() as stack:

        def start(*arguments, program=("-m", "ssm_local")):
            return stack.enter_context(in_terminal([sys.executable, *program, *arguments], os.environ))

        yield start


def test_a_killed_review_loses_nothing_and_match_remembers_it(terminal, command, example, tmp_path):
    arguments = "match", example, "--db", tmp_path / "runs.db"
    process, until = terminal(*arguments)
    until("Candidates")
    until("decided", keys="n")
    process.kill()
    process, until = terminal(*arguments)
    until("Run 1 goes on where it was, with 1 decision")
    until("\x1b[?1049l", keys="q")
    assert process.wait(60) == 0
    columns = json.loads(command(*arguments, "--json", "--llm", "off").stdout)["columns"]
    assert [(c["status"], c["confidence"]) for c in columns if c["decided_by"] == "remembered"] == [
        ("no_match", None)
    ]


@pytest.mark.parametrize("method", ["undo", "refinements"], ids=["in a key", "in a worker"])
def test_a_crash_prints_no_cell(terminal, example, tmp_path, method):
    program = "-c", CRASHING.format(method)
    process, until = terminal("match", example, "--llm", "off", "--db", tmp_path / "runs.db", program=program)
    if method == "undo":
        until("Candidates")
    drawn = until("ssm-local has a bug: ValueError", keys="u")
    assert "SYN-" not in drawn.rpartition("\x1b[?1049l")[2]
    assert process.wait(60) == 1


def test_no_tui_prints_and_the_bare_command_opens_home(terminal, example, tmp_path):
    _, until = terminal("match", example, "--no-tui", "--llm", "off", "--db", tmp_path / "runs.db")
    assert "\x1b[?1049h" not in until("24 columns against GDC")
    _, until = terminal("--db", tmp_path / "runs.db")
    assert "Open a table" in until("cohort.csv")


@pytest.mark.parametrize(
    ("query", "name"),
    [("vital stat", "vital_status"), ("how tall the patient is", "height"), ("ethnicty", "ethnicity")],
)
def test_the_standard_is_searched_by_words_and_by_meaning(installed, query, name):
    assert name in [variable.name for variable in search_variables(query)[:5]]
