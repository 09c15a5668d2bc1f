"""How a standard looks at Python's prompt and in a notebook."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

from ssm_local.core.views import Viewed

if TYPE_CHECKING:
    from ssm_local.standards.standard import Standard


class StandardView(Viewed):
    HEADINGS = "node variable type unit required values description"

    def _summary(self) -> str:
        standard = cast("Standard", self)
        return f"{standard.name} {standard.version}, with {len(standard.variables):,} variables"

    def _rows(self) -> Iterator[tuple[object, ...]]:
        for v in cast("Standard", self).variables:
            values = "; ".join(f"{x.value}={x.label}" if x.label else x.value for x in v.values)
            yield v.node, v.name, v.type, v.unit, v.required, values, v.description
