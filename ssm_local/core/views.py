"""How a result looks at Python's prompt and in a notebook."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, ClassVar

from ssm_local.core.errors import SsmError
from ssm_local.core.text import printable

_MOST_ROWS = 100
_LONGEST = 200


class Viewed:
    """A result that is a line of summary over a table."""

    HEADINGS: ClassVar[str]  # With spaces between them.

    def _summary(self) -> str:
        raise NotImplementedError

    def _rows(self) -> Iterable[Sequence[object]]:
        raise NotImplementedError

    def _rows_shown(self) -> Iterable[Sequence[object]]:
        """A notebook is saved and passed on, so these hold no cell that may identify someone."""
        return self._rows()

    def to_pandas(self) -> Any:
        """A DataFrame of what a notebook shows, with nothing left out."""
        rows = [[str(cell) if isinstance(cell, str) else cell for cell in row] for row in self._rows()]
        return pandas().DataFrame(rows, columns=self.HEADINGS.split())

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {printable(self._summary())}>"

    def _repr_html_(self) -> str:
        rows = iter(self._rows_shown())
        lines = [_line("th", self.HEADINGS.split()), *(_line("td", row) for row in islice(rows, _MOST_ROWS))]
        more = f"<p>And {left:,} more.</p>" if (left := sum(1 for _ in rows)) else ""
        table = f"<table>{''.join(lines)}</table>" if lines[1:] else ""
        # The classes keep a notebook from setting `$...$` as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p>{_text(repr(self)[1:-1])}</p>{table}{more}</div>'
        )


def pandas() -> Any:
    try:
        import pandas
    except ImportError:
        raise SsmError("`to_pandas` needs pandas. Install it with `pip install pandas`.") from None
    return pandas


def _line(tag: str, cells: Iterable[object]) -> str:
    return f"""<tr>{"".join(f'<{tag} style="text-align:left">{_text(c)}</{tag}>' for c in cells)}</tr>"""


def _text(value: object) -> str:
    from html import escape

    text = "" if value is None else f"{value:.3g}" if isinstance(value, float) else str(value)
    return escape(printable(text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"))
