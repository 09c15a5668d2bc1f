"""Signs that a column holds identifying data."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import chain, product

from ssm_local.cells.answers import truth
from ssm_local.cells.dates import looks_like_date
from ssm_local.cells.lexicon import any_of, family, phrases
from ssm_local.core.text import words
from ssm_local.tables.table import Column

_PERSON = (
    f"{any_of('patient')}|first|last|middle|given|family|maiden|full|sur"
    "|fore|nick|birth|legal|preferred|mother|mothers|father|fathers|spouse|kin|guardian|contact|doctor"
    "|physician|surgeon|oncologist|pathologist|radiologist|clinician|provider|nurse|investigator|user|f|l"
)
# Matched against a header's words, joined by spaces.
_HEADERS = {
    "e-mail address": r"\b(e ?mail|correo|courriel)\b",
    "name": rf"\b({_PERSON})( s)? ?names?\b|\bname of( the)? ({_PERSON})\b|\b(initials|apellidos?|prenom"
    r"|vorname|nachname|cognome|sobrenome|next of kin)\b|^(names?|nombre|nom|nome|naam)( \d)?$"
    r"|\bname (first|last|middle|given|family|maiden|full)$"
    r"|\b(nombre|nom|nome)( del?| du| do)? (paciente|patient|paziente|completo)\b"
    r"|^((attending|treating|referring) )?(doctor|physician|surgeon|oncologist|pathologist|clinician|gp)$"
    r"|\b(entered|completed|signed|reviewed|abstracted) by$",
    "record number": r"\b(mrn|ssn\d?|nhs|nhc|dni|nif|cpf|bsn|passport|social security|medical record|med rec"
    r"|national id|historia clinica)\b|\b(hospital|chart|health|insurance|medicare|medicaid|policy|account"
    r"|accession|licen[cs]e|record|chi|path|pathology|lab) ?(number|num|no|nr|#)( |$)"
    r"|(^|\b(path|surg|lab|hist|radio|specimen|biopsy)\w* )accession( id)?$",
    "address": r"\b(address\d?|addr\d?|street|direccion|domicilio|adresse|strasse|city|town"
    r"|latitude|longitude)\b",
    "postcode": r"\b(zip\d?|zip ?code|post ?code|postal|plz)\b",
    "phone number": r"\b((tele|cell)?phone\d?|tel|telefono?|fax)\b|\bmobile( (number|no))?$",
    "date": r"\b(dob|dod|birth ?date|birthday|geburtsdatum)\b",
}
_CELLS = {
    "e-mail address": r"[\w.+-]@[\w-]+\.[A-Za-z]{2}",
    "record number": r"(?<![\w-])\d{3}-\d\d-\d{4}(?![\w-])|\b(?i:mrn|nhs|ssn)\W{0,3}\d{4}",
    "phone number": r"(?<![\w.-])(\(\d{3}\) ?|\d{3}[-. ])\d{3}[-. ]\d{4}(?![\w-])"
    r"|^\+\d([ ()-]{0,2}\d){8,14}$",
    "address": r"^\d{1,5}\w? ([A-Z]\w* ){1,3}"
    r"(?i:st|street|ave|avenue|rd|road|blvd|lane|ln|drive|dr|way|court)\b",
    "postcode": r"^[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}$|^\d{5}-\d{4}$",
    "name": r"^(Dr|Mr|Mrs|Ms|Miss|Prof)\.? [A-Z][a-z]",
    "date": r"(?<![\w/.-])((19|20)\d\d-\d\d?-\d\d?|\d\d?[/.]\d\d?[/.](19|20)\d\d)(?![\w/-])",
}
_HEADER_SIGNS = {what: re.compile(pattern).search for what, pattern in _HEADERS.items()}
_CELL_SIGNS = {what: re.compile(pattern, re.MULTILINE).search for what, pattern in _CELLS.items()}
_PLAIN_NUMBERS = re.compile(r"(?:-?\d+(?:\.\d+)?(?:\n|$))*")
_DATE_HEADER = re.compile(r"\b(date|dt|fecha|datum)\b")
_SPAN_HEADER = re.compile(r"\b(days?|months?|years?|age|time|interval)\b")
# The last is a spreadsheet's count of days.
_PACKED_DATE = re.compile(r"(19|20)\d{6}|\d{4}(19|20)\d\d|[1-5]\d{4}(\.\d+)?")
_PERSON_HEADER = re.compile(rf"^({any_of('patient')}|who)$|names?$")
_THING_HEADER = re.compile(
    r"drug|gene|agent|medic|treat|therap|regimen|stud|project|trial|site|cent(er|re)|hospital|instit|disease"
    r"|diagnos|tumou?r|cancer|histol|tissue|organ|test|assay|marker|protein|file|event|visit|form|arm|cohort"
    r"|procedure|country|brand|generic|column|variable|field|sample|specimen|group|type|lab|program"
)
_FULL_NAME = re.compile(r"[^\W\d_][^\d\s,]*,?( [^\W\d_][^\d\s,]*){1,3}")
_LONGEST_PHRASE = 4  # Words.


def identifying_data(column: Column, cells: Sequence[str]) -> str:
    """What identifying data the column seems to hold, or "". `cells` are distinct and not missing."""
    return _by_its_signs(column, cells) or ("personal identifier" if column.identifying else "")


def _by_its_signs(column: Column, cells: Sequence[str]) -> str:
    if cells and all(truth(cell) is not None for cell in cells):
        return ""
    names = [" ".join(words(name)) for name in (column.key.header, *column.labels[:1])]
    for what, found_in in _HEADER_SIGNS.items():
        if any(map(found_in, names)):
            return what
    if what := next(filter(None, map(_in_another_language, names)), ""):
        return what
    dated = _DATE_HEADER.search(names[0]) and not _SPAN_HEADER.search(names[0])
    if dated and (not cells or any(looks_like_date(cell) or _PACKED_DATE.fullmatch(cell) for cell in cells)):
        return "date"
    if len(cells) > 1 and 2 * sum(map(looks_like_date, cells)) > len(cells):
        return "date"
    text = "\n".join(cells)
    if _PLAIN_NUMBERS.fullmatch(text):
        return ""
    for what, found_in in _CELL_SIGNS.items():
        if found_in(text):
            return what
    if sum(map(looks_like_date, cells)) > 0.1 * len(cells):
        return "date"
    return "name" if _holds_names(names[0], cells) else ""


def _in_another_language(header: str) -> str:
    """By the lexicon. `header` is its words, joined by spaces."""
    within, alone, unspaced = _header_phrases()
    said = header.lower().split()
    runs = (" ".join(said[n : n + size]) for size in range(1, _LONGEST_PHRASE + 1) for n in range(len(said)))
    inside = () if header.isascii() else (phrase for phrase in unspaced if phrase in "".join(said))
    bare = " ".join(word for word in said if word not in phrases("patient"))
    return alone.get(bare) or next((within[run] for run in chain(runs, inside) if run in within), "")


@cache
def _header_phrases() -> tuple[dict[str, str], dict[str, str], list[str]]:
    """What a phrase tells within a header and as all of it, and the phrases of scripts with no spaces."""
    within, alone = (
        {phrase: what for what, listed in family(name).items() for phrase in listed}
        for name in ("holds", "holds_alone")
    )
    unspaced = sorted(phrase for phrase in within if phrase[0].lower() == phrase[0].upper())
    for record, number in product(phrases("numbered_record"), map(str.lower, phrases("number_word"))):
        ways = f"{record} {number}", f"{number} {record}", f"{number} de {record}", f"{number} do {record}"
        alone |= dict.fromkeys(ways, "record number")
    return within, alone, unspaced


def _holds_names(header: str, cells: Sequence[str]) -> bool:
    full_names = [
        cell for cell in cells if len(cell) < 60 and cell[0].isupper() and _FULL_NAME.fullmatch(cell)
    ]
    if len(full_names) <= len(cells) / 2:
        return False
    if _PERSON_HEADER.search(header) and not _THING_HEADER.search(header):
        return True
    return sum(not phrases("given_name").isdisjoint(words(name)) for name in full_names) > 0.15 * len(cells)
