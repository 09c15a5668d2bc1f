"""Proposes a value map for a column."""

from collections.abc import Callable, Mapping, Sequence

from ssm_local.core.status import Status
from ssm_local.core.text import letters
from ssm_local.runtime.encoder import Encoder
from ssm_local.standards.corpus import Example
from ssm_local.standards.standard import Standard, ValueType, Variable
from ssm_local.tables.cells import is_missing
from ssm_local.tables.profile import Profile
from ssm_local.values.measures import propose_measure
from ssm_local.values.units import is_numeric
from ssm_local.values.value_map import CellMapping, ValueMap


class ValueMapper:
    def __init__(
        self, standard: Standard, examples: Sequence[Example], encoder: Callable[[], Encoder] | None = None
    ) -> None:
        self._examples = examples

    def propose(
        self, profile: Profile, counts: Mapping[str, int], variable: Variable, site: str | None = None
    ) -> ValueMap:
        if is_numeric(variable):
            return propose_measure(profile, counts, variable)
        if variable.type == ValueType.TEXT:
            return ValueMap()
        known = {
            letters(cell): value
            for example in self._examples
            if example.variable == variable.name
            for cell, value in zip(example.cells, example.values, strict=True)
            if value and not cell.isdigit()
        }
        known |= {letters(value.value): value.value for value in variable.values if not value.retired}
        cells = []
        for cell in filter(None, counts):
            value = known.get(letters(profile.column.value_labels.get(cell, cell)))
            status = Status.MATCHED if value else Status.NO_MATCH if is_missing(cell) else Status.REVIEW
            cells.append(CellMapping(cell, value, status, float(status != Status.REVIEW)))
        return ValueMap(tuple(cells))
