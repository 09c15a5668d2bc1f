"""Gathers a cohort's rows into the records of one table. Wide columns become long rows here."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssm_local.core.remedies import Remedy, Step, correct, edit
from ssm_local.core.status import DecidedBy
from ssm_local.destinations.layout import Layout
from ssm_local.harmonize.cohort import SETTLE_CONFLICT, Cohort
from ssm_local.harmonize.findings import Finding, Severity, Topic, about_column, rows_where
from ssm_local.harmonize.harmonized_table import as_text
from ssm_local.harmonize.record_sets import Coded
from ssm_local.harmonize.row_identity import labels_of
from ssm_local.harmonize.variable_column import Rank, VariableColumn, resolve
from ssm_local.standards.standard import Variable
from ssm_local.standards.table_profile import fits
from ssm_local.tables.codes import Codes, Mask, combined, firsts_of

Texts = NDArray[Any]  # One for each record. An empty one is no value.
Feeds = dict[str, list[VariableColumn]]  # By the variable's name.


@dataclass(eq=False)
class Block:
    """A cohort's records of one table and group."""

    cohort: Cohort
    node: str
    group: str
    records: Codes  # Each row's record, or -1.
    firsts: Codes  # Each record's first row.
    columns: dict[str, Texts]
    feeds: Feeds

    def __len__(self) -> int:
        return len(self.firsts)

    def __getitem__(self, name: str) -> Texts:
        return self.columns[name] if name in self.columns else np.full(len(self), "", object)

    def fill(self, name: str, texts: Texts | str) -> None:
        self.columns[name] = np.where(self[name] == "", texts, self[name])

    def keep(self, records: Mask) -> None:
        places = np.append(np.where(records, records.cumsum() - 1, -1), -1)
        self.records, self.firsts = places[self.records], self.firsts[records]
        self.columns = {name: texts[records] for name, texts in self.columns.items()}

    def finding(
        self, severity: Severity, topic: Topic, variable: Variable, which: Mask, message: str, *ways: Remedy
    ) -> Finding:
        """About some of its records. It names their first rows, unless it is about them all."""
        rows = np.zeros(len(self.records), bool)
        rows[self.firsts[which]] = not which.all()
        columns = tuple(column for feed in self.feeds.get(variable.name, ()) for column in feed.columns)
        group, table = self.group, self.cohort.name
        return Finding(
            severity, topic, message, ways, columns, variable.id, group, rows_where(rows), (), table
        )


def blocks_of(cohort: Cohort, node: str, layout: Layout) -> tuple[list[Block], list[Finding]]:
    builder = _Builder(cohort, node, layout)
    blocks = [block for block in builder.blocks() if len(block)]
    return blocks, [replace(finding, table=cohort.name) for finding in builder.findings]


class _Builder:
    def __init__(self, cohort: Cohort, node: str, layout: Layout) -> None:
        self._cohort, self._node, self._layout, self._declared = cohort, node, layout, layout.declared
        self._groups = {group: dict(fed) for (of, group), fed in cohort.kinds.items() if of == node}
        self.findings: list[Finding] = []
        patient = layout.patient_ids.get(node)
        for fed in self._groups.values():
            for feed in fed.pop(patient.name, ()) if patient else ():
                if {*feed.columns}.isdisjoint(cohort.mapping.keys):
                    remedies = Remedy(Step.CASE_KEY, "make it the case key"), edit("remove the link")
                    self._leave_out(feed, "the case key identifies the patient", *remedies)

    def blocks(self) -> Iterator[Block]:
        layout, node, cohort = self._layout, self._node, self._cohort
        merged: Feeds = {}
        for name, feeds in (each for fed in self._groups.values() for each in fed.items()):
            merged[name] = [*merged.get(name, ()), *feeds]
        key = layout.key_of(node)
        is_default = layout.is_always_written(node) and not (key and key.name in merged)
        if layout.is_of_the_study(node):
            yield self._block("", merged, ~cohort.keyless, np.zeros(len(cohort.cases), np.int64))
        elif is_default or layout.has_one_for_a_patient(node):
            yield self._block("", merged, ~cohort.keyless & (is_default | self._saying(merged)), cohort.cases)
        else:
            yield from self._repeating()

    def _repeating(self) -> Iterator[Block]:
        """A group that holds only what a row's results share, such as their date, makes no record itself."""
        declared, cohort = self._declared, self._cohort
        aside = (*declared.shared, *declared.tests, *declared.units)
        telling = {
            group: {name: feeds for name, feeds in fed.items() if not fits(feeds[0].variable, aside)}
            for group, fed in self._groups.items()
        }
        has_results = any(fits(f[0].variable, declared.results) for t in telling.values() for f in t.values())
        used = set()
        for group, own in self._groups.items():
            says = telling[group]
            if not (says and any(fits(feeds[0].variable, declared.results) for feeds in says.values())):
                names_tests = any(fits(feeds[0].variable, declared.tests) for feeds in own.values())
                says = says or own if names_tests or not has_results else {}
            if says:
                fed = self._shared_with(group) | own
                used |= {feed for feeds in fed.values() for feed in feeds}
                yield self._of_rows(group, fed, self._saying(says) & ~cohort.keyless)
        for feed in (feed for fed in self._groups.values() for feeds in fed.values() for feed in feeds):
            if feed not in used:
                self._leave_out(feed, "it belongs to no result", edit("give it the group of its result"))
        named = {link.group for link in cohort.mapping.links if link.node == self._node}
        # What a header gave goes with its link.
        named |= {each.group for each in cohort.mapping.constants if each.decided_by == DecidedBy.MODEL}
        for feed in cohort.constants:
            if feed.variable.node == self._node and feed.group not in ("", *named):
                self._leave_out(feed, "no column makes a record for this constant", edit("correct its group"))

    def _shared_with(self, group: str) -> Feeds:
        """From the links with no group, and then from those of `v2`, for the group `Pulse v2`."""
        own = {name for name, feed in self._cohort.constants_of(self._node, group).items() if feed.group}
        return {
            name: feeds
            for other in sorted(self._groups, key=len)
            if not other or group.endswith(f" {other}")
            for name, feeds in self._groups[other].items()
            if fits(feeds[0].variable, self._declared.shared) and name not in own
        }

    def _saying(self, fed: Feeds) -> Mask:
        rows = np.zeros(len(self._cohort.cases), bool)
        for feed in (feed for feeds in fed.values() for feed in feeds):
            rows |= feed.row_ranks < Rank.PLACEHOLDER
        return rows

    def _of_rows(self, group: str, fed: Feeds, rows: Mask) -> Block:
        """Rows that share the table's key make one record. With no key, so do those that say the same."""
        cohort, key, count = self._cohort, self._layout.key_of(self._node), len(rows)
        whose = [cohort.cases] if self._node in self._layout.patient_ids else []
        if key and key.name in fed:
            keys = resolve(fed[key.name], np.arange(count), count).places
            return self._block(
                group, fed, rows, combined(*whose, np.where(keys, keys, keys.max() + 1 + np.arange(count)))
            )
        said = [resolve(feeds, np.arange(count), count).places for feeds in fed.values()]
        said += [cohort.cells[label].codes for label in labels_of(cohort)]
        linked = self._layout.ancestors_of(self._node)
        above = {node for node in linked if not self._layout.has_one_for_a_patient(node)}
        parents = [feed.codes for feed in cohort.feeds if feed.variable.node in above]
        block = self._block(group, fed, rows, combined(*whose, *said, *parents, cohort.cases * bool(linked)))
        if whose and len(block) < rows.sum():
            repeated = rows & (np.bincount(block.records[rows]) > 1)[block.records]
            message = "rows of a case that say the same make one record"
            remedy = Remedy(Step.IDENTIFY_BY, "if they are several, name the column that tells them apart")
            self.findings.append(
                Finding(
                    Severity.NOTE, Topic.ROWS, message, (remedy,), (), self._node, group, rows_where(repeated)
                )
            )
        return block

    def _block(self, group: str, fed: Feeds, rows: Mask, owners: Codes) -> Block:
        """The `rows` that share an owner make one record. Records stand in the order of their first rows."""
        stated = np.flatnonzero(rows)
        firsts = np.sort(stated[firsts_of(owners[stated])])
        count = len(firsts)
        places = np.full(int(owners.max(initial=0)) + 1, count)
        places[owners[firsts]] = np.arange(count)
        records = np.where(rows, places[owners], count)
        block = Block(
            self._cohort,
            self._node,
            group,
            np.where(places[owners] < count, places[owners], -1),
            firsts,
            {},
            fed,
        )
        constants = self._cohort.constants_of(self._node, group)
        for name, constant in constants.items():
            block.columns[name] = np.full(count, as_text(constant.values[0]), object)
        for name, feeds in fed.items():
            found, values, ranks, conflicts = resolve(feeds, records, count + 1)
            coded, variable = Coded(found[:count], values), feeds[0].variable
            block.columns[name] = np.where(ranks[:count] == Rank.EMPTY, block[name], coded.of_each(as_text))
            if conflicts[:count].any():
                message = f"{'two columns' if feeds[1:] else 'the rows of one record'} give different values"
                remedies = *SETTLE_CONFLICT, edit("remove a link")
                differing = rows_where(conflicts[records] & rows & self._saying({name: feeds}))
                finding = block.finding(
                    Severity.ERROR, Topic.CONFLICT, variable, conflicts[:count], message, *remedies
                )
                self.findings.append(replace(finding, rows=differing))
            if not variable.is_array and (several := coded.of_each(len, int) > 1).any():
                message = "a cell is split, but the record takes one value"
                ways = edit("choose another `several`"), correct("give each a row of its own")
                self.findings.append(
                    block.finding(Severity.ERROR, Topic.CELLS, variable, several, message, *ways)
                )
        return block

    def _leave_out(self, feed: VariableColumn, cause: str, *remedies: Remedy) -> None:
        message = f"not exported: {cause}"
        self.findings.append(about_column(feed, Severity.REVIEW, Topic.COLUMN, message, *remedies))
