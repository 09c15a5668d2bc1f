"""All that is known of one variable's permissible values, gathered once."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING
from unicodedata import normalize

from ssm_local.cells.missing import Absence, absences
from ssm_local.core.text import letters
from ssm_local.standards.corpus import Example
from ssm_local.standards.standard import (
    DEPENDS_ON_SITE,
    HISTOLOGIES,
    Standard,
    Terminology,
    ValueType,
    Variable,
)
from ssm_local.values.categories import icdo
from ssm_local.values.categories.gleason import gleason_pattern
from ssm_local.values.categories.scales import Code, scale_of
from ssm_local.values.categories.similarity import Similarity
from ssm_local.values.categories.synonym_lists import Line, synonyms
from ssm_local.values.categories.terms import key, terms
from ssm_local.values.categories.value_names import (
    EXACT,
    LIKELY,
    POSSIBLE,
    REWORDED,
    SAFE,
    SYNONYM,
    Basis,
    Reading,
    ValueName,
    ValueNames,
)

if TYPE_CHECKING:
    from ssm_local.runtime.encoder import Encoder

# `CR-Complete Response`, `High Grade (G2)` and `0 - No Fibrosis` go by either half.
_TWO_NAMES = re.compile(r"(s?[A-Z]{2,4})-([A-Z][a-z].*)|([^()]{4,}) \(([A-Z][\w ]*)\)|[\d,]+ - (.*)")
_OPTIONAL_WORDS = {
    Terminology.DRUG: "weekly daily q week x cycle high low dose auc iv po only alone 1 2 3 4 5 6 7 8",
    Terminology.IMAGING: (
        "scan head neck face orbit brain chest thorax abdomen abd pelvis spine whole body fdg"
    ),
}
_SALTS = frozenset(
    terms(
        "hydrochloride acetate citrate sulfate mesylate malate tartrate disodium calcium tosylate phosphate"
    )
)


class Vocabulary:
    def __init__(
        self,
        standard: Standard,
        variable: Variable,
        examples: Sequence[Example],
        encoder: Callable[[], "Encoder"] | None,
    ) -> None:
        self.variable = variable
        live = {value.value: value.definition for value in variable.values if not value.retired}
        self._definitions = {"true": "", "false": ""} if variable.type == ValueType.BOOLEAN else live
        self._encoder = encoder
        self.values = list(self._definitions)
        self._by_case = {value.casefold(): value for value in reversed(self.values)}
        self._by_case |= {old.casefold(): twin for old, twin in variable.former_values if twin}
        self.scale = scale_of(variable.name, self.values)
        self.uses_site = variable.vocabulary in DEPENDS_ON_SITE
        self.is_histology = variable.vocabulary in HISTOLOGIES
        # A cell may carry these and mean the same.
        self.optional_terms = dict.fromkeys(terms(_OPTIONAL_WORDS.get(variable.vocabulary, "")), 1)
        self._codes_in: Callable[[str], set[str]] = lambda cell: set()
        self._by_code: Callable[[str], Reading | None] = lambda code: None
        self.lexicon = ValueNames()
        self._add_own_names()
        self._add_synonyms()
        if self.is_histology:
            self._add_histology(standard)
        elif self.uses_site or variable.vocabulary == Terminology.ANATOMY:
            self._add_anatomy()
        self._by_header: dict[tuple[str, str], str] = {}
        self._add_examples(examples)

    @cached_property
    def similarity(self) -> Similarity:
        return Similarity(self.lexicon, self._definitions, self._encoder)

    def live(self, text: str | None) -> str | None:
        """The value that is the text, in its own letter case if not in that one."""
        return (
            text if text in self._definitions else self._by_case.get(normalize("NFC", text or "").casefold())
        )

    def words_of(self, value: str) -> set[str]:
        """Those of all its names."""
        return {term for name, entry in self.lexicon if entry.value == value for term in name}

    def exact(self, cell: str) -> Reading | None:
        if value := self.live(cell) or self.live(f"{cell}, NOS"):
            return Reading(value, EXACT, "a permissible value")
        return None

    def absent(self, cell: str) -> Reading | None:
        """For a missing-value marker: the variable's value for that reason, and never for another."""
        reasons = (Absence.UNKNOWN,) if cell in ("U", "u") else absences(cell)
        if not reasons:
            return None
        own = self.lexicon.find(terms(cell), {})
        if own and own.basis != Basis.CORPUS:
            is_short = len(letters(cell)) < 3 and not self.live(cell)
            return own.doubted("may also be a missing-value marker") if is_short else own
        meanings = [self._value_for(reason) for reason in reasons]
        found = next((meaning for meaning in meanings if meaning.value), meanings[0])
        values = tuple(dict.fromkeys(meaning.value for meaning in meanings if meaning.value))
        if len(values) > 1 and "(" not in cell:
            return found.doubted("gives more than one reason")._replace(others=values)
        if found.value and letters(cell) == "na" and (self.live("Not Applicable") or "/" in cell.lstrip("#")):
            return found.doubted("may mean not available or not applicable")
        return found

    def _value_for(self, meaning: Absence) -> Reading:
        unassessed = self.scale.values.get(Code("x")) if self.scale else None
        if meaning == Absence.UNDETERMINED:
            value = unassessed or self.live("Indeterminate") or self.live("Indeterminant")
            return Reading(
                value or self.live("Unknown"), SYNONYM if value else LIKELY, "could not be assessed"
            )
        if meaning == Absence.NOT_ASSESSED and unassessed:
            return Reading(unassessed, LIKELY, "was not assessed")
        if meaning == Absence.UNKNOWN:
            value = self.live("Unknown") or next((v for v in self.values if v.startswith("Unknown ")), None)
        else:
            is_own_value = meaning in (Absence.NOT_APPLICABLE, Absence.WITHHELD)
            value = self.live(meaning if is_own_value else "Not Reported")
        return Reading(value, SYNONYM, "a missing-value marker" + ("" if value else " with no value here"))

    def coded(self, cell: str) -> Reading | None:
        """For an ICD-O-3 code or a Gleason sum. An unknown code is never taken for its neighbour."""
        if pattern := self.live(gleason_pattern(cell, self.variable.vocabulary)):
            return Reading(pattern, SYNONYM, "its place in the Gleason sum")
        codes = sorted(self._codes_in(cell))
        if not codes and len(cell) == 4 and self._codes_in(f"{cell}/3") == {f"{cell}/3"}:
            malignant = self._by_code(f"{cell}/3")
            return malignant and malignant.doubted("the code lacks its behavior digit")
        if not codes:
            return None
        meanings = [
            self._by_code(code) or Reading(None, 0, "a code that the dictionary lacks") for code in codes
        ]
        return meanings[0] if len(set(meanings)) == 1 else meanings[0].doubted("holds more than one code")

    def seen_under(self, header: str, cell: str) -> str | None:
        """The value that the corpus gives this cell under this header."""
        return self._by_header.get((letters(header), cell.casefold()))

    def _add_own_names(self) -> None:
        for value in self.values:
            self.lexicon.add(ValueName(value, value, REWORDED, "the same words"))
            halves = _TWO_NAMES.fullmatch(value) if len(self.values) < 300 else None
            for half in filter(None, halves.groups() if halves else ()):
                self.lexicon.add(ValueName(half, value, SYNONYM, "part of the value's name"))
            drug, _, salt = value.rpartition(" ")
            if salt.lower() in _SALTS and self.variable.vocabulary == Terminology.DRUG:
                self.lexicon.add(ValueName(drug, value, SAFE, "the drug's usual salt"))

    def _add_synonyms(self) -> None:
        for line in synonyms(self.variable.name, self.values):
            named = (
                self.lexicon.find(terms(line.term), {})
                if self.variable.vocabulary == Terminology.DRUG
                else None
            )
            if value := self.live(line.term) or (named and named.value):
                for name in line.names:
                    confidence, reason = (
                        (LIKELY, "may be a synonym") if name.is_guess else (SYNONYM, "a synonym")
                    )
                    self.lexicon.add(ValueName(name.text, value, confidence, reason))

    def _add_histology(self, standard: Standard) -> None:
        kind = self.variable.vocabulary

        def value_of(code: str, term: str) -> str | None:
            return self.live(
                icdo.disease_type(code)
                if kind == Terminology.DISEASE_TYPE
                else code
                if kind == Terminology.MORPHOLOGY
                else term
            )

        linked = icdo.linked_codes(standard)
        self._add_coded(icdo.morphology(), value_of, icdo.morphology_codes, icdo.BESIDE_HISTOLOGY)
        if kind != Terminology.HISTOLOGY:
            for entry in icdo.linked_entries(linked, value_of, safe=kind == Terminology.DISEASE_TYPE):
                if entry.text not in self.lexicon:
                    self.lexicon.add(entry)
            return
        listed = self._by_code

        def by_code(code: str) -> Reading | None:
            sharing = sorted(
                (term for term, codes in linked.items() if code in codes), key=lambda t: "NOS" not in t
            )
            guess = (
                Reading(sharing[0], LIKELY, "shares an NCIt concept with the code", tuple(sharing[1:]))
                if sharing
                else None
            )
            return listed(code) or guess

        self._by_code = by_code

    def _add_anatomy(self) -> None:
        def value_of(code: str, term: str) -> str | None:
            if self.variable.vocabulary == Terminology.PRIMARY_SITE:
                return self.live(icdo.primary_sites().get(code[:3]))
            found = self.lexicon.find(terms(term), {"gland": 1})
            return self.live(term) or (found.value if found and found.confidence >= REWORDED else None)

        lines = icdo.topography()
        if not self.uses_site:  # Elsewhere than at the primary tumor, `pelvis` is the pelvis.
            lines = [line._replace(names=tuple(n for n in line.names if not n.is_fragment)) for line in lines]
        self._add_coded(lines, value_of, icdo.topography_codes, icdo.BESIDE_SITE)

    def _add_coded(
        self,
        lines: Sequence[Line],
        value_of: icdo.ValueOf,
        codes_in: Callable[[str], set[str]],
        optional: dict[str, int],
    ) -> None:
        term_of = {line.code: line.term for line in reversed(lines)}

        def by_code(code: str) -> Reading | None:
            value = value_of(code, term_of.get(code, ""))
            return Reading(value, SYNONYM, "its ICD-O-3 code") if value else None

        self._codes_in, self._by_code, self.optional_terms = codes_in, by_code, optional
        for entry in list(icdo.entries(lines, value_of)):
            self.lexicon.add(entry)

    def _is_named(self, cell: str) -> bool:
        found = self.lexicon.find(terms(cell), self.optional_terms)
        is_code = self._codes_in(cell) or (self.scale and self.scale.read(cell))
        return cell in self.lexicon or bool(is_code or (found and found.is_safe))

    def _add_examples(self, examples: Sequence[Example]) -> None:
        """Some of the corpus's cell mappings are guesses, so a name is safe only if several lines agree."""
        seen: defaultdict[tuple[str, ...], list[tuple[str, str]]] = defaultdict(list)
        for example in examples:
            for cell, given in dict(zip(example.cells, example.values, strict=True)).items():
                if value := self.live(given):
                    self._by_header[letters(example.header), cell.casefold()] = value
                    if any(map(str.isalpha, cell)) and not self._is_named(cell):
                        seen[key(terms(cell))].append((cell, value))
        for pairs in seen.values():
            cell, values = pairs[0][0], [value for _, value in pairs]
            agreed = len(set(values)) == 1
            safe = agreed and len(pairs) > 1 and len(cell) > 3
            value = max(values, key=values.count)
            self.lexicon.add(
                ValueName(
                    cell,
                    value,
                    SAFE if safe else LIKELY if agreed else POSSIBLE,
                    "so mapped in the corpus",
                    (),
                    Basis.CORPUS,
                )
            )
