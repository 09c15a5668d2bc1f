"""How the results of harmonizing look at Python's prompt and in a notebook."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, cast

from ssm_local.core.views import Viewed, pandas

if TYPE_CHECKING:
    from ssm_local.api.harmonized import Harmonized


class HarmonizedView(Viewed):
    """A notebook shows the findings, and no patient's row."""

    HEADINGS = "severity about finding fix"

    def to_pandas(self) -> Any:
        """The harmonized table as a DataFrame. Whole numbers stay whole beside empty cells."""
        import pyarrow as pa

        types = {pa.int64(): pandas().Int64Dtype(), pa.bool_(): pandas().BooleanDtype()}
        return cast("Harmonized", self).to_arrow().to_pandas(types_mapper=types.get)

    def _summary(self) -> str:
        result = cast("Harmonized", self)
        return f"{result.table.rows:,} rows of {len(result.table.types):,} columns. {result.verdict}"

    def _rows(self) -> Iterator[tuple[object, ...]]:
        from ssm_local.harmonize.findings import Severity

        for each in sorted(cast("Harmonized", self).findings, key=lambda f: [*Severity].index(f.severity)):
            yield each.severity, each.subject, each.message, each.fix
