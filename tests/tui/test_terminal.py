"""The real command, with the real models, in a real terminal."""

import json
import os
import select
import subprocess
import sys

import pytest

from ssm_local.api.search import search_variables

pty = pytest.importorskip("pty")

CRASHING = """
import sys
from ssm_local.cli import main
from ssm_local.api.review import Review
def fail(self, *arguments):
    cell = self.run.profiles[0].frequent[0][0]
    raise ValueError(cell)
Review.{} = fail
main()
"""


@pytest.fixture
def terminal(installed):
    started = []

    def start(*arguments, program=("-m", "ssm_local")):
        ours, theirs = pty.openpty()
        process = subprocess.Popen(
            [sys.executable, *program, *map(str, arguments)],
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            env=os.environ | {"TERM": "xterm-256color", "COLUMNS": "130", "LINES": "36"},
        )
        started.append((process, ours, theirs))

        def until(text, keys=""):
            os.write(ours, keys.encode())
            drawn = b""
            while text.encode() not in drawn:
                assert select.select([ours], [], [], 60)[0], drawn
                drawn += os.read(ours, 1 << 16)
            return drawn.decode(errors="replace")

        return process, until

    yield start
    for process, *ends in started:
        process.kill()
        process.wait()
        for end in ends:
            os.close(end)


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
