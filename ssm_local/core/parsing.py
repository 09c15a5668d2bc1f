"""A JSON or YAML file becomes lists and dictionaries, within limits on its size, nesting and aliases."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from ssm_local.core.errors import SsmError
from ssm_local.core.limited_files import read_bytes

MOST_ENTRIES = 5_000_000  # Keys, values, lists and mappings, with every alias written out.
CHARACTERS_PER_ENTRY = 20  # A long text counts as several entries.
DEEPEST = 64

_TAGS = {None, "!"} | {f"tag:yaml.org,2002:{t}" for t in ("str", "int", "float", "bool", "seq", "map", "set")}
_YAML_HINT = (
    "Indent with spaces, and put text in quotes if it holds any of : , # [ ] { } or starts with a sign."
)

Plain = Callable[[str], Any]  # Gives the value of a scalar that is not in quotes.


class Parsed(NamedTuple):
    document: Any
    size: int  # In bytes.
    repeated: list[str]  # Keys that a mapping gives twice. The last one is kept.


def parse_json(path: Path, number: Plain | None = None) -> Parsed:
    repeated: list[str] = []

    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            repeated.extend(key for key, count in Counter(key for key, _ in pairs).items() if count > 1)
        return found

    with _parsing(path, "JSON") as content:
        if sum(map(content.count, b",[:")) > MOST_ENTRIES:
            raise _too_large(path.name)
        document = json.loads(content, parse_int=number, parse_float=number, object_pairs_hook=mapping)
    return Parsed(document, len(content), repeated)


def parse_yaml(path: Path, plain: Plain = str, *, strict: bool = False, held: bytes = b"") -> Parsed:
    """Keys are text. `strict` refuses what YAML readers let pass, and a person cannot have meant.

    `held` is the YAML itself, where the file only contains it.
    """
    with _parsing(path, "YAML", held) as content:
        builder = _Builder(path.name, yaml.parse(content, yaml.CBaseLoader), plain, strict)
        return Parsed(builder.document(), len(content), builder.repeated)


def check_depth(name: str, depth: int) -> None:
    if depth > DEEPEST:
        raise _too_deep(name)


@contextmanager
def _parsing(path: Path, language: str, held: bytes = b"") -> Iterator[bytes]:
    if not (content := held or read_bytes(path)).strip():
        raise SsmError(f"{path.name} is empty.")
    try:
        yield content
    except json.JSONDecodeError as error:
        raise SsmError(f"{path.name}, line {error.lineno}: this is not JSON ({error.msg}).") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise SsmError(f"{path.name}, line {line}: {error.problem}. {_YAML_HINT}") from None
    except RecursionError:
        raise _too_deep(path.name) from None
    except (yaml.YAMLError, ValueError):
        raise SsmError(f"{path.name} is not {language} in UTF-8.") from None


class _Builder:
    """Builds from libyaml's events. PyYAML's own composer has no limits, and deep nesting crashes it."""

    def __init__(self, name: str, events: Iterator[yaml.Event], plain: Plain, strict: bool) -> None:
        self._name, self._events, self._plain, self._strict = name, events, plain, strict
        self._anchored: dict[str | None, tuple[Any, int]] = {}  # Each value with its number of entries.
        self._entries = 0
        self.repeated: list[str] = []

    def document(self) -> Any:
        found = None
        for event in self._events:
            if isinstance(event, yaml.NodeEvent) and (value := self._value(event, 0)):
                if found:
                    raise self._error(event, "a second document starts here. Remove the `---` above it")
                found = value
        return found

    def _value(self, event: Any, depth: int) -> Any:
        before = self._entries
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchored:
                raise self._error(
                    event, "this alias has no finished anchor above it. Quote text that starts with *"
                )
            value, size = self._anchored[event.anchor]
            self._count(size)
            return value
        if event.tag not in _TAGS:
            raise self._error(event, "tags are not read. Quote text that starts with !")
        if isinstance(event, yaml.ScalarEvent):
            self._count(1 + len(event.value) // CHARACTERS_PER_ENTRY)
            is_text = event.style or (event.tag or "").endswith(("str", "!"))
            value = event.value if is_text else self._plain(event.value)
        else:
            self._count(1)
            check_depth(self._name, depth)
            if isinstance(event, yaml.SequenceStartEvent):
                value = [self._value(item, depth + 1) for item in self._within()]
            else:
                value = self._mapping(depth + 1, in_braces=event.flow_style)
        if event.anchor:
            self._anchored[event.anchor] = value, self._entries - before
        return value

    def _within(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, depth: int, *, in_braces: bool) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key in self._within():
            name = self._value(key, depth)
            name = key.value if isinstance(key, yaml.ScalarEvent) else name
            if not isinstance(name, str):
                raise self._error(key, "a key must be text. Quote one that starts with [ or {")
            event: Any = next(self._events)
            value = self._value(event, depth)
            if name == "<<" and not getattr(key, "style", "") and isinstance(value, dict | list):
                for other in reversed(value) if isinstance(value, list) else [value]:
                    merged |= other if isinstance(other, dict) else {}
                continue
            if self._strict and in_braces and value == "" and not getattr(event, "style", True):
                # As in `{A: Carcinoma, NOS}`.
                raise self._error(
                    key, "a key has no value. Quote text that holds a comma, and write '' for none"
                )
            if name in own:
                if self._strict:
                    raise self._error(key, "this key is given twice")
                self.repeated.append(name)
            own[name] = value
        return merged | own if merged else own

    def _count(self, entries: int) -> None:
        self._entries += entries
        if self._entries > MOST_ENTRIES:
            raise _too_large(self._name)

    def _error(self, event: Any, problem: str) -> SsmError:
        return SsmError(f"{self._name}, line {event.start_mark.line + 1}: {problem}.")


def _too_deep(name: str) -> SsmError:
    return SsmError(f"{name} is nested more than {DEEPEST} levels deep.")


def _too_large(name: str) -> SsmError:
    return SsmError(f"{name} has more than the limit of {MOST_ENTRIES:,} entries, counting its aliases.")
