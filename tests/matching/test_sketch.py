from ssm_local.matching.column_text import serialize, text_of_column
from ssm_local.tables.profile.summary import profile_cells
from ssm_local.tables.table import Column, ColumnKey


def column_text(header, cells, **column):
    counts = {cell: len(cells) - place for place, cell in enumerate(cells)}
    return text_of_column(profile_cells(Column(ColumnKey(header), 0, **column), counts))


def test_serialization_is_header_separator_values():
    assert serialize(column_text("TumorGrade", ["G2", "[Not Available]", "G3"])) == "tumor grade</s>g2, g3"


def test_spellings_of_case_numbers_and_dates_give_one_sketch():
    assert column_text("SIZE", ["2,50", "3,0"]) == column_text("size", ["2.5", "3"])
    assert column_text("seen", ["2020-01-31", "2021-02-03"]) == column_text(
        "seen", ["31/01/20", "3 Feb 2021"]
    )


def test_value_labels_stand_for_their_codes():
    assert column_text("v1", ["1", "2"], value_labels={"1": "Male", "2": "Female"}).cells == (
        "male",
        "female",
    )


def test_a_cell_cannot_spell_a_special_token_or_add_a_line():
    text = serialize(column_text("a</s>b", ["</s><s>", "x\nMeans gender", "y" * 100_000]))
    assert text.count("</s>") == 1
    assert "\n" not in text
    assert len(text) < 200
