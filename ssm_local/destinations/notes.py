"""Tells what was filled in, and what is of little use as it stands."""

from collections.abc import Iterator, Sequence

from ssm_local.core.remedies import Remedy, edit
from ssm_local.core.status import Status
from ssm_local.destinations.blocks import Block
from ssm_local.destinations.layout import Layout
from ssm_local.destinations.table_checks import giving
from ssm_local.harmonize.cohort import Cohort
from ssm_local.harmonize.findings import Finding, Severity, Topic
from ssm_local.standards.athena import NO_CONCEPT, Vocabulary
from ssm_local.standards.table_profile import fits


def notes_on(
    tables: dict[str, list[Block]], layout: Layout, vocabulary: Vocabulary | None, *, are_keys_whole: bool
) -> Iterator[Finding]:
    for node, blocks in tables.items():
        cohort, fed = blocks[0].cohort, {name for block in blocks for name in block.feeds}
        for variable in layout.variables[node]:
            is_patient = node == layout.patients and variable == layout.patient_ids.get(node)
            if is_patient and variable.is_numeric and not are_keys_whole:
                message = "patients are numbered in the rows' order, since it takes a number"
                yield _note(cohort, variable.id, message)
            if variable.primary_key and variable.name not in fed and layout.is_filled_by_case(variable):
                yield _note(
                    cohort, variable.id, f"each patient gets one {node}, with the patient's identifier"
                )
            for pair in layout.declared.pairs.items():
                if fed & {*pair} == {variable.name}:
                    other = pair[pair[0] == variable.name]
                    yield _note(
                        cohort, variable.id, f"it is of use only beside {other}", edit("link that too")
                    )
        yield from _on_concepts(blocks, layout, vocabulary)
        for block in blocks:
            yield from _on_units(block, layout)


def proposals_of(cohort: Cohort, vocabulary: Vocabulary | None) -> Iterator[Finding]:
    """What the code or the id in a waiting constant stands for."""
    for constant in (each for each in cohort.mapping.constants if each.status == Status.REVIEW):
        if not (variable := cohort.standard.find(constant.target)):
            continue
        meaning: object = next((v.label for v in variable.values if v.value == constant.value), "")
        if vocabulary is not None and cohort.standard.profile.tables.coding_of(variable):
            meaning = vocabulary.concept(constant.value)
        if meaning:
            message = f"the proposed {constant.value} is {meaning}"
            confirm = giving(constant.target, constant.group, constant.value)
            yield _note(cohort, constant.target, message, confirm, group=constant.group)


def _on_concepts(blocks: Sequence[Block], layout: Layout, vocabulary: Vocabulary | None) -> Iterator[Finding]:
    cohort = blocks[0].cohort
    for variable in filter(layout.declared.coding_of, layout.variables[blocks[0].node]):
        ids = {text for block in blocks for text in block[variable.name].tolist()} - {""}
        if vocabulary is None and NO_CONCEPT in ids:  # The same for every variable, so it is told once.
            yield _note(cohort, "", "no vocabulary is added, so 0 is written for a concept's id")
        if vocabulary is None and ids - {NO_CONCEPT}:
            yield _note(cohort, variable.id, "its ids are not checked, since no vocabulary is added")
        if vocabulary is not None and NO_CONCEPT in ids:
            yield _note(cohort, variable.id, "0 is written where no concept is settled")


def _on_units(block: Block, layout: Layout) -> Iterator[Finding]:
    units = [variable for variable in layout.variables[block.node] if fits(variable, layout.declared.units)]
    feeds = (feed for each in block.feeds.values() for feed in each)
    columns = (column for f in feeds if fits(f.variable, layout.declared.results) for column in f.columns)
    if not units or any((block[unit.name] != "").any() for unit in units):
        return
    if any(block.cohort.cells.profile(column).numbers for column in columns):
        remedy = giving(units[-1].id, block.group)
        yield _note(block.cohort, units[-1].id, "its numbers have no unit", remedy, group=block.group)


def _note(cohort: Cohort, target: str, message: str, *remedies: Remedy, group: str = "") -> Finding:
    return Finding(Severity.NOTE, Topic.CHANGE, message, remedies, (), target, group, table=cohort.name)
