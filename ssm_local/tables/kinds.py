"""Telling what kind of column some cells make."""

import re
from collections.abc import Mapping

from ssm_local.core.text import words
from ssm_local.tables.cells import looks_like_date, parse_number
from ssm_local.tables.profile import Kind
from ssm_local.tables.table import Column

MOSTLY = 0.9  # The share of cells that must agree: real columns hold strays, such as `>89` among ages.
_FEW_ROWS = 8  # With fewer, cells that never repeat say nothing.
_MOST_CATEGORIES = 2000
_LONGEST_CATEGORY = 150

_UNIT = "patient|pat|pt|subject|subj|participant|case|sample|specimen|aliquot|donor|record|slide|person"
_IDENTIFIER_HEADER = re.compile(
    r"\b(ids?|identifiers?|uu?id|guid|barcode|mrn|pid|u?subjid|ptid|rownames?|pseudonym|accession)( \d+)?$"
    rf"|^(id|uuid) |\b({_UNIT}|study) ?(id|no|nr|num|number|code|key|#)$"
)
_UNIT_HEADER = re.compile(rf"({_UNIT}|paciente|muestra|individual)s?( name)?")
_VOCABULARY_HEADER = re.compile(
    r"\b(icd\w*|morpholog\w*|histolog\w*|topograph\w*|snomed|meddra|ncit|oncotree|loinc|stage|tnm|gene|mutation)\b"
)
_SERIAL = re.compile(r"\S*(\d{3}|[A-Za-z][-_]?\d\d|\d\w*[-_]\w*\d)\S*|[0-9a-fA-F]{16,}")
_MEASURE = re.compile(r"[<>≤≥~=]*[\d.,]+([-–/x+][\d.,]+)?[+%]?[a-z]{0,5}|[A-Z]\d\d\.\d+|\d{4}/\d")
_PADDED = re.compile(r"0\d{2,}")
_DIGIT = re.compile(r"\d")


def decimal_mark_of(cells: Mapping[str, int], usual: str = ".") -> str:
    """The mark under which more cells are numbers. `usual` settles the likes of `1,250`, which fits both."""
    other = "," if usual == "." else "."
    if not any(other in cell for cell in cells):
        return usual
    marked = [cell for cell in cells if "," in cell or "." in cell]
    fit = {mark: sum(parse_number(cell, mark) is not None for cell in marked) for mark in ".,"}
    if fit["."] == fit[","] > 0 and not any("," in cell for cell in marked):
        return "."
    return other if fit[other] > fit[usual] else usual


def kind_of(column: Column, cells: Mapping[str, int], numbers: Mapping[str, float], distinct: int) -> Kind:
    """`cells` are those that are not missing, or a fair sample of them; `numbers` are the ones that parse."""
    if not cells:
        return Kind.EMPTY
    present = sum(cells.values())
    header = " ".join(words(column.key.header))
    if _is_identifier(header, cells, numbers, present):
        return Kind.IDENTIFIER
    if sum(cells[cell] for cell in numbers) >= MOSTLY * present and not _is_scale(cells, numbers):
        return Kind.INTEGER if all(number.is_integer() for number in numbers.values()) else Kind.NUMBER
    if sum(count for cell, count in cells.items() if looks_like_date(cell)) > present / 2:
        return Kind.DATE
    if len(numbers) >= max(10, 0.7 * len(cells)):
        return Kind.INTEGER if all(number.is_integer() for number in numbers.values()) else Kind.NUMBER
    one_offs = [cell for cell, count in cells.items() if count == 1]
    varied = distinct > _MOST_CATEGORIES or (present >= _FEW_ROWS and len(one_offs) > 0.6 * present)
    if varied and not _VOCABULARY_HEADER.search(header):
        coded = sum(" " not in cell and _DIGIT.search(cell) is not None for cell in cells)
        return (
            Kind.IDENTIFIER if coded >= MOSTLY * len(cells) and len(cells) > MOSTLY * present else Kind.TEXT
        )
    wordy = sum(len(cell) > _LONGEST_CATEGORY for cell in cells) > len(cells) / 2
    return Kind.TEXT if wordy or distinct > _MOST_CATEGORIES else Kind.CATEGORY


def _is_scale(cells: Mapping[str, int], numbers: Mapping[str, float]) -> bool:
    """Whether a few numbers stand among as many other grades, as in 1, 2, 2a, 3, X."""
    return len(numbers) < 10 and len(cells) - len(numbers) >= max(1, len(numbers) / 4)


def _is_identifier(header: str, cells: Mapping[str, int], numbers: Mapping[str, float], present: int) -> bool:
    if _IDENTIFIER_HEADER.search(header):
        return True
    if len(numbers) >= MOSTLY * len(cells):
        if not all(cell.isdigit() for cell in numbers) or _VOCABULARY_HEADER.search(header):
            return False
        row_names = not header and len(cells) == present > 2
        padded = len(cells) > present / 2 and any(map(_PADDED.fullmatch, numbers))
        return row_names or padded or (len(cells) > 2 and _UNIT_HEADER.fullmatch(header) is not None)
    if _UNIT_HEADER.fullmatch(header) and sum(1 for cell in cells if _DIGIT.search(cell)) > len(cells) / 2:
        return True
    if _VOCABULARY_HEADER.search(header):
        return False
    allowed_strays = (1 - MOSTLY) * len(cells)
    for cell in cells:
        if (
            len(cell) > 100
            or not _SERIAL.fullmatch(cell)
            or _MEASURE.fullmatch(cell)
            or looks_like_date(cell)
        ):
            allowed_strays -= 1
            if allowed_strays < 0:
                return False
    return True
