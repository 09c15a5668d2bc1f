"""Reasons for a person to look at a column, however confident the models are."""

import re

from ssm_local.matching.index import Slot
from ssm_local.matching.retrieve import Retrieval
from ssm_local.standards.standard import ValueType

_CODE = re.compile(r"\d")
_ABBREVIATION = re.compile(r"\w{0,4}")
_STARTS_FROM = re.compile(r"\b(between|from|since|after)\b(?!.*(diag|\bdx|index|enrol|baseline|birth))")


def caution(retrieval: Retrieval, slot: Slot) -> str:
    """Why the variable may not be used for the column unreviewed, or nothing."""
    header, cells = retrieval.sketch.header, retrieval.sketch.cells
    if slot.retired:
        return "the variable is retired"
    if slot == retrieval.named:
        return ""
    terse = _ABBREVIATION.fullmatch(header) and not retrieval.sketch.labels
    if terse and slot.type == ValueType.CATEGORY and all(map(_CODE.fullmatch, cells)):
        return "neither so short a header nor bare codes confirm it"
    if slot.name.startswith("days_to_") and _STARTS_FROM.search(header):
        return "it may not count from the index date"
    return ""
