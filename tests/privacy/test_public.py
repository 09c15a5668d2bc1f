import pytest

from ssm_local.decisions.decision import NoteDecision
from ssm_local.standards.formats.detect import read_standard
from ssm_local.standards.public_words import is_public, public_among
from ssm_local.standards.stored import dump_standard
from ssm_local.tables.table import ColumnKey
from tests.review.fakes import GRADE, column, match_of

PRIVATE = ["Qorvath", "Zelnix", "Umbrask"]


@pytest.mark.parametrize(
    "cell",
    ["Female", "MUJER", "pT1b", "T1N0M0", "C34.1", "8140/3", "-999", "[Not Available]", "Lung, NOS", "+"],
)
def test_short_phrases_of_shipped_words_are_public(cell):
    assert is_public(cell)


@pytest.mark.parametrize(
    "cell",
    [
        *("Qorvath", "Female Qorvath", "Mark", "乔瓦斯", "PT-042", "7391452", "12-34-56", "3 May 19 at 10"),
        "the patient died at home after the last visit to the clinic",
    ],
)
def test_other_words_long_numbers_and_sentences_are_not(cell):
    assert not is_public(cell)


@pytest.mark.parametrize(
    "name",
    [
        "Smith",
        "García",
        "Müller",
        "Wang",
        "Nguyen",
        "Иванов",
        "Diana Evans",
        "Ewing",
        "Dr White",
        "Ryan died",
    ],
)
def test_common_names_are_not_public(name):
    assert not is_public(name)


@pytest.mark.parametrize(
    "term", ["Ewing sarcoma", "Barrett's esophagus", "Gleason 7", "Clark level IV", "White"]
)
def test_a_name_within_a_shipped_term_is(term):
    assert is_public(term)


def test_a_shipped_word_among_unknown_ones_may_be_a_name():
    assert public_among(["White", *PRIVATE]) == []
    assert public_among(["White", "Asian", "Qorvath"]) == ["White", "Asian"]


def test_hashed_categories_still_tell_one_column_from_another(opened, db):
    opened({"V1": PRIVATE, "Age": ["50"]}).decide([column("V1", GRADE)])
    assert not any(cell.lower().encode() in db.read_bytes().lower() for cell in PRIVATE)
    assert match_of(opened({"V1": PRIVATE, "Age": ["51"]}, "same.csv"), "V1").decided_by == "remembered"
    assert match_of(opened({"V1": ["Threll"], "Age": ["51"]}, "other.csv"), "V1").status == "review"
    opened({"Grade": PRIVATE, "Age": ["50"]}, "named.csv").decide([column("Grade", GRADE)])
    assert (
        match_of(opened({"Grade": ["ZELNIX"], "Age": ["9"]}, "some.csv"), "Grade").decided_by == "remembered"
    )
    assert match_of(opened({"Grade": ["Threll"], "Age": ["9"]}, "none.csv"), "Grade").status == "review"


def test_what_is_typed_is_encrypted_and_read_back(opened, db):
    opened().decide([NoteDecision(ColumnKey("Sex"), "ask Qorvath é")])
    assert b"Qorvath" not in db.read_bytes()
    assert opened().note(ColumnKey("Sex")) == "ask Qorvath é"


def test_a_table_that_is_a_standard_keeps_neither_names_nor_a_median_record_number(table_file):
    standard = read_standard(table_file(("V1", PRIVATE), ("V2", ["7391452", "5550123", "9120457"])))
    assert not any(cell in dump_standard(standard).decode() for cell in (*PRIVATE, "7391452"))
    assert "were not kept" in standard.notes[-1]
