"""How a sheet looks, in the terms that every format shares. Rows and columns are counted from 0."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ssm_local.tables.read.workbooks.number_formats import is_telling

PERCENT_FORMATS = {9: "0%", 10: "0.00%"}  # Excel's own, which a file does not spell out.


class Style(NamedTuple):
    number_format: str
    struck: bool

    @property
    def matters(self) -> bool:
        return self.struck or is_telling(self.number_format)


class Markup(NamedTuple):
    styled: Iterable[tuple[int, int, Style]] = ()  # The cells whose style matters.
    hidden_rows: Sequence[range] = ()
    hidden_columns: Sequence[range] = ()
    uncalculated: Sequence[tuple[int, int]] = ()  # Formulas with no result.
