"""Each job is traced once, and then stopped at system calls drawn from those that touch its own files."""

import shutil
import signal
from pathlib import Path
from random import Random

import pytest

from ssm_local.core.scratch import PREFIX
from tests.durability.jobs import JOBS, Export
from tests.durability.processes import Child, in_child
from tests.durability.tracing import traced

pytestmark = pytest.mark.skipif(not shutil.which("strace"), reason="it needs strace")

FAILURES = 4  # For each job.
SIGNALS = ("SIGTERM", "SIGHUP", "SIGINT")


class Trial:
    def __init__(self, job, root):
        self.job, self.folder, self._start, self._log = job, root / "work", root / "start", root / "log"
        self.folder.mkdir()
        in_child(job.prepare, self.folder)
        self.folder.rename(self._start)
        self._reset()
        self.before = in_child(job.state, self.folder)
        _, (status, said), self.calls = self.run()
        assert status == 0, said
        self.after, self.names = in_child(job.state, self.folder), self._names()
        assert self.before != self.after and not self.scratch()

    def run(self, *fault):
        self._reset()
        child = Child(self.job.work, self.folder)
        return child, *traced(child, self._log, *fault)

    def is_own(self, call):
        return any(path.startswith(str(self.folder)) for path in call.paths)

    def scratch(self):
        return [name for name in self._names() if PREFIX in name]

    def recover(self, acknowledged):
        in_child(_check_and_repeat, self.job, self.folder, self.before, self.after, acknowledged)
        assert self._names() == self.names

    def _names(self):
        return {str(path.relative_to(self.folder)) for path in self.folder.rglob("*")}

    def _reset(self):
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.copytree(self._start, self.folder, symlinks=True)


def _check_and_repeat(job, folder, before, after, acknowledged):
    job.check(job.state(folder), before, after, acknowledged)
    status, said = job.work(folder)
    assert status == 0, said
    job.check_repeated(job.state(folder), after)


@pytest.fixture(scope="module", params=JOBS, ids=lambda job: job.name)
def trial(request, forks, tmp_path_factory):
    return Trial(request.param, tmp_path_factory.mktemp("trial"))


def test_there_are_200_kills():
    assert sum(job.kills for job in JOBS) == 200


def test_a_kill_loses_nothing_and_the_next_run_clears_up(trial):
    unfinished = 0
    for point in Random(7).sample([*filter(trial.is_own, trial.calls)], trial.job.kills):
        print("Killed at", point.line)
        child, _, calls = trial.run(point)
        assert child.process.exitcode == -signal.SIGKILL
        assert calls[-1][:2] == point[:2] and trial.is_own(calls[-1])
        unfinished += bool(trial.scratch() or list(trial.folder.rglob("*-journal")))
        trial.recover(child.acknowledged)
    assert unfinished >= trial.job.kills / 8, "too few kills came in the middle of a write"


def test_a_run_that_is_terminated_leaves_no_scratch_and_no_part_of_an_output(trial):
    own = [call for call in trial.calls if trial.is_own(call)]
    for point, name in zip(Random(7).sample(own, len(SIGNALS)), SIGNALS, strict=True):
        print(name, "at", point.line)
        child, result, _ = trial.run(point, f"signal={name}")
        if name == "SIGINT":
            assert result is None or result[0] == 1, result
        else:
            assert child.process.exitcode == -signal.Signals[name]
        assert not trial.scratch()
        if isinstance(trial.job, Export):
            assert in_child(trial.job.state, trial.folder) in (trial.before, trial.after)
        trial.recover(child.acknowledged)


def test_a_write_that_fails_is_a_clear_error_and_loses_nothing(trial):
    writes = [call for call in trial.calls if trial.is_own(call) and "write" in call.name]
    for point in Random(7).sample(writes, min(FAILURES, len(writes))):
        print("Failed at", point.line)
        child, (status, said), calls = trial.run(point, "error=ENOSPC")
        assert any("INJECTED" in call.line and trial.is_own(call) for call in calls)
        assert status == 1 and said.startswith("Error: Cannot ") and said.count("\n") == 1, said
        assert not trial.scratch()
        trial.recover(child.acknowledged)


def test_what_is_acknowledged_would_outlast_a_power_cut(trial):
    """Bytes are flushed before they get their name, and names before the user hears of them."""
    unflushed, flushes = set(), 0
    for call in trial.calls:
        if "acknowledged" in call.line:
            assert not [path for path in unflushed if PREFIX not in path]
        if not trial.is_own(call) or " = -1 " in call.line:
            continue
        first, last = call.paths[0], call.paths[-1]
        if "write" in call.name:
            unflushed.add(first)
        elif "sync" in call.name:
            unflushed.discard(first)
            flushes += 1
        elif call.name.startswith("rename"):
            assert PREFIX in last or not [path for path in unflushed if path.startswith(first)], call.line
            unflushed.add(str(Path(last).parent))
        elif call.name.startswith("unlink") and PREFIX not in first:
            unflushed.add(str(Path(first).parent))
    assert flushes and not [path for path in unflushed if PREFIX not in path]
