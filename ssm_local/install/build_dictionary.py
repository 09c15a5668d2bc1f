"""Takes the GDC's node schemas out of the pinned wheel, which is read as data and never imported."""

import json
import zipfile
from pathlib import Path

from ssm_local.install.sources import DICTIONARY, source
from ssm_local.standards.changes import with_published_changes
from ssm_local.standards.formats.gdc import read_gdc
from ssm_local.standards.profiling import with_profile
from ssm_local.standards.standard import Standard
from ssm_local.standards.stored import dump_standard, load_standard

_STANDARD, _SNAPSHOT = "standard.json", "snapshot.json"


def build_dictionary(downloaded: Path, folder: Path) -> None:
    (wheel,) = source(DICTIONARY).files
    with zipfile.ZipFile(downloaded / wheel) as archive:
        members = [name for name in archive.namelist() if Path(name).match("data_dictionary/*/*.json")]
        schemas = [json.loads(archive.read(name)) for name in sorted(members)]
    standard = read_gdc({s["id"]: s for s in schemas}, source(DICTIONARY).version, is_snapshot=True)
    (folder / _SNAPSHOT).write_bytes(dump_standard(standard))
    (folder / _STANDARD).write_bytes(dump_standard(with_published_changes(standard)))


def read_snapshot(folder: Path) -> Standard:
    """As it was pinned, and with no profile."""
    return load_standard((folder / _SNAPSHOT).read_bytes())


def read_dictionary(folder: Path) -> Standard:
    return with_profile(load_standard((folder / _STANDARD).read_bytes()), "gdc")
