import pytest

from ssm_local.tables.read import delimited
from ssm_local.tables.read.files import read_table
from ssm_local.tables.table import ReadOptions


@pytest.fixture(scope="session")
def grid():
    """Gives a table's headers, then its rows."""

    def grid(table):
        batches = table.batches(range(len(table.columns)))
        rows = [row for batch in batches for row in zip(*(a.to_pylist() for a in batch.columns), strict=True)]
        return [[column.key.header for column in table.columns], *map(list, rows)]

    return grid


@pytest.fixture(scope="session")
def read_content(tmp_path_factory):
    """Saves text or bytes, and reads the file."""
    folder = tmp_path_factory.mktemp("tables")

    def read_content(content, name="table.csv", **options):
        path = folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, ReadOptions(**options))

    return read_content


@pytest.fixture(scope="session")
def streaming():
    """Within it, a file of a few dozen rows takes the path of a long one."""

    class Streaming(pytest.MonkeyPatch):
        def __enter__(self):
            self.setattr(delimited, "HELD_CHARACTERS", 300)
            self.setattr(delimited, "BLOCK_CHARACTERS", 100)
            self.setattr(delimited, "CHARACTERS_PER_FIELD", 1)

        def __exit__(self, *_):
            self.undo()

    return Streaming()
