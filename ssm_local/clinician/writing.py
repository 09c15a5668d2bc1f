"""Lays the questions out as a workbook. Every cell is written as text, but for the rows' numbers."""

import io
from collections.abc import Sequence
from textwrap import shorten, wrap
from typing import Any

from xlsxwriter import Workbook

from ssm_local.clinician import record
from ssm_local.clinician.record import Item, Record, mark_of, record_lines
from ssm_local.clinician.rows import Row, Standing
from ssm_local.core.errors import SsmError
from ssm_local.core.text import printable

_WIDTHS = {
    record.NUMBER: 6,
    "Status": 10,
    record.COLUMN: 20,
    record.CELL: 16,
    "Question": 24,
    "Examples": 24,
    record.PROPOSAL: 30,
    record.ANSWER: 34,
    record.COMMENT: 24,
    "What the proposal means": 52,
    "Why": 36,
}
_HELP = (
    "Please answer the rows marked “Please answer”: click the yellow cell and choose from its list. You may "
    "correct any other row too. A row that you leave blank stays as it is.",
    "Write only under “Your answer” and “Comment”, and put no patient's details there. You may sort and "
    "filter. Cells that could identify someone are not shown.",
)
_LISTS = "Lists"
_MOST_ROWS = 65_000  # Excel takes no more drop-downs in a sheet.
_MOST_OWN_LISTS = 100_000  # Entries. From there on, the cells of a variable share one list.
_MOST_LISTED = 1_000_000
_LONGEST = 600
_LINE_HEIGHT, _FEWEST_LINES = 15, 4  # Heights stay behind in a sort, so most rows have the same.


def item_of(row: Row) -> Item:
    fixed = _texts(row)
    return Item(mark_of(fixed[name] for name in record.FIXED), row.column, row.options, row.other)


def workbook_bytes(title: str, rows: Sequence[Row], kept: Record) -> bytes:
    if len(rows) > _MOST_ROWS:
        raise SsmError(f"A workbook holds {_MOST_ROWS:,} questions, and these are {len(rows):,}.")
    book = Workbook(content := io.BytesIO(), {"in_memory": True})
    sheet, lists, hidden = map(book.add_worksheet, ("Review", _LISTS, record.SHEET))
    plain = {"num_format": "@", "text_wrap": True, "valign": "top", "border": 1, "border_color": "#D0D0D0"}
    text, heading = book.add_format(plain), book.add_format(plain | {"bold": True, "bg_color": "#DDE5F0"})
    asked, optional = (book.add_format(plain | {"bg_color": colour}) for colour in ("#FFF099", "#FFFCE8"))
    number, top = book.add_format(plain | {"num_format": "0"}), len(_HELP) + 1
    _write(sheet, 0, 0, printable(title), book.add_format({"bold": True, "font_size": 13}))
    for line, words in enumerate(_HELP, 1):
        _write(sheet, line, 0, words)
    for place, (name, width) in enumerate(_WIDTHS.items()):
        sheet.set_column(place, place, width)
        _write(sheet, top, place, name, heading)
    drop_downs, answer = _DropDowns(lists), list(_WIDTHS).index(record.ANSWER)
    for line, row in enumerate(rows, top + 1):
        texts, field = _texts(row), asked if row.standing == Standing.DOUBTFUL else optional
        depth = max(len(wrap(words, _WIDTHS[name])) for name, words in texts.items())
        sheet.set_row(line, _LINE_HEIGHT * max(depth, _FEWEST_LINES))
        sheet.write_number(line, 0, line - top, number)
        for place, name in enumerate(list(_WIDTHS)[1:], 1):
            _write(sheet, line, place, texts.get(name, ""), text if name in texts else field)
        # A sort may leave the lists behind, so none refuses an answer. Reading checks them.
        source = {"validate": "list", "source": drop_downs.source_for(row), "show_error": False}
        sheet.data_validation(line, answer, line, answer, source)
    sheet.autofilter(top, 0, top + len(rows), len(_WIDTHS) - 1)
    sheet.freeze_panes(top + 1, 0)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    for line, piece in enumerate(record_lines(kept)):
        _write(hidden, line, 0, piece)
    lists.hide()
    hidden.hide()
    book.close()
    return content.getvalue()


def _texts(row: Row) -> dict[str, str]:
    texts = {
        "Status": row.standing,
        record.COLUMN: str(row.column or ""),
        record.CELL: row.cell,
        "Question": row.question,
        "Examples": row.examples,
        record.PROPOSAL: row.proposal,
        "What the proposal means": shorten(row.meaning, 200, placeholder="…"),
        "Why": row.reason,
    }
    return {name: printable(" ".join(text.split()))[:_LONGEST] for name, text in texts.items()}


def _write(sheet: Any, line: int, place: int, text: str, style: Any = None) -> None:
    if not text:
        sheet.write_blank(line, place, None, style)
    else:  # XlsxWriter would take `<r>...</r>` for markup.
        sheet.write_string(line, place, f"{text} " if text.startswith("<r>") else text, style)


class _DropDowns:
    """Each distinct list once, down the first column of a hidden sheet."""

    def __init__(self, sheet: Any) -> None:
        self._sheet, self._used = sheet, 0
        self._sources: dict[tuple[str, ...], str] = {}

    def source_for(self, row: Row) -> str:
        is_own = not row.possible or (row.standing == Standing.DOUBTFUL and self._used < _MOST_OWN_LISTS)
        others = (*(row.likely if is_own else ()), *row.possible)
        labels = tuple(dict.fromkeys((*row.options, record.NOT_SURE, *others)))
        if labels not in self._sources:
            if self._used + len(labels) > _MOST_LISTED:
                raise SsmError("The lists of answers are too long for a workbook. Map fewer columns at once.")
            for line, label in enumerate(labels, self._used):
                _write(self._sheet, line, 0, printable(label))
            self._sources[labels] = f"={_LISTS}!$A${self._used + 1}:$A${self._used + len(labels)}"
            self._used += len(labels)
        return self._sources[labels]
