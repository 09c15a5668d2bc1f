"""What a column's header means for a variable that it is known to feed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from ssm_local.cells.legends import split_legend
from ssm_local.cells.units import TIMES
from ssm_local.core.text import letters
from ssm_local.matching.column_text import ColumnText, described_variable, plain_header, plain_prose
from ssm_local.matching.index import Index
from ssm_local.matching.retrieve import Retriever
from ssm_local.meaning.accounting import Sense, asks_whether_known, vocabulary_of
from ssm_local.meaning.concepts import Concept
from ssm_local.meaning.header_words import NEGATION, phrases_in, pieces, role_names, roles_in
from ssm_local.meaning.implications import Implications
from ssm_local.standards.standard import Standard, Variable
from ssm_local.tables.table import Column

_NOT_SO = frozenset({"scope.planned", "scope.predicted", "form.missing"})
_ONE_CAUSE = "scope.cause"
_PARTS = frozenset({"scope.local", "scope.regional", "scope.distant", "scope.left", "scope.right"})
_MINUS = re.compile(r"[(（][-−][)）]|[a-z]-$", re.IGNORECASE)
_BOTH_WAYS = re.compile(
    r"(?i)\bor not\b|\bpos(itive)?\W+(or )?neg(ative)?\b|\b(yes|si|oui|ja)\W+(or )?(non?|nein)\b"
)
_FAINTEST_CONCEPT = 0.02
_CHANGES_SCALE = frozenset({"form.change", "form.ratio", "form.log", "form.score", "form.group"})


class Direction(NamedTuple):
    """Which way a flag points."""

    is_reversed: bool = False
    doubt: str = ""
    is_of_one_cause: bool = False  # Then a no does not rule out another cause.
    narrowed_by: str = ""  # A span of time or a part, beyond which a no says nothing.


@dataclass(frozen=True)
class Meanings:
    standard: Standard
    index: Index
    catalogue: Retriever

    @cached_property
    def implications(self) -> Implications:
        return Implications(self.standard, self.index.phrases_of)

    def named_value(self, column: Column, variable: Variable) -> str:
        """The variable's value that the header names, as `糖尿病` does a comorbidity."""
        return self.implications(column, variable).implied.get(variable.id, "")

    def direction(self, column: Column, variable: Variable, named: Sequence[str] = ()) -> Direction:
        """A yes is the variable's yes only if every word is known to point that way.

        `named` has the names of the value that the header names, if it does.
        """
        names = [
            _BOTH_WAYS.sub(" ", split_legend(text)[1]) for text in (column.key.header, *column.labels[:1])
        ]
        spelt, known = set(map(letters, names)), list(self._concepts(variable))
        own = " ".join((variable.name, variable.label, *named))
        said, ours = roles_in(" ".join(names)), roles_in(own)
        same = [concept for place, concept in known if not spelt.isdisjoint(self._headers(place))]
        if not named and any(not spelt.isdisjoint(map(letters, concept.opposite)) for concept in same):
            return Direction(True, "the header may reverse it")
        if (NEGATION in said) != (NEGATION in ours) or any(map(_MINUS.search, names)):
            return Direction(True, "the header may reverse it")
        if said & _NOT_SO - ours or asks_whether_known(names, own):
            return Direction(doubt="the header may not say that it happened")
        words = {
            *vocabulary_of([own, variable.description, *variable.aliases]),
            *self.implications(column, variable).words,
        }
        words.update(*(self.catalogue.index.vocabulary.at(place).split() for place, _ in known))
        sense = Sense(frozenset(words), frozenset(role_names()), True, self.catalogue.index.words_in_full)
        unknown = [
            [each.word for each in sense.left_over(name) if len(each.word) > 2 or not each.word.isascii()]
            for name in names
        ]
        if all(unknown):
            return Direction(doubt=f"nothing says which way '{unknown[-1][0]}' points")
        causes = [said - ours, *(roles_in(f"{concept.name} {concept.definition}") - ours for concept in same)]
        is_exact = any(concept.route and not concept.route.is_loose for concept in same)
        return Direction(
            is_of_one_cause=any(_ONE_CAUSE in roles for roles in causes),
            narrowed_by="" if named or is_exact else _narrowing(" ".join(names), own),
        )

    def concepts_measured(self, column: Column, variable: Variable) -> Iterator[Concept]:
        """The concepts that a numeric variable is, the likeliest first. Only they can convert its units."""
        if self.index.is_catalogue:
            yield from (
                concept
                for _, concept in self._concepts(variable)
                if concept.route and not (concept.route.implied or concept.route.is_loose)
            )
            return
        catalogue = self.catalogue.index
        sides = (
            (described_variable(variable), (variable.name, variable.label, variable.description)),
            (
                ColumnText(plain_header(column.key.header), (), tuple(map(plain_prose, column.labels))),
                (column.key.header, *column.labels[:1]),
            ),
        )
        for text, names in sides:
            (shares,) = self.catalogue.shares([text])
            for place in (
                int(key) for key, share in shares.items() if key.isdigit() and share > _FAINTEST_CONCEPT
            ):
                sense = Sense(
                    frozenset(catalogue.vocabulary.at(place).split()),
                    frozenset(role_names()) - _CHANGES_SCALE,
                    takes_units=True,
                )
                # Every word must be the concept's: a wrong one would convert by a wrong factor.
                if any(_names_only(sense, name) for name in names) and (concept := catalogue.concept(place)):
                    yield concept

    def _concepts(self, variable: Variable) -> Iterator[tuple[int, Concept]]:
        """Those that lead to a GDC variable, or that another standard's is, with their places."""
        catalogue = self.catalogue.index
        slot = self._slots.get(self.standard.matchable.get(self.standard.key(variable), variable).id)
        if slot is None:
            return
        if self.index.is_catalogue:
            places = np.flatnonzero(self.index.class_slots == slot)[1:].tolist()
        else:
            places = [place for place in [int(self.index.recognized_as[slot])] if place >= 0]
        yield from ((place, concept) for place in places if (concept := catalogue.concept(place)))

    def _headers(self, place: int) -> set[str]:
        index = self.catalogue.index
        start = index.starts[place]
        return {letters(index.headers.at(entry)) for entry in range(start, start + index.entry_counts[place])}

    @cached_property
    def _slots(self) -> dict[str, int]:
        return {slot.target: place for place, slot in enumerate(self.index.slots)}


def _narrowing(name: str, own: str) -> str:
    """Such as `30 days` or `local`, unless the variable says the same."""
    said, ours = pieces(name), pieces(own)
    spans = (
        f"{n} {u}"
        for n, u in pairwise(said)
        if n.isdigit() and n not in ours and u.removesuffix("s") in TIMES
    )
    parts = (" ".join(said[p.start : p.stop]) for p in phrases_in(said) if p.roles & _PARTS - roles_in(own))
    return next(chain(spans, parts), "")


def _names_only(sense: Sense, name: str) -> bool:
    """Whether the name has a word of the sense's own, and nothing left over."""
    return not sense.left_over(name) and bool(replace(sense, words=frozenset()).left_over(name))
