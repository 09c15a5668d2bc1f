"""Checks records against the dictionary's JSON Schemas."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from ssm_local.core.remedies import Remedy, Step, correct, edit
from ssm_local.harmonize.cohort import Cohort
from ssm_local.harmonize.findings import Finding, Severity, Topic, rows_at
from ssm_local.harmonize.records import Record
from ssm_local.harmonize.variable_column import Rank
from ssm_local.standards.profile import ID
from ssm_local.standards.standard import Standard

_ABSENT = "required"


def as_document(record: Record, standard: Standard, project: str) -> dict[str, Any]:
    """The record as the receiver reads it from a TSV."""
    document: dict[str, Any] = {"type": record.node, ID: record.id}
    link, key = standard.graph.link_of(record.node)
    document[link] = {key: record.parent.id if record.parent else project}
    for name, values in record.values.items():
        variable = standard.variable(f"{record.node}.{name}")
        if values:
            document[name] = list(values) if variable.is_array else values[0]
        elif variable.required and standard.graph.is_nullable(variable.node, variable.name):
            document[name] = None
    return document


def schema_failures(records: Sequence[Record], cohort: Cohort, project: str) -> Iterator[Finding]:
    from jsonschema.validators import validator_for

    standard = cohort.standard

    # Records repeat their values and their shapes, so each is checked once.
    @cache
    def validator(node: str, name: str) -> Any:
        schema = standard.graph.schema(node)
        whole = validator_for(schema)(dict(schema))
        shape = {**schema, "properties": {name: {} for name in schema["properties"]}}
        return whole.evolve(schema=schema["properties"].get(name, {}) if name else shape)

    @cache
    def shape_faults(node: str, names: tuple[str, ...]) -> list[tuple[str, str]]:
        rules = {error.validator for error in validator(node, "").iter_errors(dict.fromkeys(names))}
        absent = [name for name in standard.graph.schema(node).get("required", ()) if name not in names]
        return [(name, _ABSENT) for name in absent if _ABSENT in rules] + [
            ("", rule) for rule in rules - {_ABSENT}
        ]

    value_faults: dict[tuple[str, str, str], set[str]] = {}
    failed: dict[tuple[str, str, str, str], list[int]] = defaultdict(list)
    for record in records:
        node, document = record.node, as_document(record, standard, project)
        faults = list(shape_faults(node, tuple(document)))
        for name, value in document.items():
            if (seen := (node, name, repr(value))) not in value_faults:
                value_faults[seen] = {error.validator for error in validator(node, name).iter_errors(value)}
            faults += [(name, rule) for rule in value_faults[seen]]
        for name, rule in faults:
            failed[node, record.group, name, rule] += record.rows
    for (node, group, name, rule), rows in failed.items():
        yield _finding(cohort, node, group, name, rule, rows)


def _finding(cohort: Cohort, node: str, group: str, name: str, rule: str, rows: list[int]) -> Finding:
    target = f"{node}.{name}" if name else node
    columns = tuple(
        link.column for link in cohort.mapping.links if (link.target, link.group) == (target, group)
    )
    feeds = cohort.kinds.get((node, group), {}).get(name, ())
    topic, message = Topic.REQUIRED, "required, and empty" if columns else "required, and no column feeds it"
    remedies = [edit("settle its cells" if columns else "map a column")]
    if rule != _ABSENT:
        topic, message = Topic.VALIDATION, f"the value breaks the dictionary's `{rule}` rule"
        remedies = [correct("correct it in the table"), Remedy(Step.EMPTY_CELLS, "leave such cells empty")]
    elif not any(
        (feed.row_ranks[rows] == Rank.UNSETTLED).any() for feed in feeds
    ):  # No constant fills those.
        variable, where = cohort.standard.find(target), f"{target}@{group}" if group else target
        if variable and (variable.not_reported or cohort.standard.graph.is_nullable(node, name)):
            remedies.append(Remedy(Step.NOT_REPORTED, "say that it is not reported"))
        remedies.append(Remedy(Step.CONSTANT, "give a constant", f"{where}=VALUE"))
    return Finding(Severity.ERROR, topic, message, tuple(remedies), columns, target, group, rows_at(rows))
