"""Each variable's distribution in each cohort, counted in patients, with small counts masked."""

import math
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ssm_local.harmonize.cohort import Cohort
from ssm_local.harmonize.harmonized_table import ORIGIN, PART, HarmonizedTable, OutputColumn
from ssm_local.standards.standard import ValueType
from ssm_local.tables.codes import Codes, Floats, combined, firsts_of

FEWEST = 5  # Patients. A smaller count is masked.
_MOST_BARS, _BINS = 12, 8
_ENOUGH, _APART = 20, 0.4  # Patients in a cohort, and the share that would have to move to match another.
_OTHERS = "(others)"


class Spread(NamedTuple):
    patients: int  # Those with a value.
    counts: list[int]  # For each label.
    stands_apart: bool = False


class Distribution(NamedTuple):
    name: str
    labels: list[str]  # Empty for text, which is never shown.
    spreads: list[Spread]  # For each cohort.


def masked(count: int) -> str:
    return f"<{FEWEST}" if 0 < count < FEWEST else f"{count:,}"


def distributions(table: HarmonizedTable, cohorts: Sequence[Cohort]) -> Iterator[Distribution]:
    fed = (feed.variable for cohort in cohorts for feed in (*cohort.feeds, *cohort.constants))
    permitted = {value.value for variable in fed for value in variable.values} | {"true", "false"}
    for name, kind in table.types.items():
        if name not in (table.key, ORIGIN, PART):
            columns = [part[name] for part in table.parts]
            labels, bars = _bars(kind, columns, permitted)
            spreads = [
                _spread(own[c.codes], cohort.cases, len(labels))
                for own, c, cohort in zip(bars, columns, cohorts, strict=True)
            ]
            yield Distribution(
                name, labels, [each._replace(stands_apart=_stands_apart(each, spreads)) for each in spreads]
            )


def _bars(
    kind: ValueType, columns: Sequence[OutputColumn], permitted: Container[str]
) -> tuple[list[str], list[Codes]]:
    """The labels, and each column's texts' places among them. That of an empty text is -1."""
    texts = [column.texts.to_pylist() for column in columns]
    if kind in (ValueType.INTEGER, ValueType.NUMBER):
        numbers = [np.array([float(text or "nan") for text in own]) for own in texts]
        edges = _edges(
            np.concatenate([own[column.codes] for own, column in zip(numbers, columns, strict=True)])
        )
        spelt = [f"{edge:,.10g}" for edge in edges]
        labels = (
            [f"under {spelt[0]}", *(f"{a} to <{b}" for a, b in pairwise(spelt)), f"{spelt[-1]} or more"]
            if edges
            else []
        )
        return labels, [np.where(np.isnan(own), -1, np.searchsorted(edges, own, "right")) for own in numbers]
    rows = Counter[str]()
    for own, column in zip(texts, columns, strict=True):
        for text, count in zip(own, np.bincount(column.codes, minlength=len(own)).tolist(), strict=True):
            rows[text] += count if text and kind != ValueType.TEXT else 0
    labels = sorted(
        text for text, count in rows.most_common(_MOST_BARS) if count >= FEWEST and text in permitted
    )
    places = {label: place for place, label in enumerate(labels)} | {"": -1}
    bars: list[Codes] = [np.array([places.get(text, len(labels)) for text in own], np.int64) for own in texts]
    return labels + [_OTHERS] * (0 < len(labels) < len(+rows)), bars


def _edges(numbers: Floats) -> list[float]:
    """Round numbers within the bulk, so that no edge is one patient's value."""
    numbers = np.sort(numbers[~np.isnan(numbers)])
    if len(numbers) < 2 * FEWEST:
        return []
    tail = max(FEWEST - 1, len(numbers) // 50)
    low, high = numbers[tail], numbers[-tail - 1]
    rough = (high - low) / _BINS or 1
    unit = 10 ** math.floor(math.log10(rough))
    step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= rough)
    step = max(step, 1) if (numbers == numbers.round()).all() else step
    return [step * n for n in range(math.floor(low / step) + 1, math.floor(high / step) + 1)]


def _spread(bars: Codes, cases: Codes, labels: int) -> Spread:
    bars, cases = bars[bars >= 0], cases[bars >= 0]
    counts = np.bincount(bars[firsts_of(combined(cases, bars))], minlength=labels)
    return Spread(len(np.unique(cases)), counts[:labels].tolist())


def _stands_apart(own: Spread, spreads: Sequence[Spread]) -> bool:
    """Whether it is far from every other cohort that is large enough to tell."""
    large = [each for each in spreads if each.patients >= _ENOUGH and any(each.counts)]
    if len(large) < 2 or not any(each is own for each in large):
        return False
    shares = np.array(own.counts) / sum(own.counts)
    return all(
        abs(shares - np.array(each.counts) / sum(each.counts)).sum() / 2 > _APART
        for each in large
        if each is not own
    )
