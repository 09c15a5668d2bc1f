"""Maps the cells of one column to one variable's permissible values."""

import re
from collections.abc import Iterator, Mapping

from ssm_local.core.status import Status
from ssm_local.core.text import fold
from ssm_local.tables.cells import parse_number
from ssm_local.tables.table import Column
from ssm_local.values.absence import absence
from ssm_local.values.flags import MAY_BE_REVERSED, Flags, legend
from ssm_local.values.knowledge import Knowledge
from ssm_local.values.lexicon import LIKELY, NEEDS_SITE, POSSIBLE, SAFE, Cohort, Finding
from ssm_local.values.scales import interval_holding
from ssm_local.values.several import splits
from ssm_local.values.terms import HEDGES, NEGATIONS, header_terms, is_negated, terms
from ssm_local.values.value_map import CellMapping

_LONGEST_CELL = 300  # Characters that are read; a longer cell goes to review.
_MOST_RANKED = 1000  # The commonest unsettled cells get candidates,
_MOST_EMBEDDED = 40  # and the encoder sees the commonest of those.
_MOST_CANDIDATES = 5
_LEAST_GUESS = 0.12
_STRAY_SHARE = 0.05  # Of a column's rows, that may be off its scale without casting doubt on the rest.
_CODE_AND_LABEL = re.compile(r"\(?\d{1,2}\s*(?:[=:),_-]|\.(?!\d)|\s)\s*\(?([^\W\d].*?)\)?")
_ASIDES = re.compile(r"[():\[\]]|\s[-–]\s|(?:(?<=^yes)|(?<=^no)),", re.IGNORECASE)
_KEEPS_MEANING = NEGATIONS | HEDGES | {"positive", "other", "former", "high", "low", "left", "right", "+"}


class CategoryColumn:
    def __init__(
        self, column: Column, counts: Mapping[str, int], knowledge: Knowledge, cohort: Cohort
    ) -> None:
        self._known, self._cohort = knowledge, cohort
        self._header = column.key.header
        self._cells = sorted(filter(None, counts), key=lambda cell: (-counts[cell], cell))
        names = (self._header, *column.labels)
        self._labels = {**legend(names), **column.value_labels}
        said = [self._labels.get(cell, cell) for cell in self._cells]
        self._flags = Flags(names, said, knowledge.variable.name, knowledge.values, knowledge.lexicon)
        spoken = {*header_terms(self._header), *header_terms(knowledge.variable.name)}
        self._optional = knowledge.optional_terms | {
            t for t in spoken - _KEEPS_MEANING if not t[0].isdigit() and not is_negated([t])
        }
        self._numbers = {cell: n for cell in self._cells if (n := _number(cell)) is not None}
        self._rows_of_number = {cell: counts[cell] for cell in self._numbers}
        self._digits_doubt = self._doubt_about_digits()
        initials = [cell for cell in said if len(cell) == 1 and cell.isascii() and cell.isalpha()]
        self._initials_in_doubt = any(
            not (found := self._settle(cell)) or not found.is_safe
            for cell in initials
            if cell.lower() not in "uoax"
        )
        self._ranked = 0

    def mappings(self) -> Iterator[CellMapping]:
        """One for each cell, commonest first, and one for each part of the cells that hold several values."""
        listed = set(self._cells)
        for cell in self._cells:
            found = self._find(cell)
            parts: list[str] = []
            if not (found and (found.is_safe or found.reason == NEEDS_SITE)):
                found, parts = self._as_list(cell) or (found, [])
            yield self._mapping(cell, found)
            for part in parts:
                if part not in listed:
                    listed.add(part)
                    yield self._mapping(part, self._find(part))

    def _mapping(self, cell: str, found: Finding | None) -> CellMapping:
        if found and found.is_safe:
            status = Status.MATCHED if found.value else Status.NO_MATCH
            sure = ((found.value, found.confidence),) if found.value else ()
            return CellMapping(cell, found.value, status, found.confidence, found.reason, sure)
        ranked = self._rank(self._label(cell)[:_LONGEST_CELL])
        if found is None and ranked and ranked[0][1] >= _LEAST_GUESS:
            found = Finding(ranked[0][0], ranked[0][1], "the most alike value")
        found = found or Finding(None, 0.0, "no value is like it")
        scores = {value: found.confidence for value in (found.value, *found.others) if value}
        ceiling = found.confidence if found.value else LIKELY
        scores |= {value: min(score, ceiling) for value, score in ranked if value not in scores}
        candidates = tuple((value, round(score, 2)) for value, score in scores.items())[:_MOST_CANDIDATES]
        return CellMapping(
            cell, found.value, Status.REVIEW, round(found.confidence, 2), found.reason, candidates
        )

    def _rank(self, text: str) -> list[tuple[str, float]]:
        if self._ranked >= _MOST_RANKED or not any(map(str.isalpha, text)):
            return []
        self._ranked += 1
        ranked = self._known.similarity.rank(
            text, use_encoder=self._ranked <= _MOST_EMBEDDED and len(text) > 2
        )
        return [(value, LIKELY * score) for value, score in ranked if not absence(value)]

    def _label(self, cell: str) -> str:
        number = self._numbers.get(cell)
        return self._labels.get(cell) or (number is not None and self._labels.get(f"{number:g}")) or cell

    def _find(self, cell: str) -> Finding | None:
        text = self._label(cell)
        if len(text) > _LONGEST_CELL:
            return self._known.exact(text)
        if text != cell:
            found = self._settle(text) or self._with_asides(text)
            return found and found._replace(reason=f"the file's label for it: {found.reason}")
        if (number := _number(cell)) is not None:
            return self._known.coded(cell) or self._code(cell, number)
        found = self._settle(cell)
        if found and len(cell) == 1 and self._initials_in_doubt and not self._known.live(cell):
            usual = self._known.seen_under(self._header, cell) or found.value
            return found._replace(value=usual).doubted("the column has initials that nothing explains")
        if found and found.is_safe:
            return found
        reread = self._with_asides(cell) or self._respelled(cell)
        return reread if reread and (reread.is_safe or not found) else found

    def _settle(self, text: str) -> Finding | None:
        """By the first rule that applies to the whole text."""
        known, found = self._known, terms(text)
        flag = self._flags.read(text)
        if flag and flag.reason == MAY_BE_REVERSED:
            return flag
        named = known.lexicon.find(found, (), self._cohort) if _number(text) is None else None
        exact = known.exact(text)
        if exact and not (named and known.uses_site and named.value != exact.value and not named.is_safe):
            return exact
        if settled := known.absent(text) or known.coded(text):
            return settled
        if flag and (flag.is_safe or not known.scale) and not (named and named.is_safe and len(text) > 5):
            return flag
        if named and (named.is_safe or not known.scale):
            return named
        scaled = known.scale.read(text, self._optional) if known.scale else None
        return scaled or named or known.lexicon.find(found, self._optional, self._cohort) or flag

    def _with_asides(self, text: str) -> Finding | None:
        """`1: Deceased`, `Hispanic (any race)` or `R0: No residual tumor`."""
        labelled = _CODE_AND_LABEL.fullmatch(text)
        if labelled and (found := self._settle(labelled[1])) and found.is_safe:
            return found
        pieces = [piece.strip(" ,;") for piece in _ASIDES.split(text) if piece.strip(" ,;")]
        if len(pieces) < 2 and not (pieces and pieces[0] != text):
            return self._around_code(text)
        first, *others = findings = [self._settle(piece) for piece in pieces]
        if not (first and first.value):
            found = self._around_code(text) or next(
                (other for other in others if other and other.value), None
            )
            return found and (
                found if self._known.scale else found.doubted("only part of the cell is understood")
            )
        if _number(pieces[0]) is not None and not self._known.scale:
            return first.doubted("only part of the cell is understood")
        for piece, other in zip(pieces[1:], others, strict=True):
            aside = terms(piece)
            denies = len(aside) <= 3 and is_negated(aside) and not is_negated(terms(pieces[0]))
            if other and other.value and other.is_safe and other.value != first.value and not absence(piece):
                values = tuple(finding.value for finding in findings[1:] if finding and finding.value)
                return Finding(first.value, POSSIBLE, "its parts point to different values", values)
            if HEDGES.intersection(aside) or (denies and not (other and other.value == first.value)):
                return first.doubted("the rest of the cell may qualify it")
        return first

    def _around_code(self, text: str) -> Finding | None:
        """`G2 Moderately differentiated`: a code, with words that say the same."""
        scale, spoken = self._known.scale, text.replace(",", " ").split()
        for cut in range(1, min(len(spoken), 8)) if scale else ():
            halves = [self._settle(" ".join(half)) for half in (spoken[:cut], spoken[cut:])]
            if halves[0] and halves[1] and all(half and half.is_safe for half in halves):
                return (
                    halves[0]
                    if halves[0].value == halves[1].value
                    else halves[0].doubted("its parts point to different values")
                )
        return None

    def _respelled(self, text: str) -> Finding | None:
        if self._ranked >= _MOST_RANKED:
            return None
        respelled = terms(" ".join(self._known.similarity.respelled(terms(text))))
        found = respelled != terms(text) and self._known.lexicon.find(respelled, self._optional, self._cohort)
        return (
            found._replace(confidence=min(found.confidence, SAFE), reason="a misspelling of it")
            if found
            else None
        )

    def _as_list(self, cell: str) -> tuple[Finding, list[str]] | None:
        for parts in splits(cell) if len(cell) <= 10 * _LONGEST_CELL else ():
            findings = [self._find(part) for part in parts]
            values = list(dict.fromkeys(found.value for found in findings if found and found.value))
            if len(values) == 1 and all(found and found.value and found.is_safe for found in findings):
                return Finding(values[0], SAFE, "its parts all mean the same"), []
            if values and (all(findings) or re.search(r"[;|\n]", cell)):
                reason = "holds several values"
                return Finding(values[0], POSSIBLE, reason, tuple(values[1:])), parts
        return None

    def _code(self, cell: str, number: float) -> Finding | None:
        """A bare number is safe only as a step of a scale, or as 0 or 1 under a header that explains it."""
        known = self._known
        found = known.exact(cell) or known.exact(f"{number:g}")
        found = found or (known.scale.read(f"{number:g}") if known.scale and number >= 0 else None)
        if found:
            return found.doubted(self._digits_doubt) if self._digits_doubt else found
        if held := interval_holding(number, known.values):
            return held
        is_flag = number in (0, 1) and all(n in (0, 1) or _is_filler(n) for n in self._numbers.values())
        flag = self._flags.meaning(number == 1, is_digit=True) if is_flag else None
        if flag and (self._labels.keys() & {"0", "2"}):
            return flag.doubted("the file labels other codes, but not this one")
        if flag and flag.is_safe:
            return flag
        unexplained = "a code that nothing explains"
        if retired := known.retired(f"{number:g}"):
            return retired if 0 not in self._numbers.values() else flag or Finding(None, 0, unexplained)
        usual = known.seen_under(self._header, f"{number:g}")
        usual = usual or (known.live("Unknown") if _is_filler(number) else None)
        return flag or Finding(usual, POSSIBLE if usual else 0, unexplained)

    def _doubt_about_digits(self) -> str:
        """Why a column of bare numbers may be codes of its own, rather than the steps of the scale."""
        scale = self._known.scale
        numbers = {
            cell: n for cell, n in self._numbers.items() if not _is_filler(n) and self._label(cell) == cell
        }
        if not scale or not numbers:
            return ""
        stray = sum(
            self._rows_of_number[cell] for cell, n in numbers.items() if n < 0 or not scale.read(f"{n:g}")
        )
        if stray > _STRAY_SHARE * sum(self._rows_of_number.values()):
            return "the column has other numbers that are off the scale"
        steps = set(numbers.values())
        if scale.axis in ("n", "m", "r") and 0 not in steps and len(numbers) == len(self._cells):
            return "with no 0 in the column, the numbers may be codes"
        is_flag = self._known.live("0") is None and scale.axis not in ("m", "r") and steps == {0, 1}
        if is_flag and (scale.axis != "n" or "pos" in fold(self._header)):
            return "0 and 1 alone may mean no and yes"
        return ""


def _number(cell: str) -> float | None:
    return parse_number(cell) if len(cell) < 12 else None


def _is_filler(number: float) -> bool:
    """Numbers that commonly stand for a missing value."""
    return number in (8, 9, 88, 98, 99, 999) or number < 0
