"""Lays a run's decisions on cells and units, and those of other runs, over the machine's value maps."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ssm_local.core.status import DecidedBy, Status
from ssm_local.core.text import letters, words
from ssm_local.decisions.decision import Decision, Topic
from ssm_local.decisions.describe import DECIMAL_MARKS
from ssm_local.decisions.memory import Memory, Precedent, known_as
from ssm_local.decisions.outdated import value_meant
from ssm_local.decisions.sealing import Seal, answer_for
from ssm_local.mapping.mapping import Site
from ssm_local.mapping.proposer import ProposeValues
from ssm_local.standards.standard import Variable
from ssm_local.tables.profile.column_profile import ColumnProfile
from ssm_local.tables.table import ColumnKey
from ssm_local.values.value_map import CellMapping, Several, ValueMap

_DEPENDS_ON_SITE = re.compile(r"site|organ|^primary_diagnosis$|^morphology$|^disease_type$")
_SUGGESTED = "as you decided for another cohort, which may not hold for this one"
AS_THEY_ARE = "as they are"  # The answer on the unit where the variable has none.


def unit_answer(unit: str, reading: str | None = None) -> str:
    """`reading` is the order of dates, or the decimal mark of numbers."""
    return f"{unit}:{reading}" if reading else unit


def answer_confirming(values: ValueMap) -> str:
    return unit_answer(values.unit or AS_THEY_ARE, values.date_order or values.decimal_mark)


def with_unit(values: ValueMap, answer: str, decided_by: DecidedBy = DecidedBy.PERSON) -> ValueMap:
    unit, _, reading = answer.removeprefix(AS_THEY_ARE).partition(":")
    is_mark = reading in DECIMAL_MARKS
    return replace(
        values,
        unit=unit or None,
        date_order=None if is_mark else reading or None,
        decimal_mark=reading if is_mark else values.decimal_mark,
        status=Status.MATCHED,
        reason="",
        decided_by=decided_by,
    )


class Recall:
    """Applies what other runs decided. Only what means the same in every cohort is taken unasked."""

    def __init__(self, memory: Memory, digest: str | None) -> None:
        """`digest` is that of the file in hand: a run on the very same file is of the same cohort."""
        self._memory, self._digest = memory, digest

    def around(self, propose: ProposeValues) -> ProposeValues:
        kept: dict[object, ValueMap] = {}

        def recalled(
            profile: ColumnProfile, counts: Mapping[str, int], variable: Variable, site: Site | None
        ) -> ValueMap:
            column = profile.column.key
            if (key := (column, variable.id, site)) not in kept:
                kept[key] = self(propose(profile, counts, variable, site), column, counts, variable)
            return kept[key]

        return recalled

    def __call__(
        self, values: ValueMap, column: ColumnKey, cells: Iterable[str], variable: Variable
    ) -> ValueMap:
        if units := self._memory.about(Topic.UNIT, column, variable.id):
            values = self._unit(values, units)
        known = self._memory.cells_of(variable.id)
        if not known:
            return values
        mappings = {mapping.raw: mapping for mapping in values.cells}
        for cell in {*cells, *mappings}:
            precedents = known.get(self._memory.seal.of(cell))
            if precedents and (found := self._cell(cell, mappings.get(cell), precedents, column, variable)):
                mappings[cell] = found
        return replace(values, cells=_in_order(values, mappings))

    def _is_same_cohort(self, precedent: Precedent) -> bool:
        return self._digest is not None and self._memory.digests.get(precedent.entry.run) == self._digest

    def _unit(self, values: ValueMap, precedents: Sequence[Precedent]) -> ValueMap:
        precedent = max(precedents, key=self._is_same_cohort)
        recalled = with_unit(values, precedent.decision.answer or "", DecidedBy.REMEMBERED)
        if self._is_same_cohort(precedent):
            return recalled
        recalled = replace(recalled, decimal_mark=values.decimal_mark)  # Each file has its own.
        if bool(recalled.date_order) != bool(values.date_order):  # Dates then, and numbers now.
            return values
        agreed = (recalled.unit, recalled.date_order) == (values.unit, values.date_order)
        if values.status == Status.MATCHED and (agreed or values.date_order):
            return values
        return replace(recalled, status=Status.REVIEW, reason=_SUGGESTED, decided_by=DecidedBy.MODEL)

    def _cell(
        self,
        cell: str,
        proposed: CellMapping | None,
        precedents: Sequence[Precedent],
        column: ColumnKey,
        variable: Variable,
    ) -> CellMapping | None:
        # `Yes` means one thing under `Alive` and another under `Dead`, so the header counts.
        same_column = [found for found in precedents if known_as(found.column) == known_as(column)]
        precedent = max(same_column, key=self._is_same_cohort, default=precedents[0])
        value = answer_for(precedent.decision, cell)
        if value and not (value := value_meant(value, variable)):
            return None
        if same_column and (self._is_same_cohort(precedent) or _travels(cell, variable)):
            return _decided(
                cell, value, proposed, DecidedBy.REMEMBERED, f"decided in run {precedent.entry.run}"
            )
        if not proposed or (
            proposed.status != Status.REVIEW and (proposed.value == value or not same_column)
        ):
            return None
        return CellMapping(cell, value, Status.REVIEW, None, _SUGGESTED, proposed.candidates)


class Settle:
    """Applies a run's own decisions."""

    def __init__(self, decisions: Iterable[Decision], seal: Seal) -> None:
        self._seal = seal
        self._decisions: dict[tuple[ColumnKey | None, str], list[Decision]] = defaultdict(list)
        for decision in decisions:
            self._decisions[decision.column, decision.target].append(decision)

    def __call__(
        self, values: ValueMap, column: ColumnKey, cells: Iterable[str], variable: Variable
    ) -> ValueMap:
        by_hash = {}
        for decision in self._decisions.get((column, variable.id), ()):
            if decision.topic == Topic.CELL:
                by_hash[decision.item] = decision
            elif decision.topic == Topic.UNIT and decision.answer:
                values = with_unit(values, decision.answer)
            elif decision.topic == Topic.SEVERAL and decision.answer:
                values = replace(values, several=Several(decision.answer))
        if not by_hash:
            return values
        mappings = {mapping.raw: mapping for mapping in values.cells}
        for cell in {*cells, *mappings}:
            if found := by_hash.get(self._seal.of(cell)):
                mappings[cell] = _own(cell, answer_for(found, cell), mappings.get(cell), variable)
        return replace(values, cells=_in_order(values, mappings))


def _own(cell: str, answer: str | None, proposed: CellMapping | None, variable: Variable) -> CellMapping:
    value = answer and value_meant(answer, variable)
    if answer and not value:
        reason = "the standard no longer has the value that you decided on"
        return replace(
            proposed or CellMapping(cell, None, Status.REVIEW), status=Status.REVIEW, reason=reason
        )
    return _decided(cell, value, proposed, DecidedBy.PERSON)


def _decided(
    cell: str, value: str | None, proposed: CellMapping | None, decided_by: DecidedBy, reason: str = ""
) -> CellMapping:
    status = Status.NO_MATCH if value is None else Status.MATCHED
    return CellMapping(cell, value, status, None, reason, proposed.candidates if proposed else (), decided_by)


def _in_order(values: ValueMap, mappings: Mapping[str, CellMapping]) -> tuple[CellMapping, ...]:
    order = dict.fromkeys((*(mapping.raw for mapping in values.cells), *sorted(mappings)))
    return tuple(mappings[cell] for cell in order)


def _travels(cell: str, variable: Variable) -> bool:
    """Whether a cell says what it means. `1`, `M` and `group B` are codes, and `head` depends on the site."""
    coded = len(letters(cell)) < 3 or any(len(word) == 1 or not word.isalpha() for word in words(cell))
    return bool(variable.values) and not coded and not _DEPENDS_ON_SITE.search(variable.name)
