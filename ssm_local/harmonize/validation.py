"""Checks records against the dictionary's JSON Schemas."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from ssm_local.core.remedies import Remedy, Step, correct, edit
from ssm_local.harmonize.cohort import Cohort
from ssm_local.harmonize.findings import Finding, Severity, Topic, rows_where
from ssm_local.harmonize.record_sets import RecordSet
from ssm_local.harmonize.variable_column import Rank, Values
from ssm_local.standards.profile import ID
from ssm_local.standards.standard import Variable
from ssm_local.tables.codes import Mask, combined, firsts_of

_ABSENT = "required"


def schema_failures(sets: Sequence[RecordSet], cohort: Cohort, project: str) -> Iterator[Finding]:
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

    def broken(node: str, name: str, value: object) -> frozenset[str]:
        return frozenset(error.validator for error in validator(node, name).iter_errors(value))

    def value_faults(variable: Variable, values: Values) -> frozenset[str]:
        value = list(values) if variable.is_array else next(iter(values), None)
        return broken(variable.node, variable.name, value) if values else frozenset()

    def faults(records: RecordSet) -> Iterator[tuple[str, str, Mask]]:
        node, everywhere = records.node, np.ones(len(records.ids), bool)
        link, key = standard.graph.link_of(node)
        # A parent's identifier is checked as its own, and one identifier stands for all if any text will do.
        alike: dict[str, object] = {"type": node, link: {key: records.parent_ids[0] or project}}
        rules = validator(node, ID).schema.keys() & validator(node, ID).VALIDATORS.keys()
        judged = {}
        if rules <= {"type"}:
            alike[ID] = records.ids[0]
        else:
            judged[ID] = np.fromiter((broken(node, ID, each) for each in records.ids), object)
        yield from (
            (name, rule, everywhere) for name, value in alike.items() for rule in broken(node, name, value)
        )
        present = dict.fromkeys(("type", ID, link), everywhere)
        for name, column in records.columns.items():
            variable = standard.variable(f"{node}.{name}")
            is_null = variable.required and standard.graph.is_nullable(node, name)
            present[name] = column.of_each(bool, bool) | is_null
            judged[name] = column.of_each(partial(value_faults, variable))
        for name, each in judged.items():
            for rule in sorted(frozenset().union(*set(each.tolist()))):
                yield name, rule, np.array([rule in own for own in each.tolist()])
        shapes = combined(
            *(rows.astype(np.uint8) for rows in present.values() if rows is everywhere or not rows.all())
        )
        for shape, first in enumerate(firsts_of(shapes).tolist()):
            for name, rule in shape_faults(
                node, tuple(name for name, rows in present.items() if rows[first])
            ):
                yield name, rule, shapes == shape

    for records in sets:
        failed: dict[tuple[str, str], Mask] = {}
        for name, rule, which in faults(records):
            failed[name, rule] = which | failed.get((name, rule), False)
        for (name, rule), which in failed.items():
            yield _finding(cohort, records.node, records.group, name, rule, records.rows(which))


def _finding(cohort: Cohort, node: str, group: str, name: str, rule: str, rows: Mask) -> Finding:
    target, standard = f"{node}.{name}" if name else node, cohort.standard
    if rule == _ABSENT and (copy := standard.find(target)) and copy.copy_of:
        target, name = copy.copy_of, standard.variable(copy.copy_of).name
    links = [
        x
        for x in cohort.mapping.intended_links
        if (standard.current_id(x.target), x.group) == (target, group)
    ]
    target, columns = links[0].target if links else target, tuple(link.column for link in links)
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
    return Finding(Severity.ERROR, topic, message, tuple(remedies), columns, target, group, rows_where(rows))
