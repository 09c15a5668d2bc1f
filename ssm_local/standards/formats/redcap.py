"""Reads a REDCap data dictionary, as its designer or its API writes it. Each form is a node."""

import html
import re
from collections.abc import Iterator, Sequence

from ssm_local.core.text import letters, one_line
from ssm_local.standards.formats.declared import declared_calendar, is_yes, limit
from ssm_local.standards.standard import PermissibleValue, ValueType, Variable

YES_OR_NO = (PermissibleValue("1", label="Yes"), PermissibleValue("0", label="No"))
_FIXED_VALUES = {
    "yesno": YES_OR_NO,
    "truefalse": (PermissibleValue("1", label="True"), PermissibleValue("0", label="False")),
}
# How the letters of each header start.
_HEADERS = {
    "name": ("variablefieldname", "fieldname"),
    "form": ("formname",),
    "type": ("fieldtype",),
    "label": ("fieldlabel",),
    "choices": ("choices", "selectchoices"),
    "section": ("sectionheader",),
    "note": ("fieldnote",),
    "validation": ("textvalidationtype",),
    "minimum": ("textvalidationmin",),
    "maximum": ("textvalidationmax",),
    "identifier": ("identifier",),
    "required": ("requiredfield",),
    "matrix": ("matrixgroupname",),
}
_ESSENTIAL = ("name", "form", "type", "label")
_TAG = re.compile(r"</?[a-zA-Z][^<>]{0,500}>|&#\d{8,};?")  # The second: a character that does not exist.


def is_redcap(headers: Sequence[str]) -> bool:
    return all(role in _positions(headers) for role in _ESSENTIAL)


def read_redcap(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[Variable]:
    positions = _positions(headers)
    blank = dict.fromkeys(_HEADERS, "")
    fields = (blank | {role: row[position].strip() for role, position in positions.items()} for row in rows)
    return _variables(fields)


def checkbox_column(field: str, code: str) -> str:
    """The header under which an export holds one choice of a checkbox."""
    return f"{field}___{re.sub(r'[^a-z0-9]', '_', code.lower())}"


def _positions(headers: Sequence[str]) -> dict[str, int]:
    plain = list(enumerate(map(letters, headers)))[::-1]
    return {role: n for role, starts in _HEADERS.items() for n, header in plain if header.startswith(starts)}


def _variables(fields: Iterator[dict[str, str]]) -> Iterator[Variable]:
    section = form = ""
    for field in fields:
        section = _plain(field["section"]) or (section if field["form"] == form else "")
        form, kind, label = field["form"], field["type"].lower(), _plain(field["label"])
        if kind == "descriptive":
            continue
        # A heading such as `Was the patient...` is the start of each question under it.
        leads_in = field["matrix"] or section.endswith(("...", "…", "?"))
        note = _plain(field["note"])
        value_type = _type(kind, field["validation"].lower())
        is_numeric = value_type != ValueType.TEXT
        lowest, highest = (field[end] if is_numeric else "" for end in ("minimum", "maximum"))
        if kind == "slider":
            lowest, highest = lowest or "0", highest or "100"
        has_choices = kind in ("radio", "dropdown", "select", "checkbox")
        yield Variable(
            one_line(form),
            one_line(field["name"]),
            one_line(f"{section if leads_in else ''} {label} {f'({note})' if note else ''}"),
            value_type,
            tuple(_choices(field["choices"])) if has_choices else _FIXED_VALUES.get(kind, ()),
            kind == "checkbox",
            limit(lowest),
            limit(highest),
            required=is_yes(field["required"]),
            label=label,
            identifying=is_yes(field["identifier"]),
            calendar=declared_calendar(field["validation"]),
        )


def _type(kind: str, validation: str) -> ValueType:
    if kind == "slider" or validation in ("integer", "int"):
        return ValueType.INTEGER
    return (
        ValueType.NUMBER if kind == "calc" or validation.startswith(("number", "float")) else ValueType.TEXT
    )


def _choices(cell: str) -> Iterator[PermissibleValue]:
    for choice in re.split(r"\||\n|\\n", cell):
        code, _, label = choice.partition(",")
        yield PermissibleValue(one_line(code), label=_plain(label))


def _plain(rich_text: str) -> str:
    return one_line(html.unescape(_TAG.sub(" ", rich_text)))
