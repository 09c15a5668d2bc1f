"""What a workbook says beyond its values."""

import io
from dataclasses import asdict, replace
from datetime import date
from pathlib import Path

import pytest
import xlsxwriter
from msoffcrypto.format.ooxml import OOXMLFile

from ssm_local.cells.missing import is_missing
from ssm_local.core.errors import SsmError
from ssm_local.tables.questions import HiddenRowsError, PasswordError
from ssm_local.tables.read.files import read_table
from ssm_local.tables.read.workbooks.number_formats import shown
from ssm_local.tables.table import ReadOptions

FILES = Path(__file__).parent / "files"
MARKED = [
    ["id", "weight", "share"],
    ["007", "154 lb", "50%"],
    ["008", "160 lb", "25%"],  # Hidden.
    ["009", "170 lb", "75%"],  # Struck through.
    ["010", "180 lb", "10%"],
]


def xlsx(rows, finish=lambda book, sheet: None):
    saved = io.BytesIO()
    with xlsxwriter.Workbook(saved, {"in_memory": True, "default_date_format": "dd/mm/yy"}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
        finish(book, sheet)
    return saved.getvalue()


def encrypted(content, password):
    locked = io.BytesIO()
    OOXMLFile(io.BytesIO(content)).encrypt(password, locked)
    return locked.getvalue()


def mark(book, sheet):
    for row, numbers in enumerate([(7, 154, 0.5), (8, 160, 0.25), (9, 170, 0.75), (10, 180, 0.1)], 1):
        for column, code in enumerate(["000", '0" lb"', "0%"]):
            style = book.add_format({"num_format": code, "font_strikeout": row == 3})
            sheet.write(row, column, numbers[column], style)
    sheet.set_row(2, options={"hidden": True})


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "xlsb", "ods"])
def test_every_format_gives_its_number_formats_and_asks_about_hidden_rows(suffix, read_content, grid):
    """The .xlsb file also has a chart sheet."""
    content = xlsx(MARKED[:1], mark) if suffix == "xlsx" else (FILES / f"marked.{suffix}").read_bytes()
    asked, kept, left = (read_content(content, hidden_rows=answer) for answer in (None, "keep", "omit"))
    assert "in rows 3, 4" in str(asked.question(HiddenRowsError))
    assert grid(asked) == grid(kept) == MARKED
    assert grid(left) == [*MARKED[:2], MARKED[4]]
    assert kept.questions == left.questions == ()


def test_one_struck_value_is_left_out_alone(read_content, grid):
    def strike(book, sheet):
        sheet.write("B3", "160 lb", book.add_format({"font_strikeout": True}))

    assert grid(read_content(xlsx(MARKED, strike), hidden_rows="omit"))[2] == ["008", "", "25%"]


def test_a_hidden_column_is_a_hidden_patient_only_if_patients_are_columns(read_content, grid):
    def hide(book, sheet):
        sheet.set_column(2, 2, options={"hidden": True})

    assert read_content(xlsx(MARKED, hide)).questions == ()
    turned = read_content(xlsx(zip(*MARKED, strict=True), hide), transposed=True, hidden_rows="omit")
    assert grid(turned) == [*MARKED[:2], *MARKED[3:]]


@pytest.mark.parametrize(
    ("number", "code", "cell"),
    [
        (154.25, '0 "lb"', "154.25 lb"),
        (154.0, r"0.0\ \k\g", "154 kg"),
        (-3.0, 'General" days"', "-3 days"),
        (-3.0, '0" cm";[Red]\\-0" cm"', "-3 cm"),
        (5.0, '0"%"', "5%"),
        (0.075, "0.0%", "7.5%"),
        (7.0, "00000;@", "00007"),
        (1235.0, r"000\-0000", "000-1235"),
        (123456789.0, "00-00", "1234567-89"),
        (7.0, '"PT-"000', "PT-007"),
        (0.0, '"Yes";;"No"', "No"),
        (0.0, '_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"_);_(@_)', "0"),
        (-1234.5, "#,##0.00_);(#,##0.00)", "-1234.5"),
        (1234.5, "#,##0.00\\ [$€-407]", "1234.5"),
        (1500.0, '0.0,"k"', "1500"),
        (2.0, '[=1]"Male";[=2]"Female"', "2"),
        (1234.0, "0.00E+00", "1234"),
        (1.5, "# ?/?", "1.5"),
        (1234567890123450.0, "0", "1.23456789012345E+15"),
    ],
)
def test_a_number_format_adds_its_meaning_and_rounds_nothing(number, code, cell):
    assert shown(number, code) == cell


@pytest.mark.parametrize("error", ["#NULL!", "#DIV/0!", "#SPILL!"])
def test_any_error_is_missing(error, read_content, grid):
    content = xlsx(MARKED, lambda book, sheet: sheet.write_formula("B2", "=A1", None, error))
    assert is_missing(grid(read_content(content))[1][1])


def test_dates_that_a_spreadsheet_half_swapped_are_marked(read_content):
    columns = {
        "day first": [date(2018, 5, 3), "25/06/2018", date(2017, 2, 11)],
        "month first": [date(2018, 5, 3), "06/25/2018", date(2017, 2, 11)],
        "a late day": [date(2018, 5, 3), "25/06/2018", date(2017, 2, 21)],
        "all typed": [date(2018, 5, 3), "unknown", date(2017, 2, 11)],
        "all text": ["2018-05-03", "25/06/2018", "2017-02-11"],
    }
    table = read_content(xlsx([columns, *zip(*columns.values(), strict=True)]))
    assert [column.swapped_dates for column in table.columns] == [True, True, False, False, False]


def test_a_password_opens_a_workbook(read_content, grid):
    locked = encrypted(xlsx(MARKED), "CANARY")
    with pytest.raises(PasswordError, match="protected by a password"):
        read_content(locked)
    with pytest.raises(PasswordError, match="password is wrong"):
        read_content(locked, password="other")
    table = read_content(locked, password="CANARY")
    assert grid(table) == MARKED
    options = replace(ReadOptions(password="CANARY"), sheet="1")
    assert grid(read_table(table.path, options)) == MARKED
    assert "CANARY" not in f"{table} {options} {asdict(options)}"


def test_an_answer_on_hidden_rows_is_one_of_two():
    with pytest.raises(SsmError, match="keep"):
        ReadOptions(hidden_rows="yes")
