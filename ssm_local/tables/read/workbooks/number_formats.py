"""What a number format adds to a number: a unit, a percent sign or leading zeros. Nothing is rounded."""

import re
from functools import lru_cache
from typing import NamedTuple

from ssm_local.tables.read.to_text import spell

_LONGEST_CODE = 255
EXACT_BELOW = 1e15  # A sheet's numbers keep 15 digits.
_TOKEN = re.compile(
    r'"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|(?P<space>_.)|\*.|\[(?P<bracket>[^\]]*)\]'
    r"|(?P<digits>general|[0#?.][0#?.,]*(?:e[+-]0+)?)|(?P<bare>.)",
    re.IGNORECASE,
)
_MEANINGFUL = re.compile(r"[^\W_]|[%‰°<>≤≥]")
_DATE_LETTERS = frozenset("dmyhsDMYHS")


class _Section(NamedTuple):
    """The part of a format that is for positive numbers, for negative ones, or for zero."""

    texts: tuple[str, ...] = ("", "")  # Before, between and after the groups of digits.
    digits: tuple[str, ...] = ("General",)
    is_percent: bool = False


def is_telling(code: str) -> bool:
    return any(shown(number, code) != spell(number) for number in (1.0, -1.0, 0.0))


def shown(number: float, code: str = "") -> str:
    """`154` as `154 lb`, `0.45` as `45%`, or `7` as `007`."""
    if abs(number) >= EXACT_BELOW:
        return f"{number:.14E}"
    sections = _sections(code)
    place = 1 if number < 0 else 2 if number == 0 else 0
    texts, digits, is_percent = sections[place if place < len(sections) else 0]
    if not digits:
        return texts[0].strip() if _MEANINGFUL.search(texts[0]) else spell(number)
    cell = f"{number * 100:.14g}" if is_percent else spell(number)
    if cell.isdecimal() and set("".join(digits)) == {"0"}:
        cell = _in_groups(cell, digits, texts[1:-1])
    before, after = (text if _MEANINGFUL.search(text) else "" for text in (texts[0], texts[-1]))
    return f"{before}{cell}{after}".strip()


def _in_groups(cell: str, groups: tuple[str, ...], between: tuple[str, ...]) -> str:
    cell, ending = cell.zfill(sum(map(len, groups))), ""
    for group, text in zip(reversed(groups), reversed(between), strict=False):
        cell, ending = cell[: -len(group)], text + cell[-len(group) :] + ending
    return cell + ending


@lru_cache(maxsize=1024)
def _sections(code: str) -> list[_Section]:
    """A format with conditions, a scale or the parts of a date leaves the number as it is stored."""
    sections: list[_Section] = []
    texts, digits, is_percent = [""], list[str](), False
    for token in _TOKEN.finditer(code[:_LONGEST_CODE] + ";"):
        is_condition = (token["bracket"] or "").startswith(("<", ">", "="))
        if is_condition or token["bare"] in _DATE_LETTERS or (token["digits"] or "").endswith(","):
            return [_Section()]
        if token["bare"] == ";":
            if "@" not in "".join(texts):  # That section is for text.
                sections.append(_Section(tuple(texts), tuple(digits), is_percent))
            texts, digits, is_percent = [""], [], False
        elif token["digits"]:
            digits.append(token["digits"])
            texts.append("")
        else:
            is_percent |= token["bare"] == "%"
            texts[-1] += token["quoted"] or token["escaped"] or token["bare"] or " " * bool(token["space"])
    return sections or [_Section()]
