import pytest

from ssm_local.core.errors import SsmError
from ssm_local.core.files import atomic_folder, atomic_write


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
