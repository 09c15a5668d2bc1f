"""Which standard to match to: the GDC, or one that the user adds."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ssm_local.api.built_in import BuiltInTarget, refuse_built_in
from ssm_local.api.dictionaries import check_dictionary, read_dictionary, understood
from ssm_local.api.frames import DictionarySource, keep_without_file
from ssm_local.api.target import Target as Target
from ssm_local.api.target import pinned_name
from ssm_local.core.errors import SsmError
from ssm_local.core.files import StrPath
from ssm_local.core.progress import Progress, silent
from ssm_local.store import own_standards
from ssm_local.store.built_in import BuiltIn, built_in
from ssm_local.store.dictionary_answers import Answers, keep_answers
from ssm_local.store.own_standards import GDC as GDC
from ssm_local.store.own_standards import OwnStandard
from ssm_local.tables.table import ReadOptions

if TYPE_CHECKING:
    from ssm_local.standards.standard import Standard

StandardSource = DictionarySource | Target

_targets: dict[tuple[Path, OwnStandard | None, bool], Target] = {}


@dataclass(frozen=True)
class Update:
    """What a new version of a standard changed."""

    before: Standard
    after: Standard

    def __str__(self) -> str:
        before, after = self.before, self.after
        if (before.version, before.variables) == (after.version, after.variables):
            return f"{after.name} {after.version} is up to date."
        old, new = (
            {
                v.id: {(value.value, value.label) for value in v.values if not value.retired}
                for v in s.variables
                if not v.retired
            }
            for s in (before, after)
        )
        values = sum(len(old[target] - new[target]) for target in old.keys() & new.keys())
        return (
            f"{after.name} is now {after.version}, in place of {before.version}. "
            f"Variables added: {len(new.keys() - old.keys()):,}; gone: {len(old.keys() - new.keys()):,}. "
            f"Permissible values gone: {values:,}. "
            "Decisions on what is gone are flagged when their run is next opened."
        )


def load_target(standard: StandardSource = GDC, progress: Progress = silent) -> Target:
    """`gdc`, `gdc@3.0.3`, an added standard's name, or a file or folder, which is read again and added."""
    if isinstance(standard, Target):
        return standard
    if not isinstance(standard, str | os.PathLike):
        return _target(keep_without_file(check_dictionary(standard)))
    names = (GDC, pinned_name(), *own_standards.names(), *built_in())
    if isinstance(standard, str) and standard.lower() in names:
        return named(standard)
    if not (standard and Path(standard).exists()):
        raise SsmError(
            f"There is no standard or file called {os.fspath(standard)!r}. "
            "`ssm-local standards list` shows the standards."
        )
    return _target(_keep(Path(standard), None, None, progress))


def named(name: str) -> Target:
    if name.lower() in (GDC, pinned_name()):
        return _target(None, is_pinned=name.lower() != GDC)
    if shipped := built_in().get(name.lower()):
        return _target(shipped)
    if name.lower() not in own_standards.names():
        raise SsmError(f"There is no standard called {name!r}. `ssm-local standards list` shows them.")
    return _target(own_standards.entry(name.lower()))


def reload() -> None:
    """Forget what is loaded. Call it once a standard's corpus or model has changed."""
    _targets.clear()


def list_standards() -> list[Target]:
    """The GDC, its pinned snapshot once used, the added standards, and the other built-in ones."""
    pinned = [named(pinned_name())] if own_standards.folder_of(pinned_name()).is_dir() else []
    return [_target(None), *pinned, *map(_target, (*own_standards.entries(), *built_in().values()))]


def add_standard(
    path: DictionarySource,
    name: str | None = None,
    *,
    columns: Mapping[str, str] | None = None,
    accept_partial: bool = False,
    options: ReadOptions | None = None,
    progress: Progress = silent,
) -> Target:
    """Read a file or folder as a standard, and index it. One that is added already takes the new name.

    `columns` and `accept_partial` are as for `check_dictionary`.
    """
    if isinstance(path, str | os.PathLike):
        target = _target(_keep(Path(path), name, options, progress, columns, accept_partial))
    else:
        read = check_dictionary(path, columns=columns, accept_partial=accept_partial)
        target = _target(keep_without_file(read, name))
    target.load_index(progress)
    return target


def update_standard(name: str = GDC, path: StrPath | None = None, *, progress: Progress = silent) -> Update:
    """Download the GDC's current release, or read an added standard's file again; or else read `path`."""
    refuse_built_in(name)
    target = named(name)
    if target.is_pinned:
        raise SsmError(f"{target.name} stays as it is. `ssm-local standards update` updates {GDC}.")
    before = target.standard
    if own := target.own:
        origin = Path(path or own.origin)
        options = own.options if origin.suffix == Path(own.origin).suffix else ReadOptions()
        standard = read_dictionary(origin, options, earlier_file=Path(own.origin))
        own_standards.keep(understood(origin, standard, options), origin, options, replacing=own)
    else:
        from ssm_local.install.release import fetch_release

        own_standards.keep_release(*fetch_release(Path(path) if path else None, progress))
    reload()
    target = named(name)
    target.load_index(progress)
    return Update(before, target.standard)


def remove_standard(name: str) -> None:
    """Delete a standard with its corpus and model. The GDC goes back to its shipped release. Runs stay."""
    refuse_built_in(name := name.lower())
    if name not in _removable() and not named(name).is_updated:
        raise SsmError("The GDC is built in, and has no update to remove.")
    with suppress(SsmError):  # A standard that is damaged can still be removed.
        origin = own_standards.entry(name).origin
        if sum(own.origin == origin for own in own_standards.entries()) == 1:
            keep_answers(Path(origin), Answers({}, ()))
    own_standards.remove(name)
    reload()


def has_training(name: str) -> bool:
    """Whether to remove the standard would delete a corpus or a trained model."""
    folder = own_standards.folder_of(name.lower())
    return name.lower() in _removable() and any(map(Path.exists, (folder / "corpus", folder / "model")))


def _removable() -> list[str]:
    return [*own_standards.names(), *[pinned_name()] * own_standards.folder_of(pinned_name()).is_dir()]


def _keep(
    path: Path,
    name: str | None,
    options: ReadOptions | None,
    progress: Progress,
    columns: Mapping[str, str] | None = None,
    accept_partial: bool = False,
) -> OwnStandard:
    progress("Reading the standard", 0, 0)
    if options in (None, ReadOptions()):  # A file is read as it was when it was added.
        earlier = (own.options for own in own_standards.entries() if own.origin == str(path.resolve()))
        options = next(earlier, None)
    options = options or ReadOptions()
    standard = understood(path, read_dictionary(path, options, columns, accept_partial), options)
    return own_standards.keep(standard, path, options, name)


def _target(own: OwnStandard | None, *, is_pinned: bool = False) -> Target:
    key = own_standards.folder_of(GDC), own, is_pinned
    if key not in _targets:
        _targets[key] = BuiltInTarget(own) if isinstance(own, BuiltIn) else Target(own, is_pinned=is_pinned)
    return _targets[key]
