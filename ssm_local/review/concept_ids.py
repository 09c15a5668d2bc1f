"""The question of which concept a cell or a header stands for."""

from collections.abc import Callable, Iterable

from ssm_local.core.errors import SsmError
from ssm_local.review.question import Choice, Question
from ssm_local.standards import athena
from ssm_local.standards.athena import NO_CONCEPT, Concept
from ssm_local.standards.standard import Standard, Variable

_FOUND = 20


def as_concept_question(
    question: Question,
    standard: Standard,
    variable: Variable,
    giving: Callable[[str], Choice],
    likely: Iterable[str],
) -> Question:
    """If the variable holds a concept's id, the question names the `likely` ones, and searches for others."""
    coding = standard.profile.tables.coding_of(variable)
    if not coding:
        return question

    def offered(concepts: Iterable[Concept | None]) -> list[Choice]:
        named = dict.fromkeys(filter(None, concepts))
        return [giving(str(each.id))._replace(label=str(each), detail=str(each.id)) for each in named]

    with athena.opened() as vocabulary:
        if vocabulary is None:
            return question
        none = giving(NO_CONCEPT)._replace(label="No concept", detail=NO_CONCEPT)
        choices = [*offered(map(vocabulary.concept, likely)), none, *question.choices]

    def search(text: str) -> list[Choice]:
        with athena.opened() as found:
            if found is None:
                raise SsmError("The vocabulary was removed.")
            exact = found.concept(text), *found.called(text, coding.domain), *found.coded(text, coding.domain)
            return offered((*exact, *found.worded_like(text, coding.domain, _FOUND)))

    hint = "Type a name, a code or an id to search the vocabulary."
    return question._replace(
        choices=choices, typed=None, search=lambda text: search(text.strip()) if text else choices, hint=hint
    )
