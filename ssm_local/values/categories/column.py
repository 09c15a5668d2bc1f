"""Maps the cells of one column to one variable's permissible values."""

import re
from collections.abc import Iterator, Mapping

from ssm_local.cells.answers import truth
from ssm_local.cells.legends import legend
from ssm_local.cells.lists import splits
from ssm_local.cells.missing import absence
from ssm_local.cells.numbers import in_words, plain_code, plain_number
from ssm_local.core.status import Status
from ssm_local.core.text import fold, letters, words
from ssm_local.tables.table import Column
from ssm_local.values.categories.digits import Digits
from ssm_local.values.categories.flags import Flags, Header
from ssm_local.values.categories.terms import is_negated, terms
from ssm_local.values.categories.value_names import LIKELY, POSSIBLE, SAFE, Basis, CohortSite, Reading
from ssm_local.values.categories.variable_vocabulary import Vocabulary
from ssm_local.values.categories.wording import Wording
from ssm_local.values.value_map import CellMapping, Setting

_LONGEST_CELL = 300  # Characters. A longer cell goes to review.
_MOST_RANKED = 1000  # The commonest unsettled cells get candidates,
_MOST_EMBEDDED = 40  # and the encoder sees the commonest of those.
_MOST_CANDIDATES = 5
_SETTLED_BY = {Basis.UNCONFIRMED_SITE: Setting.SITE, Basis.SEVERAL: Setting.SEVERAL}
_LEAST_GUESS, _LEAST_OFFERED = 0.2, 0.1
_SECONDARY = re.compile(r"\bC7[789]", re.IGNORECASE)
_STRAY_INITIALS = 0.15  # The share of rows with unexplained initials that casts doubt on the others.


class CategoryColumn:
    def __init__(
        self, column: Column, counts: Mapping[str, int], known: Vocabulary, cohort: CohortSite, header: Header
    ) -> None:
        self._known, self._header = known, column.key.header[:_LONGEST_CELL]
        self._cells = sorted(filter(None, counts), key=lambda cell: (-counts[cell], cell))
        key = {plain_code(code): label for code, label in legend((column.key.header, *column.labels)).items()}
        listed = {plain_code(code): label for code, label in column.value_labels.items() if label != code}
        self._labels, self._second_labels = (
            key | listed,
            {code: key[code] for code in key.keys() & listed.keys()},
        )
        self._is_icd_10 = "icd10" in letters(" ".join((column.key.header, *column.labels[:1])))
        said = [self._label(cell) for cell in self._cells]
        self._is_flag = all(truth(cell) is not None or absence(cell) for cell in said)
        self._flags = flags = Flags(header, said, known)
        self._wording = Wording(self._header, known, flags, cohort)
        self._digits = Digits(self._header, counts, self._labels, known, flags)
        self._doubts_initials = self._has_stray_initials(counts)
        self._ranked = 0

    @property
    def is_one_of_several(self) -> bool:
        """After `mappings`: whether the column is a flag for one value, which others like it may join."""
        return self._flags.names_one_of_several

    def mappings(self) -> Iterator[CellMapping]:
        """One for each cell, commonest first, and one for each part of the cells that hold several values."""
        listed = set(self._cells)
        for cell in self._cells:
            found = self._find(cell)
            parts: list[str] = []
            if not (found and (found.is_safe or found.basis == Basis.UNCONFIRMED_SITE)):
                found, parts = self._as_list(cell) or (found, [])
            yield self._mapping(cell, found)
            for part in parts:
                if part not in listed:
                    listed.add(part)
                    yield self._mapping(part, self._find(part))

    def _label(self, cell: str) -> str:
        return self._labels.get(plain_code(cell), cell) if self._labels else cell

    def _has_stray_initials(self, counts: Mapping[str, int]) -> bool:
        """`M` is male beside `F`, but may be mujer beside `H`."""
        initials = [cell for cell in self._cells if _is_initial(self._label(cell))]
        meanings = {cell: self._wording.read(self._label(cell), respell=False) for cell in initials}
        stray = sum(counts[cell] for cell, found in meanings.items() if not (found and found.is_safe))
        return stray > _STRAY_INITIALS * sum(counts[cell] for cell in initials)

    def _find(self, cell: str) -> Reading | None:
        text = self._label(cell)
        if len(text) > _LONGEST_CELL:
            return self._known.exact(text)
        if text == cell and (number := plain_number(cell)):
            return self._digits.read(cell, number)
        if self._known.scale and fold(text) in in_words() and not self._known.live(text):
            text = cell = str(in_words()[fold(text)])
        found = self._wording.read(text, respell=self._ranked < _MOST_RANKED)
        if text != cell:
            return self._labelled(cell, found)
        if found and self._is_icd_10 and _SECONDARY.search(cell):
            return found.doubted("in ICD-10 it is the site of a metastasis")
        if found and self._doubts_initials and _is_initial(cell) and not self._known.live(cell):
            usual = self._known.seen_under(self._header, cell) or found.value
            return found._replace(value=usual).doubted("the column has initials that nothing explains")
        return found

    def _labelled(self, cell: str, found: Reading | None) -> Reading | None:
        code = plain_code(cell)
        if (second := self._second_labels.get(code)) and found:
            other = self._wording.read(second)
            if letters(second) != letters(self._labels[code]) and not (other and other.value == found.value):
                return found.doubted("the header's key and the file's label differ")
        if found and found.is_safe:
            return found._replace(reason="the file's label for it")
        # Such as `0 = Did not occur` and `1 = Did occur`.
        if self._labels.keys() == {"0", "1"} and self._flags.are_no_and_yes(
            self._labels["0"], self._labels["1"]
        ):
            return self._flags.meaning(code == "1", is_digit=True) or found
        return found

    def _as_list(self, cell: str) -> tuple[Reading, list[str]] | None:
        for parts in splits(cell) if len(cell) <= 10 * _LONGEST_CELL else ():
            meanings = [self._find(part) for part in parts]
            values = list(dict.fromkeys(found.value for found in meanings if found and found.value))
            if len(values) == 1 and all(found and found.value and found.is_safe for found in meanings):
                return Reading(values[0], SAFE, "its parts all mean the same"), []
            if values and (all(meanings) or re.search(r"[;|\n]", cell)):
                return Reading(
                    values[0], POSSIBLE, "holds several values", tuple(values[1:]), Basis.SEVERAL
                ), parts
        return None

    def _mapping(self, cell: str, found: Reading | None) -> CellMapping:
        if found and found.is_safe:
            status = Status.MATCHED if found.value else Status.NO_MATCH
            only = ((found.value, found.confidence),) if found.value else ()
            return CellMapping(cell, found.value, status, found.confidence, found.reason, only)
        ranked = self._rank(self._label(cell)[:_LONGEST_CELL])
        if not (found and found.value) and (guess := self._guess_from_header(cell)):
            found = guess
        if found is None and ranked and ranked[0][1] >= _LEAST_GUESS:
            found = Reading(ranked[0][0], ranked[0][1], "the most alike value")
        found = found or self._flags.otherwise() or Reading(None, 0.0, "no value is like it")
        scores = {value: found.confidence for value in (found.value, *found.others) if value}
        ceiling = found.confidence if found.value else LIKELY
        scores |= {value: min(score, ceiling) for value, score in ranked if value not in scores}
        candidates = tuple((value, round(score, 2)) for value, score in scores.items())[:_MOST_CANDIDATES]
        return CellMapping(
            cell,
            found.value,
            Status.REVIEW,
            round(found.confidence, 2),
            found.reason,
            candidates,
            waits_for=_SETTLED_BY.get(found.basis),
        )

    def _guess_from_header(self, cell: str) -> Reading | None:
        """In a flag, a yes may be the value that is most like the header, and a no the one that denies it."""
        if not self._is_flag or (is_yes := truth(self._label(cell))) is None:
            return None
        header = " ".join(words(self._header))
        ranked = self._rank(header if is_yes else f"no {header}")
        fitting = (
            pair for pair in ranked if pair[1] >= _LEAST_GUESS and is_negated(terms(pair[0])) != is_yes
        )
        return next(
            (Reading(value, score, "the value most like the header") for value, score in fitting), None
        )

    def _rank(self, text: str) -> list[tuple[str, float]]:
        # Codes that look alike mean different things, so on a scale only words are compared.
        has_words = re.search(r"[^\W\d_]{5}" if self._known.scale else r"[^\W\d_]", text)
        if self._ranked >= _MOST_RANKED or not has_words:
            return []
        self._ranked += 1
        ranked = self._known.similarity.rank(
            text, use_encoder=self._ranked <= _MOST_EMBEDDED and len(text) > 2
        )
        is_denied = is_negated(terms(text))
        return [
            (value, LIKELY * score)
            for value, score in ranked
            if not absence(value)
            and LIKELY * score >= _LEAST_OFFERED
            and (not is_denied or is_negated(terms(value)))
        ]


def _is_initial(text: str) -> bool:
    return len(text) == 1 and text.isascii() and text.isalpha()
