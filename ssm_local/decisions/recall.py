"""Lays the decisions of other runs on cells and units over the machine's value maps."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ssm_local.core.status import DecidedBy, Status
from ssm_local.core.text import letters, words
from ssm_local.decisions.decision import CellDecision, UnitDecision
from ssm_local.decisions.link_decisions import decided_cell, with_cells, with_unit
from ssm_local.decisions.memory import Memory, Precedent, known_as
from ssm_local.decisions.outdated import value_meant
from ssm_local.decisions.sealing import value_for
from ssm_local.mapping.mapping import Site
from ssm_local.mapping.proposer import ProposeValues
from ssm_local.standards.standard import DEPENDS_ON_SITE, Terminology, Variable
from ssm_local.tables.profile.column_profile import ColumnProfile
from ssm_local.tables.table import ColumnKey
from ssm_local.values.value_map import CellMapping, ValueMap

_SUGGESTED = "as you decided for another cohort, which may not hold for this one"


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
            if (key := (column, variable.id, site, profile.frequent)) not in kept:
                kept[key] = self(propose(profile, counts, variable, site), column, counts, variable)
            return kept[key]

        return recalled

    def __call__(
        self, values: ValueMap, column: ColumnKey, cells: Iterable[str], variable: Variable
    ) -> ValueMap:
        names = list(filter(None, (variable.id, variable.formerly, variable.successor)))
        if units := _newest_first(self._memory.about(UnitDecision, column, name) for name in names):
            values = self._unit(values, units)
        known = list(filter(None, map(self._memory.cells_of, names)))
        if not known:
            return values
        mappings = {mapping.raw: mapping for mapping in values.cells}
        for cell in {*cells, *mappings}:
            digest = self._memory.seal.of(cell)
            precedents = _newest_first(each.get(digest, ()) for each in known)
            if precedents and (found := self._cell(cell, mappings.get(cell), precedents, column, variable)):
                mappings[cell] = found
        return with_cells(values, mappings.values())

    def _is_same_cohort(self, precedent: Precedent) -> bool:
        return self._digest is not None and self._memory.digests.get(precedent.entry.run) == self._digest

    def _unit(self, values: ValueMap, precedents: Sequence[Precedent]) -> ValueMap:
        precedent = max(precedents, key=self._is_same_cohort)
        assert isinstance(precedent.decision, UnitDecision)
        recalled = with_unit(values, precedent.decision, DecidedBy.REMEMBERED)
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
        assert isinstance(precedent.decision, CellDecision)
        value = value_for(precedent.decision, cell)
        if value and not (value := value_meant(value, variable)):
            return None
        if same_column and (self._is_same_cohort(precedent) or _travels(cell, variable)):
            return decided_cell(
                cell, value, proposed, DecidedBy.REMEMBERED, f"decided in run {precedent.entry.run}"
            )
        if not proposed or (
            proposed.status != Status.REVIEW and (proposed.value == value or not same_column)
        ):
            return None
        return CellMapping(cell, value, Status.REVIEW, None, _SUGGESTED, proposed.candidates)


def _newest_first(lists: Iterable[Sequence[Precedent]]) -> list[Precedent]:
    return sorted((found for each in lists for found in each), key=lambda found: -found.entry.id)


def _travels(cell: str, variable: Variable) -> bool:
    """Whether a cell says what it means. `1`, `M` and `group B` are codes, and `head` depends on the site."""
    coded = len(letters(cell)) < 3 or any(len(word) == 1 or not word.isalpha() for word in words(cell))
    return (
        bool(variable.values)
        and not coded
        and variable.vocabulary not in (*DEPENDS_ON_SITE, Terminology.ANATOMY)
    )
