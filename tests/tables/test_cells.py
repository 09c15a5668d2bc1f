from datetime import date

import pytest

from ssm_local.cells.dates import is_date, looks_like_date
from ssm_local.cells.lexicon import family, spellings
from ssm_local.cells.missing import Absence, is_missing
from ssm_local.cells.numbers import parse_number
from ssm_local.tables.arrays import missing_in, text_array
from ssm_local.tables.profile.summary import profile_cells
from ssm_local.tables.table import Column, ColumnKey


@pytest.mark.parametrize(
    "cell",
    [
        "",
        " ",
        "NA",
        "n/a",
        "NaN",
        "#N/A",
        "[Not Available]",
        "Unknown",
        "not_reported",
        ".",
        "--",
        "'--",
        "?",
    ],
)
def test_markers_are_missing(cell):
    assert is_missing(cell)


@pytest.mark.parametrize("cell", ["None", "No", "-", "+", "NX", "0", "Not Hispanic", "Unknown primary", "N"])
def test_answers_are_not_missing(cell):
    assert not is_missing(cell)


@pytest.mark.parametrize(
    ("cell", "mark", "number"),
    [
        (" 12 ", ".", 12),
        ("-.5", ".", -0.5),
        ("−3", ".", -3),
        ("1e3", ".", 1000),
        ("1,250.5", ".", 1250.5),
        ("37,8", ",", 37.8),
        ("1.250,5", ",", 1250.5),
        ("1\u00a0250,5", ",", 1250.5),
        *(
            (cell, ".", None)
            for cell in ["37,8", "0,125", "nan", "inf", "1e999", "1_0", "", "-", ".", "²", "--1"]
        ),
        ("37.8", ",", None),
    ],
)
def test_numbers(cell, mark, number):
    assert parse_number(cell, mark) == number


@pytest.mark.parametrize(
    "cell",
    ["2014-6-5", "31/10/98", "12/23/1995", "31.01.2024", "05JAN2020", "May 3, 2020", "2020-01-02T10:30:00Z"],
)
def test_dates(cell):
    assert looks_like_date(cell)


@pytest.mark.parametrize(
    "cell", ["2014", "8140/3", "1-10", "3.5", "MARCH1", "SEPT9", "40/40/20", "2010-2015"]
)
def test_not_dates(cell):
    assert not looks_like_date(cell)


SPELLINGS = ("%Y-%m-%d", "%d/%m/%Y", "%m-%d-%y", "%Y%m%d", "%d.%m.%Y 10:30", "%Y年%m月%d日", "%Y년 %m월 %d일")
IN_WORDS = [f"{{day}} {name} %Y" for names in family("month").values() for name in sorted(names)]


@pytest.mark.parametrize("spelling", [*SPELLINGS, *IN_WORDS])
def test_every_date_that_can_be_converted_is_held_back(spelling):
    cells = [date(2015, 3, day).strftime(spelling).format(day=day) for day in (1, 17)]
    assert all(map(is_date, cells))
    assert profile_cells(Column(ColumnKey("x"), 0), dict.fromkeys(cells, 2)).sensitive == "date"


def test_long_columns_know_every_missing_marker():
    names = [*(reason.name.lower() for reason in Absence), "blank.as_written"]
    cells = [way for name in names for text in spellings(name) for way in (text, text.upper(), f"[{text}]")]
    cells += ["", "--", "7", "NA 1", "Name of the test", "né"] * 200
    assert missing_in(text_array(cells)).tolist() == [*map(is_missing, cells)]
