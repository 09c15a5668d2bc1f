"""Lines of delimited text become rows."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from ssm_local.core.errors import SsmError
from ssm_local.tables.read.layout import Row
from ssm_local.tables.read.limits import LONGEST_CELL
from ssm_local.tables.read.stray_quotes import are_rows, is_full, split_at_tabs

_DELIMITERS = "\t;|,"  # The rarest in prose comes first, and wins a tie unless the first line lacks it.
_SAMPLE_ROWS = 200
_SAMPLE_CHARACTERS = 200_000
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')  # An export's way to keep a spreadsheet from dropping zeros.
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)


class Records:
    """Parses blocks of lines one at a time, drawing on the next where a quoted cell runs over."""

    def __init__(self, name: str, blocks: Iterator[str], delimiter: str, spaced: bool = False) -> None:
        """`spaced` is for a file in which a space follows each delimiter, before any quote."""
        self.name, self.blocks, self.delimiter, self.spaced = name, blocks, delimiter, spaced
        self.lines_read = 0
        self.width = 0  # The fields of the last row.
        self._waiting: deque[str] = deque()
        self._row_lines: list[str] = []
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))

    def next_block(self) -> str:
        """What a quoted cell that ran over has left of its last block, or else a new one. "" at the end."""
        if not self._waiting:
            return next(self.blocks, "")
        rest, self._waiting = "\n".join(self._waiting) + "\n", deque()
        return rest

    @property
    def has_lines_left(self) -> bool:
        return bool(self._waiting)

    def rows(self, block: str) -> Iterator[Row]:
        """The rows that start in the block and are not blank."""
        self._queue(block)
        reader, has_formulas = self._reader(), holds_formulas(block)
        last = self.lines_read + len(self._waiting)
        while self.lines_read < last:
            number, self._row_lines = self.lines_read + 1, []
            try:
                cells = next(reader)
            except csv.Error as error:
                cells, reader = self._reread(number, error), self._reader()
            if '"' in self._row_lines[0] and self._has_stray_quote(cells):
                cells = self._first_line_alone(number)
            if has_formulas:
                cells = [found[1] if (found := _KEPT_AS_TEXT.fullmatch(cell)) else cell for cell in cells]
            if any(map(str.strip, cells)):
                self.width = len(cells)
                yield Row(number, cells)

    def _reader(self) -> Iterator[list[str]]:
        return csv.reader(self._lines(), delimiter=self.delimiter, skipinitialspace=self.spaced, strict=True)

    def _queue(self, block: str) -> None:
        self._waiting.extend(block.split("\n")[:-1])

    def _lines(self) -> Iterator[str]:
        while True:
            if not self._waiting:
                self._queue(next(self.blocks, ""))
            if not self._waiting:
                return
            self.lines_read += 1
            self._row_lines.append(self._waiting.popleft() + "\n")
            yield self._row_lines[-1]

    def _has_stray_quote(self, cells: list[str]) -> bool:
        if len(self._row_lines) == 1:
            return len(cells) < self.width and self._starts_with_a_row_of_tabs()
        has_delimiter = any(self.delimiter in cell for cell in cells)
        return has_delimiter and are_rows(self._row_lines, self.delimiter, self.width)

    def _starts_with_a_row_of_tabs(self) -> bool:
        return self.delimiter == "\t" and is_full(self._row_lines[0], "\t", self.width)

    def _first_line_alone(self, number: int) -> list[str]:
        """Tab-separated text is often written with no quoting, so there a stray quote is a character."""
        if not self._starts_with_a_row_of_tabs():
            raise SsmError(
                f"{self.name}, line {number}: a quote is opened and not properly closed."
            ) from None
        self._waiting.extendleft(line[:-1] for line in reversed(self._row_lines[1:]))
        self.lines_read, self._row_lines = number, self._row_lines[:1]
        return split_at_tabs(self._row_lines[0])

    def _reread(self, number: int, error: csv.Error) -> list[str]:
        """Allow text after a closing quote, as spreadsheets do, unless the quote may have swallowed rows."""
        line = self._row_lines[0]
        if len(line) > LONGEST_CELL or (
            "field limit" in str(error) and not self._starts_with_a_row_of_tabs()
        ):
            raise SsmError(
                f"{self.name}, line {number}: a cell is over the limit of {LONGEST_CELL:,} characters, "
                "or a quote is never closed."
            ) from None
        cells = next(csv.reader([line], delimiter=self.delimiter, skipinitialspace=self.spaced))
        if self.lines_read > number or cells[-1].endswith("\n"):
            return self._first_line_alone(number)
        return cells


def holds_formulas(block: str) -> bool:
    return "=" in block and '="' in block  # The first search is much the quicker.


def is_spaced(text: str, delimiter: str) -> bool:
    sample = text[:_SAMPLE_CHARACTERS]
    opening = re.search(rf'{re.escape(delimiter)}"[^\s{re.escape(delimiter)}]', sample)
    after_space = sample.count(f"{delimiter} ") > 0.9 * sample.count(delimiter)
    return after_space and f'{delimiter} "' in sample and not opening


def declared_delimiter(text: str) -> str | None:
    """The delimiter in Excel's `sep=;` line."""
    found = _SEP_LINE.match(text)
    return found[1] if found else None


def find_delimiter(text: str) -> str:
    """The delimiter that gives the most rows one width."""
    lines = text.split("\n", 2 * _SAMPLE_ROWS)[:-1]
    lines = [line for line in lines if not line.startswith("#")] or lines
    longest = max(map(len, lines), default=0)
    sample = "\n".join(lines[: max(5, _SAMPLE_CHARACTERS // (longest + 1))]) + "\n"
    scores = {
        delimiter: _agreement(_sampled(sample, delimiter)) for delimiter in _DELIMITERS if delimiter in sample
    }
    if any(scores.values()):
        return max(scores, key=lambda delimiter: (scores[delimiter], delimiter in lines[0]))
    spaced = list(map(len, _sampled(sample, " ")))  # R's `write.table`.
    even = len(set(spaced[1:])) == 1 and spaced[1] - spaced[0] in (0, 1) and spaced[0] > 1
    return " " if even and ('" "' in lines[0] or spaced[0] > 3) else "\t"


def _sampled(sample: str, delimiter: str) -> list[list[str]]:
    rows = []
    with suppress(SsmError):  # The sample may end inside a quote. A real fault is reported on reading.
        for row in islice(
            Records("", iter(()), delimiter, is_spaced(sample, delimiter)).rows(sample), _SAMPLE_ROWS
        ):
            rows.append(row.cells)
    return rows


def _agreement(rows: list[list[str]]) -> float:
    """From 0, if the delimiter does not split the rows, to 1, if it splits them all alike and cleanly."""
    widths = list(map(len, rows))
    split = Counter(width for width in reversed(widths) if width > 1)
    if not split or (widths[0] == 1 and split.total() < len(widths) / 2):
        return 0
    width, count = split.most_common(1)[0]
    above = widths[: widths.index(width)]  # Titles count for half, and a header of another width for more.
    fitting = count + len(above) / 2 + (0.25 if above and above[-1] > 1 else 0)
    with_quotes = sum('"' in "".join(cells) for cells in rows)
    return fitting / (len(rows) + with_quotes)
