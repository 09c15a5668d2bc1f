"""Brings what a mapping calls by earlier names and values to the release that a submission is for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ssm_local.core.remedies import correct, edit
from ssm_local.harmonize.converting import convert_constant
from ssm_local.harmonize.findings import Finding, Severity, Topic, about_column, rows_where
from ssm_local.harmonize.harmonized_table import as_text
from ssm_local.harmonize.record_sets import Coded, RecordSet
from ssm_local.harmonize.variable_column import Rank, Values, VariableColumn
from ssm_local.standards.changes import published_changes
from ssm_local.standards.standard import Standard, Variable
from ssm_local.values.converted import Value


def in_current_release(feed: VariableColumn, standard: Standard) -> tuple[VariableColumn, list[Finding]]:
    old, new = feed.variable, standard.current(feed.variable)
    findings = []
    if new is not old:
        findings.append(about_column(feed, Severity.NOTE, Topic.CHANGE, f"submitted as {new.id}"))
    if not new.former_values and (new is old or (new.is_numeric and new.type == old.type)):
        return feed if new is old else replace(feed, variable=new), findings
    parts = [[_current(value, new) for value in values] for values in feed.values]
    values = [tuple(dict.fromkeys(value for part in own for value in part)) for own in parts]
    lost = np.array([not all(own) for own in parts], bool)[feed.codes]
    twins = {former for former, twin in new.former_values if twin}
    if (rows := np.array([not twins.isdisjoint(own) for own in feed.values], bool)[feed.codes]).any():
        message = "submitted as the value that has taken its place"
        findings.append(about_column(feed, Severity.NOTE, Topic.CHANGE, message, rows=rows_where(rows)))
    if lost.any():
        message, remedy = f"not submitted: {new.name} no longer takes the value", edit("choose another")
        findings.append(
            about_column(feed, Severity.REVIEW, Topic.CELLS, message, remedy, rows=rows_where(lost))
        )
    emptied = lost & np.array([not own for own in values], bool)[feed.codes]
    return replace(feed, variable=new, values=values).emptied(emptied, Rank.UNSETTLED), findings


def _current(value: Value, variable: Variable) -> Values:
    is_answer = isinstance(value, bool) and variable.values
    text = ("Yes" if value else "No") if is_answer else as_text((value,))
    text = dict(variable.former_values).get(text, text)
    return convert_constant(text, variable).values if text else ()


def removed_since(sets: Sequence[RecordSet], standard: Standard) -> Iterator[Finding]:
    """A submission for an earlier release may be valid there, and refused today."""
    if not standard.submission_rules:
        return
    changes = published_changes()
    message = f"release {changes.release} has removed it, and refuses a submission that holds it"
    remedy = correct("before you upload, fetch the current release with `ssm-local standards update`")
    held = {f"{each.node}.{name}" for each in sets for name in each.columns}
    for target in sorted(held & changes.listed("removed")):
        yield Finding(Severity.NOTE, Topic.VALIDATION, message, (remedy,), target=target)


def with_copies(records: RecordSet, standard: Standard) -> RecordSet:
    """A variable that repeats another gets that one's value, wherever it has none of its own."""
    columns = dict(records.columns)
    for copy in (v for v in standard.variables if v.copy_of and v.node == records.node):
        if source := columns.get(standard.variable(copy.copy_of).name):
            own = columns.get(copy.name, source)
            places = np.where(
                own.of_each(bool, bool), own.places.astype(np.int64) + len(source.values), source.places
            )
            columns[copy.name] = Coded(places, [*source.values, *own.values])
    return replace(records, columns=columns)
