import pytest

from ssm_local.api import Choices, Constant
from tests.harmonize.conftest import found, mapping_file, read, run, write  # noqa: F401


@pytest.fixture
def choices():
    """Those that make a submission valid, and any others."""
    required = (Constant("diagnosis_is_primary_disease", "true"),)
    return lambda **more: Choices(
        **{"not_reported": True, "create_parents": True, "constants": required} | more
    )


@pytest.fixture
def records():
    """A node's records by identifier, each as its values of some variables."""
    return lambda result, node, *names: {
        record.id: tuple(next(iter(record.values.get(name, ())), None) for name in names)
        for record in result.submission.records[node]
    }
