"""A column reduced to what matching looks at, and its serialization for the encoder.

Letter case, number format and date spelling are set aside here, so they cannot change a match.
"""

from collections import Counter
from dataclasses import dataclass

from ssm_local.cells.dates import looks_like_date
from ssm_local.cells.missing import is_missing
from ssm_local.cells.numbers import parse_number
from ssm_local.core.text import fold, words
from ssm_local.standards.corpus import Example
from ssm_local.standards.standard import Variable
from ssm_local.tables.profile.column_profile import ColumnProfile
from ssm_local.tables.profile.summary import profile_cells
from ssm_local.tables.table import Column, ColumnKey

A_DATE = "a date"
SHOWN_CELLS = 5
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


def text_of_column(profile: ColumnProfile) -> ColumnText:
    column = profile.column
    counts: Counter[str] = Counter()
    for cell, count in profile.frequent[: 4 * _KEPT_CELLS]:
        counts[_plain_cell(column.value_labels.get(cell, cell), profile.decimal_mark)] += count
    if not profile.rows:  # A codebook alone.
        counts.update(map(_plain_cell, column.value_labels.values()))
    header = plain_header(column.key.header)
    labels = dict.fromkeys(plain_header(label) for label in column.labels)
    return ColumnText(
        header,
        tuple(cell for cell, _ in counts.most_common(_KEPT_CELLS)),
        tuple(label for label in labels if label and label != header),
        column.cde_id,
        plain_prose(column.context),
    )


def text_of_example(example: Example) -> ColumnText:
    # Falling counts keep the cells in the line's order.
    counts = {cell: len(example.cells) - place for place, cell in enumerate(example.cells)}
    return text_of_column(profile_cells(Column(ColumnKey(example.header), 0), counts))


def text_of_variable(variable: Variable) -> ColumnText:
    """The variable as a column: its name over its values or example cells or, with none, its description."""
    live = [value.label or value.value for value in variable.values if not value.retired]
    values = [value for value in live or variable.example_cells if not is_missing(value)]
    spread = values[:: max(1, len(values) // _KEPT_CELLS)][:_KEPT_CELLS]
    cells = tuple(map(_plain_cell, spread)) or (fold(variable.description),)
    return ColumnText(plain_header(variable.name), cells)


def serialize(column_text: ColumnText) -> str:
    """`header [SEP] values`. The tokenizer adds the opening `[CLS]` and the closing `[SEP]`."""
    return f"{column_text.header}{_SEPARATOR}{', '.join(column_text.cells[:SHOWN_CELLS])}"


def plain_header(header: str) -> str:
    return " ".join(words(header[:_HEADER_LENGTH]))


def plain_prose(text: str) -> str:
    return " ".join(words(text[:_PROSE_LENGTH]))


def _plain_cell(cell: str, decimal_mark: str = ".") -> str:
    if (number := parse_number(cell, decimal_mark)) is not None:
        return f"{number:.0f}" if 100 <= abs(number) < 1e15 else f"{number + 0:.3g}"
    if looks_like_date(cell):
        return A_DATE
    # The space after `<` keeps a cell from spelling a special token.
    return " ".join(fold(cell[:_CELL_LENGTH]).replace("<", "< ").replace("_", " ").split())
