"""YAML that people edit: every scalar is text, and a mistake is reported with its place."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import TypeVar

import yaml

from ssm_local.core.errors import SsmError

T = TypeVar("T")


class Block(dict[str, object]):
    """Is written one key to a line, however short it is."""


class _Dumper(yaml.CSafeDumper):
    pass


_Dumper.add_representer(
    Block, lambda dumper, block: dumper.represent_mapping("tag:yaml.org,2002:map", block, False)
)


def dump(document: object, *, compact: bool = True) -> str:
    """Compact, a block that holds no other block takes one line."""
    flow = None if compact else False
    return yaml.dump(
        document,
        Dumper=_Dumper,
        sort_keys=False,
        allow_unicode=True,
        default_flow_style=flow,
        width=200,
    )


class Fields:
    """One `key: value` block. Leaving its `with` reports any key that was not asked for."""

    def __init__(self, block: object, place: str, short: str = "") -> None:
        """A block that is only text stands for its key called `short`."""
        self._place = place
        if short and isinstance(block, str):
            block = {short: block}
        if not isinstance(block, dict):
            raise self.error("expected `key: value` lines")
        self._unread = dict(block)

    def __enter__(self) -> Fields:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if self._unread and not failure:
            raise self.error(f"`{next(iter(self._unread))}` is not a known key")

    def error(self, problem: str) -> SsmError:
        return SsmError(f"{self._place}: {problem}.")

    def text(self, key: str, default: str | None = None) -> str:
        value = self._unread.pop(key, default)
        if not isinstance(value, str):
            raise self.error(
                f"`{key}` is missing" if value is None else f"`{key}` must be text: put it in quotes"
            )
        return value

    def texts(self, key: str) -> tuple[str, ...]:
        return self.parts(key, lambda item: item.text("item"), short="item")

    def choice(self, key: str, allowed: Iterable[str]) -> str | None:
        value, allowed = self.text(key, "").lower(), list(allowed)
        if value and value not in allowed:
            raise self.error(f"`{key}` must be one of {', '.join(allowed)}")
        return value or None

    def flag(self, key: str, default: bool) -> bool:
        value = self.choice(key, ("true", "false", "yes", "no"))
        return value in ("true", "yes") if value else default

    def number(self, key: str) -> float | None:
        if not (text := self.text(key, "")):
            return None
        try:
            if math.isfinite(number := float(text)):
                return number
        except ValueError:
            pass
        raise self.error(f"`{key}` must be a number")

    def count(self, key: str) -> int | None:
        number = self.number(key)
        if number is not None and not (number >= 1 and number.is_integer()):
            raise self.error(f"`{key}` must be a whole number, from 1")
        return None if number is None else int(number)

    def part(self, key: str, read: Callable[[Fields], T], short: str = "") -> T | None:
        if not (block := self._unread.pop(key, None)):
            return None
        with Fields(block, f"{self._place}, {key}", short) as fields:
            return read(fields)

    def parts(self, key: str, read: Callable[[Fields], T], short: str = "") -> tuple[T, ...]:
        """The items of a list. One item needs no list around it."""
        blocks = self._unread.pop(key, None) or []
        items = dict(enumerate(blocks if isinstance(blocks, list) else [blocks]))
        return self.named_parts(key, lambda _, fields: read(fields), short, items)

    def named_parts(
        self, key: str, read: Callable[[str, Fields], T], short: str, blocks: object = None
    ) -> tuple[T, ...]:
        blocks = blocks or self._unread.pop(key, None) or {}
        if not isinstance(blocks, dict):
            raise self.error(f"`{key}` must hold `key: value` lines")
        found = []
        for number, (name, block) in enumerate(blocks.items(), 1):
            with Fields(block, f"{self._place}, item {number} of {key}", short) as fields:
                found.append(read(name, fields))
        return tuple(found)
