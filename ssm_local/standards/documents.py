"""JSON and YAML files, and the references between them, which never leave the standard's folder."""

import json
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import yaml

from ssm_local.core.errors import SsmError

SUFFIXES = (".json", ".yaml", ".yml")
MOST_BYTES = 64_000_000
MOST_ENTRIES = 2_000_000  # With every alias and reference written out.
DEEPEST = 64

Entries = Mapping[str, Any]


def text(value: object) -> str:
    """A scalar on one line, and "" for anything else."""
    if isinstance(value, bool):
        return str(value).lower()
    line = " ".join(str(value).split()) if isinstance(value, str | int | float) else ""
    return line if line.isascii() else line.encode(errors="replace").decode()  # JSON allows lone surrogates.


def entries(value: object) -> Entries:
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    """A list's items. A lone value stands for a list of one."""
    return value if isinstance(value, list) else [] if value is None else [value]


def _loader(*tags: str) -> type[yaml.CSafeLoader]:
    """A safe loader that leaves as text every plain scalar but those of the given types."""
    resolvers = {
        first: [(tag, pattern) for tag, pattern in options if tag.rpartition(":")[2] in tags]
        for first, options in yaml.CSafeLoader.yaml_implicit_resolvers.items()
    }
    return type("Loader", (yaml.CSafeLoader,), {"yaml_implicit_resolvers": resolvers})


_AS_TEXT = _loader("null", "merge")
_TYPED = _loader("null", "merge", "bool", "int", "float")


class _Reference(NamedTuple):
    target: str
    origin: Path  # The file that holds it.


class Documents:
    """The files of one folder, each parsed once. Unless `typed`, `No`, `007` and `1.10` stay text."""

    def __init__(self, folder: Path, *, typed: bool = False) -> None:
        self._folder, self._typed = folder.resolve(), typed
        self._parsed: dict[Path, Any] = {}
        self._visited = 0
        self._document = cache(lambda target, origin: self.referred(target, origin)[1])

    def load(self, path: Path) -> Any:
        path = inside(self._folder, path)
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
        path = inside(self._folder, origin.parent / name) if name else origin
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
                for name, inherited in self.resolve(self._follow(reference), depth + 1).items():
                    merged.setdefault(name, inherited)
        return merged

    def expand(self, value: Any, depth: int = 0) -> Any:
        """The value as plain JSON, with every reference written out."""
        check_depth(self._folder.name, depth)
        if isinstance(value, dict):
            return {key: self.expand(entry, depth + 1) for key, entry in self.resolve(value).items()}
        if isinstance(value, list):
            self.count(len(value))
            return [self.expand(item, depth + 1) for item in value]
        return value

    def count(self, visited: int) -> None:
        """Keep count of the work done, which references can multiply without end."""
        self._visited += visited
        if self._visited > MOST_ENTRIES:
            raise _too_large("The standard")

    def _has(self, path: Path) -> bool:
        try:
            return path in self._parsed or path.is_file()
        except OSError:
            return False

    def _follow(self, reference: _Reference) -> Any:
        file, _, pointer = reference.target.partition("#")
        found = self._document(file, reference.origin) if file else self._parsed[reference.origin]
        for step in filter(None, unquote(pointer).split("/")):
            self.count(len(found) if isinstance(found, list) else 1)
            options = {str(n): item for n, item in enumerate(found)} if isinstance(found, list) else found
            if (key := step.replace("~1", "/").replace("~0", "~")) not in entries(options):
                raise SsmError(
                    f"{reference.origin.name} refers to {reference.target[:200]!r}, which does not exist."
                )
            found = options[key]
        return found

    def _marked(self, value: Any, origin: Path, depth: int = 0) -> Any:
        """A copy in which each reference knows its file."""
        if isinstance(value, list | tuple | dict):
            check_depth(origin.name, depth)
            self.count(len(value))
        if isinstance(value, list | tuple):
            return [self._marked(item, origin, depth + 1) for item in value]
        if not isinstance(value, dict):
            return value if value is None or isinstance(value, str | int | float) else str(value)
        return {
            str(key): [_Reference(text(target), origin) for target in items(entry)]
            if _is_reference_key(str(key))
            else self._marked(entry, origin, depth + 1)
            for key, entry in value.items()
            if key is not None
        }

    def _parse(self, path: Path) -> Any:
        try:
            if not path.is_file():
                raise SsmError(f"Cannot read {path}: there is no such file.")
            if path.stat().st_size > MOST_BYTES:
                raise SsmError(f"{path.name} is larger than the limit of {MOST_BYTES // 10**6} MB.")
            content = path.read_bytes()
            if path.suffix.lower() not in SUFFIXES[1:]:
                number: Callable[[str], Any] | None = None if self._typed else str
                return json.loads(content, parse_int=number, parse_float=number)
            _check_yaml(path.name, yaml.parse(content, _AS_TEXT))
            return yaml.load(content, _TYPED if self._typed else _AS_TEXT)
        except OSError as error:
            raise SsmError(f"Cannot read {path}: {error.strerror}.") from None
        except json.JSONDecodeError as error:
            raise SsmError(f"{path.name}, line {error.lineno}: this is not JSON ({error.msg}).") from None
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise SsmError(f"{path.name}, line {line}: {error.problem}.") from None
        except RecursionError:
            raise _too_deep(path.name) from None
        except (yaml.YAMLError, ValueError, LookupError, AttributeError):  # The last two: a mistagged scalar.
            raise SsmError(f"{path.name} is not JSON or YAML in UTF-8.") from None


def inside(folder: Path, path: Path) -> Path:
    """The path with its links followed, which must lie within the folder."""
    try:
        if (real := path.resolve()).is_relative_to(folder.resolve()):
            return real
    except (OSError, RuntimeError, ValueError):
        pass
    raise SsmError(f"{path.name[:200]!r} lies outside the standard's folder, and is not read. Copy it there.")


def check_depth(name: str, depth: int) -> None:
    if depth > DEEPEST:
        raise _too_deep(name)


def _check_yaml(name: str, events: Iterator[yaml.Event]) -> None:
    """Measure the document as its aliases would expand, before anything is built."""
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    total = 0
    for event in events:
        if isinstance(event, yaml.AliasEvent):
            total += sizes.get(event.anchor, 1)
        elif isinstance(event, yaml.ScalarEvent):
            total += 1
            sizes[event.anchor] = 1
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            total += 1
            sizes[event.anchor] = MOST_ENTRIES  # An alias within its own anchor never ends.
            check_depth(name, len(opened))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = total - before
        if total > MOST_ENTRIES:
            raise _too_large(name)


def _is_reference_key(key: str) -> bool:
    # Gen3 dictionaries coin keys such as `$ref_ubiq`, to have two references in one mapping.
    return key.startswith("$ref") or key in ("$dynamicRef", "$recursiveRef")


def _is_file_name(key: object) -> bool:
    return isinstance(key, str) and key.endswith(".yaml") and Path(key).name == key


def _ids(document: object) -> list[str]:
    return [text(entries(document).get(key)).removesuffix("#") for key in ("$id", "id")]


def _too_deep(name: str) -> SsmError:
    return SsmError(f"{name} is nested more than {DEEPEST} levels deep.")


def _too_large(name: str) -> SsmError:
    return SsmError(
        f"{name} has more than the limit of {MOST_ENTRIES:,} entries, counting aliases and references."
    )
