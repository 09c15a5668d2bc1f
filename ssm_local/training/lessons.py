"""What the encoder is shown: lessons of one text, or of two that mean the same."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import product
from random import Random
from typing import NamedTuple

from ssm_local.matching.column_text import (
    ColumnText,
    plain_cells,
    plain_header,
    serialize,
    text_of_concept,
    text_of_example,
    text_of_variable,
)
from ssm_local.meaning.concepts import Concept, Route, parse_route
from ssm_local.meaning.knowledge import Knowledge
from ssm_local.meaning.studies import Study, StudyColumn
from ssm_local.standards.corpus import NONE, Example
from ssm_local.standards.standard import Standard
from ssm_local.training.noise import add_noise, sample_rows

NO_CLASS = -1
_PAIRS_A_CONCEPT = 4
_PAIRS_A_ROUTED_CONCEPT = 6
_CODES = ("v", "q", "var", "item", "x", "f", "c", "a")
_LAST_LATIN = "\u024f"


class Lesson(NamedTuple):
    texts: tuple[str, ...]
    classes: tuple[int, ...]  # It is one of these, the first if only one may be named. Empty if unknown.


@dataclass
class Epoch:
    by_class: dict[int, list[Lesson]] = field(default_factory=lambda: defaultdict(list))
    by_table: list[list[Lesson]] = field(default_factory=list)  # Those of one table are shown together.


@dataclass(frozen=True)
class Syllabus:
    seeds: list[tuple[str, str]]  # Two texts of each class.
    epochs: list[Epoch]
    confused: Mapping[int, Sequence[int]] = field(default_factory=dict)  # Classes to show side by side.


def from_corpus(
    standard: Standard, examples: Sequence[Example], twins: Mapping[str, str], epochs: int, seed: int = 0
) -> Syllabus:
    """Two columns of one variable are a pair."""
    random, columns = Random(seed), _variable_columns(standard, twins)
    unmatched: list[ColumnText] = []
    for example in examples:
        columns.get(twins.get(example.variable, example.variable), unmatched).append(text_of_example(example))
    syllabus = _paired(list(columns.values()), lambda column: add_noise(column, random), epochs, random)
    for epoch in syllabus.epochs:
        epoch.by_table = [[Lesson((serialize(add_noise(c, random)),), (NO_CLASS,))] for c in unmatched]
    return syllabus


def from_rows(standard: Standard, epochs: int, seed: int = 0) -> Syllabus:
    """Two samples of a variable's own column are a pair, as in Starmie."""
    random = Random(seed)
    classes = [[text_of_variable(variable)] for variable in standard.matchable.values()]
    return _paired(classes, lambda column: sample_rows(column, random), epochs, random)


def from_knowledge(
    knowledge: Knowledge,
    conventions: Sequence[Study],
    gdc: Standard,
    examples: Sequence[Example],
    twins: Mapping[str, str],
    epochs: int,
    seed: int = 0,
) -> Syllabus:
    """A header and a wording of the same thing are a pair."""
    random, concepts, own = Random(seed), knowledge.concepts, _variable_columns(gdc, twins)
    places = {name: place for place, name in enumerate(own, len(concepts))}

    @cache
    def classes(route: Route | None) -> tuple[int, ...]:
        home = places.get(twins.get(route.name, route.name), NO_CLASS) if route else NO_CLASS
        return (home, *knowledge.concepts_on(route))

    def of_table(study: Study, *, routed: bool) -> list[Lesson]:
        return [
            Lesson(_with_meaning(column, random), classes(parse_route(column.answer)) if routed else ())
            for column in study.columns
        ]

    def epoch() -> Epoch:
        drawn = Epoch()
        for place, concept in enumerate(concepts):
            drawn.by_class[place] += (Lesson(pair, (place,)) for pair in _concept_pairs(concept, random))
        undescribed = {name: columns[-1] for name, columns in own.items()}
        for example in random.sample(examples, len(examples)):
            may_be = classes(None if example.variable == NONE else Route(f".{example.variable}"))
            texts = (add_noise(text_of_example(example), random), undescribed.pop(example.variable, None))
            lesson = Lesson(tuple(serialize(text) for text in texts if text), may_be)
            if may_be[0] == NO_CLASS:
                drawn.by_table.append([lesson])
            else:
                drawn.by_class[may_be[0]].append(lesson)
        drawn.by_table += (of_table(study, routed=True) for study in knowledge.studies)
        drawn.by_table += (of_table(table, routed=False) for table in conventions)
        return drawn

    by_id = {concept.id: place for place, concept in enumerate(concepts)}
    seeds = [
        (text_of_concept(c), ColumnText(plain_header(c.headers[0]), _cells(c, random))) for c in concepts
    ]
    seeds += [(columns[0], columns[-1]) for columns in own.values()]
    return Syllabus(
        [(serialize(one), serialize(other)) for one, other in seeds],
        [epoch() for _ in range(epochs)],
        {place: [by_id[other] for other in c.confused_with] for place, c in enumerate(concepts)},
    )


def _variable_columns(standard: Standard, twins: Mapping[str, str]) -> dict[str, list[ColumnText]]:
    """Each group of twins as columns: a name over its values, and a name with its description."""
    columns: dict[str, list[ColumnText]] = defaultdict(list)
    for name, variable in standard.matchable.items():
        own = text_of_variable(variable)
        described = ColumnText(own.header, (), (plain_header(variable.description or variable.label),))
        columns[twins.get(name, name)] += [own, described]
    return dict(columns)


def _paired(
    classes: list[list[ColumnText]], view: Callable[[ColumnText], ColumnText], epochs: int, random: Random
) -> Syllabus:
    drawn = [Epoch() for _ in range(epochs)]
    for epoch, (place, members) in product(drawn, enumerate(classes)):
        shuffled = random.sample(members, len(members))
        for pair in zip(shuffled[::2], [*shuffled[1::2], shuffled[0]], strict=False):
            epoch.by_class[place].append(Lesson(tuple(serialize(view(column)) for column in pair), (place,)))
    return Syllabus([(serialize(members[0]), serialize(members[-1])) for members in classes], drawn)


def _concept_pairs(concept: Concept, random: Random) -> Iterator[tuple[str, str]]:
    count = _PAIRS_A_ROUTED_CONCEPT if concept.route else _PAIRS_A_CONCEPT
    # Other scripts take many tokens and are learnt slowly. Their spelling finds them.
    foreign = [header for header in concept.foreign if max(header) <= _LAST_LATIN or random.random() < 0.2]
    headers = [*concept.headers, *random.sample(foreign, min(len(foreign), count + 1))]
    for turn, header in enumerate(
        random.choices(headers, k=count) if len(headers) < count else random.sample(headers, count)
    ):
        column = ColumnText(plain_header(header), _cells(concept, random) if random.random() < 0.85 else ())
        if turn == 0 or not concept.labels:
            wording = text_of_concept(concept)
        elif turn % 3 == 0:
            wording = ColumnText(plain_header(random.choice(headers)), ())
        else:
            wording = _labelled(random.choice(concept.labels), random.choice(concept.headers), random)
        # Shared numbers would give the pair away.
        cells = _cells(concept, random) if concept.kind in ("category", "flag") and turn % 2 else ()
        yield (
            serialize(add_noise(column, random) if turn % 2 else column),
            serialize(replace(wording, cells=cells)),
        )


def _with_meaning(column: StudyColumn, random: Random) -> tuple[str, str]:
    text = text_of_example(column)
    return serialize(add_noise(text, random) if random.random() < 0.4 else text), serialize(
        _labelled(column.meaning, "", random)
    )


def _labelled(label: str, header: str, random: Random) -> ColumnText:
    """The label as a header, under a header, or under a code that says nothing, as in a codebook."""
    roll = random.random()
    if roll < 0.3:
        header = f"{random.choice(_CODES)}{random.randint(1, 300)}"
    return ColumnText(plain_header(header) if roll < 0.65 else "", (), (plain_header(label),))


def _cells(concept: Concept, random: Random) -> tuple[str, ...]:
    cells = plain_cells(random.choice(concept.cells)) if concept.cells else ()
    return tuple(random.sample(cells, len(cells)))
