"""A full disk and a read-only folder, both real: each test mounts a small disk that only it can see."""

import asyncio
import ctypes
import os
import shutil
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from ssm_local.api import memory, opening
from ssm_local.core.errors import SsmError
from ssm_local.core.progress import silent
from ssm_local.install import parts
from ssm_local.install.setup import set_up
from tests.durability.jobs import JOBS, TABLE, Export, move_home, visible_files
from tests.durability.processes import apart, refusal, succeeds
from tests.durability.screens import at_review, words
from tests.review.fakes import GENDER, column

NEW_MOUNTS, NEW_USER = 0x20000, 0x10000000
PAGE = 4096


@pytest.fixture(scope="module", autouse=True)
def namespaces(forks):
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("it needs user namespaces")


def unshare(kinds):
    assert ctypes.CDLL(None).unshare(kinds) == 0


def heed_modes():
    """As root does, once it is in a user namespace that does not know the files' owner."""
    unshare(NEW_USER)


def mount_disk(folder, trouble=None, size=16 << 20):
    user, group = os.getuid(), os.getgid()
    unshare(NEW_USER | NEW_MOUNTS)
    for name, text in {"setgroups": "deny", "uid_map": f"0 {user} 1", "gid_map": f"0 {group} 1"}.items():
        Path("/proc/self", name).write_text(text)
    folder.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", folder], check=True)
    if trouble is forbidden:
        heed_modes()
    return folder


@contextmanager
def full(disk, room=0):
    with (disk / "filler").open("wb", buffering=0) as filler:
        with suppress(OSError):
            while filler.write(bytes(1 << 20)):
                pass
        filler.truncate(filler.tell() - room)
    yield
    (disk / "filler").unlink()


@contextmanager
def read_only(disk):
    subprocess.run(["mount", "-o", "remount,bind,ro", disk], check=True)
    yield
    subprocess.run(["mount", "-o", "remount,bind,rw", disk], check=True)


@contextmanager
def forbidden(disk):
    folders = [disk, *filter(Path.is_dir, disk.rglob("*"))]
    for folder in folders:
        folder.chmod(0o500)
    yield
    for folder in folders:
        folder.chmod(0o700)


CAUSES = {
    full: ("No space left", "disk is full"),
    read_only: ("ead-only",),
    forbidden: ("denied", "read-only"),
}
troubles = pytest.mark.parametrize("trouble", CAUSES, ids=lambda trouble: trouble.__name__)


def names_cause(said, trouble):
    return any(cause in said for cause in CAUSES[trouble])


def scratch(disk):
    return list(disk.rglob(".ssm-local-*"))


@troubles
@pytest.mark.parametrize("job", [job for job in JOBS if isinstance(job, Export)], ids=lambda job: job.name)
@apart
def test_an_export_is_refused_and_the_earlier_one_stays(job, trouble, tmp_path):
    job.prepare(disk := mount_disk(tmp_path / "disk", trouble))
    before = job.state(disk)
    with trouble(disk):
        said = refusal(*job.arguments(disk))
    assert said.startswith(f"Error: Cannot write {disk}/out/{job.output}") and names_cause(said, trouble), (
        said
    )
    assert job.state(disk) == before and not scratch(disk)


@apart
def test_a_workbook_is_whole_or_refused_however_little_room_there_is(tmp_path):
    job = Export("", 0, "harmonize", "-o", "table.xlsx")
    job.prepare(disk := mount_disk(tmp_path / "disk"))
    before = job.state(disk)
    for room in range(PAGE, 100 * PAGE, 4 * PAGE):
        with full(disk, room):
            status, said = job.work(disk)
        if status == 0:
            break
        assert said == f"Error: Cannot write {disk}/out/table.xlsx: No space left on device.\n"
        assert job.state(disk) == before and not scratch(disk)
    assert room > 5 * PAGE and len(job.state(disk)["table.xlsx"]) == 29


@troubles
@apart
def test_a_run_that_cannot_be_saved_is_refused_and_decisions_can_still_be_read(trouble, tmp_path):
    disk = mount_disk(tmp_path / "disk", trouble)
    (table := tmp_path / "table.csv").write_text(TABLE)
    opening.open_review(table, db=disk / "runs.db").decide([column("Sex", GENDER)])
    before = visible_files(disk)
    with trouble(disk):
        for db in ("runs.db", "new.db"):
            said = refusal("match", table, "--llm", "off", "--db", disk / db)
            assert f"Cannot use the database {disk / db}" in said and names_cause(said, trouble), said
        assert len(memory.remembered(disk / "runs.db")) == 1
    assert visible_files(disk).items() >= before.items()
    for db in ("runs.db", "new.db"):
        succeeds("match", table, "--llm", "off", "--db", disk / db)


@troubles
@apart
def test_set_up_is_refused_and_can_be_repeated(trouble, tmp_path):
    move_home(disk := mount_disk(tmp_path / "disk", trouble, size=32 << 20), "downloads")
    with trouble(disk), pytest.raises(SsmError, match="Cannot write") as refused:
        set_up([parts.DICTIONARY], silent)
    assert names_cause(str(refused.value), trouble)
    assert not parts.DICTIONARY.folder.exists() and not scratch(disk)
    set_up([parts.DICTIONARY], silent)
    assert parts.DICTIONARY.is_intact()


@apart
def test_a_disk_that_fills_under_onnx_runtime_is_named_as_the_cause(tmp_path):
    """There is room for the quantized encoder, but not for its optimized copy."""
    size = sum(file.stat().st_size for file in parts.ENCODER.folder.iterdir())
    move_home(disk := mount_disk(tmp_path / "disk", size=size * 3 // 2), "downloads")
    with pytest.raises(SsmError, match=r"could not save the encoder\. The disk may be full"):
        set_up([parts.ENCODER], silent)
    assert not list((disk / "home" / "runtime").iterdir())


@troubles
@apart
def test_the_screen_says_what_was_not_saved_and_goes_on(trouble, tmp_path):
    disk = mount_disk(tmp_path / "disk", trouble)
    (tmp_path / "table.csv").write_text(TABLE)
    review = opening.open_review(tmp_path / "table.csv", db=disk / "runs.db")
    review.decide([column("Sex", GENDER)])

    async def use():
        async with at_review(review) as user:
            with trouble(disk):
                await user.press("n")
                assert "Cannot use the database" in words(user) and "Saved" not in words(user), words(user)
                assert len(review.history.entries) == 1
                await user.press("escape", "e", "w", "down", "enter")
                await user.answer(disk / "out.csv")
                assert "Cannot write" in words(user) and "Wrote" not in words(user), words(user)
            await user.press("escape", "c", "n")
            assert "Cannot" not in words(user), words(user)

    asyncio.run(use())
    assert len(memory.histories(db=disk / "runs.db")[1].entries) == 2 and not scratch(disk)


@pytest.mark.parametrize("command", [("match", "--json"), ("match",), ("mapping",)], ids=" ".join)
@apart
def test_printing_to_a_full_disk_is_an_error(command, tmp_path):
    disk = mount_disk(tmp_path / "disk")
    (table := tmp_path / "table.csv").write_text(TABLE)
    with full(disk):
        said = refusal(*command, table, "--llm", "off", "--db", tmp_path / "runs.db", stdout=disk / "out")
    assert said == "Error: Cannot write the output: No space left on device.\n"


@apart
def test_an_output_that_is_write_protected_is_not_replaced(tmp_path):
    job = Export("", 0, "harmonize", "-o", "table.csv")
    heed_modes()
    job.prepare(tmp_path)
    before = job.state(tmp_path)
    (tmp_path / "out" / "table.csv").chmod(0o444)
    assert "it is read-only" in refusal(*job.arguments(tmp_path))
    assert job.state(tmp_path) == before
