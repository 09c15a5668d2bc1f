"""Reads the words in a cell: whole, then piece by piece, then with its slips undone."""

import re

from ssm_local.cells.missing import ending_in_absence, misspelt_marker
from ssm_local.cells.numbers import plain_number
from ssm_local.meaning.header_words import role_phrases
from ssm_local.values.categories.flags import Flags
from ssm_local.values.categories.terms import HEDGES, NEGATIONS, header_terms, is_negated, terms
from ssm_local.values.categories.value_names import LIKELY, POSSIBLE, SAFE, Basis, CohortSite, Reading
from ssm_local.values.categories.variable_vocabulary import Vocabulary

_GOES_ON = r"(?i:(?:out )?(?:of|and|und|von|de|sur|et|y|e) (?:grade |stage |g)?[\div]+\b)"  # As in `2 of 3`.
_CODE_AND_LABEL = re.compile(rf"\(?\d{{1,2}}\s*(?:[=:),_-]|\.(?!\d)|\s)\s*\(?(?!{_GOES_ON})([^\W\d].*?)\)?")
_CODE = re.compile(r"(?i)\b((g|grade |stage |[cp]?[tnm])\d|i{1,3}\b|iv\b)")
_ASIDES = re.compile(r"[():\[\]]|\s[-–]\s|(?:(?<=^yes)|(?<=^no)),", re.IGNORECASE)
_KEEPS_MEANING = NEGATIONS | HEDGES | {"positive", "other", "former", "high", "low", "left", "right", "+"}
_BESIDE_ABSENCE = frozenset(terms("history status value result data information is was staging to"))
_PARTLY_UNDERSTOOD = "only part of the cell is understood"
_PARTS_DIFFER = "its parts point to different values"


class Wording:
    def __init__(self, header: str, known: Vocabulary, flags: Flags, cohort: CohortSite) -> None:
        self._known, self._flags, self._cohort = known, flags, cohort
        self._header_terms = {*header_terms(header)}
        self._subject = {*self._header_terms, *header_terms(known.variable.name)}
        # A cell may repeat its header, as `ER positive` does under `ER`.
        repeated = {
            term
            for term in self._subject - _KEEPS_MEANING
            if term.isalpha() and not is_negated([term]) and term not in known.lexicon
        }
        self._optional = {**dict.fromkeys(() if known.is_histology else repeated, 1), **known.optional_terms}

    def read(self, text: str, *, respell: bool = True) -> Reading | None:
        found = self._whole(text)
        if found and found.is_safe:
            return self._beside_header(text, found)
        reread = self._in_pieces(text) or self._absent(text) or (self._respelled(text) if respell else None)
        return reread if reread and (reread.is_safe or not found) else found

    def _beside_header(self, text: str, found: Reading) -> Reading:
        """A lone word may lean on its header: `high` differentiation is a low grade."""
        said = terms(text)
        for term in sorted(self._header_terms) if len(said) == 1 and not self._known.live(text) else ():
            joined = self._known.lexicon.find((*said, term), {})
            if joined and joined.is_safe and joined.value != found.value and term not in self._known.lexicon:
                return joined.doubted("the header may change what it means")
        return found

    def _whole(self, text: str) -> Reading | None:
        known, found = self._known, terms(text)
        flag = self._flags.read(text)
        if flag and flag.basis == Basis.DOUBTFUL_HEADER:
            return flag
        named = None if plain_number(text) else known.lexicon.find(found, {}, self._cohort)
        exact = known.exact(text)
        if exact and (
            known.live(text) or not named or named.basis not in (Basis.SITE, Basis.UNCONFIRMED_SITE)
        ):
            return exact
        if settled := known.absent(text) or known.coded(text):
            return settled
        is_worded = named and (named.is_safe and len(text) > 5)
        if flag and flag.value and (flag.is_safe or not known.scale) and not is_worded:
            return flag
        if named and (named.is_safe or not known.scale):
            return named
        scaled = known.scale.read(text, self._optional) if known.scale else None
        return scaled or named or known.lexicon.find(found, self._optional, self._cohort) or flag

    def _in_pieces(self, text: str) -> Reading | None:
        """`1: Deceased`, `Hispanic (any race)` or `R0: No residual tumor`."""
        labelled = _CODE_AND_LABEL.fullmatch(text)
        if labelled and (found := self._whole(labelled[1])) and found.is_safe:
            return found
        pieces = [piece.strip(" ,;") for piece in _ASIDES.split(text) if piece.strip(" ,;")]
        if pieces in ([], [text]):
            return self._code_with_words(text)
        first, *others = map(self._whole, pieces)
        if not (first and first.value):
            later = next((other for other in others if other and other.value), None)
            return self._code_with_words(text) or (later and later.doubted(_PARTLY_UNDERSTOOD))
        if plain_number(pieces[0]) and not self._known.exact(pieces[0]):
            return first.doubted(_PARTLY_UNDERSTOOD)  # It may be the item's number in a list.
        narrower = self._known.lexicon.find(terms(" ".join((first.value, *pieces[1:]))), {}, self._cohort)
        if narrower and narrower.is_safe and {*terms(first.value)} < {*terms(narrower.value or "")}:
            return first._replace(value=narrower.value)  # As in `Adeno (mucinous)`.
        for piece, other in zip(pieces[1:], others, strict=True):
            agrees = other is not None and other.value == first.value
            names_code = self._known.scale and _CODE.search(piece)  # As in `G2 (focal G3)`.
            differs = other and (other.is_safe or names_code) and not agrees
            if other and other.value and differs and not self._known.absent(piece):
                return Reading(first.value, POSSIBLE, _PARTS_DIFFER, (other.value,))
            aside = terms(piece)
            denies = len(aside) <= 3 and is_negated(aside) and not is_negated(terms(pieces[0]))
            if HEDGES.intersection(aside) or (denies and not agrees):
                return first.doubted("the rest of the cell may qualify it")
            if not (agrees or self._adds_nothing(piece, first.value)):
                return first.doubted(_PARTLY_UNDERSTOOD)
        return first

    def _adds_nothing(self, piece: str, value: str) -> bool:
        """Whether each word is the header's, the value's own, or harmless."""
        known = {*self._subject, *self._optional, *terms(value), *self._known.words_of(value)}
        spare = (term for term in terms(piece) if term not in known)
        return all(role_phrases().get((term,)) == frozenset() for term in spare)

    def _code_with_words(self, text: str) -> Reading | None:
        """`G2 Moderately differentiated`."""
        spoken = text.replace(",", " ").split() if self._known.scale else []
        for cut in range(1, min(len(spoken), 8)):
            before, after = (self._whole(" ".join(half)) for half in (spoken[:cut], spoken[cut:]))
            if before and after and before.is_safe and after.is_safe:
                return before if before.value == after.value else before.doubted(_PARTS_DIFFER)
        return None

    def _absent(self, text: str) -> Reading | None:
        """`Smoking history not available`."""
        subject, marker = ending_in_absence(text)
        found = self._known.absent(marker) if marker else None
        if found and not set(terms(subject)) <= self._subject | _BESIDE_ABSENCE:
            names_a_value = self._known.lexicon.find(terms(subject), self._optional)
            return None if names_a_value else found.doubted(_PARTLY_UNDERSTOOD)
        return found

    def _respelled(self, text: str) -> Reading | None:
        if marker := misspelt_marker(text):
            absent = self._known.absent(marker)
            return absent and absent.doubted("seems a misspelling of a missing value")
        spelt, is_sure = self._known.similarity.respelled(terms(text))
        found = spelt != terms(text) and self._known.lexicon.find(
            terms(" ".join(spelt)), self._optional, self._cohort
        )
        if not found or not found.is_safe:
            return found or None
        return Reading(found.value, SAFE if is_sure else LIKELY, "seems a misspelling of it")
