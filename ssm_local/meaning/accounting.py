"""Accounts for every word, sign and number of a header, and says what is left over.

A word with a role must have one that the variable allows. Any other must be one that people use for the
variable, a unit, part of a key to the codes, or harmless.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice, pairwise, takewhile
from typing import NamedTuple

from ssm_local.cells import units
from ssm_local.cells.legends import split_legend
from ssm_local.cells.lexicon import spellings
from ssm_local.cells.stated_units import compound_units
from ssm_local.meaning.header_words import (
    Phrase,
    Pieces,
    longest_phrases,
    phrases_in,
    pieces,
    role_phrases,
    roles_in,
    segments,
)

# These say what kind of thing a column is, which its cells tell too. Other roles change what it is about.
_OF_KIND = ("aspect", "identifier", "unit")
_ALWAYS = frozenset({"aspect.flag", "aspect.result", "aspect.type", "when.baseline"})
_LATER = frozenset({"when.after", "when.recurrence", "when.last", "when.death"})
_COMPARES = frozenset("<>≤≥")
_ROLE_IN_WORDS = {
    "whose": "may be about another person",
    "when": "may be about another time",
    "scope": "may narrow or change what is meant",
    "form": "may be worked out from it",
    "negation": "may reverse it",
    "origin": "may count from another event",
}
_SHORTEST_PREFIX = 3
_SHORTEST_STEM, _LONGEST_ENDING = 5, 2
_AFFIX_FROM = 4  # Headers.


class Leftover(NamedTuple):
    word: str
    role: str = ""

    def __str__(self) -> str:
        return f"'{self.word}' {_ROLE_IN_WORDS.get(self.role.partition('.')[0], 'is not accounted for')}"


def qualifiers(roles: Iterable[str]) -> frozenset[str]:
    """The roles that change what a column is about."""
    return frozenset(role for role in roles if not role.startswith(_OF_KIND))


def allowed_roles(own: Iterable[str], usual: Iterable[str] = ()) -> frozenset[str]:
    """From the roles of a variable's own name and meaning, and those that its known headers often have."""
    own = frozenset(own)
    return own | frozenset(usual) | (_ALWAYS - {"when.baseline"} if own & _LATER else _ALWAYS)


def vocabulary_of(wordings: Iterable[str], *, with_roles: bool = False) -> list[str]:
    """Their words. A number, a sign or a lone character counts only beside its neighbour.

    So does a word with a role, if the wordings are trusted `with_roles`, as `regional` is beside `nodes`.
    """
    found, roles = set(), role_phrases()
    for wording in set(wordings):
        said = pieces(split_legend(wording)[1])
        found |= {piece for piece in said if _is_word(piece) or len(said) == 1}
        found |= {
            f"{one}|{other}" for one, other in pairwise(said) if not (_is_word(one) and _is_word(other))
        }
        for phrase in phrases_in(said) if with_roles else ():
            if qualifiers(phrase.roles):
                found.update(_in_context(said, phrase, roles))
    return sorted(found)


def _in_context(said: Pieces, phrase: Phrase, roles: Container[Pieces]) -> Iterator[str]:
    """The phrase with each neighbour that has no role itself."""
    for start, stop, other in (
        (phrase.start - 1, phrase.stop, phrase.start - 1),
        (phrase.start, phrase.stop + 1, phrase.stop),
    ):
        if 0 <= other < len(said) and (said[other],) not in roles:
            yield "+".join(said[start:stop]) + "|"


def asks_whether_known(names: Iterable[str], own: str) -> str:
    """The word by which a flag may say only that something was looked for, as in `Invasion assessed`."""
    asking = {pieces(word) for word in spellings("looked_for")}
    found, ours = (
        [" ".join(said[a:b]) for a, b in longest_phrases(said, asking)]
        for said in (pieces(" ".join(names)), pieces(own))
    )
    return "" if ours else next(iter(found), "")


def repeated_affixes(headers: Sequence[str]) -> frozenset[str]:
    """The words with no role that most of a table's headers begin or end with, such as a study's name."""
    ends = Counter(word for said in map(pieces, headers) if len(said) > 1 for word in {said[0], said[-1]})
    least = max(_AFFIX_FROM, len(headers) / 3)
    return frozenset(
        word for word, count in ends.items() if count >= least and not qualifiers(roles_in(word))
    )


@dataclass(frozen=True)
class Sense:
    """What a header may say and still mean one variable."""

    words: frozenset[str]  # As `vocabulary_of` gives them.
    roles: frozenset[str]
    takes_units: bool = False
    in_full: frozenset[str] = frozenset()  # Words that are no form of any other.

    def left_over(self, name: str) -> list[Leftover]:
        """Those with a role first."""
        said = pieces(compound_units(split_legend(name)[1])[1] if self.takes_units else split_legend(name)[1])
        phrases = phrases_in(said)
        found = [
            leftover
            for phrase in phrases
            if self.words.isdisjoint(_in_context(said, phrase, role_phrases()))
            and (leftover := self._clash(said[phrase.start : phrase.stop], phrase.roles))
        ]
        taken = {place for phrase in phrases for place in range(phrase.start, phrase.stop)}
        for place in sorted(set(range(len(said))) - taken):
            found += self._unknown(said, place)
        return sorted(
            _joined(found), key=lambda leftover: not qualifiers([leftover.role] if leftover.role else [])
        )

    def _clash(self, phrase: Pieces, roles: frozenset[str]) -> Leftover | None:
        word = " ".join(phrase) if _is_word(phrase[0]) else "".join(phrase)
        if "identifier" in roles & self.roles or (self.takes_units and word in units.SPELT_OUT):
            return None
        if clashing := qualifiers(roles) - self.roles:
            return Leftover(word, min(clashing))
        is_known = (
            not roles
            or qualifiers(roles)
            or roles & self.roles
            or self.words.issuperset(vocabulary_of([word]))
        )
        return None if is_known else Leftover(word)

    def _unknown(self, said: Pieces, place: int) -> list[Leftover]:
        piece = said[place]
        beside = said[max(0, place - 1) : place + 2]
        pairs = ("|".join(pair) for pair in (*pairwise(beside), *pairwise(beside[::-1])))  # `T_p` is `pT`.
        is_unit = self.takes_units and (
            piece in units.SPELT_OUT or (piece in units.LAST_WORD_ONLY and place == len(said) - 1)
        )
        if piece in _COMPARES:
            return [Leftover(piece, "form.group")]
        if is_unit or self._knows(piece) or (not _is_word(piece) and not self.words.isdisjoint(pairs)):
            return []
        if any("".join(pair) in self.words for pair in pairwise(beside)):
            return []
        roles = role_phrases()
        parts = segments(piece, lambda part: (part,) in roles or self._knows(part, is_part=True))
        # At either end, `in` and `los` are no harmless words: they reverse the rest.
        ends = [
            part
            for part in (*parts[:1], *parts[-1:])
            if len(part) <= _SHORTEST_PREFIX and part not in ("is", *spellings("patient"))
        ]
        is_reversed = any(roles.get((part,)) == frozenset() for part in ends)
        if not parts or is_reversed or sum(len(part) < _SHORTEST_PREFIX for part in parts) > 1:
            return [Leftover(piece)]
        clashes = (self._clash((part,), roles[part,]) for part in parts if (part,) in roles)
        return [Leftover(piece, clash.role) for clash in clashes if clash][:1]

    def _knows(self, word: str, *, is_part: bool = False) -> bool:
        """As it is, clipped, or with another ending."""
        if word in self.words or (is_part and self.takes_units and word in units.SPELT_OUT):
            return True
        if word.removesuffix("s") in self.words or f"{word}s" in self.words:
            return len(word) > _SHORTEST_PREFIX
        is_own_word = len(word) >= _SHORTEST_STEM and not self.in_full.isdisjoint(
            (word, word.removesuffix("s"))
        )
        if len(word) < _SHORTEST_PREFIX or not word.isalpha() or is_own_word:
            return False
        stem = word[: max(_SHORTEST_STEM, len(word) - _LONGEST_ENDING)]
        at = bisect_left(self._sorted, stem)
        alike = takewhile(lambda known: known.startswith(stem), islice(self._sorted, at, None))
        return any(
            known.startswith(word) or (not is_part and len(known) <= len(stem) + _LONGEST_ENDING + 1)
            for known in alike
        )

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(word for word in self.words if "|" not in word)


def _is_word(piece: str) -> bool:
    return len(piece) > 1 and piece.isalpha()


def _joined(found: list[Leftover]) -> Iterator[Leftover]:
    """The characters of a script with no spaces make one word."""
    for is_character, group in groupby(
        found, lambda each: len(each.word) == 1 and each.word > "\u0e00" and not each.role
    ):
        run = list(group)
        yield from [Leftover("".join(each.word for each in run))] if is_character else run
