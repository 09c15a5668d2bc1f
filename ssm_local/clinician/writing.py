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

_WIDTHS = {  # Up to the answer, they fit a laptop's screen.
    record.NUMBER: 6,
    "Status": 9,
    record.COLUMN: 16,
    record.CELL: 14,
    "Question": 20,
    "Examples": 18,
    record.PROPOSAL: 25,
    "What the proposal means": 36,
    record.ANSWER: 26,
    record.COMMENT: 24,
    "Why": 44,
}
_HELP = (
    "Please answer the rows marked “Please answer”: click the yellow cell and choose from its list. You may "
    "correct any other row too. A row that you leave blank stays as it is.",
    "Write only under “Your answer” and “Comment”, and put no patient's details there. You may sort and "
    "filter. Cells that could identify someone are not shown.",
)
_LISTS = "Lists"
_MOST_OWN_LISTS = 100_000  # Entries. From there on, the cells of a variable share one list.
_MOST_LISTED = 1_000_000
_LONGEST = 600
_LINE_HEIGHT, _FEWEST_LINES = 15, 4  # Heights stay behind in a sort, so most rows have the same.


def item_of(row: Row) -> Item:
    fixed = _texts(row)
    return Item(mark_of(fixed[name] for name in record.FIXED), row.column, row.options, row.other)


def workbook_bytes(title: str, rows: Sequence[Row], kept: Record) -> bytes:
    book = Workbook(content := io.BytesIO(), {"in_memory": True})
    sheet, lists, hidden = map(book.add_worksheet, ("Review", _LISTS, record.SHEET))
    plain = {"num_format": "@", "text_wrap": True, "valign": "top", "border": 1, "border_color": "#D0D0D0"}
    text, heading = book.add_format(plain), book.add_format(plain | {"bold": True, "bg_color": "#DDE5F0"})
    asked, optional = (book.add_format(plain | {"bg_color": colour}) for colour in ("#FFF099", "#FFFCE8"))
    number, top = book.add_format(plain | {"num_format": "0", "align": "center"}), len(_HELP) + 1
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
        sheet.set_row(line, _LINE_HEIGHT * max(depth, _FEWEST_LINES))  # LibreOffice would not fit it.
        sheet.write_number(line, 0, line - top, number)
        for place, name in enumerate(list(_WIDTHS)[1:], 1):
            _write(sheet, line, place, texts.get(name, ""), text if name in texts else field)
        drop_downs.add(line - top, row)
    # An answer may also be typed, so the list refuses none. Reading checks them.
    source = {"validate": "list", "source": drop_downs.source(f"$A{top + 2}"), "show_error": False}
    sheet.data_validation(top + 1, answer, top + len(rows), answer, source)
    sheet.autofilter(top, 0, top + len(rows), len(_WIDTHS) - 1)
    sheet.freeze_panes(top + 1, 0)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    sheet.repeat_rows(top)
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
        "What the proposal means": shorten(row.meaning, 160, placeholder="…"),
        "Why": row.reason,
    }
    return {name: printable(" ".join(text.split()))[:_LONGEST] for name, text in texts.items()}


def _write(sheet: Any, line: int, place: int, text: str, style: Any = None) -> None:
    if not text:
        sheet.write_blank(line, place, None, style)
    else:  # XlsxWriter would take `<r>...</r>` for markup.
        sheet.write_string(line, place, f"{text} " if text.startswith("<r>") else text, style)


class _DropDowns:
    """A hidden sheet. Column A has each distinct list once, and B and C where each question's list lies."""

    def __init__(self, sheet: Any) -> None:
        self._sheet, self._used = sheet, 0
        self._starts: dict[tuple[str, ...], int] = {}

    def add(self, number: int, row: Row) -> None:
        is_asked = row.standing in (Standing.DOUBTFUL, Standing.DEPENDENT)
        is_own = not row.possible or (is_asked and self._used < _MOST_OWN_LISTS)
        others = (*(row.likely if is_own else ()), *row.possible)
        labels = tuple(dict.fromkeys((*row.options, record.NOT_SURE, *others)))
        if max(number, self._used + len(labels)) > _MOST_LISTED:
            raise SsmError("There are too many questions and answers for a workbook. Map fewer columns.")
        if labels not in self._starts:
            self._starts[labels] = self._used
            for line, label in enumerate(labels, self._used):
                _write(self._sheet, line, 0, printable(label))
            self._used += len(labels)
        self._sheet.write_row(number - 1, 1, (self._starts[labels], len(labels)))

    @staticmethod
    def source(number_cell: str) -> str:
        """It goes by the row's number, since a sort moves the cells and leaves their drop-downs."""
        start, length = (f"INDEX({_LISTS}!${letter}:${letter},{number_cell})" for letter in "BC")
        return f"=OFFSET({_LISTS}!$A$1,{start},0,{length},1)"
