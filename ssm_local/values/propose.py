"""Proposes a value map for a column."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ssm_local.cells.dates import looks_like_date
from ssm_local.cells.missing import is_missing
from ssm_local.core.status import Status
from ssm_local.matching.meanings import Meanings
from ssm_local.standards.corpus import Example
from ssm_local.standards.standard import Standard, ValueType, Variable
from ssm_local.tables.profile.column_profile import ColumnProfile
from ssm_local.tables.table import Column, ColumnKey
from ssm_local.values.categories.checkboxes import boxes, choice_of
from ssm_local.values.categories.codes import CodeList, decoded
from ssm_local.values.categories.column import CategoryColumn
from ssm_local.values.categories.flags import Header
from ssm_local.values.categories.icdo import site_code
from ssm_local.values.categories.sites import site_named, suggest_site
from ssm_local.values.categories.value_names import EXACT, POSSIBLE, CohortSite
from ssm_local.values.categories.variable_vocabulary import Vocabulary
from ssm_local.values.concept_ids import propose_concepts
from ssm_local.values.numbers.concept_units import ConceptScale, scale_of_concept
from ssm_local.values.numbers.measures import propose_dates, propose_measure
from ssm_local.values.value_map import CellMapping, ValueMap

if TYPE_CHECKING:
    from ssm_local.runtime.encoder import Encoder


class ValueMapper:
    def __init__(
        self,
        standard: Standard,
        examples: Sequence[Example],
        meanings: Callable[[], Meanings],
        encoder: Callable[[], "Encoder"] | None = None,
    ) -> None:
        """`meanings` and `encoder` are called only if a cell needs them."""
        self._standard, self._meanings, self._encoder = standard, meanings, encoder
        self._examples: defaultdict[str, list[Example]] = defaultdict(list)
        for example in examples:
            self._examples[example.variable].append(example)
        self._vocabularies: dict[str, tuple[Vocabulary, CodeList]] = {}

    def propose(
        self,
        profile: ColumnProfile,
        counts: Mapping[str, int],
        variable: Variable,
        site: str | None = None,
        likely_site: str | None = None,
    ) -> ValueMap:
        """`site` is the cohort's confirmed `primary_site`. `likely_site` only improves the guesses."""
        if (coding := self._standard.profile.tables.coding_of(variable)) and (encoder := self._encoder):
            return propose_concepts(
                profile.column, counts, coding.domain, lambda: (encoder(), self._meanings().catalogue)
            )
        if variable.is_numeric:
            return propose_measure(profile, counts, variable, self._scale(profile.column, variable))
        if variable.calendar and (dates := [cell for cell in counts if looks_like_date(cell)]):
            return propose_dates(profile, dates, variable)
        if choice := choice_of(profile.column, counts, variable):
            as_cell = replace(profile, column=Column(ColumnKey(variable.name), 0))
            meant = self.propose(as_cell, {choice: 1}, variable, site, likely_site).cells
            unlisted = CellMapping(
                choice, choice, Status.REVIEW, POSSIBLE, "the choice that its header names"
            )
            return ValueMap(tuple(boxes(counts, meant[0] if meant else unlisted)), is_checkbox=True)
        if variable.type == ValueType.CATEGORY and not variable.values:
            return ValueMap(tuple(_unguided(profile.column, counts)))
        if variable.type == ValueType.TEXT:
            return ValueMap(tuple(decoded(profile.column, counts)))
        if variable.id not in self._vocabularies:
            self._vocabularies[variable.id] = self._learn(variable)
        (vocabulary, codes), cohort = self._vocabularies[variable.id], CohortSite()
        if vocabulary.uses_site:
            cohort = CohortSite(
                site_code(site_named(site) if site else likely_site or suggest_site([(variable, counts)])),
                bool(site),
            )
        column = CategoryColumn(
            profile.column, counts, vocabulary, cohort, Header(profile.column, variable, self._meanings)
        )
        return ValueMap(
            tuple(codes.encoded(cell, profile.column) for cell in column.mappings()),
            is_checkbox=column.is_one_of_several,
        )

    def _scale(self, column: Column, variable: Variable) -> ConceptScale:
        if variable.quantity or variable.plausible or variable.unit_in:
            return ConceptScale()
        concepts = self._meanings().concepts_measured(column, variable)
        return next(
            filter(None, (scale_of_concept(concept, variable) for concept in concepts)), ConceptScale()
        )

    def _learn(self, variable: Variable) -> tuple[Vocabulary, CodeList]:
        examples = self._examples[self._standard.key(variable)]
        codes = CodeList(variable)
        return Vocabulary(
            self._standard, codes.in_words, codes.examples_in_words(examples), self._encoder
        ), codes


def _unguided(column: Column, counts: Mapping[str, int]) -> Iterator[CellMapping]:
    """For a variable whose values were withheld. The guess is the cell as it stands."""
    for cell in sorted(filter(None, counts), key=lambda cell: (-counts[cell], cell)):
        if is_missing(cell):
            yield CellMapping(cell, None, Status.NO_MATCH, EXACT, "a missing-value marker")
        else:
            reason = "the standard's categories were not kept, since they may be names"
            yield CellMapping(cell, column.value_labels.get(cell, cell), Status.REVIEW, POSSIBLE, reason)
