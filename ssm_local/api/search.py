"""Searching the whole standard, by words and by meaning."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, zip_longest

from ssm_local.api.standards import GDC, StandardSource, Target, load_target
from ssm_local.matching.column_text import ColumnText, plain_header
from ssm_local.review.search import WordSearch
from ssm_local.standards.standard import Variable

_BY_MEANING = 15
_SHORTEST_MEANING = 2  # Letters.


def search_variables(
    query: str, standard: StandardSource = GDC, likely: Sequence[str] = ()
) -> list[Variable]:
    """Each name once, on its best node. Names that hold the words come first; `node.` keeps to a node.

    Among those names the `likely` variables lead, in their order.
    """
    target = load_target(standard)
    if "." in query and " " not in query.strip():
        node, _, name = query.strip().partition(".")
        if on_node := [v for v in target.standard.variables if v.node == node and name in v.name]:
            return on_node
    variables, by_words = _by_words(target)
    key, leading = target.standard.key, [*filter(None, map(target.standard.find, likely))]
    ranks = {key(variable): rank for rank, variable in reversed([*enumerate(leading)])}
    places = by_words.by_name(query, lambda place: ranks.get(key(variables[place]), len(leading)))
    found = (variables[place] for place in places)
    named = sorted((leading[ranks[key(v)]] if key(v) in ranks else v for v in found), key=lambda v: v.retired)
    if len(query.strip()) < _SHORTEST_MEANING:
        return named
    loose = [variables[place] for place in by_words.loosely(query)]
    others = filter(None, chain.from_iterable(zip_longest(_by_meaning(query, target), loose)))
    return list({variable.id: variable for variable in (*named, *others)}.values())


@lru_cache(maxsize=1)
def _by_words(target: Target) -> tuple[list[Variable], WordSearch]:
    variables = sorted(target.standard.matchable.values(), key=lambda variable: variable.id)
    return variables, WordSearch(
        (variable.name, f"{variable.node} {variable.label} {variable.description}") for variable in variables
    )


def _by_meaning(query: str, target: Target) -> list[Variable]:
    column_text = ColumnText(plain_header(query), ())
    (found,) = target.matcher.retriever([column_text], _BY_MEANING)
    return [target.standard.variable(option.slot.target) for option in found.options]
