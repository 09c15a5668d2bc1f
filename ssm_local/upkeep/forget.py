"""Erasing runs, or all that the user's tables and decisions have left."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ssm_local.api.memory import keeping_forgotten
from ssm_local.api.standards import reload
from ssm_local.core.errors import SsmError
from ssm_local.core.files import StrPath, flush, remove_folder, writing
from ssm_local.core.folders import data_folder, default_database
from ssm_local.core.scratch import PREFIX, clear_scratch
from ssm_local.store.database import transaction
from ssm_local.store.dictionary_answers import forget_answers
from ssm_local.store.erasing import erase_runs, rewrite
from ssm_local.store.key import erase_key, key_file, pseudonyms_file
from ssm_local.store.runs import SavedRun, read_runs
from ssm_local.upkeep.inventory import OF_A_STANDARD, standard_folders

_RUNS_NAMED = 10


@dataclass(frozen=True)
class Erasure:
    """What `forget` erases."""

    runs: tuple[SavedRun, ...]
    files: tuple[Path, ...] = ()  # Of the standards, each directly in its standard's folder.
    left: tuple[int, ...] = ()  # The other runs of the same tables.
    pseudonyms: Path | None = None  # The file that links them back.

    def lines(self) -> list[str]:
        """Each thing, in words."""
        told = [
            f"run {r.id}: {r.path or r.name} (decisions: {r.decisions:,})" for r in self.runs[:_RUNS_NAMED]
        ]
        told += [f"and {len(self.runs) - _RUNS_NAMED:,} more runs"] if self.runs[_RUNS_NAMED:] else []
        if self.pseudonyms:
            told.append(f"{self.pseudonyms} and its key: no pseudonym can then be linked back, or made again")
        for folder in dict.fromkeys(file.parent for file in self.files):
            what = "" if folder == standard_folders()[0] else f"the standard {folder.name}, with "
            told.append(f"{what}any corpus and trained model in {folder}")
        return told


def forget(*runs: int, everything: bool = False, db: StrPath | None = None, dry_run: bool = False) -> Erasure:
    """Erase these runs with their decisions, from the database file's bytes too. It cannot be undone.

    `everything` erases every run, the pseudonyms with their key and, unless `db` names a database, the added
    standards, the corpora and the trained models. Tables and exports are never touched. `dry_run` only tells
    what would be erased.
    """
    if bool(runs) == everything:
        raise SsmError("Name the runs to erase, or else ask for everything.")
    path = Path(db or default_database())
    if db and not path.exists():
        raise SsmError(f"There is no database {path}.")
    known: list[SavedRun] = []
    if _has_content(path):
        with transaction(path) as database:
            known = sorted(read_runs(database), key=lambda run: run.id)
    if unknown := {*runs} - {run.id for run in known}:
        raise SsmError(f"There is no run {min(unknown)}. `ssm-local decisions runs` lists them.")
    chosen = tuple(run for run in known if everything or run.id in runs)
    tables = {run.path for run in chosen if run.path}
    left = tuple(run.id for run in known if not everything and run.path in tables and run.id not in runs)
    links = pseudonyms_file(path) if everything and pseudonyms_file(path).exists() else None
    erasure = Erasure(chosen, _of_standards() if everything and not db else (), left, links)
    if not dry_run:
        if links:
            with writing(links):
                links.unlink()
                flush(links.parent)
        if _has_content(path):
            _erase_runs(path, [run.id for run in chosen])
        elif links:
            with writing(key_file(path)):
                key_file(path).unlink(missing_ok=True)
        if everything and not db:
            _erase_standards(erasure.files)
    return erasure


def _has_content(db: Path) -> bool:
    """Opening a file that is absent or empty would make a database of it."""
    return db.exists() and db.stat().st_size > 0


def _erase_runs(path: Path, ids: list[int]) -> None:
    with transaction(path) as database:
        with keeping_forgotten(database):
            erase_runs(database, ids)
        rewrite(database)
    with transaction(path) as database:
        if not read_runs(database):
            erase_key(database)


def _of_standards() -> tuple[Path, ...]:
    """A standard's entry comes last, so that an interrupted erasure can be repeated."""
    patterns = [pattern for pattern in reversed(OF_A_STANDARD) if not pattern.startswith(PREFIX)]
    return tuple(
        file for folder in standard_folders() for pattern in patterns for file in folder.glob(pattern)
    )


def _erase_standards(files: tuple[Path, ...]) -> None:
    folders = standard_folders()
    forget_answers()
    for file in files:
        with writing(f"to {file.parent}"):
            remove_folder(file) if file.is_dir() else file.unlink(missing_ok=True)
    for folder in (*folders, folders[0].parent, data_folder()):
        clear_scratch(folder)
    for folder in folders:
        with suppress(OSError):  # It holds the GDC's release, or a file that is not ours.
            folder.rmdir()
    reload()
