import pytest

from ssm_local.tables.profile.identifying import identifying_data
from ssm_local.tables.read.files import read_table
from ssm_local.tables.table import Column, ColumnKey


@pytest.mark.parametrize(
    ("header", "cells", "what"),
    [
        ("Path accession", ["SP20-4000"], "record number"),
        ("Lab number", ["19H10231"], "record number"),
        ("SSN4", ["1000"], "record number"),
        ("geo_accession", ["GSM1000"], ""),
        ("Test value", ["20180101", "20180124", "20181231"], "date"),
        ("Reads", ["20180101", "20180154", "20181331"], ""),
    ],
)
def test_laboratory_numbers_and_packed_dates_identify_people(header, cells, what):
    assert identifying_data(Column(ColumnKey(header), 0), cells) == what


def test_a_plain_header_is_not_displaced_by_a_later_row_of_words(tmp_path):
    lines = ["source,target", "Haemoglobin (g/dL),hb", "Creatinine (mg/dL),creatinine", "Pulse (bpm),pulse"]
    lines += ["Temperature (F),temperature", "Tumor size (cm),tumor_size", "Albumin (g/dL),albumin"]
    (tmp_path / "pairs.csv").write_text("\n".join(lines))
    assert [",".join(row) for row in read_table(tmp_path / "pairs.csv").held_rows] == lines[1:]


def test_the_first_pair_is_not_a_second_header(tmp_path):
    (tmp_path / "pairs.csv").write_text("source,target\nSide affected (L/R),laterality\nT1,t1\n")
    assert len(read_table(tmp_path / "pairs.csv").held_rows) == 2
