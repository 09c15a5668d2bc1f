"""Gathers what is known of each variable and concept, for the index to be built from."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ssm_local.matching.calibration import CONVENTION_WEIGHTS, GDC_WEIGHTS, OTHER_WEIGHTS
from ssm_local.matching.column_text import (
    ColumnText,
    described_variable,
    plain_cells,
    plain_header,
    plain_prose,
    text_of_concept,
    text_of_example,
)
from ssm_local.matching.index import Slot
from ssm_local.meaning.concepts import Concept, Route, parse_route
from ssm_local.meaning.implications import NodePhrases, learn_phrases
from ssm_local.meaning.knowledge import CONVENTIONS, Knowledge
from ssm_local.meaning.studies import Study, StudyColumn, read_studies
from ssm_local.standards.corpus import NONE, Example
from ssm_local.standards.standard import Standard, Variable

NO_VARIABLE = ColumnText("row counter", ())  # The last slot's own text.
_FEWEST_SHARED, _LEAST_SHARED = 10, 0.3  # Of its variables, for a dictionary to be the one of a convention.
_EITHER = re.compile(r"[^\W\d_]{5} ?/ ?[^\W\d_]{5}")  # Two things that share a column need not be the same.
_EMBEDDED_HEADERS = 3  # Of a concept. The rest are found by their spelling.


class Entry(NamedTuple):
    text: ColumnText
    header: str  # As it was written.
    is_embedded: bool = True
    table: int | None = None  # The example table that it is from.
    meaning: str = ""  # What that column is said to hold.
    vouches: bool = True  # Whether a header may say what this one does, and be written unreviewed.


@dataclass
class Class:
    slot: int
    entries: list[Entry]  # Its own text first.
    variable: Variable | None = None
    concept: Concept | None = None


@dataclass
class Classes:
    standard: Standard
    slots: list[Slot]
    classes: list[Class]
    tables: list[str] = field(default_factory=list)  # The title of each example table.
    phrases: Mapping[str, NodePhrases] = field(default_factory=dict)
    weighed_as: str = OTHER_WEIGHTS

    @classmethod
    def of(cls, standard: Standard, examples: Iterable[Example], twins: Mapping[str, str]) -> "Classes":
        variables = standard.matchable
        slots = [_slot(variable, twins.get(key, key)) for key, variable in variables.items()]
        classes = [Class(place, _own_entries(v), v) for place, v in enumerate(variables.values())]
        classes.append(Class(len(slots), [Entry(NO_VARIABLE, "")]))
        by_key = dict(zip([*variables, NONE], classes, strict=True))
        for example in examples:
            if known := by_key.get(standard.current_key(example.variable)):
                is_of_one = not _EITHER.search(example.header)
                known.entries.append(Entry(text_of_example(example), example.header, vouches=is_of_one))
        return cls(standard, [*slots, Slot(NONE, twin=NONE)], classes)

    def with_catalogue(self, knowledge: Knowledge) -> "Classes":
        """For the GDC. A study's column is an example of its concept if its route names one."""
        places = {slot.name: place for place, slot in enumerate(self.slots)}

        def slot_of(route: Route | None) -> int:
            return places.get(route.name if route else NONE, places[NONE])

        concepts = [Class(slot_of(c.route), _concept_entries(c), concept=c) for c in knowledge.concepts]
        for table, study in enumerate(knowledge.studies):
            for column in study.columns:
                route = parse_route(column.answer)
                named = knowledge.concepts_on(route) if route and route.implied else []
                known = concepts[named[0]] if len(named) == 1 else self.classes[slot_of(route)]
                known.entries.append(_entry(column, table, vouches=is_whole(route, self.standard)))
        titles = [study.title for study in knowledge.studies]
        return replace(
            self,
            classes=[*self.classes, *concepts],
            tables=titles,
            phrases=learn_phrases(knowledge, self.standard),
            weighed_as=GDC_WEIGHTS,
        )

    def with_conventions(self, tables: Sequence[Study]) -> "Classes":
        """For a standard such as OMOP, whose use its descriptions do not tell. Any other stays as it is."""
        by_name: dict[str, list[tuple[str, Class]]] = defaultdict(list)
        for slot, known in zip(self.slots, self.classes, strict=False):
            node, _, name = (slot.target or NONE).casefold().rpartition(".")
            by_name[name].append((node, known))

        def fed_by(target: str) -> list[Class]:
            """A dictionary may give the names with no tables, or split a table, as `LB` into `LBCH`."""
            table, _, name = target.casefold().rpartition(".")
            same = [known for node, known in by_name[name] if node == table]
            return same or [known for node, known in by_name[name] if not node or node.startswith(table)]

        targets = {
            target for table in tables for column in table.columns for target in column.answer.split("; ")
        }
        found = {target: fed for target in targets if (fed := fed_by(target))}
        if len(found) < max(_FEWEST_SHARED, _LEAST_SHARED * min(len(targets), len(self.slots))):
            return self
        for table, study in enumerate(tables):
            for column in study.columns:
                for known in (each for target in column.answer.split("; ") for each in found.get(target, ())):
                    known.entries.append(_entry(column, table))
                    labelled = replace(
                        text_of_example(column), cells=(), labels=(plain_prose(column.meaning),)
                    )
                    known.entries.append(Entry(labelled, column.header))
        return replace(self, tables=[table.title for table in tables], weighed_as=CONVENTION_WEIGHTS)


def _entry(column: StudyColumn, table: int, *, vouches: bool = True) -> Entry:
    return Entry(text_of_example(column), column.header, True, table, column.meaning, vouches)


def is_whole(route: Route | None, standard: Standard) -> bool:
    """Whether a link can say all that the route does, or at least says nothing untrue without the rest."""
    if not route:
        return True
    kept = {*standard.roles.name_a_record, *standard.roles.describe_a_record, *standard.roles.may_go_unsaid}
    return not route.is_loose and kept.issuperset(target for target, _ in route.constants)


def _slot(variable: Variable, twin: str) -> Slot:
    described = variable.type, variable.cde_id, variable.retired, variable.description, variable.label
    return Slot(variable.name, variable.id, twin, *described, variable.formerly.rpartition(".")[2])


def _own_entries(variable: Variable) -> list[Entry]:
    whole = described_variable(variable)
    names = {plain_header(name): name for name in (variable.name, variable.label, *variable.aliases) if name}
    bare = [Entry(ColumnText(header, whole.cells), name) for header, name in names.items()]
    return [Entry(whole, variable.name), *(entry for entry in bare if entry.text != whole)]


def _concept_entries(concept: Concept) -> list[Entry]:
    samples = [plain_cells(cells) for cells in concept.cells] or [()]
    names = (*concept.headers, *concept.labels, *concept.foreign, *concept.opposite)
    return [Entry(text_of_concept(concept), concept.name)] + [
        Entry(
            ColumnText(plain_header(name), samples[place % len(samples)]),
            name,
            place < _EMBEDDED_HEADERS,
            vouches=name not in concept.opposite,
        )
        for place, name in enumerate(names)
    ]


def classes_of(
    standard: Standard, examples: Iterable[Example], twins: Mapping[str, str], *, is_gdc: bool
) -> Classes:
    """With all that ships for the standard."""
    known = Classes.of(standard, examples, twins)
    if is_gdc:
        return known.with_catalogue(Knowledge.shipped().following(standard))
    for file in sorted(CONVENTIONS.glob("*.txt")):
        known = known if known.tables else known.with_conventions(read_studies(file))
    return known
