"""Turns a column's options into ranked candidates, a confidence, a status and a reason."""

import math
from collections.abc import Sequence
from dataclasses import replace

from ssm_local.core.status import Status
from ssm_local.matching.cautions import caution
from ssm_local.matching.index import NO_VARIABLE
from ssm_local.matching.result import Candidate, ColumnMatch
from ssm_local.matching.retrieve import Option, Retrieval
from ssm_local.tables.table import ColumnKey

MATCHED_FROM = 0.98  # Confidence.
NO_MATCH_FROM = 0.7  # The share of "no variable".
_NO_MATCH_ELSEWHERE_FROM = 0.8  # On a standard other than the GDC.
_TELLING_CONTEXT = 1.0
_SUREST = 1 - 1e-4


def decide(
    key: ColumnKey, retrieval: Retrieval, confidence_weights: Sequence[float], top_k: int
) -> ColumnMatch:
    options = ranked(retrieval)
    first = options[0]
    odds = sum(w * x for w, x in zip(confidence_weights, confidence_inputs(retrieval), strict=True))
    confidence = 1 / (1 + math.exp(-odds))
    no_match_from = NO_MATCH_FROM if retrieval.is_gdc else _NO_MATCH_ELSEWHERE_FROM
    if math.exp(retrieval.none.score) >= no_match_from and first.slot != retrieval.named:
        status = Status.NO_MATCH
    elif confidence >= MATCHED_FROM and not caution(retrieval, first.slot):
        status = Status.MATCHED
    else:
        status = Status.REVIEW
    # The named variable stays among the candidates, even in the last place.
    shown = options[:top_k]
    if top_k > 1:
        shown[-1] = next((option for option in options[top_k:] if option.slot == retrieval.named), shown[-1])
    return ColumnMatch(
        key,
        status,
        round(confidence, 3),
        tuple(Candidate(option.slot.target, round(math.exp(option.score), 4)) for option in shown),
        _reason(retrieval, options, status),
        retrieved=first.slot.target,
    )


def ranked(retrieval: Retrieval) -> list[Option]:
    """Best first, except that the variable named by the header leads unless the cells contradict it."""
    named = [option for option in retrieval.options if option.slot == retrieval.named]
    if not named or retrieval.contradicted:
        return list(retrieval.options)
    (leader,) = named
    rest = [option for option in retrieval.options if option is not leader]
    if rest and rest[0].slot.twin == leader.slot.twin and rest[0].score > leader.score:
        leader, rest[0] = replace(leader, score=rest[0].score), replace(rest[0], score=leader.score)
    return [leader, *rest]


def share_of_first(options: Sequence[Option]) -> float:
    """The first option's share together with its twins', which are equally good answers, less the context."""
    twins = (option for option in options if option.slot.twin == options[0].slot.twin)
    return sum(math.exp(option.score - option.context) for option in twins)


def confidence_inputs(retrieval: Retrieval) -> tuple[float, ...]:
    options = ranked(retrieval)
    share = min(max(share_of_first(options), 1 - _SUREST), _SUREST)
    return 1.0, math.log(share / (1 - share)), options[0].similarity


def _reason(retrieval: Retrieval, options: Sequence[Option], status: Status) -> str:
    first, none = options[0], retrieval.none
    if status == Status.NO_MATCH:
        known = none.like and (retrieval.is_gdc or none.like != NO_VARIABLE.header)
        return f"most like '{none.like}', which has no variable" if known else "like no variable"
    parts = []
    if first.slot == retrieval.named:
        parts.append("the header is its name")
    elif first.like:
        parts.append(f"like the known column '{first.like}'")
    if first.context > _TELLING_CONTEXT:
        parts.append("its table is like this node")
    if first.same_cde:
        parts.append("same caDSR id")
    if first.permissible:
        parts.append(f"{first.permissible:.0%} of the common cells are permissible values")
    if not retrieval.column_text.cells:
        parts.append("the column is empty")
    if retrieval.named and first.slot != retrieval.named:
        parts.append(f"the cells do not fit {retrieval.named.name}")
    if doubt := caution(retrieval, first.slot):
        parts.append(doubt)
    elif status == Status.REVIEW:
        rival = next((option for option in options if option.slot.twin != first.slot.twin), none)
        other = rival.slot.target if rival.slot.name == first.slot.name else rival.slot.name
        parts.append("perhaps no variable fits" if none.score >= rival.score else f"or {other}")
    return "; ".join(parts)
