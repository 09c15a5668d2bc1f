import pytest

from tests.privacy.journey import use_everything
from tests.privacy.machine import Machine, can_trace
from tests.review.fakes import db, fakes, opened, write  # noqa: F401


@pytest.fixture
def tracing():
    if not can_trace():
        pytest.skip("it needs Linux, strace and user namespaces")


@pytest.fixture
def machine(installed, tmp_path):
    return Machine(tmp_path, installed)


@pytest.fixture
def machine_home(machine, monkeypatch):
    """A data folder for this test alone."""
    monkeypatch.setenv("SSM_LOCAL_HOME", str(machine.data))
    return machine.data


@pytest.fixture(scope="session")
def used(installed, tmp_path_factory):
    """A machine on which everything was done to the canary table."""
    machine = Machine(tmp_path_factory.mktemp("machine"), installed)
    use_everything(machine)
    return machine
