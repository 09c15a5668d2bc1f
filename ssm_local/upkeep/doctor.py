"""Checking an installation: its files, its database, and that it works."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import ssm_local
from ssm_local.core.errors import SsmError
from ssm_local.core.files import StrPath, sha256
from ssm_local.core.folders import SHIPPED_MODELS, data_folder, default_database
from ssm_local.core.permissions import is_private
from ssm_local.core.progress import Progress, silent
from ssm_local.core.windows import WINDOWS
from ssm_local.install import packages, parts, sources
from ssm_local.runtime.language_model import HOW_TO_ADD, has_llama
from ssm_local.store import own_standards
from ssm_local.store.database import transaction
from ssm_local.store.history import read_history
from ssm_local.store.key import key_file, pseudonyms_file
from ssm_local.store.own_models import DEFAULT, OwnModels
from ssm_local.store.runs import SavedRun, has_decisions, read_runs
from ssm_local.upkeep.inventory import Stored, list_stored

_PROGRAM = Path(ssm_local.__file__).parent
_EXTRAS = ("llm", "train", "baselines")
_SAMPLE = "Patient ID,Gender,Vital status\nA1,F,Alive\nA2,M,Dead\nA3,F,Alive\n"
_SAMPLE_PAIRS = {"Patient ID": "case.submitter_id", "Gender": "demographic.sex_at_birth"}


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"


class Check(NamedTuple):
    """One of `doctor`'s checks."""

    name: str
    outcome: Outcome
    detail: str


class _SkippedError(SsmError):
    """Why there is nothing to check."""


@dataclass(frozen=True)
class Diagnosis:
    """What `doctor` found."""

    checks: tuple[Check, ...]
    stored: tuple[Stored, ...]
    runs: tuple[SavedRun, ...]

    @property
    def failures(self) -> list[Check]:
        return [check for check in self.checks if check.outcome == Outcome.FAILED]

    def to_json(self) -> dict[str, Any]:
        """What `ssm-local doctor --json` prints."""
        return {
            "sound": not self.failures,
            "version": ssm_local.__version__,
            "program": str(_PROGRAM),
            "data_folder": str(data_folder().resolve()),
            "checks": [check._asdict() for check in self.checks],
            "stored": [item._asdict() | {"path": str(item.path)} for item in self.stored],
            "runs": [
                {"id": run.id, "path": run.path and str(run.path), "decisions": run.decisions}
                for run in self.runs
            ],
        }


def doctor(*, db: StrPath | None = None, progress: Progress = silent) -> Diagnosis:
    """Verify the hash of each installed file, run a self-test, and list all that is stored."""
    database, runs = Path(db or default_database()), list[SavedRun]()
    checks: list[Check] = []

    def run(name: str, check: Callable[[], str]) -> Check:
        progress(f"Checking: {name}", 0, 0)
        try:
            checks.append(Check(name, Outcome.PASSED, check()))
        except _SkippedError as reason:
            checks.append(Check(name, Outcome.SKIPPED, str(reason)))
        except SsmError as error:
            checks.append(Check(name, Outcome.FAILED, str(error)))
        except Exception as error:  # Altered code may fail in any way.
            checks.append(Check(name, Outcome.FAILED, f"It ended in {type(error).__name__}."))
        return checks[-1]

    loaded = [run("program", _program), run("libraries", _libraries), run("models", _models)]
    run("downloads", _downloads)
    run("additions", _additions)
    run("database", partial(_database, database, runs))
    run("self-test", partial(_self_test, is_safe=all(check.outcome != Outcome.FAILED for check in loaded)))
    return Diagnosis(tuple(checks), tuple(list_stored(database)), tuple(runs))


def _program() -> str:
    installed = packages.with_dependencies("ssm-local")[:1]
    hashes = packages.recorded(installed[0]) if installed else {}
    if _PROGRAM / "__init__.py" not in hashes:
        raise _SkippedError(f"It runs from a checkout. `git status` in {_PROGRAM.parent} shows any change.")
    present = (file for file in _PROGRAM.rglob("*") if file.is_file() and file.parent.name != "__pycache__")
    _refuse([*packages.altered(hashes), *sorted(set(present) - hashes.keys())], "Install ssm-local again.")
    return f"{len(hashes):,} files in {_PROGRAM} are as they were installed."


def _libraries() -> str:
    # pip comes with Python, whose distributor may patch it and not its hashes. Only downloads run it.
    needed = [found for found in packages.with_dependencies("ssm-local", _EXTRAS)[1:] if found.name != "pip"]
    records = {package.name: hashes for package in needed if (hashes := packages.recorded(package))}
    if not records:
        raise _SkippedError("Their installer recorded no hashes.")
    for name, hashes in records.items():
        _refuse(packages.altered(hashes), f"Install {name} again.")
    files = sum(map(len, records.values()))
    unrecorded = "".join(f" {p.name} has no recorded hashes." for p in needed if p.name not in records)
    return (
        f"{files:,} files of {len(records)} packages in {sys.prefix} are as they were installed.{unrecorded}"
    )


def _models() -> str:
    built = [*parts.REQUIRED, *([parts.LARGE_GENERATOR] if parts.LARGE_GENERATOR.folder.exists() else [])]
    for part in built:
        part.require()
    damaged = [part for part in built if not part.is_intact()]
    also = " --for large-generator" * (parts.LARGE_GENERATOR in damaged)
    _refuse([part.folder for part in damaged], f"Run `ssm-local setup{also}`.")
    return f"As set-up built them: {', '.join(part.name for part in built)}."


def _downloads() -> str:
    pinned = map(sources.source, json.loads((SHIPPED_MODELS / "sources.json").read_bytes()))
    hashes = {
        source.folder / name: f"sha256={hashed}"
        for source in pinned
        for name, hashed in source.files.items()
        if (source.folder / name).exists()
    }
    if not hashes:
        raise _SkippedError("None is kept.")
    _refuse(packages.altered(hashes), "Delete it: set-up downloads it again when it is needed.")
    return f"{len(hashes)} files have the hashes that this release pins."


def _additions() -> str:
    own, standards = OwnModels.load(), own_standards.entries()
    for standard in standards:
        standard.read()
        if not sha256(file := standard.folder / own_standards.STANDARD).startswith(standard.content):
            _refuse([file], f"Run `ssm-local standards update {standard.name}`.")
    if (own_standards.folder_of(own_standards.GDC) / own_standards.RELEASE).exists():
        own_standards.read_release()
    for name, model in own.models.items():
        if not Path(model.path).is_file():
            raise SsmError(f"{model.path} is gone. Run `ssm-local models remove {name}`.")
    return f"Added standards, as they were read: {len(standards)}. Added models in place: {len(own.models)}."


def _database(path: Path, runs: list[SavedRun]) -> str:
    """It adds the database's runs to `runs`."""
    if not path.exists():
        raise _SkippedError(f"There is no {path}.")
    with transaction(path) as database:
        runs += read_runs(database)
        if has_decisions(database):
            read_history(database)
    for file in (path, key_file(path), pseudonyms_file(path)):
        if file.exists() and not is_private(file):
            remedy = "Remove them under Properties, Security" if WINDOWS else "Run `chmod 600` on it"
            raise SsmError(f"Other users may read {file}. {remedy}.")
    return f"{path} is sound, and for its owner alone. Runs: {len(runs):,}."


def _self_test(*, is_safe: bool) -> str:
    if not is_safe:
        raise _SkippedError("It would load files that are missing or damaged.")
    from ssm_local.api.harmonizing import harmonize
    from ssm_local.api.matching import match
    from ssm_local.mapping.mapping import Pair

    with TemporaryDirectory() as scratch:
        table, output, db = (Path(scratch, name) for name in ("sample.csv", "harmonized.csv", "runs.db"))
        table.write_text(_SAMPLE, encoding="utf-8")
        status = match(table, llm="all" if has_llama() else "off", db=db).columns[-1]
        harmonize(table, mappings=[[Pair(*pair) for pair in _SAMPLE_PAIRS.items()]], output=output, db=db)
        written = output.read_text(encoding="utf-8")
    if status.retrieved != "demographic.vital_status":
        raise SsmError("The encoder got the sample table wrong.")
    if written.splitlines()[1:] != ["A1,female", "A2,male", "A3,female"]:
        raise SsmError("The sample table was harmonized wrongly.")
    if not has_llama():
        return f"A sample table was matched and harmonized. No language model can run here. {HOW_TO_ADD}"
    if not status.llm_asked or (
        OwnModels.load().active == DEFAULT and status.llm_selected != status.retrieved
    ):
        raise SsmError("The language model got the sample table wrong.")
    return "A sample table was matched with the encoder and the language model, and harmonized."


def _refuse(altered: list[Path], remedy: str) -> None:
    if altered:
        more = f", and {len(altered) - 1:,} more" if altered[1:] else ""
        raise SsmError(f"Not as it was installed: {altered[0]}{more}. {remedy}")
