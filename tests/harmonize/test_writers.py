import csv
import zipfile

import numpy as np
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from ssm_local.core.errors import SsmError
from ssm_local.core.text import spreadsheet_safe
from ssm_local.harmonize.harmonized_table import HarmonizedTable, OutputColumn
from ssm_local.standards.standard import ValueType
from ssm_local.tables.arrays import text_array
from ssm_local.writers.table_files import write_table

TABLE = 'id,protocol,birth\n007,=1+1,-20000\n008,"a,""b""",\n009,<r>x</r>,-1\n'
MAPPING = """
    case_key: id
    links:
    - {column: protocol, target: regimen_or_line_of_therapy}
    - {column: birth, target: days_to_birth, unit: days}
"""


def test_csv_keeps_identifiers_and_numbers_bare_and_defuses_formulas(run, tmp_path, found):
    result = run(TABLE, MAPPING)
    assert (tmp_path / "out.csv").read_text().splitlines()[1:3] == ["007,'=1+1,-20000", '008,"a,""b""",']
    assert [rows for _, message, rows in found(result, "note") if "spreadsheet" in message] == [(1,)]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_excel_holds_text_as_text_and_numbers_as_numbers(run, tmp_path):
    run(TABLE, MAPPING, output=tmp_path / "out.xlsx")
    rows = CalamineWorkbook.from_path(tmp_path / "out.xlsx").get_sheet_by_index(0).to_python()
    assert rows[1:] == [["007", "=1+1", -20000], ["008", 'a,"b"', ""], ["009", "<r>x</r>", -1]]
    assert b"<f>" not in zipfile.ZipFile(tmp_path / "out.xlsx").read("xl/worksheets/sheet1.xml")
    assert not list(tmp_path.glob(".*"))


def test_parquet_is_typed(run, tmp_path):
    run(TABLE, MAPPING, output=tmp_path / "out.parquet")
    written = pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pylist()
    assert written[0] == {
        "submitter_id": "007",
        "regimen_or_line_of_therapy": "=1+1",
        "days_to_birth": -20000,
    }
    assert written[1]["days_to_birth"] is None


def test_an_unknown_format_is_refused(run, tmp_path):
    with pytest.raises(SsmError, match=r"\.parquet"):
        run(TABLE, MAPPING, output=tmp_path / "out.doc")


def table_of(columns, rows):
    random = np.random.default_rng(0)
    part = {
        f"c{number}": OutputColumn(ValueType.TEXT, random.integers(len(texts), size=rows), text_array(texts))
        for number, texts in enumerate(columns)
    }
    return HarmonizedTable(dict.fromkeys(part, ValueType.TEXT), [part], [])


def test_a_cancelled_write_leaves_the_old_file(tmp_path):
    def cancel(*_):
        raise KeyboardInterrupt

    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_table(table_of([["a"]], 5), tmp_path / "out.csv", progress=cancel)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.csv", "old")]


@given(
    columns=st.lists(
        st.lists(st.text('a7 ,\t"\r\n=-é', max_size=4), min_size=1, max_size=4), min_size=1, max_size=4
    ),
    rows=st.sampled_from([0, 1, 7, 1700]),
    delimiter=st.sampled_from(",\t"),
)
def test_any_text_comes_back_from_csv_and_tsv(tmp_path_factory, columns, rows, delimiter):
    path = tmp_path_factory.getbasetemp() / ("any.csv" if delimiter == "," else "any.tsv")
    table = table_of(columns, rows)
    write_table(table, path)
    with path.open(encoding="utf-8", newline="") as file:
        _, *written = csv.reader(file, delimiter=delimiter)
    picks = zip(columns, table.parts[0].values(), strict=True)
    expected = [[spreadsheet_safe(texts[code]) for code in column.codes] for texts, column in picks]
    assert list(map(tuple, written)) == list(zip(*expected, strict=True))


def test_a_table_of_many_blocks_keeps_its_rows_in_order(run, read):
    rows = range(200_000)
    cells = ("F", " M", "M ", "")
    table = "id,sex,padding\n" + "".join(f"P{row},{cells[row % 4]},{'x' * 40}\n" for row in rows)
    run(table, "case_key: id\nlinks: [{column: sex, target: gender, cells: {F: female, M: male}}]")
    assert read() == {
        "submitter_id": [f"P{row}" for row in rows],
        "gender": ["female", "male", "male", ""] * 50_000,
    }
