"""Other headers and cells for a variable, made by rule from its own name and values."""

from collections.abc import Sequence
from itertools import pairwise
from random import Random

from ssm_local.cells.missing import is_missing
from ssm_local.core.text import fold, words
from ssm_local.standards.standard import ValueType, Variable
from ssm_local.training.noise import clip

_SHOWN = 5
_VALUES_A_SAMPLE = 15
_MOST_SAMPLES = 40
_LINKS = frozenset({"a", "an", "and", "at", "by", "for", "in", "is", "of", "on", "or", "the", "to", "with"})
_FLAGS = (("Yes", "No"), ("No", "Yes"), ("Y", "N"), ("0", "1"), ("1", "0"), ("TRUE", "FALSE"))


def usual_values(variable: Variable) -> list[str]:
    """Its permissible values in words, less the retired ones and those that say that a cell is missing."""
    spelt = (value.label or value.value for value in variable.values if not value.retired)
    return [value for value in spelt if not is_missing(value)]


def header_variants(variable: Variable, random: Random) -> list[str]:
    """Its name and label with words dropped, moved and clipped, and its description's phrases for it."""
    variants = []
    for name in filter(None, (variable.name, variable.label)):
        kept = [word for word in words(name) if word not in _LINKS][:8]
        variants += [kept, kept[-1:] + kept[:-1], [clip(word, random) for word in kept]]
        variants += [kept[1:], kept[:-1], kept[-2:]]
        if len(kept) > 2:
            variants.append([kept[0], kept[-1]])
    named = set(words(variable.name)) - _LINKS
    pairs = pairwise(words(variable.description))
    variants += [[one, two] for one, two in pairs if two in named and one not in _LINKS and len(one) > 3][:2]
    return [" ".join(variant) for variant in variants if variant]


def further_samples(variable: Variable, random: Random) -> list[list[str]]:
    """The cells of more columns, for a variable with too many values for a few columns to show."""
    values = usual_values(variable)
    return [random.sample(values, _SHOWN) for _ in range(min(len(values) // _VALUES_A_SAMPLE, _MOST_SAMPLES))]


def cell_variant(variable: Variable, proposed: Sequence[str], random: Random) -> list[str]:
    """The cells of one column that holds the variable."""
    values, roll = usual_values(variable), random.random()
    if variable.type == ValueType.BOOLEAN or {fold(value) for value in values} == {"yes", "no"}:
        return list(random.choice(_FLAGS))
    if not values:
        known = variable.example_cells if variable.example_cells and roll < 0.6 else proposed
        return random.sample(known, min(len(known), _SHOWN)) or _numbers(variable, random)
    sample = random.sample(values, min(len(values), _SHOWN))
    if roll < 0.2 and proposed:
        return list(proposed)
    if roll < 0.45:
        return _without_shared_words(sample)
    if roll < 0.55 and len(values) <= 2 * _SHOWN:
        codes = [value.value for value in variable.values if value.label]
        return codes[:_SHOWN] or [str(code) for code in range(1, len(sample) + 1)]
    return sample


def _without_shared_words(values: list[str]) -> list[str]:
    """`Level I` and `Level II` give `I` and `II`."""
    shared = set.intersection(*(set(value.split()) for value in values))
    return [" ".join(word for word in value.split() if word not in shared) or value for value in values]


def _numbers(variable: Variable, random: Random) -> list[str]:
    if variable.type not in (ValueType.INTEGER, ValueType.NUMBER):
        return []
    span = random.choice((10, 100, 1000))
    low = max(variable.minimum or 0, 0)
    high = low + span if variable.maximum is None else min(variable.maximum, low + span)
    places = 0 if variable.type == ValueType.INTEGER else random.randint(0, 1)
    return [f"{random.uniform(low, high):.{places}f}" for _ in range(_SHOWN)]
