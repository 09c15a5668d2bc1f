"""Takes the GDC's node schemas out of the pinned wheel, which is read as data and never imported."""

import json
import zipfile
from pathlib import Path

from ssm_local.install.sources import DICTIONARY, source
from ssm_local.standards.formats.gdc import read_gdc
from ssm_local.standards.standard import Standard

_SCHEMAS = "schemas.json"


def build_dictionary(downloaded: Path, folder: Path) -> None:
    (wheel,) = source(DICTIONARY).files
    with zipfile.ZipFile(downloaded / wheel) as archive:
        members = [name for name in archive.namelist() if Path(name).match("data_dictionary/*/*.json")]
        schemas = [json.loads(archive.read(name)) for name in sorted(members)]
    (folder / _SCHEMAS).write_text(json.dumps({schema["id"]: schema for schema in schemas}), encoding="utf-8")


def read_dictionary(folder: Path) -> Standard:
    return read_gdc(
        json.loads((folder / _SCHEMAS).read_bytes()), source(DICTIONARY).version, is_snapshot=True
    )
