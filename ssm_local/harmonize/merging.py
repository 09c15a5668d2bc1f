"""Where several links make one feed."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce

import numpy as np

from ssm_local.core.remedies import correct, edit
from ssm_local.harmonize.findings import Finding, Severity, Topic, about_column, rows_where
from ssm_local.harmonize.variable_column import Rank, VariableColumn
from ssm_local.mapping.mapping import Link


def merge_columns(applied: dict[Link, VariableColumn]) -> tuple[list[VariableColumn], list[Finding]]:
    """A variable that takes several values gathers its columns, and any variable a checkbox's."""
    sets: dict[object, list[VariableColumn]] = {}
    for link, feed in _alternating(applied):
        gathers = feed.variable.is_array or link.values.is_checkbox
        sets.setdefault((feed.variable.id, feed.group) if gathers else feed, []).append(feed)
    feeds, findings = [], []
    for parts in sets.values():
        feed = reduce(VariableColumn.gathered_with, parts)
        if len(parts) > 1 and not feed.variable.is_array:
            several = np.array([len(values) > 1 for values in feed.values], bool)[feed.codes]
            feed = feed.emptied(several, Rank.UNSETTLED)
            message = "not written: the boxes give several values, and the variable takes one"
            remedies = correct("correct the table"), edit("give the links conditions")
            if several.any():
                findings.append(
                    about_column(
                        feed, Severity.REVIEW, Topic.CONFLICT, message, *remedies, rows=rows_where(several)
                    )
                )
        feeds.append(feed)
    return feeds, findings


def _alternating(applied: dict[Link, VariableColumn]) -> Iterator[tuple[Link, VariableColumn]]:
    """Links to one variable whose conditions or parts exclude each other make one feed."""
    sets: list[list[Link]] = []
    slots: dict[tuple[str, str], list[list[Link]]] = {}
    for link in applied:
        conditional = slots.setdefault((link.target, link.group), [])
        if partners := next((links for links in conditional if all(map(link.alternates_with, links))), None):
            partners.append(link)
        else:
            sets.append([link])
            conditional += sets[-1:] if link.when or link.column.part else []
    for links in sets:
        feed, *others = (applied[link] for link in links)
        for other in others:
            feed = feed.filled_from(other, other.row_ranks < Rank.EMPTY)
        yield links[0], replace(feed, columns=tuple(dict.fromkeys(link.column for link in links)))
