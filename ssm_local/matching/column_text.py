"""A column reduced to what matching looks at, and its serialization for the encoder.

Letter case, number format and date spelling are set aside here, so they cannot change a match.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from unicodedata import normalize

from ssm_local.cells.dates import looks_like_date
from ssm_local.cells.missing import is_missing
from ssm_local.cells.numbers import evident_mark, parse_number
from ssm_local.core.text import fold, words
from ssm_local.meaning.concepts import Concept
from ssm_local.meaning.studies import StudyColumn
from ssm_local.standards.corpus import Example
from ssm_local.standards.standard import Variable
from ssm_local.tables.profile.column_profile import ColumnProfile
from ssm_local.tables.table import Column

A_DATE = "a date"
_SHOWN_CELLS = 5
_SHOWN_NUMBERS = 3
_SHOWN_PROSE = 420
_NUMBER = re.compile(r"[-\d.e+]+")
_KEPT_CELLS = 12
_CELL_LENGTH = 60
_HEADER_LENGTH = 160
_PROSE_LENGTH = 600
_SEPARATOR = "</s>"


@dataclass(frozen=True)
class ColumnText:
    header: str  # In lower-case words.
    cells: tuple[str, ...]  # Commonest first.
    labels: tuple[str, ...] = ()
    cde_id: str = ""
    context: str = ""  # What its table is called and is about, in lower-case words.
    column: Column | None = field(default=None, compare=False)  # As it was written.

    @property
    def names(self) -> tuple[str, ...]:
        """The header, a display name and a description."""
        return (self.header, *self.labels[:2])


def text_of_column(profile: ColumnProfile) -> ColumnText:
    column = profile.column
    counts: Counter[str] = Counter()
    for cell, count in profile.frequent[: 4 * _KEPT_CELLS]:
        counts[_plain_cell(column.value_labels.get(cell, cell), profile.decimal_mark)] += count
    if not profile.rows:  # A codebook alone.
        counts.update(map(_plain_cell, column.value_labels.values()))
    header = plain_header(column.key.header)
    labels = dict.fromkeys(map(plain_prose, column.labels))
    return ColumnText(
        header,
        tuple(cell for cell, _ in counts.most_common(_KEPT_CELLS)),
        tuple(label for label in labels if label and label != header),
        column.cde_id,
        plain_prose(column.context),
        column,
    )


def text_of_example(example: Example | StudyColumn) -> ColumnText:
    return ColumnText(plain_header(example.header), plain_cells(example.cells))


@lru_cache(maxsize=4096)
def plain_cells(cells: tuple[str, ...]) -> tuple[str, ...]:
    """Example cells, as those of a column would be shown."""
    present = [cell for cell in map(str.strip, cells) if not is_missing(cell)]
    mark = evident_mark(present) or "."
    return tuple(dict.fromkeys(_plain_cell(cell, mark) for cell in present))[:_KEPT_CELLS]


def text_of_variable(variable: Variable) -> ColumnText:
    """The variable as a column: its name over its values or example cells or, with none, its description."""
    whole = described_variable(variable)
    return ColumnText(whole.header, whole.cells or (fold(variable.description),))


def described_variable(variable: Variable) -> ColumnText:
    """The variable as a column that has a codebook."""
    live = [value.label or value.value for value in variable.values if not value.retired]
    values = [value for value in live or variable.example_cells if not is_missing(value)]
    spread = values[:: max(1, len(values) // _KEPT_CELLS)][:_KEPT_CELLS]
    header = plain_header(variable.name)
    labels = dict.fromkeys(map(plain_prose, (variable.label, variable.description)))
    return ColumnText(
        header,
        tuple(map(_plain_cell, spread)),
        tuple(label for label in labels if label and label != header),
        variable.cde_id,
    )


def serialize(column_text: ColumnText) -> str:
    """`header: labels [SEP] cells`. The tokenizer adds the opening `[CLS]` and the closing `[SEP]`."""
    names = ": ".join(filter(None, column_text.names))[:_SHOWN_PROSE]
    cells = column_text.cells[:_SHOWN_CELLS]
    if all(map(_NUMBER.fullmatch, cells)) and any(len(cell) > 1 for cell in cells):
        cells = cells[:_SHOWN_NUMBERS]
    return f"{names}{_SEPARATOR}{', '.join(cells)}"


def plain_header(header: str) -> str:
    return plain_prose(header[:_HEADER_LENGTH])


def plain_prose(text: str) -> str:
    return normalize("NFC", " ".join(words(text[:_PROSE_LENGTH])))  # Folding takes Korean syllables apart.


def _plain_cell(cell: str, decimal_mark: str = ".") -> str:
    if (number := parse_number(cell, decimal_mark)) is not None:
        return f"{number:.0f}" if 100 <= abs(number) < 1e15 else f"{number + 0:.3g}"
    if looks_like_date(cell):
        return A_DATE
    # The space after `<` keeps a cell from spelling a special token.
    return normalize("NFC", " ".join(fold(cell[:_CELL_LENGTH]).replace("<", "< ").replace("_", " ").split()))


def text_of_concept(concept: Concept) -> ColumnText:
    return ColumnText(concept.name, (), (plain_prose(concept.definition),))
