"""Reads from a header which record a treatment or marker column belongs to."""

import re
from collections.abc import Mapping as Lookup
from dataclasses import replace

from ssm_local.cells.missing import absence
from ssm_local.core.status import DecidedBy, Status
from ssm_local.core.text import letters, words
from ssm_local.mapping.mapping import Constant, Link, Mapping
from ssm_local.standards.standard import Standard
from ssm_local.tables.table import Column

TREATMENT_TYPE = "treatment.treatment_type"
_ANY_DRUG = "Pharmaceutical Therapy, NOS"
# Within each table, the first pattern that a header's words hold gives the value.
_TREATMENT_TYPES = {
    r"chemo ?(radi\w+|rt|xrt)|radio ?chemo\w*|c?crt": "Concurrent Chemoradiation",
    r"brachy\w*": "Brachytherapy, NOS",
    r"ebrt|external beam": "Radiation, External Beam",
    r"radiation|radio|radiot(h?erap\w+|x)|x?rt|rtx|irradiat\w+|strahlentherapie": "Radiation Therapy, NOS",
    r"chemo\w*|ctx|chimio\w*|quimio\w*": "Chemotherapy",
    r"hormon\w*|endocrine|adt|tamoxifen": "Hormone Therapy",
    r"immuno(t(h?erap\w+|x))?": "Immunotherapy (Including Vaccines)",
    r"targeted": "Targeted Molecular Therapy",
    r"pharm\w*|drugs?|systemic": _ANY_DRUG,
    r"stem cell|h?sct|bmt": "Stem Cell Transplantation, NOS",
    r"ablation": "Ablation, NOS",
    r"(?<!pre )(?<!post )(?<!after )(surgery|surgical|resection|\w+ectomy|cirugia)": "Surgery, NOS",
}
_INTENTS = {
    r"neo ?adj\w*|neoady\w+": "Neoadjuvant",
    r"adj|adjuv\w*|adyuv\w+": "Adjuvant",
    r"palliat\w+": "Palliative",
    r"induction": "Induction",
    r"maintenance": "Maintenance Therapy",
    r"consolidation": "Consolidation Therapy",
    r"(first|1st) line": "First-Line Therapy",
    r"curative": "Cure",
}
_METHODS = {
    r"ihc|immunohisto\w+": "IHC",
    r"fish": "FISH",
    r"[cs]?ish": "ISH",
    r"q?rt q?pcr": "RT-PCR",
    r"q?pcr": "PCR",
    r"rna ?seq\w*": "RNA Sequencing",
    r"wgs": "WGS",
    r"wes|wxs|exome": "WXS",
    r"ngs|seq|sequencing|sanger": "Sequencing, NOS",
    r"flow": "Flow Cytometry",
    r"karyotyp\w+": "Karyotype",
    r"microarray|snp ?6": "Microarray",
}
_GENE_NAMES = {
    r"er|o?estrogen\w*": "ESR1",
    r"pr|pgr|progest\w+": "PGR",
    r"her ?2|neu|erb ?b ?2": "ERBB2",
    r"p ?53": "TP53",
    r"p ?16": "CDKN2A",
    r"pd ?l ?1": "CD274",
    r"ki ?67|mib ?1": "MKI67",
    r"androgen": "AR",
    r"k ras": "KRAS",
    r"n ras": "NRAS",
    r"beta catenin": "CTNNB1",
    r"e cadherin": "CDH1",
}
# Gene symbols that are also words of a header.
_WORDS = frozenset({"set", "max", "was", "met", "kit", "rel", "fev", "rest"})
# Each stands for the whole name of a test: `Creatinine clearance` is no creatinine.
_TEST_NAMES = {
    "hb|hgb|haemoglobin": "Hemoglobin",
    "hct|haematocrit": "Hematocrit",
    "wbc": "Leukocytes",
    "anc": "Absolute Neutrophil",
    "plt|platelet": "Platelets",
    "ldh": "Lactate Dehydrogenase",
    "afp": "Alpha Fetoprotein",
    "b?hcg": "Human Chorionic Gonadotropin",
    "crp": "C-Reactive Protein",
    "bun": "Blood Urea Nitrogen",
    "b2m": "Beta 2 Microglobulin",
    "hpv": "Human Papillomavirus",
    "ebv": "Epstein-Barr Virus",
    "psa": "Prostate-Specific Antigen (PSA)",
}
_BESIDE_TEST = re.compile(
    r"\b(serum|plasma|baseline|(pre|post) ?(op|operative|treatment)|at diagnosis|levels?|count|index|value|"
    r"test|testing|result|status|positive|negative|method|assay|type|strain|units?|date( of)?|days to|by|"
    r"ihc|ish|pcr)\b"
)
TEST_VALUE = "molecular_test.test_value"
NAMES_OF_TESTS = ("molecular_test.gene_symbol", "molecular_test.laboratory_test", "molecular_test.antigen")
# A column that feeds one of these is a record in itself. Others only describe one.
_RECORD_MAKERS = frozenset({"treatment.treatment_or_therapy", "molecular_test.test_result"})


def grouped(mapping: Mapping, link: Link, standard: Standard, column: Column, *, typed: bool) -> Mapping:
    """Add the link to the record group that its header names, with the constants that the header gives.

    In a table that is `typed`, a column gives each treatment's type, and `Drug` describes that treatment.
    """
    node = link.target.partition(".")[0]
    if node not in ("treatment", "molecular_test") or link.group or not standard.roles.treatment_given:
        return replace(mapping, links=(*mapping.links, link))
    constants = constants_of(column, link.target, standard)
    constants.pop(link.target, None)
    says_what = {TREATMENT_TYPE, *NAMES_OF_TESTS} & constants.keys()
    if link.target not in _RECORD_MAKERS and (
        not says_what or (typed and constants == {TREATMENT_TYPE: _ANY_DRUG})
    ):
        constants = {}
    siblings = [other.group for other in mapping.links_of(link.column) if other.target.startswith(f"{node}.")]
    group = siblings[0] if siblings else " ".join(constants.values()) if says_what else ""
    claimed = any((other.target, other.group) == (link.target, group) for other in mapping.links)
    if claimed or (constants and not group):
        group = str(link.column)
    known = {constant.target for constant in mapping.constants if constant.group == group}
    new = [
        Constant(t, value, group, Status.MATCHED, DecidedBy.MODEL)
        for t, value in constants.items()
        if t not in known
    ]
    return replace(
        mapping, links=(*mapping.links, replace(link, group=group)), constants=(*mapping.constants, *new)
    )


def constants_of(column: Column, target: str, standard: Standard) -> dict[str, str]:
    """From the column's header, or else from its label."""
    node = target.partition(".")[0]
    named = (constants_in(name, node, standard) for name in (column.key.header, *column.labels[:1]))
    return next(filter(None, named), {})


def constants_in(header: str, node: str, standard: Standard) -> dict[str, str]:
    """The values that the header gives the node's variables: `ER (IHC)` gives a gene and a method."""
    text = " ".join(words(header))
    found = {}
    if node == "treatment":
        found = {
            TREATMENT_TYPE: _first(_TREATMENT_TYPES, text),
            "treatment.treatment_intent_type": _first(_INTENTS, text),
        }
    elif node == "molecular_test":
        found = {
            "molecular_test.gene_symbol": _gene(header, text, standard),
            "molecular_test.molecular_analysis_method": _first(_METHODS, text),
        }
        if found["molecular_test.gene_symbol"] not in _permitted(standard, "molecular_test.gene_symbol"):
            found = _test(header, standard) | found
    return {target: value for target, value in found.items() if value in _permitted(standard, target)}


def _test(header: str, standard: Standard) -> dict[str, str]:
    """The laboratory test or the antigen that the header names, with at most its unit, time or method."""
    name = letters(_BESIDE_TEST.sub("", " ".join(words(re.sub(r"[(\[].*|\S+/\S+$", "", header)))))
    name = next((letters(test) for short, test in _TEST_NAMES.items() if re.fullmatch(short, name)), name)
    for target in NAMES_OF_TESTS[1:]:
        for value in _permitted(standard, target):
            if letters(value) == name and not absence(value):
                return {target: value}
    return {}


def _first(patterns: Lookup[str, str], text: str) -> str:
    return next((value for pattern, value in patterns.items() if re.search(rf"\b({pattern})\b", text)), "")


def _gene(header: str, text: str, standard: Standard) -> str:
    """The one gene that the header names. Two, as in a fusion or `ER/PR`, leave it to a person."""
    symbols = _permitted(standard, "molecular_test.gene_symbol")
    named = {gene for pattern, gene in _GENE_NAMES.items() if re.search(rf"\b({pattern})\b", text)}
    for word in text.split():
        written_as_gene = word not in _WORDS or (word.upper() in header and not header.isupper())
        if word.upper() in symbols and written_as_gene:
            named.add(word.upper())
    return named.pop() if len(named) == 1 else ""


def _permitted(standard: Standard, target: str) -> set[str]:
    variable = standard.find(target)
    return {value.value for value in variable.values if not value.retired} if variable else set()
