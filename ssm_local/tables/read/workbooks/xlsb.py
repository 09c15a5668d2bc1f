"""The markup of an .xlsb sheet, from the records that [MS-XLSB] describes."""

from collections.abc import Iterator
from struct import unpack_from
from zipfile import ZipFile

from ssm_local.tables.read.workbooks.markup import PERCENT_FORMATS, Markup, Style
from ssm_local.tables.read.workbooks.package import linked_part, part

_ROW, _FONT, _FORMAT, _STYLE, _COLUMNS, _SHEET, _CELL_STYLES = 0, 43, 44, 47, 60, 156, 617
_CELLS = (*range(1, 12), 62)
_NEXT_CELLS = range(12, 19)  # These follow the last cell, and state no column.
_STRUCK, _HIDDEN_ROW, _HIDDEN_COLUMNS = 0x08, 0x10, 0x01


def xlsb_markup(archive: ZipFile, sheet: str) -> Markup:
    links = {}
    for kind, record in _records(part(archive, "xl/workbook.bin")):
        if kind == _SHEET:
            link, end = _text(record, 8)
            links[_text(record, end)[0]] = link
    styles = _styles(part(archive, "xl/styles.bin"))
    styled, rows, columns, row, column = [], [], [], 0, -1
    for kind, record in _records(linked_part(archive, "workbook.bin", links.get(sheet, ""))):
        if kind in _CELLS or kind in _NEXT_CELLS:
            column, number = (
                unpack_from("<II", record) if kind in _CELLS else (column + 1, *unpack_from("<I", record))
            )
            if style := styles.get(number & 0xFFFFFF):
                styled.append((row, column, style))
        elif kind == _ROW:
            (row, flags), column = unpack_from("<I7xB", record), -1
            rows += [range(row, row + 1)] if flags & _HIDDEN_ROW else []
        elif kind == _COLUMNS:
            first, last, flags = unpack_from("<II8xB", record)
            columns += [range(first, last + 1)] if flags & _HIDDEN_COLUMNS else []
    return Markup(styled, rows, columns)


def _styles(content: bytes) -> dict[int, Style]:
    """Those that matter, by their number."""
    codes, struck, styles = dict(PERCENT_FORMATS), [], list[Style]()
    for kind, record in _records(content):
        if kind == _FORMAT:
            codes[unpack_from("<H", record)[0]] = _text(record, 2)[0]
        elif kind == _FONT:
            struck.append(bool(unpack_from("<2xH", record)[0] & _STRUCK))
        elif kind == _CELL_STYLES:  # Those before it are named styles, which no cell refers to.
            styles = []
        elif kind == _STYLE:
            code, font = unpack_from("<2xHH", record)
            styles.append(Style(codes.get(code, ""), any(struck[font : font + 1])))
    return {number: style for number, style in enumerate(styles) if style.matters}


def _records(content: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at < len(content):
        kind, at = _number(content, at)
        size, at = _number(content, at)
        yield kind, content[at : at + size]
        at += size


def _number(content: bytes, at: int) -> tuple[int, int]:
    """A number of seven bits to a byte, and where it ends."""
    number = 0
    for length, byte in enumerate(content[at : at + 4], 1):
        number |= (byte & 0x7F) << 7 * (length - 1)
        if byte < 0x80:
            return number, at + length
    raise ValueError


def _text(record: bytes, at: int) -> tuple[str, int]:
    """A string, and where it ends. A length of -1 stands for none."""
    end = at + 4 + 2 * max(0, unpack_from("<i", record, at)[0])
    return record[at + 4 : end].decode("utf-16-le"), end
