import pytest

from ssm_local.cells.numbers import is_missing, looks_like_date, parse_number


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
