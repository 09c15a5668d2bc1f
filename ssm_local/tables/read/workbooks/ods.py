"""The markup of an OpenDocument sheet."""

import io
from collections.abc import Iterator
from contextlib import suppress
from xml.etree.ElementTree import Element, ParseError, iterparse
from zipfile import ZipFile

from ssm_local.tables.read.workbooks.markup import Markup, Style
from ssm_local.tables.read.workbooks.package import part

_PLAIN = Style("", False)
_MOST_COLUMNS = 16_384


def ods_markup(archive: ZipFile, sheet: str) -> Markup:
    reader = _Reader(sheet)
    for name in ("styles.xml", "content.xml"):
        with suppress(ParseError):  # Calamine reads XML that is not well formed.
            reader.read(part(archive, name))
    return Markup(reader.styled(), reader.hidden_rows, reader.hidden_columns)


class _Reader:
    def __init__(self, sheet: str) -> None:
        self.hidden_rows: list[range] = []
        self.hidden_columns: list[range] = []
        self._sheet, self._rows = sheet, 0
        self._codes: dict[str, str] = {}
        self._styles: dict[str, Style] = {}
        self._column_styles: list[str] = []
        self._blocks: list[tuple[range, range, Style]] = []

    def read(self, xml: bytes) -> None:
        table = ""
        for event, element in iterparse(io.BytesIO(xml), ("start", "end")):
            tag = _local(element.tag)
            if event == "start":
                table = _attributes(element).get("name", "") if tag == "table" else table
            elif tag in ("number-style", "percentage-style"):
                self._codes[_attributes(element).get("name", "")] = _format_code(element)
            elif tag == "style":
                self._add_style(element)
            elif tag == "table-column" and table == self._sheet:
                self._add_columns(_attributes(element))
            elif tag == "table-row":
                if table == self._sheet:
                    self._add_rows(element)
                element.clear()

    def styled(self) -> Iterator[tuple[int, int, Style]]:
        return (
            (row, column, style)
            for rows, columns, style in self._blocks
            for row in rows
            for column in columns
        )

    def _add_style(self, element: Element) -> None:
        about = _attributes(element)
        code, struck = self._styles.get(about.get("parent-style-name", ""), _PLAIN)
        for line in filter(None, (_attributes(each).get("text-line-through-style") for each in element)):
            struck = line != "none"
        code = self._codes.get(about["data-style-name"], "") if "data-style-name" in about else code
        if (style := Style(code, struck)).matters:
            self._styles[about.get("name", "")] = style

    def _add_columns(self, about: dict[str, str]) -> None:
        start = len(self._column_styles)
        columns = range(start, min(start + int(about.get("number-columns-repeated", 1)), _MOST_COLUMNS))
        self._column_styles += [about.get("default-cell-style-name", "")] * len(columns)
        if about.get("visibility", "visible") != "visible":
            self.hidden_columns.append(columns)

    def _add_rows(self, element: Element) -> None:
        about = _attributes(element)
        rows = range(self._rows, self._rows + int(about.get("number-rows-repeated", 1)))
        self._rows, columns = rows.stop, range(0)
        if about.get("visibility", "visible") != "visible":
            self.hidden_rows.append(rows)
        for cell in map(_attributes, element if self._styles else ()):
            columns = range(columns.stop, columns.stop + int(cell.get("number-columns-repeated", 1)))
            for column in columns if "value-type" in cell else ():
                usual = about.get("default-cell-style-name") or "".join(
                    self._column_styles[column : column + 1]
                )
                if style := self._styles.get(cell.get("style-name", usual)):
                    self._blocks.append((rows, range(column, column + 1), style))


def _format_code(style: Element) -> str:
    """The number format as Excel writes it."""
    is_percent, pieces = _local(style.tag) == "percentage-style", []
    for element in style:
        if _local(element.tag) == "text":
            text = (element.text or "").replace('"', "")
            pieces.append('"{}"'.format(text.replace("%", '"%"') if is_percent else text))
        elif _local(element.tag) in ("number", "scientific-number", "fraction"):
            about = _attributes(element)
            zeros = "0" * min(int(about.get("min-integer-digits", 1)), 99) or "#"
            pieces.append(zeros + "," * ("display-factor" in about))
    return "".join(pieces)


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _attributes(element: Element) -> dict[str, str]:
    return {_local(name): value for name, value in element.attrib.items()}
