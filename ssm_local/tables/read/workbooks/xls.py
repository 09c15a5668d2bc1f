"""The markup of an Excel 97 sheet."""

import io

import xlrd

from ssm_local.tables.read.workbooks.markup import Markup, Style


def xls_markup(content: bytes, name: str) -> Markup:
    try:
        book = xlrd.open_workbook(
            file_contents=content,
            logfile=io.StringIO(),  # Its warnings may quote cells.
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            ignore_workbook_corruption=True,
        )
        sheet = book.sheet_by_name(name)
        styles = [
            Style(
                book.format_map[each.format_key].format_str or "", book.font_list[each.font_index].struck_out
            )
            for each in book.xf_list
        ]
    except Exception as error:  # A damaged file raises errors of every kind.
        raise ValueError from error
    telling = {number: style for number, style in enumerate(styles) if style.matters}
    cells = ((row, column) for row in range(sheet.nrows) for column in range(sheet.row_len(row)))
    return Markup(
        ((*cell, style) for cell in cells if (style := telling.get(sheet.cell_xf_index(*cell)))),
        [range(row, row + 1) for row, about in sheet.rowinfo_map.items() if about.hidden],
        [range(column, column + 1) for column, about in sheet.colinfo_map.items() if about.hidden],
    )
