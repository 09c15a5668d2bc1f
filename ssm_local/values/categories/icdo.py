"""What ICD-O-3 says of sites and histologies: their codes, their other names and their groups."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache

from ssm_local.standards.standard import Standard, Terminology
from ssm_local.values.categories.synonym_lists import Line, Name, coded_lines
from ssm_local.values.categories.terms import terms
from ssm_local.values.categories.value_names import (
    LIKELY,
    POSSIBLE,
    SAFE,
    SYNONYM,
    CohortSite,
    ValueName,
    ValueNames,
)

# The value that a code and its term have in the variable at hand.
ValueOf = Callable[[str, str], str | None]

_TOPOGRAPHY_CODE = re.compile(r"\bC(\d\d)(?:\.?(\d)\d{0,2}|\.?[-x])?\b", re.IGNORECASE)
_MORPHOLOGY_CODE = re.compile(r"(?<![\d.])([89]\d{3})\s?[/.-]?\s?([012369])(?!\d)")
_MELANOMA_IN_ICD_10 = "43"
_SPECIFIC_FROM = "8050"  # Below it lie `Neoplasm` and `Carcinoma`.

_SIDES = "left right bilateral l r lt rt side"
_ORGANS = (
    "lung breast prostate bladder kidney liver stomach esophagus pancreas colon rectum colorectal anus ovary "
    "uterus corpus endometrium cervix cervical vulva vagina penis testis skin thyroid head neck oral cavity "
    "tongue larynx oropharynx hypopharynx nasopharynx tonsil pleura peritoneum gallbladder appendix "
    "ampullary duodenum salivary gland brain cns bone soft tissue biliary esophagogastric gastroesophageal "
    "junction upper tract"
)
# Words that a cell may carry and keep its code, if no term has them. The cheaper are set aside first.
BESIDE_HISTOLOGY = {
    **dict.fromkeys(terms("invasive primary conventional usual classic classical pure histology"), 3),
    **dict.fromkeys(terms("well moderate poor differentiated untreated novo"), 3),
    **dict.fromkeys(terms(f"{_ORGANS} {_SIDES}"), 1),
}
BESIDE_SITE = dict.fromkeys(
    terms(f"{_SIDES} primary site tumor cancer neoplasm malignant malignancy carcinoma adenocarcinoma")
    + terms("sarcoma melanoma mesothelioma squamous cell nonsmall invasive lobular serous endometrioid")
    + terms("urothelial papillary clear chromophobe mucinous neuroendocrine unspecified region area mass"),
    1,
) | dict.fromkeys(terms("duct gland anterior posterior superior inferior medial lateral proximal distal"), 3)


def topography() -> list[Line]:
    return [line for line in coded_lines("topography.txt") if "." in line.code]


def morphology() -> list[Line]:
    return [line for line in coded_lines("morphology.txt") if "/" in line.code]


@cache
def primary_sites() -> dict[str, str]:
    """`C25` is `Pancreas`."""
    return {line.code: line.term for line in coded_lines("topography.txt") if "." not in line.code}


def site_code(primary_site: str | None) -> str:
    wanted = (primary_site or "").casefold()
    return next((code for code, name in primary_sites().items() if name.casefold() == wanted), "")


@cache
def disease_type(code: str) -> str | None:
    groups = (line for line in coded_lines("morphology.txt") if "-" in line.code)
    return next((line.term for line in groups if line.code[:4] <= code[:4] <= line.code[5:]), None)


def topography_codes(cell: str) -> set[str]:
    """`C50.911` and `c509` give `C50.9`, and so does `C50`: its site, with no part of it named."""
    found = _TOPOGRAPHY_CODE.findall(cell)
    return {f"C{'44' if site == _MELANOMA_IN_ICD_10 else site}.{part or 9}" for site, part in found}


def morphology_codes(cell: str) -> set[str]:
    return {f"{histology}/{behavior}" for histology, behavior in _MORPHOLOGY_CODE.findall(cell)}


def entries(lines: Iterable[Line], value_of: ValueOf) -> Iterator[ValueName]:
    for line in lines:
        if value := value_of(line.code, line.term):
            for name in (Name(line.term), *line.names):
                unsure = name.is_guess or (name.is_fragment and not name.sites)
                reason = "may mean" if unsure else "means"
                yield ValueName(
                    name.text,
                    value,
                    LIKELY if unsure else SYNONYM,
                    f"{reason} ICD-O-3 {line.code}",
                    name.sites,
                )


def linked_codes(standard: Standard) -> dict[str, list[str]]:
    """Each `primary_diagnosis` with the `morphology` codes of its NCIt concept. Some links are wrong."""
    diagnosis, coded = (
        next((v for v in standard.variables if v.vocabulary == kind), None)
        for kind in (Terminology.HISTOLOGY, Terminology.MORPHOLOGY)
    )
    by_concept = defaultdict(list)
    for value in coded.values if coded else ():
        if value.code and morphology_codes(value.value):
            by_concept[value.code].append(value.value)
    return {value.value: by_concept.get(value.code, []) for value in (diagnosis.values if diagnosis else ())}


def linked_entries(linked: Mapping[str, list[str]], value_of: ValueOf, *, safe: bool) -> Iterator[ValueName]:
    """A term with no link gets no value, so that it is not taken for a shorter term."""
    for term, codes in linked.items():
        values = list(dict.fromkeys(value_of(code, term) for code in codes)) or [None]
        confidence = POSSIBLE if len(values) > 1 else SAFE if safe else LIKELY
        yield ValueName(term, values[0], confidence, "shares an NCIt concept with a morphology code")


@cache
def _site_lexicon() -> ValueNames:
    lexicon = ValueNames()
    for entry in entries(topography(), lambda code, _: code[:3]):
        lexicon.add(entry)
    for code, name in primary_sites().items():
        lexicon.add(ValueName(name, code, SYNONYM, ""))
    return lexicon


def sites_of(cell: str, *, fragments: bool = True) -> set[str]:
    """The codes of the sites that a cell names or, failing that, is a fragment of."""
    found = terms(cell[:200])
    meaning = _site_lexicon().find(found, BESIDE_SITE, CohortSite(confirmed=True))
    if meaning and not meaning.is_safe:
        meaning = _site_lexicon().find(found, BESIDE_SITE) if fragments else None
    named = (meaning.value, *meaning.others) if meaning else (code[:3] for code in topography_codes(cell))
    return {code for code in named if code and code in primary_sites()}


def codes_by_diagnosis(standard: Standard) -> dict[str, list[str]]:
    """By the term in lower case. ICD-O-3's own codes come before those that the standard links."""
    own = defaultdict(list)
    for line in morphology():
        own[line.term.casefold()].append(line.code)
    return {term.casefold(): codes for term, codes in linked_codes(standard).items()} | own


def disagree(term: str, code: str, by_diagnosis: Mapping[str, list[str]]) -> bool:
    """Whether a diagnosis and a morphology code are of different families. A vague one fits any."""
    codes = by_diagnosis.get(term.casefold(), [])
    if not (codes and morphology_codes(code)) or min(code, *codes) < _SPECIFIC_FROM:
        return False
    return disease_type(code) not in map(disease_type, codes)
