"""No identifier of the table is found anywhere but in the exports."""

import sys
from pathlib import Path

import pytest

from tests.privacy.canaries import (
    CANARY,
    COLUMNS,
    IDENTIFYING,
    PATIENTS,
    ROWS,
    content_of,
    files_with_canaries,
    write_csv,
)
from tests.privacy.journey import LEFT_THE_SCREEN, OFF, TABLE

# These are there to show cells, or what a person typed, on standard output.
SHOWING = {("values", TABLE), ("decisions", "list"), ("decisions", "history")}
CRASHING = """
import os, sys, threading
from ssm_local.api import matching, reviewing
from ssm_local.cli import main
def fail(cells):
    raise KeyError(cells)
class Dying:
    def __init__(self, cells): self.cells = cells
    def __del__(self): fail(self.cells)
def crash(run, *_):
    cells = str([profile.frequent for profile in getattr(run, "run", run).profiles])
    {}
{} = crash
main()
"""


def crashing(how, where="matching.save"):
    return "-c", CRASHING.format(how, where)


@pytest.fixture
def table(machine):
    return write_csv(machine.root / "tables" / "cohort.csv", [COLUMNS, *ROWS])


def assert_clean(machine):
    assert files_with_canaries(machine.data, machine.home, machine.tmp, machine.work) == []


def test_the_pattern_finds_every_identifier():
    assert all(CANARY.search(cell.encode()) for row in ROWS for cell in row[: len(IDENTIFYING)])


def test_none_is_in_the_data_home_or_temporary_folder(used):
    assert b"Female" in (used.data / "runs.db").read_bytes()
    assert (used.data / "standards" / "cohort" / "standard.json").exists()
    assert files_with_canaries(used.data, used.home, used.tmp) == []


def test_none_is_in_a_report_or_in_the_mapping_of_columns_that_nobody_confirmed(used):
    assert "(not shown)" in (used.work / "reports" / "decided-report.html").read_text()
    assert "column: V1\n  target" in (used.work / "reports" / "mapping.yaml").read_text()
    assert b"Female" in content_of(used.work / "reports" / "decided-review.xlsx")
    assert files_with_canaries(used.work / "reports") == []


def test_none_is_in_matched_cells_keys_or_free_text_that_are_passed_on(used):
    reports = used.work / "reports"
    for name in ("settled.yaml", "settled.sssom.tsv", "settled-bdi-kit.csv", "settled.html", "table.csv"):
        assert "Adenocarcinoma, NOS" in (reports / name).read_text()
    assert (reports / "gdc" / "case.tsv").read_text().count("\tP-") == PATIENTS
    assert files_with_canaries(reports) == []
    assert files_with_canaries(used.work / "vault") == [used.work / "vault" / "runs.db.pseudonyms.csv"]


def test_none_is_printed(used):
    assert [step.arguments for step in used.steps if CANARY.search(step.stderr.encode())] == []
    printed = [step for step in used.steps if step.is_command and step.arguments[:2] not in SHOWING]
    assert [step.arguments for step in printed if CANARY.search(step.stdout.encode())] == []


def test_none_is_written_even_to_a_file_that_is_then_deleted(tracing, used):
    writes = [write for step in used.steps for write in step.writes]
    assert any(path.name == "runs.db-journal" for path, _ in writes)
    holders = {path for path, content in writes if CANARY.search(content)}
    exported = {path for path in holders if path.is_relative_to(used.work / "exports")}
    assert exported
    links = {path for path in holders if path.match(f"{used.work}/vault/*/runs.db.pseudonyms.csv")}
    assert {path.parent for path in holders - exported - links} == {Path("/dev/pts")}


@pytest.mark.parametrize(
    "how",
    [
        "fail(cells)",
        "threading.Thread(target=fail, args=[cells]).start(); sys.exit(1)",
        "Dying(cells); sys.exit(1)",
    ],
    ids=["in the command", "in a thread", "in a finalizer"],
)
def test_a_crash_tells_only_its_type_and_place(machine, table, how):
    step = machine.run("match", table, *OFF, program=crashing(how), status=(1,))
    assert step.stderr.startswith("Error: ssm-local has a bug: KeyError at ")
    assert not CANARY.search((step.stderr + step.stdout).encode())
    assert_clean(machine)


def test_a_crash_of_the_tui_leaves_no_cell_behind(machine, table):
    program = crashing("fail(cells)", "reviewing.Review.undo")
    with machine.terminal("match", table, *OFF, program=program) as (process, until):
        until("Candidates")
        drawn = until("has a bug: KeyError", "u")
        assert process.wait(60) == 1
    assert not CANARY.search(drawn.partition(LEFT_THE_SCREEN)[2].encode())
    assert_clean(machine)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads Linux's settings for core dumps")
def test_a_native_crash_dumps_no_core(machine, table):
    if not Path("/proc/sys/kernel/core_pattern").read_text().startswith("core"):
        pytest.skip("this system sends core dumps elsewhere than to the working folder")
    allow = "import resource as r; r.setrlimit(r.RLIMIT_CORE, [r.getrlimit(r.RLIMIT_CORE)[1]] * 2)\n"
    abort, aborted = "print(open('/proc/self/coredump_filter').read(), flush=True); os.abort()", (-6, 134)
    step = machine.run("match", table, *OFF, program=("-c", allow + crashing(abort)[1]), status=aborted)
    assert (int(step.stdout, 16), [*machine.work.iterdir()]) == (0, [])
    machine.run(program=("-c", f"{allow}import os; cell = 'qzxjv'; os.abort()"), status=aborted)
    if not files_with_canaries(machine.work):
        pytest.skip("no program dumps its core on this system")
