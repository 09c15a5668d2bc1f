"""Everything that ships to teach the models, and the classes that it falls into.

A class is a concept, or a GDC variable for the columns of it that are no concept's. A labelled column may be
any of several: a test value with no named test may be that of any test.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from msgspec import structs

from ssm_local.core.folders import SHIPPED_MODELS
from ssm_local.meaning.concepts import Concept, Route, parse_route, read_concepts
from ssm_local.meaning.studies import Study, StudyColumn, read_studies
from ssm_local.standards.standard import Standard

CONCEPTS = SHIPPED_MODELS / "concepts"
STUDIES = SHIPPED_MODELS / "studies"
CONVENTIONS = SHIPPED_MODELS / "conventions"


@dataclass(frozen=True)
class Knowledge:
    concepts: list[Concept]
    studies: list[Study]

    @classmethod
    def shipped(cls) -> "Knowledge":
        return cls(read_concepts(CONCEPTS), read_studies(*sorted(STUDIES.glob("*.txt"))))

    def without_held_back(self) -> "Knowledge":
        return Knowledge(self.concepts, [study for study in self.studies if not study.held_back])

    def following(self, standard: Standard) -> "Knowledge":
        """With every route as the standard's release has it."""

        def column(old: StudyColumn) -> StudyColumn:
            route = parse_route(old.answer)
            return old._replace(answer=str(_followed(route, standard))) if route else old

        return Knowledge(
            [structs.replace(c, route=c.route and _followed(c.route, standard)) for c in self.concepts],
            [study._replace(columns=tuple(map(column, study.columns))) for study in self.studies],
        )

    def concepts_on(self, route: Route | None) -> list[int]:
        """The places of the concepts that a column with this route may be."""
        routed = self._routed[route.name if route else ""]
        if not (route and route.implied):
            return [place for place, _ in routed]
        same = [place for place, implied in routed if implied == route.implied]
        return same or [place for place, implied in routed if implied and implied < route.implied]

    @cached_property
    def _routed(self) -> dict[str, list[tuple[int, set[tuple[str, str]]]]]:
        routed = defaultdict(list)
        for place, concept in enumerate(self.concepts):
            route = concept.route
            routed[route.name if route else ""].append((place, route.implied if route else set()))
        return routed


def _followed(route: Route, standard: Standard) -> Route:
    """A route through a value that is gone, and has no twin, needs a person."""
    said = []
    is_loose = route.is_loose
    for target, value in ((route.target, route.value), *route.constants):
        variable = standard.find(standard.current_id(target))
        now = dict(variable.former_values).get(value, value) if variable else value
        is_loose |= bool(value and not now)
        said.append((variable.id if variable else target, now))
    return Route(*said[0], tuple(pair for pair in said[1:] if pair[1]), is_loose)
