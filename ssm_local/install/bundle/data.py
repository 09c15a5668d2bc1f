"""What travels from one data folder to another. Nothing travels that is not named here.

The installer runs it in the new installation: `models FOLDER` before that is in use, `finish FOLDER` after.
"""

import shutil
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ssm_local.core.errors import SsmError
from ssm_local.core.files import atomic_folder, atomic_write, remove_folder, write_private, writing
from ssm_local.core.folders import data_folder
from ssm_local.core.progress import silent
from ssm_local.install import parts, sources
from ssm_local.install.setup import BUILDERS, set_up
from ssm_local.standards.formats.assemble import Format
from ssm_local.standards.stored import load_standard
from ssm_local.store import own_standards
from ssm_local.store.own_standards import GDC, RELEASE, STANDARD
from ssm_local.tables.table import ReadOptions

# Not `standards`, which the self-test would take for a data folder's.
_ADDED = "added-standards"


def models_to_send(training: bool) -> dict[str, Path]:
    """Their files, by their names in the archive."""
    wanted = [*parts.REQUIRED]
    if training and parts.LARGE_GENERATOR.is_intact():
        wanted.append(parts.LARGE_GENERATOR)
    files = [file for part in wanted for file in sorted(part.folder.iterdir())]
    if training:
        base = sources.source(sources.ENCODER_BASE)
        files += [base.folder / name for name in base.files]
    return {file.relative_to(data_folder()).as_posix(): file for file in files}


def standards_to_send() -> tuple[dict[str, Path], list[str]]:
    """Their files, and the names of those that stay because they were read from patients' tables.

    No corpus or trained model is among the files: people import the first, and decisions train the second.
    """
    files, withheld = {}, []
    if (release := own_standards.folder_of(GDC) / RELEASE).exists():
        own_standards.read_release()  # Refuses one that is damaged.
        files[f"{_ADDED}/{GDC}/{RELEASE}"] = release
    for own in own_standards.entries():
        if own.read().format == Format.DATA_TABLE:
            withheld.append(own.name)
        else:
            files[f"{_ADDED}/{own.name}/{STANDARD}"] = own.folder / STANDARD
    return files, withheld


def receive_models(unpacked: Path) -> None:
    """They lie beside those of the earlier installation, which goes on working."""
    data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    for part in BUILDERS:
        sent = unpacked / part.folder.relative_to(data_folder())
        if sent.is_dir() and not part.is_intact():
            remove_folder(part.folder)
            with atomic_folder(part.folder) as scratch:
                for file in list(sent.iterdir()):
                    shutil.move(file, scratch)
    base = sources.source(sources.ENCODER_BASE)
    if (sent := unpacked / base.folder.relative_to(data_folder())).is_dir():
        base.folder.mkdir(parents=True, exist_ok=True)
        for name in base.unverified():
            with atomic_write(base.folder / name) as scratch:
                shutil.move(sent / name, scratch)


def receive_standards(unpacked: Path) -> Iterator[str]:
    """Yields what became of each. One that was added on this machine is never replaced."""
    if (release := unpacked / _ADDED / GDC / RELEASE).exists():
        write_private(own_standards.make_folder(GDC) / RELEASE, release.read_bytes())
        yield f"The GDC's dictionary is now release {own_standards.read_release().version}."
    for file in sorted(unpacked.glob(f"{_ADDED}/*/{STANDARD}")):
        name = file.parent.name
        # It stands for the file that stayed behind, and marks the standard as a bundle's.
        origin = (data_folder() / "bundle" / name).resolve()
        standard, known = load_standard(file.read_bytes()), own_standards.entries()
        here = next((e for e in known if e.name == name or e.read() == replace(standard, name=e.name)), None)
        if here and here.origin != str(origin):
            yield f"The bundle's standard {name} was left out, since this machine has its own, {here.name}."
        else:
            own_standards.keep(standard, origin, ReadOptions(), name, replacing=here)
            yield f"Added the standard {name}."


if __name__ == "__main__":
    step, folder = sys.argv[1:]
    try:
        with writing(f"to {data_folder()}"):
            if step == "models":
                receive_models(Path(folder))
            else:
                set_up(parts.REQUIRED, silent)  # All are there, so it only removes the earlier release's.
                for outcome in receive_standards(Path(folder)):
                    print(outcome)
    except SsmError as error:
        sys.exit(str(error))
