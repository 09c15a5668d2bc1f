"""A bundle's file: a shell header that holds the size and the hash, then a zip archive."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from ssm_local.core.files import sha256
from ssm_local.core.progress import Progress
from ssm_local.install.bundle import installer

Contents = Mapping[str, Path | bytes]  # By their names in the archive.


def write_archive(path: Path, about: Mapping[str, Any], contents: Contents, progress: Progress) -> None:
    """Nothing is compressed: wheels are so already, and weights barely shrink."""
    contents = {"installer.py": Path(installer.__file__), **contents}
    python, hashes = about["platform"]["python"], {}
    with path.open("wb") as file:
        file.write(_header(python))
        with ZipFile(file, "w", strict_timestamps=False) as archive:
            for done, (name, content) in enumerate(contents.items()):
                progress("Writing the bundle", done, len(contents))
                if isinstance(content, Path):
                    archive.write(content, name)
                    hashes[name] = sha256(content)
                else:
                    archive.writestr(name, content)
                    hashes[name] = hashlib.sha256(content).hexdigest()
            archive.writestr(installer.MANIFEST, json.dumps({**about, "files": hashes}, indent=1))
    seal(path, python)


def seal(path: Path, python: str) -> None:
    """Record in the header what follows it."""
    with path.open("rb+") as file:
        file.seek(len(_header(python)))
        digest = hashlib.file_digest(file, "sha256").hexdigest()
        file.seek(0)
        file.write(_header(python, path.stat().st_size, digest))


def _header(python: str, size: int = 0, digest: str = "") -> bytes:
    """Its length does not depend on the size or the digest."""
    text = Path(__file__).with_name("header.sh").read_text("utf-8").replace("@PYTHON@", python)
    return text.replace("@SIZE@", f"{size:12}").replace("@DIGEST@", f"{digest:64}").encode()
