"""Takes out of a codebook's labels the parts that say where a question stands, and not what it asks."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, dropwhile

from ssm_local.matching.column_text import ColumnText, plain_prose

_BETWEEN_PARTS = re.compile(r"[\[\]|]|[.:?](?=\s|$)|\s-+\s")
_ITEM_NUMBER = re.compile(r"[a-z]{0,2} ?\d+[a-z]?\d?|[a-z]")
_SHARED_FROM = 3  # Headers.
_LONGEST = 600  # Characters.


def without_boilerplate(texts: Sequence[ColumnText]) -> list[ColumnText]:
    """Such as an item's number, or a form's name that many labels repeat."""
    parts = [
        [_parts(label) for label in text.column.labels] if text.column and text.labels else []
        for text in texts
    ]
    headers = defaultdict(set)
    for text, labels in zip(texts, parts, strict=True):
        for part in chain.from_iterable(labels):
            headers[part].add(text.header)

    def telling(label: list[str]) -> str:
        own = [part for part in label if len(headers[part]) < _SHARED_FROM]
        return " ".join(own or label)

    return [
        replace(text, labels=tuple(x for x in dict.fromkeys(map(telling, labels)) if x and x != text.header))
        if labels
        else text
        for text, labels in zip(texts, parts, strict=True)
    ]


def _parts(label: str) -> list[str]:
    parts = [part for part in map(plain_prose, _BETWEEN_PARTS.split(label[:_LONGEST])) if part]
    return [*dropwhile(_ITEM_NUMBER.fullmatch, parts)] or parts
