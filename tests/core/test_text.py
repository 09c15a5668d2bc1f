import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssm_local.core.text import printable, spreadsheet_safe, words


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("tumorSize_CM", ["tumor", "size", "cm"]),
        ("HPVStatus", ["hpv", "status"]),
        ("pT", ["pt"]),
        ("Tamaño.tumoral (%)", ["tamano", "tumoral", "%"]),
    ],
)
def test_words(header, expected):
    assert words(header) == expected


@given(st.text())
def test_printable_text_holds_no_control_character(text):
    assert not any(
        character < " " or "\x7f" <= character <= "\x9f" for character in printable(text + "\x1b[2J")
    )


@pytest.mark.parametrize("text", ["=1+1", "@SUM(A1)", "+cmd", "-2+3", " =A1"])
def test_formulas_are_defused(text):
    assert spreadsheet_safe(text) == f"'{text}"


@pytest.mark.parametrize("text", ["-12", "-1.5e3", "+", "-", "007", "a=b", ""])
def test_numbers_and_plain_text_are_kept(text):
    assert spreadsheet_safe(text) == text
