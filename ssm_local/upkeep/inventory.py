"""Everything that ssm-local keeps, and where."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ssm_local.api.preferences import PREFERENCES
from ssm_local.core.folders import data_folder, default_database
from ssm_local.core.scratch import PREFIX
from ssm_local.standards import athena
from ssm_local.store import own_standards
from ssm_local.store.built_in import built_in
from ssm_local.store.dictionary_answers import ANSWERS
from ssm_local.store.key import key_file, pseudonyms_file
from ssm_local.store.own_standards import GDC, RELEASE, STANDARD

_UNFINISHED = {f"{PREFIX}*": "Unfinished work, which the next command here clears"}
_LOCK = "An empty lock file"
_OF_THE_FOLDER = _UNFINISHED | {
    "runtime": "The models and the dictionary, as set-up built them",
    "downloads": "The publishers' files",
    "baselines": "Models that `evaluate` trained on the shipped corpus",
    "own-models": "Language models that you had downloaded",
    "models.json": "The list of your language models",
    PREFERENCES: "The theme",
    ANSWERS: "What you said of your dictionaries: their paths, encodings and columns' roles",
    athena.FILE: "The index of your OMOP vocabulary",
    "setup.lock": _LOCK,
    ".lock": _LOCK,
}
# All that is in a standard's folder because of what the user gave or decided.
OF_A_STANDARD = _UNFINISHED | {
    "entry.json": "Where the standard was read from",
    STANDARD: "Its variables and permissible values",
    "index-*": "Its index",
    "corpus": "Its corpus",
    "model": "Its model, trained on the corpus and on decided headers",
    "earlier-model": "The model before that",
    "training": "Unfinished training",
    ".lock": _LOCK,
    ".training.lock": _LOCK,
}


class Stored(NamedTuple):
    """A file or a folder that is kept."""

    path: Path
    size: int  # In bytes.
    holds: str


def list_stored(db: Path | None = None) -> list[Stored]:
    """What the data folder holds, and the database `db` if it lies elsewhere."""
    found = {}
    for database in filter(None, (db, default_database())):
        database = database.resolve()
        found[database] = "Runs: files' paths, headers, matches and decisions"
        found[key_file(database)] = "The key of the database's hashes and encrypted text, and of pseudonyms"
        found[pseudonyms_file(database)] = "Patient data: each pseudonym with its case key"
        found[database.with_name(f"{database.name}-journal")] = "The database's journal"
    folders = standard_folders()
    for folder in folders:
        found |= _described(folder, OF_A_STANDARD | {RELEASE: "The GDC's release"})
    standards = folders[0].parent
    others = dict(_described(data_folder().resolve(), _OF_THE_FOLDER)) | dict(
        _described(standards, _OF_THE_FOLDER)
    )
    found |= {path: holds for path, holds in others.items() if path not in (standards, *folders, *found)}
    return [Stored(path, _size(path), holds) for path, holds in found.items() if path.exists()]


def standard_folders() -> list[Path]:
    """The GDC's first, which may not exist."""
    standards = own_standards.folder_of(GDC).parent.resolve()
    names = (GDC, *own_standards.names(), *built_in())
    return [*(standards / name for name in names), *standards.glob(f"{GDC}@*")]


def _described(folder: Path, known: dict[str, str]) -> Iterator[tuple[Path, str]]:
    for path in sorted(folder.glob("*")):
        told = (holds for pattern, holds in known.items() if path.match(pattern))
        yield path, next(told, "Unknown to ssm-local, which leaves it alone")


def _size(path: Path) -> int:
    size = 0
    for file in path.rglob("*") if path.is_dir() else [path]:
        with suppress(OSError):
            size += file.stat().st_size * file.is_file()
    return size
