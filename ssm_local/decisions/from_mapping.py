"""Turns what a mapping file has settled into decisions."""

from collections.abc import Iterator

from ssm_local.core.status import DecidedBy, Status
from ssm_local.decisions.decision import YES, Decision, Topic
from ssm_local.decisions.recall import answer_confirming
from ssm_local.mapping.mapping import CASE_ID, Link, Mapping
from ssm_local.standards.standard import Standard
from ssm_local.tables.table import ColumnKey


def decisions_in(mapping: Mapping, standard: Standard) -> Iterator[Decision]:
    """Cells and units that the machine settled are left for it to settle again."""
    own: dict[ColumnKey, str] = {}
    if mapping.case_key and mapping.case_key.confirmed:
        if standard.find(CASE_ID):
            own[mapping.case_key.column] = CASE_ID
            yield Decision(Topic.COLUMN, CASE_ID, mapping.case_key.column)
        yield Decision(Topic.CASE_KEY, other=mapping.case_key.column)
    for link in mapping.links:
        if link.status != Status.MATCHED:
            continue
        if link.column in own:
            yield Decision(Topic.LINK, YES, link.column, link.target, own[link.column])
        else:
            own[link.column] = link.target
            yield Decision(Topic.COLUMN, link.target, link.column)
        yield from _of_link(link)
    for entry in mapping.no_match:
        if entry.decided_by != DecidedBy.MODEL and entry.column not in own:
            yield Decision(Topic.COLUMN, None, entry.column)
    if mapping.index_date and mapping.index_date.confirmed:
        yield Decision(Topic.INDEX_DATE, mapping.index_date.date_order, other=mapping.index_date.column)
    if mapping.site and mapping.site.confirmed:
        yield Decision(Topic.SITE, mapping.site.name)
    if mapping.create_parents:
        yield Decision(Topic.CREATE_PARENTS, YES)
    yield from (Decision(Topic.KEEP, YES, column) for column in mapping.keep_sensitive)
    yield from (Decision(Topic.RECORD_PER_ROW, YES, item=node) for node in mapping.record_per_row)
    yield from (Decision(Topic.CHECK, YES, item=check) for check in mapping.accepted)
    for constant in mapping.constants:
        if constant.status == Status.MATCHED:
            yield Decision(Topic.CONSTANT, constant.value, target=constant.target, item=constant.group)


def _of_link(link: Link) -> Iterator[Decision]:
    values = link.values

    def about(topic: Topic, answer: str | None, cell: str = "", other: ColumnKey | None = None) -> Decision:
        return Decision(topic, answer, link.column, link.target, cell=cell, other=other)

    if link.group:
        yield about(Topic.GROUP, link.group)
    if values.several:
        yield about(Topic.SEVERAL, values.several)
    if values.unit and values.status == Status.MATCHED and values.decided_by != DecidedBy.MODEL:
        yield about(Topic.UNIT, answer_confirming(values))
    for cell in values.cells:
        if cell.status != Status.REVIEW and cell.decided_by != DecidedBy.MODEL:
            yield about(Topic.CELL, cell.value if cell.status == Status.MATCHED else None, cell.raw)
    for condition in link.when:
        yield from (about(Topic.CONDITION, YES, cell, condition.column) for cell in condition.cells)
