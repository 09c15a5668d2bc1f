"""For a standard with long tables: each wide column gets rows of its own, and each concept its source."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from ssm_local.cells.answers import truth
from ssm_local.cells.missing import is_missing
from ssm_local.cells.units import unit_spelt
from ssm_local.core.status import DecidedBy, Status
from ssm_local.core.text import letters
from ssm_local.mapping.header_units import unit_in_header
from ssm_local.mapping.mapping import Constant, Link, Mapping
from ssm_local.standards.athena import NO_CONCEPT
from ssm_local.standards.standard import ValueType, Variable
from ssm_local.standards.table_profile import Patterns, Source, fits
from ssm_local.tables.profile.summary import profile_cells
from ssm_local.tables.table import Column, ColumnKey
from ssm_local.values.value_map import CellMapping, ValueMap

if TYPE_CHECKING:
    from ssm_local.mapping.proposer import Proposer

_ENDING = re.compile(r"\s*[(\[]([^(\[]+)[)\]]$|[ ,_]+([^ ,_(\[]{2,})$")
_MOST_ANSWERS = 10


def with_long_rows(mapping: Mapping, known: int, proposer: "Proposer") -> Mapping:
    """The links after the first `known` are new, and only they change."""
    if not proposer.standard.profile.tables.formats:
        return mapping
    rows = _LongRows(mapping, proposer)
    new = [rows.grouped(link) for link in mapping.links[known:]]
    links = [*mapping.links[:known], *new]
    for link in new:
        links += rows.companions(link, links)
    links[known:] = map(rows.flagged, links[known:])
    taken = {(x.target, x.group) for x in links} | {(c.target, c.group) for c in mapping.constants}
    constants = {(c.target, c.group): c for link in new for c in rows.constants(link)}
    added = (constant for slot, constant in constants.items() if slot not in taken)
    return replace(mapping, links=tuple(links), constants=(*mapping.constants, *added))


class _LongRows:
    def __init__(self, mapping: Mapping, proposer: "Proposer") -> None:
        self._mapping, self._proposer, self._cells = mapping, proposer, proposer.cells
        self._standard, self._tables = proposer.standard, proposer.standard.profile.tables
        named = {(link.column.part, link.node) for link in self._feeding(self._tables.tests)}
        results = self._feeding(self._tables.results)
        self._wide = [link for link in results if (link.column.part, link.node) not in named]

    def _feeding(self, patterns: Patterns) -> list[Link]:
        found = ((link, self._standard.find(link.target)) for link in self._mapping.links)
        present = ((link, variable) for link, variable in found if link.column in self._cells.columns)
        return [link for link, variable in present if variable and fits(variable, patterns)]

    def grouped(self, link: Link) -> Link:
        """A result's group is called after its column. A column of units joins the result before it."""
        if link in self._wide:
            return replace(link, group=f"{link.column.header} {link.group}".strip())
        if fits(self._standard.variable(link.target), self._tables.units):
            before = self._cells.columns[link.column].position - 1
            for result in (each for each in self._wide if each.node == link.node):
                if self._cells.columns[result.column].position == before:
                    return replace(link, group=self.grouped(result).group)
        return link

    def companions(self, link: Link, links: list[Link]) -> list[Link]:
        """A concept's column also feeds the variable that keeps its source, and the other way round."""
        name, codings = self._standard.variable(link.target).name.lower(), self._tables.codings.items()
        others = [c.source if of == name else of for of, c in codings if name in (of, c.source)]
        numbers = self._cells.profile(link.column).numbers
        if numbers and not self._cells.columns[link.column].value_labels:
            others += filter(None, [self._tables.as_numbers.get(name)])
        fed = {x.target for x in links if (x.group, x.column.part) == (link.group, link.column.part)}
        found = []
        for variable in filter(None, (self._standard.find(f"{link.node}.{other}") for other in others)):
            is_concept = self._tables.coding_of(variable)
            if variable.id in fed or (is_concept and numbers):
                continue
            companion = replace(
                link,
                target=variable.id,
                values=ValueMap(),
                decided_by=DecidedBy.MODEL,
                reason=f"follows from {link.target}",
                follows=link.follows or link.target,
            )
            companion = self._proposer.with_values(self._mapping, companion)
            cells = self.flagged(companion).values.cells
            if not is_concept or any(cell.value not in (None, NO_CONCEPT) for cell in cells):
                found.append(companion)
        return found

    def flagged(self, link: Link) -> Link:
        """Under `Diabetes`, a yes stands for the header, and a no for no record."""
        variable = self._standard.variable(link.target)
        if not fits(variable, self._tables.flags):
            return link
        labels = self._cells.columns[link.column].value_labels
        present = (cell for cell in self._cells.counts(link.column) if not is_missing(cell))
        answers = {cell: truth(labels.get(cell, cell)) for cell in present}
        if {*answers.values()} <= {None} or not (named := self._meant(self._name(link), variable)):
            return link
        no = CellMapping("", None, Status.NO_MATCH, 1.0, "a no makes no record")
        if None in answers.values():  # `Maybe` beside a yes, or `None` among diagnoses.
            doubt = "not every cell is a yes or a no"
            named, no = (replace(each, status=Status.REVIEW, reason=doubt) for each in (named, no))
            if True not in answers.values() or len(answers) > _MOST_ANSWERS:
                answers = {cell: answer for cell, answer in answers.items() if answer is not None}
        cells = (replace(named if is_yes else no, raw=cell) for cell, is_yes in sorted(answers.items()))
        others = (cell for cell in link.values.cells if cell.raw not in answers)
        return replace(link, values=ValueMap((*cells, *others)))

    def constants(self, link: Link) -> Iterator[Constant]:
        """The test and the unit that a wide column's header names."""
        if not any((link.column, link.target) == (wide.column, wide.target) for wide in self._wide):
            return
        name, column = self._name(link), self._cells.columns[link.column]
        ending = _ENDING.search(name)
        unit = spelt if ending and unit_spelt(spelt := ending[1] or ending[2]) else ""
        test = name[: ending.start()] if ending and unit else name
        variables = [variable for variable in self._standard.variables if variable.node == link.node]
        filled = tuple(pattern for fill in self._tables.fills for pattern in fill.names)
        tests = [variable for variable in variables if fits(variable, self._tables.tests)]
        # Where one follows from another, the first that lists its values is enough. No code is made up.
        listed = [v for v in tests if v.values and fits(v, filled)][:1]
        codes = tuple(
            name for fill in self._tables.fills if fill.source == Source.CODE for name in fill.names
        )
        meant = [(v, self._meant(test, v)) for v in listed or tests if v.values or not fits(v, codes)]
        for variable in (variable for variable in variables if fits(variable, self._tables.units)):
            if not variable.values:
                meant.append((variable, self._meant(unit, variable) if unit else None))
            elif value := unit_in_header(column, variable):
                meant.append((variable, CellMapping(unit, value, Status.MATCHED)))
        for variable, cell in meant:
            if cell and cell.value not in (None, NO_CONCEPT):
                yield Constant(variable.id, str(cell.value), link.group, cell.status, DecidedBy.MODEL)

    def _name(self, link: Link) -> str:
        column = self._cells.columns[link.column]
        return next((label for label in column.labels[:1] if letters(label)), column.key.header)

    def _meant(self, text: str, variable: Variable) -> CellMapping | None:
        """What the text would give as a cell."""
        if variable.type == ValueType.TEXT:
            return CellMapping(text, text, Status.MATCHED, 1.0, "what the header names")
        profile = profile_cells(Column(ColumnKey(variable.name), 0), {text: 1})
        return next(iter(self._proposer.propose_values(profile, {text: 1}, variable, None).cells), None)
