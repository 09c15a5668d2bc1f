"""A cell that lists permissible values, as people type it."""

import ast
import re
from typing import NamedTuple

from ssm_local.cells.missing import MISSING_CODE, is_missing
from ssm_local.core.text import one_line
from ssm_local.standards.formats.declared import Bounds, limit
from ssm_local.standards.formats.documents import items
from ssm_local.standards.standard import PermissibleValue

_NUMBER = r"[+-]?(?:[1-9]\d{0,2}(?:[., ]\d{3}){1,4}|\d{1,15})(?:[.,]\d{1,15})?"
_RANGE = re.compile(
    rf"(?:range:? ?)?[\[(]?({_NUMBER}) ?(?:-|–|to|::|\.\.\.?) ?({_NUMBER})[\])]?(?: [a-z%/]{{1,12}})?",
    re.IGNORECASE,
)
_FROM_OR_UP_TO = re.compile(rf"(?P<sign>[<>]=?|[≤≥]) ?(?P<end>{_NUMBER})|(?P<start>{_NUMBER}) ?\+")
_ANY_NUMBER = ("INTEGERS", "DECIMALS")  # Among dbGaP's codes, these say that other numbers occur too.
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
_SAYS_MISSING = re.compile(r"missing\b|not applicable\b", re.IGNORECASE)
_BULLET = re.compile(r"^[-*•] ")
_AS_TYPED = str.maketrans("\xa0\u202f\u3000＝；｜", "   =;|")
_QUOTES = ("''", '""', "‘’", "“”", "„“")
_LONGEST_LITERAL = 1_000_000


class Permitted(NamedTuple):
    values: tuple[PermissibleValue, ...] = ()
    bounds: Bounds = Bounds()
    is_complete: bool | None = None  # Whether there are no other values, where the dictionary says.
    missing: tuple[str, ...] = ()  # The values that stand for a missing one.

    @property
    def answers(self) -> list[PermissibleValue]:
        """The values that do not merely explain a gap."""
        return [
            value
            for value in self.values
            if value.value not in self.missing
            and not (value.label and (is_missing(value.label) or _SAYS_MISSING.match(value.label)))
        ]


def read_choices(cell: str, decimal_mark: str = ".") -> Permitted:
    """`1=Male; 2=Female`, `Male, Female`, `0-120; 999=Unknown` and their kin."""
    cell = cell.translate(_AS_TYPED).strip()
    if not cell or (_PROSE.match(cell) and "|" not in cell):
        return Permitted()
    parts = [_unquoted(part) for part in map(one_line, _split(cell)) if part]
    is_complete = False if any(part in _ANY_NUMBER for part in parts) else None
    parts = [part for part in parts if part not in _ANY_NUMBER]
    ranges = {part: bounds for part in parts if (bounds := _bounds(part, decimal_mark))}
    others = [part for part in parts if part not in ranges]
    if ranges and all("::" in part for part in ranges):  # NDA's notation, which is never a band's name.
        ends = [end for bounds in ranges.values() for end in bounds[:2] if end is not None]
        return Permitted(_values(others), Bounds(min(ends, default=None), max(ends, default=None)))
    # Several ranges are bands, such as age groups.
    if len(ranges) == 1 and (_coded(others) or all(map(MISSING_CODE.fullmatch, others))):
        return Permitted(_values(others), next(iter(ranges.values())))
    return Permitted(_values(parts), is_complete=is_complete)


def _values(parts: list[str]) -> tuple[PermissibleValue, ...]:
    return _coded(parts) or tuple(map(_lone, parts))


def _bounds(part: str, decimal_mark: str) -> Bounds | None:
    if span := _RANGE.fullmatch(part):
        return Bounds(limit(span[1], decimal_mark), limit(span[2], decimal_mark))
    if not (half := _FROM_OR_UP_TO.fullmatch(part)):
        return None
    sign, end = half["sign"] or "≥", limit(half["end"] or half["start"], decimal_mark)
    if end is None:
        return None
    return Bounds(None, end, False, sign == "<") if sign[0] in "<≤" else Bounds(end, None, sign == ">")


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
    if _RANGE.fullmatch(cell) or _FROM_OR_UP_TO.fullmatch(cell):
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
