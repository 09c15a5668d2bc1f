"""What Windows does otherwise. Each test runs on any system unless it needs Windows to refuse something."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from ssm_local.core import files
from ssm_local.core.errors import SsmError
from ssm_local.core.files import atomic_folder, atomic_write, write_private, write_text
from ssm_local.core.permissions import is_private, keep_private, make_private_folder
from ssm_local.core.scratch import PREFIX, clear_scratch, scratch_in
from ssm_local.core.terminal import is_terminal
from ssm_local.core.text import mark_for_excel
from ssm_local.core.windows import WINDOWS

on_windows = pytest.mark.skipif(not WINDOWS, reason="only Windows does this")

_WRITER = """
import ctypes, signal, sys, threading, time
from pathlib import Path
from ssm_local.core.files import atomic_write
with atomic_write(Path(sys.argv[1])) as scratch, scratch.open("wb", buffering=0) as file:
    file.write(b"a patient's row")
    print(flush=True)
    {}
    for _ in range(600):
        time.sleep(0.1)
"""


def writer(path, then):
    command = [sys.executable, "-c", _WRITER.format(then), path]
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)


def contents(folder):
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())


@pytest.fixture
def as_on_windows(monkeypatch):
    monkeypatch.setattr(files, "WINDOWS", True)
    monkeypatch.setattr(files, "_PAUSES", (0, 0))


def test_a_key_keeps_a_last_byte_of_0x1a(tmp_path):
    write_private(tmp_path / "key", b"\r\n\n\x1a")
    assert (tmp_path / "key").read_bytes() == b"\r\n\n\x1a"


def test_only_what_is_ours_is_private(tmp_path):
    (tmp_path / "plain").touch()
    if is_private(tmp_path / "plain"):
        pytest.skip("every new file is private here")
    write_private(tmp_path / "key", b"secret")
    make_private_folder(tmp_path / "data")
    write_text(tmp_path / "out.csv", "rows")
    with scratch_in(tmp_path) as scratch:
        assert all(map(is_private, (tmp_path / "key", tmp_path / "data", scratch)))
    assert not is_private(tmp_path / "out.csv")
    keep_private(tmp_path / "out.csv")
    write_text(tmp_path / "out.csv", "other rows")
    assert is_private(tmp_path / "out.csv")


def test_an_output_is_made_in_the_folder_whose_permissions_it_must_inherit(
    tmp_path, as_on_windows, monkeypatch
):
    places, move = [], files.move
    monkeypatch.setattr(files, "move", lambda old, new: (places.append(old.parent), move(old, new)))
    for write in (atomic_write, atomic_folder):
        with write(tmp_path / write.__name__) as scratch:
            assert places[-1] == tmp_path and scratch.parent.parent == tmp_path
    assert sorted(path.name for path in tmp_path.iterdir()) == ["atomic_folder", "atomic_write"]


def test_a_file_that_is_held_for_a_moment_is_waited_for(tmp_path, as_on_windows, monkeypatch):
    refusals, replace = [2], Path.replace

    def held(source, target):
        if refusals[0]:
            refusals[0] -= 1
            error = PermissionError(13, "Permission denied")
            error.winerror = 32
            raise error
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", held)
    write_text(path := tmp_path / "out.csv", "old")
    refusals[0] = 99
    with pytest.raises(SsmError, match="another program has it open"):
        write_text(path, "new")
    assert contents(tmp_path) == b"old"


@on_windows
def test_an_open_output_is_refused_before_any_work(tmp_path):
    write_text(path := tmp_path / "out.csv", "old")
    with path.open(), pytest.raises(SsmError, match="another program has it open"), atomic_write(path):
        pytest.fail("the work began")
    assert contents(tmp_path) == b"old"


def test_scratch_that_cannot_be_removed_is_emptied_and_goes_later(tmp_path, monkeypatch):
    (kept := tmp_path / "kept").write_text("another's")
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "rmtree", lambda *_, **__: None)
        with scratch_in(tmp_path) as scratch:
            (scratch / "rows").write_text("a patient's row")
            (scratch / "link").hardlink_to(kept)
    assert ((scratch / "rows").read_text(), kept.read_text()) == ("", "another's")
    scratch.with_suffix(".lock").unlink(missing_ok=True)
    clear_scratch(tmp_path)
    assert list(tmp_path.iterdir()) == [kept]


def test_a_lock_keeps_the_scratch_of_a_live_process_alone(tmp_path):
    with writer(tmp_path / "out.csv", "") as process:
        process.stdout.readline()
        clear_scratch(tmp_path)
        assert list(tmp_path.glob(f"{PREFIX}*/out.csv"))
        process.kill()
        process.stdout.read()
    clear_scratch(tmp_path)
    assert not list(tmp_path.iterdir())


def console_event(number):
    """On a new thread, as Windows delivers one."""
    call = f"threading.Thread(target=ctypes.windll.kernel32.CtrlRoutine, args=[{number}]).start()"
    return pytest.param(call, marks=on_windows, id=("Ctrl-C", "Ctrl-Break", "window closed")[number])


@pytest.mark.parametrize("stop", [f"signal.raise_signal({signal.SIGTERM:d})", *map(console_event, range(3))])
def test_a_stopped_writer_leaves_no_rows_and_claims_no_output(tmp_path, stop):
    with writer(tmp_path / "out.csv", stop) as process:
        assert process.stdout.readline()
    assert process.returncode not in (0, 3)
    assert contents(tmp_path) == b"" and not (tmp_path / "out.csv").exists()


def test_the_null_device_is_no_terminal():
    with Path(os.devnull).open() as null:
        assert not is_terminal(null)


@pytest.mark.parametrize(("is_windows", "mark"), [(True, "\ufeff"), (False, "")])
def test_only_a_csv_that_needs_a_byte_order_mark_gets_one(monkeypatch, is_windows, mark):
    monkeypatch.setattr("ssm_local.core.text.WINDOWS", is_windows)
    asked = [(".CSV", "é"), (".csv", "e"), (".tsv", "é")]
    assert [mark_for_excel(suffix, is_ascii=text.isascii) for suffix, text in asked] == [mark, "", ""]
