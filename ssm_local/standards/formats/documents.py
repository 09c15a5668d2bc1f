"""JSON and YAML files, and the references between them, which never leave the standard's folder."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import yaml

from ssm_local.core.errors import SsmError
from ssm_local.core.limited_files import inside
from ssm_local.core.parsing import CHARACTERS_PER_ENTRY, DEEPEST, check_depth, parse_json, parse_yaml
from ssm_local.core.text import one_line

SUFFIXES = (".json", ".yaml", ".yml")
# The entries that may be read, with every alias and reference written out.
FREE_ENTRIES = 2_000_000
ENTRIES_PER_BYTE = 5
MOST_READ = 20_000_000
_NULLS = frozenset({"", "~", "null", "Null", "NULL"})

Entries = Mapping[str, Any]


def entries(value: object) -> Entries:
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    """A list's items. A lone value stands for a list of one."""
    return value if isinstance(value, list) else [] if value is None else [value]


def size_of(value: object) -> int:
    """The entries in a value, without those that it refers to."""
    if isinstance(value, dict):
        return 1 + sum(len(key) // CHARACTERS_PER_ENTRY + size_of(entry) for key, entry in value.items())
    if isinstance(value, list):
        return 1 + sum(map(size_of, value))
    return 1 + len(value) // CHARACTERS_PER_ENTRY if isinstance(value, str) else 1


def _as_text(plain: str) -> str | None:
    return None if plain in _NULLS else plain


def _as_typed(plain: str) -> Any:
    tag = yaml.resolver.Resolver().resolve(yaml.ScalarNode, plain, (True, False))
    if not tag.endswith(("null", "bool", "int", "float")):
        return plain
    return yaml.constructor.SafeConstructor().construct_object(yaml.ScalarNode(tag, plain))


class _Reference(NamedTuple):
    target: str
    origin: Path  # The file that holds it.


class Documents:
    """The files of one folder, each parsed once. Unless `typed`, `No`, `007` and `1.10` stay text."""

    def __init__(self, folder: Path, *, typed: bool = False) -> None:
        self.folder, self._typed = folder.resolve(), typed
        self._parsed: dict[Path, Any] = {}
        self._visited, self._allowance = 0, FREE_ENTRIES
        self._document = cache(lambda target, origin: self.referred(target, origin)[1])
        self._followed = cache(self._follow)
        self.repeated_keys: dict[str, None] = {}

    def load(self, path: Path) -> Any:
        path = inside(self.folder, path)
        if path not in self._parsed:
            document = self._parse(path)
            # Gen3 publishes a dictionary as one file, which holds the others under their names.
            bundled = {name: part for name, part in entries(document).items() if _is_file_name(name)}
            for name, part in bundled.items():
                self._parsed[path.parent / name] = self._marked(part, path.parent / name)
            self._parsed[path] = (
                {name: self._parsed[path.parent / name] for name in bundled}
                if bundled
                else self._marked(document, path)
            )
        return self._parsed[path]

    def referred(self, target: str, origin: Path) -> tuple[Path, Any]:
        """The file that `origin` calls `target`. A web address stands for a local file with that id."""
        is_remote = "://" in target or target.startswith(("//", "urn:"))
        name = unquote(target.rpartition("/")[2] if is_remote else target)
        if is_remote:
            for path in (origin, origin.parent / name):
                if self._has(path) and target in _ids(self.load(path)):
                    return path, self.load(path)
            raise SsmError(
                f"{origin.name} refers to {target[:200]}, and nothing is fetched over the network. "
                "Save that file in the standard's folder, and refer to it by name."
            )
        path = inside(self.folder, origin.parent / name) if name else origin
        if not self._has(path):
            raise SsmError(f"{origin.name} refers to {name[:200]}, which is not in the standard's folder.")
        return path, self.load(path)

    def resolve(self, value: object, depth: int = 0) -> Entries:
        """A mapping's own entries, over those of whatever it refers to."""
        own = entries(value)
        self.count(1 + len(own))
        merged: dict[str, Any] = {}
        for key, entry in own.items():
            if not _is_reference_key(key):
                merged[key] = entry
                continue
            for reference in entry:
                if depth > DEEPEST:
                    raise SsmError(f"{reference.origin.name} has references that go round in a circle.")
                found, size = self._followed(reference)
                self.count(size)
                for name, inherited in self.resolve(found, depth + 1).items():
                    merged.setdefault(name, inherited)
        return merged

    def expand(self, value: Any, depth: int = 0) -> Any:
        """The value as plain JSON, with every reference written out."""
        check_depth(self.folder.name, depth)
        if isinstance(value, dict):
            return {key: self.expand(entry, depth + 1) for key, entry in self.resolve(value).items()}
        if isinstance(value, list):
            self.count(len(value))
            return [self.expand(item, depth + 1) for item in value]
        return value

    def count(self, visited: int) -> None:
        """Keep count of the work done, which references can multiply without end."""
        self._visited += visited
        if self._visited > self._allowance:
            raise SsmError(
                f"With its aliases and references written out, the standard has more than the limit of "
                f"{self._allowance:,} entries for one of its size."
            )

    def _has(self, path: Path) -> bool:
        try:
            return path in self._parsed or path.is_file()
        except OSError:
            return False

    def _follow(self, reference: _Reference) -> tuple[Any, int]:
        file, _, pointer = reference.target.partition("#")
        found = self._document(file, reference.origin) if file else self._parsed[reference.origin]
        try:
            for step in filter(None, unquote(pointer).split("/")):
                key = step.replace("~1", "/").replace("~0", "~")
                found = found[int(key)] if isinstance(found, list) else entries(found)[key]
        except (LookupError, ValueError):
            raise SsmError(
                f"{reference.origin.name} refers to {reference.target[:200]!r}, which does not exist."
            ) from None
        return found, size_of(found)

    def _marked(self, value: Any, origin: Path, depth: int = 0) -> Any:
        """A copy in which each reference knows its file."""
        if not isinstance(value, list | dict):
            return value
        check_depth(origin.name, depth)
        self.count(len(value))
        if isinstance(value, list):
            return [self._marked(item, origin, depth + 1) for item in value]
        return {
            key: [_Reference(one_line(target), origin) for target in items(entry)]
            if _is_reference_key(key)
            else self._marked(entry, origin, depth + 1)
            for key, entry in value.items()
        }

    def _parse(self, path: Path) -> Any:
        if not self._has(path):
            raise SsmError(f"Cannot read {path}: there is no such file.")
        if path.suffix.lower() in SUFFIXES[1:]:
            parsed = parse_yaml(path, _as_typed if self._typed else _as_text)
        else:  # To JSON, `1.0` is the number 1.
            parsed = parse_json(path, None if self._typed else lambda number: number.removesuffix(".0"))
        self._allowance = min(self._allowance + ENTRIES_PER_BYTE * parsed.size, MOST_READ)
        self.repeated_keys |= dict.fromkeys(map(one_line, parsed.repeated))
        return parsed.document


def _is_reference_key(key: str) -> bool:
    # Gen3 dictionaries coin keys such as `$ref_ubiq`, to have two references in one mapping.
    return key.startswith("$ref") or key in ("$dynamicRef", "$recursiveRef")


def _is_file_name(key: object) -> bool:
    return isinstance(key, str) and key.endswith(".yaml") and Path(key).name == key


def _ids(document: object) -> list[str]:
    return [one_line(entries(document).get(key)).removesuffix("#") for key in ("$id", "id")]
