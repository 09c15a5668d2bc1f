"""A standard's own tables, built and checked in memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ssm_local.core.remedies import Remedy, Step, edit
from ssm_local.core.status import Status
from ssm_local.destinations.blocks import Block, Texts, blocks_of
from ssm_local.destinations.carried import with_carried
from ssm_local.destinations.date_parts import without_parts_of_dates
from ssm_local.destinations.filling import Filler
from ssm_local.destinations.layout import Layout
from ssm_local.destinations.notes import notes_on, proposals_of
from ssm_local.destinations.old_ages import OLD_AGES, without_old_ages
from ssm_local.destinations.table_checks import TOO_LONG, broken_keys, faults, without_incomplete
from ssm_local.harmonize.cohort import CONFIRM_KEY, SETTLE_HELD_KEY, Cohort
from ssm_local.harmonize.findings import Finding, Severity, Topic, has
from ssm_local.standards import athena
from ssm_local.standards.athena import Vocabulary
from ssm_local.standards.standard import Standard, Variable

TABLE_CHECKS = OLD_AGES, TOO_LONG


@dataclass(frozen=True, eq=False)
class OwnTable:
    variables: list[Variable]  # All of the table's, in the dictionary's order.
    columns: dict[str, Texts]

    def __len__(self) -> int:
        return len(self.columns[self.variables[0].name])


@dataclass(frozen=True)
class TableSet:
    standard: Standard
    project: str
    records: dict[str, OwnTable]  # By table, parents first.
    findings: list[Finding]

    @property
    def is_valid(self) -> bool:
        return bool(self.records) and not has(self.findings, Severity.ERROR)


def build_tables(cohorts: Sequence[Cohort], project: str) -> TableSet:
    """The cohorts have been `checked`, so they hold only what the harmonized table may."""
    standard = cohorts[0].standard
    extended, own = with_carried(list(cohorts))
    layout = Layout(standard, (variable for cohort in cohorts for variable in _keyed(cohort)), own)
    if lacking := [finding for cohort in cohorts if (finding := _lack_of_key(cohort, layout))]:
        return TableSet(standard, project, {}, lacking)
    held = [without_parts_of_dates(cohort) for cohort in extended]
    protected = [without_old_ages(cohort) for cohort, _ in held]
    builder = _Builder([cohort for cohort, _ in protected], layout, project)
    with athena.opened() as vocabulary:
        findings = [
            *(finding for _, found in (*held, *protected) for finding in found),
            *builder.run(vocabulary),
        ]
    return TableSet(standard, project, builder.records, findings)


def _keyed(cohort: Cohort) -> Iterator[Variable]:
    for link in cohort.mapping.links:
        variable = cohort.standard.find(link.target)
        if link.column in cohort.mapping.keys and link.status == Status.MATCHED and variable:
            yield variable


def _lack_of_key(cohort: Cohort, layout: Layout) -> Finding | None:
    """A key that is only proposed is confirmed by its link to a variable that identifies the patient."""
    role = cohort.mapping.case_key
    naming = {*layout.patient_ids.values()}
    is_linked = any(v in naming or layout.is_filled_by_case(v) for v in _keyed(cohort))
    if not role:
        message, remedies = "the export needs a case key", [Remedy(Step.CASE_KEY, "name its column")]
        numbering = Remedy(Step.GENERATE_IDS, "if each row is a patient, number them")
        remedies += [] if cohort.cells.table.parts else [numbering]
    elif not cohort.key:
        message, remedies = "the case key is held back, since it may identify people", [*SETTLE_HELD_KEY]
    elif not (role.confirmed or is_linked):
        message, remedies = "the case key is not confirmed", [CONFIRM_KEY]
    elif cohort.keyless.all():
        message, remedies = "no row names a case", [CONFIRM_KEY]
    elif not naming:
        message = "the case key feeds no variable, so the tables cannot be linked"
        remedies = [edit("link it to the variable that identifies the patient")]
    else:
        return None
    columns = (role.column,) if role else ()
    return Finding(Severity.ERROR, Topic.CASE_KEY, message, tuple(remedies), columns, table=cohort.name)


class _Builder:
    def __init__(self, cohorts: Sequence[Cohort], layout: Layout, project: str) -> None:
        self._cohorts, self._layout, self._filler = cohorts, layout, Filler(cohorts, layout, project)
        self._blocks: dict[str, list[Block]] = {}
        self._begun: set[str] = set()
        self._findings: list[Finding] = []
        self.records: dict[str, OwnTable] = {}

    def run(self, vocabulary: Vocabulary | None) -> Iterator[Finding]:
        layout = self._layout
        for node in (layout.patients, *layout.variables):
            self._build(node)
        yield from self._findings
        for block in (block for blocks in self._blocks.values() for block in blocks):
            yield from faults(block, layout, vocabulary)
        yield from broken_keys(self._blocks, layout)
        yield from notes_on(self._blocks, layout, vocabulary, are_keys_whole=self._filler.are_keys_whole)
        for cohort in self._cohorts:
            yield from proposals_of(cohort, vocabulary)

    def _build(self, node: str) -> None:
        """The tables that it points to come first."""
        layout, filler = self._layout, self._filler
        if node in self._begun or node not in layout.variables:
            return
        self._begun.add(node)
        variables, blocks = layout.variables[node], list[Block]()
        for key in filter(None, map(filler.linked_to, variables)):
            self._build(key.node)
        for cohort in self._cohorts:
            made, findings = blocks_of(cohort, node, layout)
            self._findings += findings
            for block in made:
                filler.fill(block, self._blocks)
                required = [v for v in variables if v.required and not filler.is_numbered(block, v)]
                self._findings += without_incomplete(block, required, layout)
            blocks += filter(len, made)
        if not blocks:
            return
        # A patient's records stand together, in the order of the rows.
        cohorts = np.concatenate([np.full(len(b), self._cohorts.index(b.cohort)) for b in blocks])
        rows = np.concatenate([block.firsts for block in blocks])
        order = np.lexsort((rows, np.concatenate([*map(filler.places_of, blocks)]), cohorts))
        filler.number(blocks, order)
        self._blocks[node] = blocks
        empty, fed = np.full(len(order), "", object), {name for block in blocks for name in block.columns}
        columns = {name: np.concatenate([block[name] for block in blocks])[order] for name in fed}
        self.records[node] = OwnTable(variables, {v.name: columns.get(v.name, empty) for v in variables})
