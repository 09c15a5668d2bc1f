"""The standards that the user has added, each in a folder of the data folder that only its owner can read."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict, dataclass, replace
from itertools import chain, count
from pathlib import Path
from typing import Any

from ssm_local.core.errors import SsmError
from ssm_local.core.files import atomic_folder, move, remove_folder, write_private, writing
from ssm_local.core.folders import data_folder
from ssm_local.core.formats import read_stored, write_stored
from ssm_local.core.permissions import keep_private, make_private_folder
from ssm_local.core.scratch import clear_scratch
from ssm_local.standards.profiling import with_profile
from ssm_local.standards.standard import Standard
from ssm_local.standards.stored import dump_standard, load_standard
from ssm_local.tables.table import ReadOptions

GDC = "gdc"
RELEASE = "release.json"  # In the GDC's folder, once it is updated.
STANDARD = "standard.json"
_ENTRY = "entry.json"
_FORMAT = 2  # Of a standard's whole folder. Its entry states it, or the GDC's release does.
_LONGEST_NAME = 60
_NAME = re.compile(rf"\w[\w.-]{{0,{_LONGEST_NAME - 1}}}")
_NO_FOLDER_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?|.*\.", re.IGNORECASE)


@dataclass(frozen=True)
class OwnStandard:
    name: str
    id: str  # What runs know it by. It outlasts new versions and a new name.
    origin: str  # The file or folder that it was read from.
    options: ReadOptions
    content: str  # A hash of what was read.

    @property
    def folder(self) -> Path:
        return folder_of(self.name)

    def read(self) -> Standard:
        with _reading(self.name):
            return with_profile(replace(load_standard((self.folder / STANDARD).read_bytes()), name=self.name))


def folder_of(name: str) -> Path:
    return data_folder() / "standards" / name


def make_folder(name: str) -> Path:
    folder = folder_of(name)
    with _writing():
        for level in (data_folder(), folder.parent, folder):
            make_private_folder(level)
    return folder


def names() -> list[str]:
    return sorted(file.parent.name for file in folder_of(GDC).parent.glob(f"*/{_ENTRY}"))


def entry(name: str) -> OwnStandard:
    with _reading(name):
        stored = read_stored(folder_of(name) / _ENTRY, _FORMAT)
        return OwnStandard(name, options=ReadOptions(**stored.pop("options")), **stored)


def entries() -> list[OwnStandard]:
    return list(map(entry, names()))


def keep(
    standard: Standard,
    origin: Path,
    options: ReadOptions,
    name: str | None = None,
    replacing: OwnStandard | None = None,
) -> OwnStandard:
    """Store what was read. The same file, or the same content, is the same standard as before."""
    text, origin = dump_standard(replace(standard, name="")).decode(), origin.resolve()
    place = _hash(json.dumps([str(origin), options.sheet]))
    new = OwnStandard("", place, str(origin), options, _hash(text))
    with locked(make_folder(GDC).parent):
        known = entries()
        same_file = (e for e in known if (e.origin, e.options.sheet) == (new.origin, options.sheet))
        old = replacing or next(chain(same_file, (e for e in known if e.content == new.content)), None)
        taken = {GDC, *{"cbioportal"} - {e.name for e in known}, *(e.name for e in known if e != old)}
        name = _checked(name, taken) if name else old.name if old else _free_name(origin, taken)
        if old:
            new = replace(new, id=old.id)
        elif any(e.id == place for e in known):  # That one has since been read from another file.
            new = replace(new, id=_hash(place + new.content))
        new = replace(new, name=name)
        if old and old.name != name:
            move(old.folder, new.folder)
        if new.folder.exists():
            _store(new, text, new.folder)
        else:
            with atomic_folder(new.folder) as scratch:
                keep_private(scratch)
                _store(new, text, scratch)
    return new


def _store(own: OwnStandard, text: str, folder: Path) -> None:
    """Each file is compared with what is there, since an update may have stopped between the two."""
    about = {field: value for field, value in asdict(own).items() if field != "name"}
    if not (folder / STANDARD).exists() or (folder / STANDARD).read_bytes() != text.encode():
        write_private(folder / STANDARD, text.encode())
    if not (folder / _ENTRY).exists() or read_stored(folder / _ENTRY, _FORMAT) != about:
        write_stored(folder / _ENTRY, _FORMAT, about)


def keep_release(schemas: Mapping[str, Any], version: str) -> None:
    write_stored(make_folder(GDC) / RELEASE, _FORMAT, {"version": version, "schemas": schemas})


def read_release(snapshot: Standard | None = None) -> Standard:
    """Given the pinned snapshot, it still knows the variables and values that are gone since."""
    from ssm_local.standards.changes import with_past
    from ssm_local.standards.formats.gdc import read_gdc

    with _reading(GDC):
        stored = read_stored(folder_of(GDC) / RELEASE, _FORMAT)
        release = read_gdc(stored["schemas"], stored["version"], is_snapshot=False)
        return with_profile(with_past(release, snapshot) if snapshot else release, "gdc")


def remove(name: str) -> None:
    """Of the GDC, only the release that `update` brought."""
    with _writing():
        if name == GDC:
            (folder_of(GDC) / RELEASE).unlink()
            for index in list(folder_of(GDC).glob("index-*")):
                remove_folder(index)
        else:
            remove_folder(folder_of(name))


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    from filelock import FileLock

    with _writing(), FileLock(folder / ".lock", mode=0o600):
        clear_scratch(folder)
        yield


def _checked(name: str, taken: set[str]) -> str:
    if not _NAME.fullmatch(name):
        raise SsmError(f"A standard's name has up to {_LONGEST_NAME} letters, digits, dots and hyphens.")
    if _NO_FOLDER_ON_WINDOWS.fullmatch(name):
        raise SsmError(f"Windows cannot name a folder {name!r}. Choose another name.")
    if name.lower() in taken:
        raise SsmError(
            f"The name {name!r} is taken. Choose another, or give that standard a new file with "
            f"`ssm-local standards update {name} --from PATH`."
        )
    return name.lower()


def _free_name(origin: Path, taken: set[str]) -> str:
    def plain(text: str) -> str:
        return re.sub(r"[^\w.]+", "-", text.lower())[: _LONGEST_NAME - 5].strip(".-") or "standard"

    stem = plain(origin.name if origin.is_dir() else origin.stem)
    stem = plain(f"standard-{stem}") if _NO_FOLDER_ON_WINDOWS.fullmatch(stem) else stem
    options = chain((stem, plain(f"{origin.parent.name}-{stem}")), (f"{stem}-{n}" for n in count(2)))
    return next(name for name in options if name not in taken)


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:12]


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError):
        raise SsmError(
            f"The stored standard {name} is damaged. Run `ssm-local standards remove {name}`."
        ) from None


def _writing() -> AbstractContextManager[None]:
    return writing(f"to {data_folder()}")
