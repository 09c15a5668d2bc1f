"""Reasons for a person to look at a column, however confident the models are."""

import re
from itertools import product

from ssm_local.matching.column_text import plain_header
from ssm_local.matching.index import Slot
from ssm_local.matching.retrieve import Retrieval
from ssm_local.standards.standard import ValueType

_CODE = re.compile(r"\d")
_ABBREVIATION = re.compile(r"\w{0,4}")
_FROM = r"\b(between|from|since|after)\b"
# By the first pattern that fits the variable's name: the headers that go to review, and why.
_DOUBTS = {
    "days_to_birth": (
        rf"{_FROM}(?!.*(diag|\bdx|index|enrol|baseline|birth))",
        "it may not count from the index date",
    ),
    "days_to_.*": (rf"{_FROM}(?!.*(diag|\bdx|index|enrol|baseline))", "it may not count from the index date"),
    "age_at_diagnosis": (r"\b(surg|op\b|oper|resec|treat|therap)", "it may be the age at a later event"),
    "metastasis_at_diagnosis": (
        r"^(?!.*(diag|dx|present|baseline|initial|synchron))",
        "the header does not say that it was at diagnosis",
    ),
    "prior_treatment": (
        r"\b(radi|x?rt\b|chemo|surg|hormon|immuno)",
        "it asks about one kind of treatment, and the variable about any",
    ),
    "code|name": ("", "a project, a centre and a tissue source site all have this variable"),
}
_PLACEHOLDER = re.compile(r"([a-z]{0,2}|var|col|column|item|field|question|unnamed) ?\d[\d ]*[a-z]?")
_PART = re.compile(r"\d+|[^\d ]+")
_FILLERS = frozenset(("at", "is", "of", "the", "to"))
_SHORT_WORD = 6  # Letters.
_SYMBOL = 2
_SAME_IN_GDC_FROM = 0.8


def caution(retrieval: Retrieval, slot: Slot) -> str:
    """Why the variable may not be used for the column unreviewed, or nothing."""
    header, cells = retrieval.column_text.header, retrieval.column_text.cells
    if slot.retired:
        return "the variable is retired"
    named = slot == retrieval.named
    if not retrieval.is_gdc and (doubt := _unlike_names(retrieval, slot, named=named)):
        return doubt
    if named:
        return ""
    terse = _ABBREVIATION.fullmatch(header) and not retrieval.column_text.labels
    if terse and slot.type == ValueType.CATEGORY and all(map(_CODE.fullmatch, cells)):
        return "neither so short a header nor bare codes confirm it"
    for variables, (pattern, doubt) in _DOUBTS.items():
        if re.fullmatch(variables, slot.name):
            applies = retrieval.is_gdc or slot.name.startswith("days_to_")
            return doubt if applies and re.search(pattern, header) else ""
    return ""


def _unlike_names(retrieval: Retrieval, slot: Slot, *, named: bool) -> str:
    """With no corpus, nothing has taught the encoder that `ldl` is not `hdl`, nor `visit 2` `visit 1`."""
    header, name = retrieval.column_text.header, plain_header(slot.name)
    numbered = _PLACEHOLDER.fullmatch(header) and _PLACEHOLDER.fullmatch(name)
    ours = _telling(header, *retrieval.column_text.labels[:1])
    theirs = _telling(name, plain_header(slot.label or slot.description))
    pairs = [(_unshared(one, other), _unshared(other, one), one) for one, other in product(ours, theirs)]
    if any(not (extra or lacking) for extra, lacking, _ in pairs) or (named and not numbered):
        return ""
    if numbered:
        return "a numbered name does not confirm it"
    vouched = any(o.slot == slot and o.same_in_gdc >= _SAME_IN_GDC_FROM for o in retrieval.options)
    for extra, lacking, whole in pairs:
        overlap, differing = extra != whole, extra | lacking
        lengths = list(map(len, differing))
        swapped = extra and lacking and (max(lengths) <= _SHORT_WORD or min(lengths) <= _SYMBOL)
        in_detail = swapped or any(map(str.isdigit, differing))
        # The GDC sets aside units, sides and repeats, so it cannot vouch for names that differ so.
        if (overlap and in_detail) if vouched else (overlap or in_detail):
            return "the names differ in a part that may matter"
    return ""


def _telling(*names: str) -> list[set[str]]:
    """The words and numbers of each name that says something."""
    return [
        set(_PART.findall(name)) - _FILLERS for name in names if name and not _PLACEHOLDER.fullmatch(name)
    ]


def _unshared(parts: set[str], others: set[str]) -> set[str]:
    return {part for part in parts - others if not any(_abbreviates(part, other) for other in others)}


def _abbreviates(one: str, other: str) -> bool:
    """As `diag` does `diagnosis`, either way round."""
    short, long = sorted((one, other), key=len)
    return len(short) >= 3 and short.isalpha() and long.startswith(short)
