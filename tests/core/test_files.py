import os

import pytest

from ssm_local.core.errors import SsmError
from ssm_local.core.files import atomic_folder, atomic_write
from ssm_local.core.windows import WINDOWS


def test_a_failed_write_leaves_the_old_file_and_no_scratch(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_an_input_is_never_replaced_even_through_a_link(tmp_path):
    source, link = tmp_path / "in.csv", tmp_path / "link.csv"
    source.write_text("data")
    link.symlink_to(source)
    with pytest.raises(SsmError, match="is an input"), atomic_write(link, [source]):
        pass


def test_a_missing_folder_is_a_clear_error(tmp_path):
    with pytest.raises(SsmError, match="Cannot write"), atomic_write(tmp_path / "absent" / "out.csv"):
        pass


def test_a_folder_appears_whole_or_not_at_all(tmp_path):
    with pytest.raises(KeyboardInterrupt), atomic_folder(tmp_path / "part") as scratch:
        (scratch / "file").write_text("half")
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(WINDOWS, reason="Windows has no modes")
def test_a_replaced_file_keeps_its_permissions_and_its_link(tmp_path):
    path, link = tmp_path / "out.csv", tmp_path / "link.csv"
    path.touch(0o600)
    link.symlink_to(path)
    with atomic_write(link) as scratch:
        assert scratch.parent.stat().st_mode & 0o777 == 0o700
        scratch.write_text("new")
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (True, "new", 0o600)


@pytest.mark.skipif(WINDOWS, reason="Windows limits the whole path")
def test_the_longest_name_can_be_written(tmp_path):
    with atomic_write(path := tmp_path / ("n" * 255)) as scratch:
        scratch.write_text("new")
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("make", "kind"), [(os.mkdir, "a folder"), *([] if WINDOWS else [(os.mkfifo, "a pipe")])]
)
def test_only_a_file_is_replaced(tmp_path, make, kind):
    make(tmp_path / "out.csv")
    with pytest.raises(SsmError, match=kind), atomic_write(tmp_path / "out.csv"):
        pass
