"""Tables with a patient in each column, and columns that only space the others."""

import gzip

import pytest

from ssm_local.core.errors import SsmError
from ssm_local.tables.read.files import read_table

ROWS = [
    ["Patient ID", "Sex", "Age", "Stage"],
    *([f"P{n:03}", ["Male", "Female"][n % 2], str(50 + n), ["I", "II", "III"][n % 3]] for n in range(40)),
]
TURNED = [list(cells) for cells in zip(*ROWS, strict=True)]
SERIES = """!Series_title\t"Lung cohort"

!Sample_title\t"tumor 0"\t"tumor 1"
!Sample_geo_accession\t"GSM100"\t"GSM101"
!Sample_status\t"Public on Jan 01 2020"\t"Public on Jan 01 2020"
!Sample_characteristics_ch1\t"gender: male"\t"age: 51"
!Sample_characteristics_ch1\t"age: 50"\t""
!Sample_characteristics_ch2\t"tissue: pool"\t"tissue: pool"
!series_matrix_table_begin
"ID_REF"\t"GSM100"\t"GSM101"
"0_at"\t0.0\t0.1
!series_matrix_table_end
"""


def text(rows):
    return "".join(",".join(row) + "\n" for row in rows)


@pytest.mark.parametrize("saved", [text(TURNED), f"Table S1\n\n{text(TURNED)}\n* At entry\n"])
def test_a_patient_in_each_column_is_noticed(saved, read_content, grid, streaming):
    table = read_content(saved)
    assert grid(table) == grid(read_table(table.path, table.layout)) == ROWS
    assert "Each column was read as a patient" in table.notes[0]
    with streaming:
        assert grid(read_content(saved)) == ROWS


def test_the_option_overrules_the_look(read_content, grid):
    assert grid(read_content(text(TURNED), transposed=False, header_row=1))[0] == TURNED[0]
    named = read_content("who,Ann,Bo\nsex,F,M\n", transposed=True)
    assert grid(named) == [["who", "sex"], ["Ann", "F"], ["Bo", "M"]]


@pytest.mark.parametrize(
    "saved",
    [
        "id,q1,q2,q3\nP1,1,2,3\nP2,yes,no,no\nP3,no,no,no\n",
        "name,v1,v2,v3\nAnn,F,50,lung\nBo,M,60,colon\nCy,M,61,lung\n",
        "Variable,Label,Unit,Values\nsex,Sex,,M; F\nage,Age,years,\nstage,Stage,,I; II\n",
    ],
)
def test_other_tables_are_not_turned(saved, read_content):
    assert not read_content(saved).layout.transposed


def test_a_short_line_would_shift_patients_and_is_refused(read_content):
    with pytest.raises(SsmError, match="line 3"):
        read_content(text([*TURNED[:2], TURNED[2][:-1], TURNED[3]]))


def test_a_geo_series_matrix_gives_its_samples(read_content, grid):
    assert grid(read_content(gzip.compress(SERIES.encode()))) == [
        ["geo_accession", "title", "gender", "age", "tissue (ch2)"],
        ["GSM100", "tumor 0", "male", "50", "pool"],
        ["GSM101", "tumor 1", "", "51", "pool"],
    ]


def test_a_spacer_is_skipped_unless_it_has_a_cell(read_content, grid, streaming):
    spaced = [[row[0], "", *row[1:]] for row in ROWS]
    late = [*spaced[:-1], ["P999", "x", *ROWS[-1][1:]]]
    assert grid(read_content(text(spaced))) == ROWS
    with streaming:
        assert grid(read_content(text(spaced))) == ROWS
        assert grid(read_content(text(late))) == late
