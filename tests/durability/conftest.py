import sys

import pytest

from tests.durability.processes import start_server
from tests.review.fakes import db, fakes, opened, write  # noqa: F401


@pytest.fixture(scope="session")
def forks(installed):
    if sys.platform != "linux":
        pytest.skip("it needs Linux, to fork and to trace processes")
    start_server()
