"""Every name that a variable's permissible values go by."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from itertools import combinations
from typing import NamedTuple

from ssm_local.values.categories.terms import Terms, key, terms

# Confidences rank the kinds of evidence. They are set by hand, not fitted.
EXACT = 1.0
REWORDED = 0.98
SYNONYM = 0.96
SAFE = 0.9  # The least that is matched.
LIKELY = 0.7
POSSIBLE = 0.5

ILL_DEFINED_SITE = "C76"
_MOST_OPTIONAL_TERMS = 7
_SAYS_NOTHING = frozenset({"cancer", "tumor", "neoplasm", "malignancy", "malignant"})


class Basis(Enum):
    """What a reading rests on, where that changes what is done with it."""

    WORDS = auto()
    CORPUS = auto()
    SITE = auto()
    UNCONFIRMED_SITE = auto()
    DOUBTFUL_HEADER = auto()
    SEVERAL = auto()


class Reading(NamedTuple):
    value: str | None  # None, if safe, says that the cell has no value.
    confidence: float
    reason: str
    others: tuple[str, ...] = ()  # Values that fit as well.
    basis: Basis = Basis.WORDS

    @property
    def is_safe(self) -> bool:
        return self.confidence >= SAFE

    def doubted(self, reason: str, basis: Basis = Basis.WORDS) -> "Reading":
        return self._replace(confidence=min(self.confidence, LIKELY), reason=reason, basis=basis)


class ValueName(NamedTuple):
    text: str
    value: str | None  # None for a name that is known to mean something else.
    confidence: float
    reason: str
    sites: tuple[str, ...] = ()  # The name is a fragment that holds only in cohorts of these sites.
    basis: Basis = Basis.WORDS


class CohortSite(NamedTuple):
    """The cohort's primary site, such as C25."""

    code: str = ""
    confirmed: bool = False


_ANY_SITE = CohortSite()


class ValueNames:
    def __init__(self) -> None:
        self._entries: dict[Terms, list[ValueName]] = {}
        self._run_together: dict[str, list[ValueName]] = {}  # `RNAseq` is `RNA-Seq`.

    def __iter__(self) -> Iterator[tuple[Terms, ValueName]]:
        return ((name, entry) for name, entries in self._entries.items() for entry in entries)

    def __contains__(self, text: str) -> bool:
        return key(terms(text)) in self._entries

    def add(self, entry: ValueName) -> None:
        if found := terms(entry.text):
            self._entries.setdefault(key(found), []).append(entry)
            self._run_together.setdefault(_run_together(found), []).append(entry)

    def find(
        self, found: Terms, optional: Mapping[str, int], cohort: CohortSite = _ANY_SITE
    ) -> Reading | None:
        """The value that the terms name. `optional` has those that may be set aside, and what each costs."""
        droppable = [term for term in dict.fromkeys(found) if term in optional][:_MOST_OPTIONAL_TERMS]
        by_cost: defaultdict[int, list[ValueName]] = defaultdict(list)
        for count in range(len(droppable) + 1):
            for dropped in combinations(droppable, count):
                kept = key(term for term in found if term not in dropped)
                if kept in self._entries and not (dropped and _SAYS_NOTHING.issuperset(kept)):
                    by_cost[sum(optional[term] for term in dropped)] += self._entries[kept]
        entries = by_cost[min(by_cost)] if by_cost else self._run_together.get(_run_together(found), [])
        return _choose(entries, found, cohort)


def _run_together(found: Terms) -> str:
    """Numbers stay apart: `1-3` is not `13`."""
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(found))


def _choose(entries: Sequence[ValueName], found: Terms, cohort: CohortSite) -> Reading | None:
    fragments = [entry for entry in entries if entry.sites]
    whole = sorted((entry for entry in entries if not entry.sites), key=lambda entry: -entry.confidence)
    local = [entry for entry in fragments if cohort.code in entry.sites]
    if local and cohort.confirmed:
        return Reading(local[0].value, local[0].confidence, "follows from the cohort's site", (), Basis.SITE)
    if cohort.code:  # Outside its own sites, `head` is the head.
        fragments.sort(key=lambda entry: ILL_DEFINED_SITE not in entry.sites)
    values = tuple(dict.fromkeys(entry.value for entry in (*local, *whole, *fragments) if entry.value))
    if not values:
        return None
    if not whole or (len(values) > 1 and fragments and not cohort.confirmed):
        guess = Reading(values[0], LIKELY if local or len(values) == 1 else POSSIBLE, "", values[1:])
        if cohort.confirmed:
            return guess.doubted("is not a usual name in a cohort of this site")
        return guess.doubted("depends on the cohort's site", Basis.UNCONFIRMED_SITE)
    tied = [entry for entry in whole if entry.confidence == whole[0].confidence]
    # Between equals, the order of the words decides, or else a lesser name for one of them.
    seconded = {entry.value for entry in whole[len(tied) :]}
    tied = [e for e in tied if terms(e.text) == found] or [e for e in tied if e.value in seconded] or tied
    best = min(tied, key=lambda entry: len(entry.text))
    if any(entry.value != best.value and terms(entry.text) != terms(best.text) for entry in tied):
        return Reading(best.value or values[0], POSSIBLE, "fits more than one value", values)
    return Reading(best.value, best.confidence, best.reason, (), best.basis) if best.value else None
