"""Writes the files of an export to a folder, in place of those of any earlier one."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ssm_local.core.files import atomic_folder, check_replaceable, flush, is_among, move, stand_in, writing
from ssm_local.core.scratch import clear_scratch, scratch_in
from ssm_local.core.termination import uninterrupted

MANIFEST = "submission.json"  # Its `records` name the files.
UNFINISHED = "UNFINISHED.json"  # In the folder while one export replaces another.

Files = dict[str, Iterable[bytes]]


def write_folder(
    folder: Path, files: Files, manifest: str, ours: set[str], inputs: list[Path | None]
) -> None:
    """A file that only an earlier export had is removed, if its name is among `ours`."""
    files = files | {MANIFEST: [manifest.encode()]}
    with writing(folder):
        if folder.exists():
            clear_scratch(folder.parent)  # Of the run that made the folder.
            _replace_in(folder, files, _earlier_files(folder) & ours, inputs)
        else:
            with atomic_folder(folder) as scratch:
                for name, content in files.items():
                    _write(scratch / name, content)


def _write(path: Path, content: Iterable[bytes]) -> None:
    with path.open("wb") as file:
        file.writelines(content)


def _replace_in(folder: Path, files: Files, earlier: set[str], inputs: list[Path | None]) -> None:
    """The folder never holds files of two exports, and holds a manifest only while one is whole."""
    old = [name for name in sorted(earlier | files.keys()) if name != MANIFEST]
    old = [name for name in old if name in files or not is_among(folder / name, inputs)]
    for name in (MANIFEST, *old):
        check_replaceable(folder / name, inputs)
    notice = "Writing stopped part-way. Upload nothing from this folder: write the submission again."
    warning = json.dumps({"notice": notice, "records": old}).encode()
    with scratch_in(folder) as scratch:
        for name, content in (files | {UNFINISHED: [warning]}).items():
            _write(stand_in(folder / name, scratch), content)
            flush(scratch / name)
        with uninterrupted():
            move(scratch / UNFINISHED, folder / UNFINISHED)
            flush(folder)
            for name in (MANIFEST, *old):
                (folder / name).unlink(missing_ok=True)
            for name in files:  # The manifest is the last.
                flush(folder)
                move(scratch / name, folder / name)
            (folder / UNFINISHED).unlink()
            flush(folder)


def _earlier_files(folder: Path) -> set[str]:
    listed: set[str] = set()
    for name in (MANIFEST, UNFINISHED):
        with suppress(OSError, ValueError, KeyError, TypeError):
            listed.update(json.loads((folder / name).read_bytes())["records"])
    return listed
