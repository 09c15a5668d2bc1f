"""A cell that lists permissible values, as people type it."""

import ast
import re
from typing import NamedTuple

from ssm_local.core.text import one_line
from ssm_local.standards.formats.declared import limit
from ssm_local.standards.formats.documents import items
from ssm_local.standards.standard import PermissibleValue

_NUMBER = r"[+-]?(?:[1-9]\d{0,2}(?:[., ]\d{3}){1,4}|\d{1,15})(?:[.,]\d{1,15})?"
_RANGE = re.compile(
    rf"(?:range:? ?)?[\[(]?({_NUMBER}) ?(?:-|–|to|\.\.\.?) ?({_NUMBER})[\])]?(?: [a-z%/]{{1,12}})?",
    re.IGNORECASE,
)
_CODE = r"-?\d{1,9}(?:\.\d{1,3})?"
# Each form of `code, label`. All of a list's items must take the same one.
_CODED = tuple(
    re.compile(pattern)
    for pattern in (
        rf"(?P<label>[^\W\d][^=]*[^=<>]|[^\W\d])= ?(?P<code>{_CODE})",
        r"(?P<code>[^=<>]{1,60})=(?P<label>.+)",
        rf"(?P<code>{_CODE} ?):(?P<label> .+|\D.*)",
        r"(?P<code>[\w.-]{1,12} ?): (?P<label>.+)",
        rf"(?P<code>{_CODE}|[a-z]|[A-Z][A-Z\d]{{0,2}}), (?P<label>(?!NOS\b).+)",
        rf"(?P<code>{_CODE}),(?P<label>[^\W\d].*)",
        rf"(?P<code>{_CODE}|[A-Z]{{1,3}}) [-–] (?P<label>(?!\d+$).+)",
        r"(?P<code>\d{1,3})(?:[-–]| (?=[A-Z]))(?P<label>[^\W\d][a-z].*)",
        r"[(\[]?(?P<code>-?\d{1,9})(?:[)\]]|\. )(?P<label>.+)",
        r"(?P<label>[^\W\d].*) \((?P<code>-?\d{1,4})\)",
    )
)
_NEXT_CODE = re.compile(
    rf"(?:[,;/] ?| )(?=(?:{_CODE}|[A-Z]) ?(?:=|: ))|[,;/] ?(?=\w{{1,12}} ?=(?! ?\d))|, ?(?=\d{{1,3}},)"
)
_BAR = re.compile(rf"\||\n(?={_CODE} ?[=,])")
_INTERVAL = re.compile(rf"[\[(]({_NUMBER}), ({_NUMBER})[\])]")
_PROSE = re.compile(
    r"(?:e\.g\.|eg[:,]|for example|examples?:|see |free[ -]?text|any (?:positive|valid|number|integer|text))",
    re.IGNORECASE,
)
_SEMICOLON = re.compile(r";(?![^()]{0,200}\))")
_COMMA = re.compile(r",(?! ?NOS\b)(?![^()]{0,200}\))")
_SLASH = re.compile(r"(?<!\bN)/|/(?!A\b)")
_BULLET = re.compile(r"^[-*•] ")
_AS_TYPED = str.maketrans("\xa0\u202f\u3000＝；｜", "   =;|")
_QUOTES = ("''", '""', "‘’", "“”", "„“")
_LONGEST_LITERAL = 1_000_000


class Permitted(NamedTuple):
    values: tuple[PermissibleValue, ...] = ()
    minimum: float | None = None
    maximum: float | None = None


def read_choices(cell: str, decimal_mark: str = ".") -> Permitted:
    """`1=Male; 2=Female`, `Male, Female`, `0-120; 999=Unknown` and their kin."""
    cell = cell.translate(_AS_TYPED).strip()
    if _PROSE.match(cell) and "|" not in cell:
        return Permitted()
    parts = [_unquoted(part) for part in map(one_line, _split(cell)) if part]
    ranges = [found for part in parts if (found := _RANGE.fullmatch(part))]
    if len(ranges) == 1:  # Several are bands, such as age groups.
        others = [part for part in parts if part != ranges[0][0]]
        if not others or (coded := _coded(others)):
            lowest, highest = (limit(end, decimal_mark) for end in ranges[0].groups())
            return Permitted(coded or () if others else (), lowest, highest)
    return Permitted(_coded(parts) or tuple(map(_lone, parts)))


def is_list(cell: str) -> bool:
    return any(mark in cell for mark in "|;\n")


def _split(cell: str) -> list[object] | list[str]:
    if (ends := _INTERVAL.fullmatch(cell)) and (limit(ends[2]) or 0) - (limit(ends[1]) or 0) > 1:
        return [f"{ends[1]} to {ends[2]}"]
    if cell.startswith(("[", "{")) and cell.endswith(("]", "}")) and len(cell) < _LONGEST_LITERAL:
        try:
            literal = ast.literal_eval(cell)
        except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
            literal = None
        if isinstance(literal, dict):
            return [f"{one_line(code)}={one_line(label)}" for code, label in literal.items()]
        if isinstance(literal, list):
            return items(literal)
        if not re.search(r"[\[\]]", cell[1:-1]):
            cell = cell[1:-1]
    if "|" in cell:
        return _BAR.split(cell)
    if "\n" in cell:
        return [_BULLET.sub("", line.strip()).rstrip(",;") for line in cell.splitlines()]
    if len(parts := _SEMICOLON.split(cell)) > 1:
        return parts
    if len(coded := _NEXT_CODE.split(cell)) > 1 and _starts_coded(coded):
        return coded
    if _RANGE.fullmatch(cell):
        return [cell]
    parts = _COMMA.split(cell)
    return parts if len(parts) > 1 or re.search(r"\d", cell) else _SLASH.split(cell)


def _starts_coded(parts: list[str]) -> bool:
    return _coded([one_line(part) for part in parts if not part.strip().isdecimal()]) is not None and (
        "=" in parts[0] or ":" in parts[0]
    )


def _coded(parts: list[str]) -> tuple[PermissibleValue, ...] | None:
    for form in _CODED:
        found = [match for part in parts if (match := form.fullmatch(part))]
        codes, labels = ({match[part] for match in found} for part in ("code", "label"))
        if found and len(codes) == len(parts) and len(labels) > len(parts) / 2:
            return tuple(map(_value, found))
    return None


def _lone(part: str) -> PermissibleValue:
    """An item of a list in which only some codes are explained, as in `0=None, 1, 2, 3=Worst`."""
    match = _CODED[1].fullmatch(part)
    return _value(match) if match and limit(match["code"]) is not None else PermissibleValue(part)


def _value(match: re.Match[str]) -> PermissibleValue:
    return PermissibleValue(_unquoted(match["code"].strip()), label=_unquoted(match["label"].strip()))


def _unquoted(part: str) -> str:
    is_quoted = len(part) > 2 and part[0] + part[-1] in _QUOTES and part[0] not in part[1:-1]
    return part[1:-1] if is_quoted else part
