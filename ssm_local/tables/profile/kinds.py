"""Telling what kind of column some cells make."""

import re
from collections.abc import Collection, Mapping

from ssm_local.cells.dates import looks_like_date
from ssm_local.cells.lexicon import any_of
from ssm_local.core.text import words
from ssm_local.tables.profile.column_profile import Kind
from ssm_local.tables.table import Column

MOSTLY = 0.9  # The share of cells that must agree: real columns hold strays, such as `>89` among ages.
_FEW_ROWS = 8  # With fewer, cells that never repeat say nothing.
_MOST_CATEGORIES = 2000
_LONGEST_CATEGORY = 150
_MANY_CODES = 12

_SUBJECT = f"{any_of('patient', 'specimen')}|record"  # What a row is about.
_IDENTIFIER_HEADER = re.compile(
    r"\b(ids?|identifiers?|uu?id|guid|barcode|mrn|pid|u?subjid|rownames?|pseudonym|accession)( \d+)?$"
    rf"|^(id|uuid) |\b({_SUBJECT}|study) ?({any_of('identifier')})$"
)
_SUBJECT_HEADER = re.compile(rf"({_SUBJECT})s?( name)?")
_NOTES_HEADER = re.compile(r"\b(notes?|comments?|remarks?|narrative|free ?text|observaciones)( \d+)?$")
_VOCABULARY_HEADER = re.compile(
    r"\b(icd\w*|morpholog\w*|histolog\w*|topograph\w*|snomed|meddra|ncit|oncotree|loinc|stage|tnm"
    r"|genes?|mutations?|variants?|hpv)\b"
)
_SERIAL = re.compile(r"(\D*\d){4}.*|.*(?<!\d)0\d\d.*|(?=.{6})(\D*\d+[^\W\d]+\d).*")
_MEASURE = re.compile(
    r"[<>≤≥~=+-]*[\d.,]+([-–/x+;:][\d.,]+)?(;[\d.]+)*[+%]?[a-z]{0,5}|[A-Z]\d\d\.\d+|\d{4}/\d"
    r"|[ycpr]*T\w{1,3}N\w{1,3}M\w{1,3}"
)
_PADDED = re.compile(r"0\d{2,}")
_DIGITS = re.compile(r"\d+")


def kind_of(column: Column, cells: Mapping[str, int], numbers: Mapping[str, float]) -> Kind:
    """`cells` are those that are not missing, and `numbers` those of them that are numbers."""
    if not cells:
        return Kind.EMPTY
    present = sum(cells.values())
    header = " ".join(words(column.key.header))
    if _is_identifier(header, cells, numbers, present):
        return Kind.IDENTIFIER
    if all(cell in column.value_labels for cell in cells):
        return Kind.CATEGORY
    if _is_numeric(cells, numbers, present):
        return Kind.INTEGER if all(number.is_integer() for number in numbers.values()) else Kind.NUMBER
    if sum(count for cell, count in cells.items() if looks_like_date(cell)) > present / 2:
        return Kind.DATE
    one_offs = sum(count == 1 for count in cells.values())
    varied = present >= _FEW_ROWS and one_offs > 0.6 * present and not _VOCABULARY_HEADER.search(header)
    wordy = sum(len(cell) > _LONGEST_CATEGORY for cell in cells) > len(cells) / 2
    if varied or wordy or len(cells) > _MOST_CATEGORIES or _NOTES_HEADER.search(header):
        return Kind.TEXT
    return Kind.CATEGORY


def _is_numeric(cells: Mapping[str, int], numbers: Mapping[str, float], present: int) -> bool:
    """Numbers may have strays among them, but a scale such as 1, 2, 2a, 3, X is not numeric."""
    if len(numbers) == len(cells) or len(numbers) >= max(10, 0.7 * len(cells)):
        return True
    share = sum(cells[cell] for cell in numbers) / present
    if len(numbers) >= 10:
        return share >= MOSTLY
    return share >= 0.75 and len(numbers) >= 3 and max(numbers.values()) > 12


def _is_identifier(header: str, cells: Mapping[str, int], numbers: Mapping[str, float], present: int) -> bool:
    if _IDENTIFIER_HEADER.search(header):
        return True
    if _VOCABULARY_HEADER.search(header):
        return False
    names_a_subject = min(len(cells), len(header)) > 2 and _SUBJECT_HEADER.fullmatch(header) is not None
    if len(numbers) >= MOSTLY * len(cells):
        if not all(cell.isdigit() for cell in numbers):
            return False
        row_names = not header and len(cells) == present > 2
        padded = len(cells) > present / 2 and any(map(_PADDED.fullmatch, numbers))
        return row_names or padded or names_a_subject
    if names_a_subject and (len(cells) >= _MANY_CODES or all(map(_DIGITS.search, cells))):
        return True
    return _are_serials(cells, present)


def _are_serials(cells: Collection[str], present: int) -> bool:
    """Whether the cells are codes such as `PT-0042`, however often each repeats."""
    codes = []
    strays = 0
    for cell in cells:
        if len(cell) < 100 and " " not in cell and _DIGITS.search(cell) and not _MEASURE.fullmatch(cell):
            codes.append(cell)
        elif (strays := strays + 1) > (1 - MOSTLY) * len(cells):
            return False
    if any(map(looks_like_date, codes)):
        return False
    if len(codes) >= _FEW_ROWS and len(codes) > MOSTLY * present:
        return True
    if sum(_SERIAL.fullmatch(code) is not None for code in codes) >= MOSTLY * len(codes):
        return True
    return len(codes) >= _MANY_CODES and len({_DIGITS.sub("", code) for code in codes}) == 1
