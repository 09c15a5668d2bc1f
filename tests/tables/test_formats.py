import subprocess
import sys
import zipfile
from datetime import date, datetime
from types import SimpleNamespace

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlsxwriter

from ssm_local.core.errors import SsmError
from ssm_local.tables.profile.column_profile import Kind
from ssm_local.tables.profile.profiling import profile_table
from ssm_local.tables.read import parquet, statistical
from ssm_local.tables.read.files import read_table
from ssm_local.tables.table import ReadOptions

VALUES = {
    "id": ["007", "008", "009"],
    "sex": [1.0, 2.0, None],
    "size": [2.5, 9434765919.0, 0.1],
    "seen": [date(2020, 1, 31), date(2021, 2, 1), date(2019, 5, 6)],
}
GRID = [
    ["id", "sex", "size", "seen"],
    ["007", "1", "2.5", "2020-01-31"],
    ["008", "2", "9434765919", "2021-02-01"],
    ["009", "", "0.1", "2019-05-06"],
]
SUFFIXES = [".xlsx", ".parquet", ".sav", ".dta", ".xpt"]


def write_values(sheet, top=0, left=0):
    for offset, (header, values) in enumerate(VALUES.items()):
        sheet.write_column(top, left + offset, [header, *values])


def workbook(path):
    return xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy"})


def save(folder, suffix):
    path = folder / f"table{suffix}"
    labels = {"column_labels": {"sex": "Sex at birth"}}
    if suffix == ".xlsx":
        with workbook(path) as book:
            write_values(book.add_worksheet())
    elif suffix == ".parquet":
        pq.write_table(pa.table(VALUES), path)
    elif suffix == ".xpt":
        pyreadstat.write_xport(pd.DataFrame(VALUES), path, **labels)
    else:
        write = pyreadstat.write_sav if suffix == ".sav" else pyreadstat.write_dta
        write(pd.DataFrame(VALUES), path, variable_value_labels={"sex": {1: "Male", 2: "Female"}}, **labels)
    return path


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_format_gives_the_same_cells(suffix, tmp_path, grid, monkeypatch):
    monkeypatch.setattr(statistical, "BATCH_CELLS", 4)
    table = read_table(save(tmp_path, suffix))
    assert grid(table) == GRID
    chosen = next(table.batches([2, 0, 2])).columns
    assert [cells[0].as_py() for cells in chosen] == ["2.5", "007", "2.5"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_unfinished_file_is_refused(suffix, tmp_path, grid):
    path = save(tmp_path, suffix)
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(SsmError, match="damaged"):
        grid(read_table(path))


def test_a_header_that_crashes_the_spss_library_is_refused(tmp_path, grid):
    path = save(tmp_path, ".sav")
    content = bytearray(path.read_bytes())
    content[212] = 57  # The second variable's width.
    path.write_bytes(content)
    with pytest.raises(SsmError, match="damaged"):
        grid(read_table(path))


@pytest.mark.parametrize("block", ["", "sys.modules['pandas'] = None"])
def test_no_reader_imports_pandas(block, tmp_path):
    paths = [save(tmp_path, suffix) for suffix in SUFFIXES] + [tmp_path / "long.csv"]
    paths[-1].write_text("id,size\n" + "".join(f"P{n},{n}.5\n" for n in range(150_000)))
    script = f"""import sys; {block}
from ssm_local.tables.read.files import read_table
from ssm_local.tables.profile.profiling import profile_table
assert all(profile_table(read_table(path)) for path in sys.argv[1:]) and not sys.modules.get("pandas")"""
    assert subprocess.run([sys.executable, "-c", script, *paths]).returncode == 0


@pytest.mark.parametrize("suffix", [".sav", ".dta"])
def test_labels_are_kept(suffix, tmp_path):
    sex = profile_table(read_table(save(tmp_path, suffix)))[1]
    assert sex.column.labels == ("Sex at birth",)
    assert sex.column.value_labels == {"1": "Male", "2": "Female"}
    assert sex.kind == Kind.CATEGORY


def test_sas_value_labels_come_from_the_catalog(tmp_path, monkeypatch):
    """No open library writes these files, so the readers are stand-ins."""
    about = SimpleNamespace(
        number_rows=0,
        column_names=["sex"],
        column_labels=[None],
        variable_to_label={"sex": "SEXF"},
        original_variable_types={},
    )
    catalog = SimpleNamespace(value_labels={"SEXF": {1.0: "Male"}})
    monkeypatch.setitem(statistical.READERS, ".sas7bdat", lambda *_, **__: ({}, about))
    monkeypatch.setitem(statistical.READERS, ".sas7bcat", lambda *_, **__: ({}, catalog))
    for name in ("a.sas7bdat", "formats.sas7bcat"):
        (tmp_path / name).write_bytes(b"\0")
    assert read_table(tmp_path / "a.sas7bdat").columns[0].value_labels == {"1": "Male"}


def test_a_sheet_with_a_title_margins_and_a_footnote(tmp_path, grid):
    with workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("B2:E2", "Table S1. Patients")
        write_values(sheet, top=3, left=1)
        sheet.write("B9", "Sizes are given in cm.")
    table = read_table(tmp_path / "a.xlsx")
    assert grid(table) == GRID
    assert table.layout == ReadOptions(sheet="Sheet1", header_row=4)


def test_merged_cells_in_the_header_and_the_data(tmp_path, grid):
    with workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:A2", "id")
        sheet.merge_range("B1:C1", "Tumour")
        sheet.merge_range("A3:A4", "P1")
        for row, cells in enumerate([["size", "grade"], [0.1 + 0.2, 1], [4, 2]], 1):
            sheet.write_row(row, 1, cells)
    table = read_table(tmp_path / "a.xlsx")
    assert grid(table) == [["id", "size", "grade"], ["P1", "0.3", "1"], ["P1", "4", "2"]]
    assert table.columns[2].labels == ("Tumour grade",)


def test_the_sheet_is_named_and_can_be_chosen(tmp_path, grid):
    path = tmp_path / "a.xlsx"
    with workbook(path) as book:
        write_values(book.add_worksheet("README"))
        book.add_worksheet("Blank")
        write_values(book.add_worksheet("Patients"))
        book.add_worksheet("Samples").write_column(0, 0, ["sample", "S1"])
    table = read_table(path)
    assert table.sheets == ("README", "Blank", "Patients", "Samples")
    assert "'Patients'" in table.notes[0]
    for name in ("samples", "4"):
        assert grid(read_table(path, ReadOptions(sheet=name))) == [["sample"], ["S1"]]
    with pytest.raises(SsmError, match="It has 'README'"):
        read_table(path, ReadOptions(sheet="Other"))
    with pytest.raises(SsmError, match="empty"):
        read_table(path, ReadOptions(sheet="Blank"))


@pytest.mark.parametrize("options", [{}, {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}])
def test_long_cells_in_parquet_come_a_few_at_a_time(options, tmp_path, grid, monkeypatch):
    monkeypatch.setattr(parquet, "_BATCH_BYTES", 2000)
    monkeypatch.setattr(parquet, "UNPACKED_BYTES", 2000)
    cells = ["x" * 1000, None, "y"] * 4
    pq.write_table(pa.table({"a": cells}), tmp_path / "a.parquet", row_group_size=9, **options)
    table = read_table(tmp_path / "a.parquet")
    assert grid(table) == [["a"], *([cell or ""] for cell in cells)]
    assert max(batch.nbytes for batch in table.batches([0])) < 2200


def test_nested_parquet_cells_become_text(tmp_path, grid):
    pairs = pa.array([[("k", "v")]], pa.map_(pa.string(), pa.string()))
    pq.write_table(
        pa.table({"a": [["x", "y"]], "b": [{"c": "z"}], "d": pairs, "e": [b"w"]}), tmp_path / "a.parquet"
    )
    assert grid(read_table(tmp_path / "a.parquet"))[1] == ["x; y", "{'c': 'z'}", "('k', 'v')", "w"]


def test_the_format_is_told_from_the_content(tmp_path, read_content, grid):
    assert grid(read_content("a\tb\n1\t2\n", "text.xls")) == [["a", "b"], ["1", "2"]]
    assert grid(read_content(save(tmp_path, ".xlsx").read_bytes(), "book.csv")) == GRID
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.csv", "a,b\n")
    with pytest.raises(SsmError, match="unpack"):
        read_table(tmp_path / "a.zip")


@pytest.mark.parametrize(
    "frame", [pd.DataFrame(VALUES), pd.DataFrame(VALUES).set_index("id"), pa.table(VALUES)]
)
def test_frames_give_the_same_cells(frame, grid):
    assert grid(read_table(frame)) == GRID


def test_a_frame_with_twins_and_odd_types(grid):
    frame = pd.DataFrame(
        {
            0: [1, "x", None],
            1: pd.Categorical(["a", None, "a"]),
            2: pd.to_datetime([datetime(2020, 1, 2), datetime(2020, 1, 2, 3, 4), None]).tz_localize("CET"),
            3: pd.array([True, None, False], "boolean"),
        }
    ).set_axis(["a", "a", 3, "b"], axis=1)
    assert grid(read_table(frame)) == [
        ["a", "a", "3", "b"],
        ["1", "a", "2020-01-02", "TRUE"],
        ["x", "", "2020-01-02T03:04:00", ""],
        ["", "a", "", "FALSE"],
    ]


def test_other_objects_are_refused():
    with pytest.raises(SsmError, match="not from a list"):
        read_table([1, 2])
