"""Checks installed Python packages against the hashes that pip recorded for their files."""

import csv
import hashlib
from base64 import urlsafe_b64encode
from importlib.metadata import Distribution, distributions
from pathlib import Path

from packaging.requirements import Requirement


def with_dependencies(name: str, extras: tuple[str, ...] = ()) -> list[Distribution]:
    """The package, and then whatever it needs that is installed."""
    found: dict[str, Distribution] = {}
    waiting = [name]
    for wanted in waiting:
        package = next(iter(distributions(name=wanted)), None)
        if package and package.name not in found:
            found[package.name] = package
            asked = ("", *(extras if wanted == name else ()))
            for needed in map(Requirement, package.requires or ()):
                if not needed.marker or any(needed.marker.evaluate({"extra": extra}) for extra in asked):
                    waiting.append(needed.name)
    return list(found.values())


def recorded(package: Distribution) -> dict[Path, str]:
    """Each file's hash. `Distribution.files` leaves out those that are gone. Python rewrites any .pyc."""
    rows = csv.reader((package.read_text("RECORD") or "").splitlines())
    return {
        Path(str(package.locate_file(row[0]))): row[1]
        for row in rows
        if row[1:] and row[1] and not row[0].endswith(".pyc")
    }


def altered(hashes: dict[Path, str]) -> list[Path]:
    """The files that are gone, or differ from their hash."""
    return [path for path, hashed in hashes.items() if not _has_hash(path, hashed)]


def _has_hash(path: Path, hashed: str) -> bool:
    algorithm, _, expected = hashed.partition("=")
    try:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, algorithm).digest()
    except (OSError, ValueError):
        return False
    return expected.rstrip("=") in (urlsafe_b64encode(digest).decode().rstrip("="), digest.hex())
