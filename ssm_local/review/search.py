"""Finds what a person types among names and descriptions."""

from collections.abc import Callable, Iterable

from rapidfuzz import fuzz, process

from ssm_local.core.text import fold

_MISSPELT_FROM = 80  # Out of 100.
_MOST_MISSPELT = 10


def _plain(text: str) -> str:
    return fold(text).replace("_", " ")


class WordSearch:
    def __init__(self, texts: Iterable[tuple[str, str]]) -> None:
        """`texts` are names, each with its description."""
        pairs = [(_plain(name), _plain(description)) for name, description in texts]
        self._names = [name for name, _ in pairs]
        self._wholes = [f"{name} {description}" for name, description in pairs]

    def by_name(self, query: str, order: Callable[[int], int] = lambda _: 0) -> list[int]:
        """The places of the names that hold every word: first those in which the query starts a word."""
        terms, whole = _plain(query).split(), _plain(query).strip()
        found = [place for place, name in enumerate(self._names) if all(term in name for term in terms)]

        def rank(place: int) -> tuple[bool, bool, int, int]:
            name = self._names[place]
            return name != whole, f" {whole}" not in f" {name}".replace(".", " "), order(place), len(name)

        return sorted(found, key=rank if terms else order)

    def loosely(self, query: str) -> list[int]:
        """The places that hold every word in their descriptions, then names that are spelt nearly so."""
        terms = _plain(query).split()
        found = [place for place, whole in enumerate(self._wholes) if all(term in whole for term in terms)]
        near = process.extract(
            _plain(query), self._names, scorer=fuzz.partial_ratio, score_cutoff=_MISSPELT_FROM, limit=None
        )
        long_enough = [place for name, _, place in near if len(name) >= len(query)]
        return [*found, *long_enough[:_MOST_MISSPELT]]

    def __call__(self, query: str) -> list[int]:
        return list(dict.fromkeys((*self.by_name(query), *(self.loosely(query) if query.strip() else ()))))
