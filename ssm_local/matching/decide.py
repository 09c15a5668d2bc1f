"""Turns a column's options into ranked candidates, a confidence, a status and a reason."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ssm_local.core.status import Status
from ssm_local.matching.calibration import OTHER_WEIGHTS
from ssm_local.matching.column_text import ColumnText
from ssm_local.matching.doubts import Doubts
from ssm_local.matching.meanings import Meanings
from ssm_local.matching.result import Candidate, ColumnMatch
from ssm_local.matching.retrieve import Option, Retrieval, Retriever
from ssm_local.meaning.concepts import Concept
from ssm_local.standards.standard import Standard
from ssm_local.tables.table import ColumnKey

_TELLING_CONTEXT = 1.0
_TRACE_OF_CONCEPT = 0.002
_UNLIKE = 0.45  # A cosine.
_SUREST = 1 - 1e-4


@dataclass(frozen=True)
class Matcher:
    """The whole first stage, for one standard."""

    standard: Standard
    retriever: Retriever

    @cached_property
    def meanings(self) -> Meanings:
        return Meanings(self.standard, self.retriever.index, self.retriever.catalogue or self.retriever)

    @cached_property
    def doubts(self) -> Doubts:
        return Doubts(
            self.standard, self.retriever.index, self.meanings.catalogue.index, self.meanings.implications
        )

    def __call__(self, column_texts: Sequence[ColumnText], top_k: int = 10) -> list[ColumnMatch]:
        found = self.retriever(column_texts)
        return [self.decide(ColumnKey(retrieval.column_text.header), retrieval, top_k) for retrieval in found]

    def decide(self, key: ColumnKey, retrieval: Retrieval, top_k: int) -> ColumnMatch:
        calibration, options = self.retriever.calibration, ranked(retrieval)
        first, doubt = options[0], ""
        odds = sum(w * x for w, x in zip(calibration.confidence, confidence_inputs(retrieval), strict=True))
        confidence = 1 / (1 + math.exp(-odds))
        has_none = math.exp(retrieval.none.score) >= calibration.no_match_from or self._has_no_place(
            retrieval
        )
        if has_none and first.slot != retrieval.named:
            status, reason = Status.NO_MATCH, self._why_none(retrieval)
        else:
            doubt = self.doubts(retrieval, first)
            status = Status.MATCHED if confidence >= calibration.matched_from and not doubt else Status.REVIEW
            reason = self._why(
                retrieval, options, doubt or (_rival(retrieval, options) if status == Status.REVIEW else "")
            )
        # The named variable stays among the candidates, even in the last place.
        shown = options[:top_k]
        if top_k > 1:
            shown[-1] = next(
                (option for option in options[top_k:] if option.slot == retrieval.named), shown[-1]
            )
        return ColumnMatch(
            key,
            status,
            round(confidence, 3),
            tuple(Candidate(option.slot.target, round(math.exp(option.score), 4)) for option in shown),
            reason,
            retrieved=first.slot.target,
            concept=concept.definition if (concept := self.concept_of(retrieval, status)) else "",
        )

    def _has_no_place(self, retrieval: Retrieval) -> bool:
        """Whether the column is a known concept that no variable is, or resembles."""
        index = self.retriever.index
        if self._unlisted_test(retrieval):
            return True
        if retrieval.concept is None or index.weighed_as != OTHER_WEIGHTS:
            return False
        shares = index.recognized.dot({str(retrieval.concept): 1}, len(index.starts))
        return bool(shares.max() < _TRACE_OF_CONCEPT and retrieval.options[0].similarity < _UNLIKE)

    def _unlisted_test(self, retrieval: Retrieval) -> Concept | None:
        """A test that the header names and the standard does not list, so that no record can hold it."""
        is_result = retrieval.options[0].slot.target == self.standard.roles.test_value
        if not (is_result and self.retriever.index.is_catalogue):
            return None
        return self.doubts.concept_so_called(retrieval.column_text)

    def concept_of(self, retrieval: Retrieval, status: Status) -> Concept | None:
        """What the column holds, if that is clear."""
        index = self.retriever.index
        if test := self._unlisted_test(retrieval):
            return test
        if index.is_catalogue:
            return index.concept(
                (retrieval.none if status == Status.NO_MATCH else ranked(retrieval)[0]).place
            )
        return None if retrieval.concept is None else self.doubts.catalogue.concept(retrieval.concept)

    def _like(self, option: Option) -> str:
        return self.retriever.index.headers.at(option.like) if option.like >= 0 else ""

    def _why_none(self, retrieval: Retrieval) -> str:
        if concept := self.concept_of(retrieval, Status.NO_MATCH):
            return f"it seems to be '{concept.name}', which has no variable"
        like = self._like(retrieval.none)
        return f"most like '{like}', which has no variable" if like else "like no variable"

    def _why(self, retrieval: Retrieval, options: Sequence[Option], doubt: str) -> str:
        first, parts = options[0], []
        if first.slot == retrieval.named:
            parts.append("the header is its name")
        elif like := self._like(first):
            parts.append(f"like the known column '{like}'")
        if first.context > _TELLING_CONTEXT:
            parts.append("the rest of its table points to it")
        if first.slot.cde_id and first.slot.cde_id == retrieval.column_text.cde_id:
            parts.append("same caDSR id")
        if first.permissible:
            parts.append(f"{first.permissible:.0%} of the common cells are permissible values")
        if not retrieval.column_text.cells:
            parts.append("the column is empty")
        if retrieval.named and first.slot != retrieval.named:
            parts.append(f"the cells do not fit {retrieval.named.name}")
        return "; ".join(filter(None, (*parts, doubt)))


def ranked(retrieval: Retrieval) -> list[Option]:
    """Best first, except that the variable named by the header leads unless the cells contradict it."""
    named = [option for option in retrieval.options if option.slot == retrieval.named]
    if not named or retrieval.contradicted:
        return list(retrieval.options)
    (leader,) = named
    rest = [option for option in retrieval.options if option is not leader]
    if rest and rest[0].slot.twin == leader.slot.twin and rest[0].score > leader.score:
        leader, rest[0] = leader._replace(score=rest[0].score), rest[0]._replace(score=leader.score)
    return [leader, *rest]


def confidence_inputs(retrieval: Retrieval) -> tuple[float, ...]:
    options = ranked(retrieval)
    first = options[0]
    # Twins are equally good answers.
    share = sum(math.exp(option.score) for option in options if option.slot.twin == first.slot.twin)
    share = min(max(share, 1 - _SUREST), _SUREST)
    return 1.0, math.log(share / (1 - share)), first.similarity, first.spelling


def _rival(retrieval: Retrieval, options: Sequence[Option]) -> str:
    first, none = options[0], retrieval.none
    rival = next((option for option in options if option.slot.twin != first.slot.twin), none)
    other = rival.slot.target if rival.slot.name == first.slot.name else rival.slot.name
    return "perhaps no variable fits" if none.score >= rival.score else f"or {other}"
