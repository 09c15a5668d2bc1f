"""Labelled tables that no model was trained on, with a retriever whose index lacks them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple

from ssm_local.cells.numbers import parse_number
from ssm_local.core.progress import Progress
from ssm_local.matching.build_index import build_index
from ssm_local.matching.calibration import Calibration
from ssm_local.matching.classes import Classes
from ssm_local.matching.column_text import ColumnText, plain_cells, plain_prose, text_of_example
from ssm_local.matching.decide import ranked
from ssm_local.matching.retrieve import Retrieval, Retriever
from ssm_local.meaning.concepts import parse_route
from ssm_local.meaning.knowledge import CONVENTIONS, Knowledge
from ssm_local.meaning.studies import StudyColumn, read_studies
from ssm_local.standards.corpus import NONE, Example, under_current_names
from ssm_local.standards.standard import Standard, ValueType, Variable

_MOST_HELD_BACK = 2000  # Lines of a corpus.
_MOCKS = 150
_SIZES = (12, 30, 60, 120, 250)
_ASIDES = (
    "as recorded on the form", "derived variable", "according to the participant", "please enter", "part two",
    "from the medical record", "if applicable", "main questionnaire", "coded by the study team",
)  # fmt: skip
_COLUMNS = 40  # Matched to each mock.


class Question(NamedTuple):
    column: ColumnText
    answers: frozenset[str]  # The groups of twins that are right, or `NONE`.
    importance: float = 1.0


@dataclass(frozen=True)
class Exam:
    standard: Standard
    retriever: Retriever
    tables: list[list[Question]]

    @property
    def questions(self) -> list[Question]:
        return [question for table in self.tables for question in table]

    def with_calibration(self, calibration: Calibration) -> "Exam":
        return replace(self, retriever=replace(self.retriever, calibration=calibration))

    def retrieve(self) -> list[Retrieval]:
        return [found for table in self.tables for found in self.retriever([q.column for q in table])]

    def count_right(self) -> int:
        return sum(map(is_right, self.retrieve(), self.questions))


def is_right(retrieval: Retrieval, question: Question) -> bool:
    """Whether a right variable comes first or, for a column with none, "no variable" beats it."""
    first = ranked(retrieval)[0]
    return (
        retrieval.none.score > first.score
        if NONE in question.answers
        else first.slot.twin in question.answers
    )


def corpus_questions(
    standard: Standard, examples: Sequence[Example], twins: Mapping[str, str]
) -> list[list[Question]]:
    """Each held-back line, as a table by itself."""
    lines = [
        line
        for line in under_current_names(examples, standard)
        if line.held_back and (line.variable == NONE or line.variable in standard.matchable)
    ]
    return [
        [Question(text_of_example(line), frozenset([twins.get(line.variable, line.variable)]))]
        for line in lines[:: 1 + len(lines) // _MOST_HELD_BACK]
    ]


def gdc_exam(
    gdc: Standard,
    examples: Sequence[Example],
    twins: Mapping[str, str],
    shipped: Retriever,
    progress: Progress,
) -> Exam:
    """The held-back studies and corpus lines. `shipped` lends its encoder, its vectors and its weights."""
    knowledge = Knowledge.shipped().following(gdc)
    known = Classes.of(gdc, [line for line in examples if not line.held_back], twins)
    index = build_index(
        known.with_catalogue(knowledge.without_held_back()), shipped.encoder, progress, like=shipped.index
    )

    def question(column: StudyColumn) -> Question:
        name = route.name if (route := parse_route(column.answer)) else NONE
        return Question(text_of_example(column), frozenset([twins.get(name, name)]))

    studies = [list(map(question, study.columns)) for study in knowledge.studies if study.held_back]
    return Exam(gdc, replace(shipped, index=index), [*studies, *corpus_questions(gdc, examples, twins)])


def mock_exams(gdc: Exam, progress: Progress) -> Iterator[Exam]:
    """Standards with no corpus, cut from held-back columns, to which other held-back columns are matched.

    A variable is a column's name and meaning, its name and cells, or a bare variable of the GDC.
    """
    random, by_thing = Random(0), _held_back_things()
    things = sorted(by_thing)
    weights = [len(by_thing[thing]) ** 0.5 for thing in things]
    for number in range(_MOCKS):
        progress("Mocking standards", number, _MOCKS)
        size, style = random.choice(_SIZES), number % 4
        chosen = list(dict.fromkeys(random.choices(things, weights, k=size + _COLUMNS // 3)))
        absent, present = chosen[: _COLUMNS // 3], chosen[_COLUMNS // 3 :]
        variables, questions = dict[str, Variable](), []
        for place, thing in enumerate(present):
            one, *others = random.sample(by_thing[thing], len(by_thing[thing]))
            variable = _mock_variable(one, style, place, gdc.standard, random)
            if variables.setdefault(variable.name, variable) is variable and others:
                questions.append(
                    Question(_mock_column(others[0], number % 3, random), frozenset([variable.name]))
                )
        questions = questions[:_COLUMNS]
        questions += (
            Question(_mock_column(random.choice(by_thing[thing]), number % 3, random), frozenset([NONE]))
            for thing in absent[: len(questions) // 2]
        )
        standard = Standard("mock", "", tuple(variables.values()))
        if questions:
            yield _exam(Classes.of(standard, [], {}), gdc.retriever, [questions])


def convention_exams(gdc: Exam, *, taught: bool) -> Iterator[Exam]:
    """The held-back tables of each convention, against the variables that its tables name.

    Unless it is `taught`, the index has no example table, as with any other database's schema.
    """
    for file in sorted(CONVENTIONS.glob("*.txt")):
        tables = read_studies(file)
        meanings = {
            target: column.meaning
            for t in tables
            if not t.held_back
            for column in t.columns
            for target in column.answer.split("; ")
        }
        meanings.pop(NONE)
        variables = tuple(
            Variable(target.partition(".")[0], target.partition(".")[2], "" if taught else meaning)
            for target, meaning in meanings.items()
        )
        known = Classes.of(Standard(file.stem, "", variables, merges_names=False), [], {})
        known = (
            known.with_conventions([table for table in tables if not table.held_back]) if taught else known
        )
        asked = [
            [
                Question(
                    replace(
                        text_of_example(column),
                        context=plain_prose(table.title) * described,
                        labels=(plain_prose(column.meaning),) * described,
                    ),
                    frozenset(column.answer.split("; ")),
                )
                for column in table.columns
                if not {*column.answer.split("; ")}.isdisjoint([*meanings, NONE])
            ]
            for table in tables
            for described in (False, True)
            if table.held_back
        ]
        asked += [[q._replace(column=replace(q.column, cells=())) for q in table] for table in asked[1::2]]
        yield _exam(known, gdc.retriever, asked)


def _exam(known: Classes, catalogue: Retriever, tables: list[list[Question]]) -> Exam:
    index = build_index(known, catalogue.encoder, recognize=catalogue.shares)
    return Exam(known.standard, Retriever.of(index, catalogue.encoder, catalogue), tables)


def _held_back_things() -> dict[str, list[StudyColumn]]:
    """The held-back studies' columns, by what they hold: the same route, or with none the same meaning."""
    by_thing = defaultdict(list)
    for study in Knowledge.shipped().studies:
        for column in study.columns if study.held_back else ():
            by_thing[column.meaning if column.answer == NONE else column.answer].append(column)
    return by_thing


def _mock_variable(column: StudyColumn, style: int, place: int, gdc: Standard, random: Random) -> Variable:
    route, cells = parse_route(column.answer), plain_cells(column.cells)
    is_number = len(set(cells) - {"0", "1", "2", "3"}) > 1 and all(
        parse_number(cell) is not None for cell in cells
    )
    kind = ValueType.NUMBER if is_number else ValueType.TEXT
    if style == 0:
        return Variable("", column.header, type=kind, example_cells=column.cells)
    if style == 1 and route and not route.implied:
        return replace(gdc.variable(route.target), node="")
    name = f"v{place}" if random.random() < 0.2 else column.header
    return Variable("", name, column.meaning, random.choice((kind, ValueType.TEXT)))


def _mock_column(column: StudyColumn, style: int, random: Random) -> ColumnText:
    """As in a bare table, in a codebook, or in a table that has a codebook."""
    text = text_of_example(column)
    if not style:
        return text
    header = f"q{random.randint(1, 200)}" if random.random() < 0.3 else text.header
    asides = random.sample(_ASIDES, random.choice((0, 0, 1, 2)))
    label = " ".join((*asides[1:], column.meaning, *asides[:1]))
    return ColumnText(header, text.cells * (style - 1), (plain_prose(label),))
