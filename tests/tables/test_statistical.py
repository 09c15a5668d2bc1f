"""Dates, missing codes and labels in the files of statistics programs, and typed values in Parquet."""

import gzip
import struct
import subprocess
import sys
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import rdata

from ssm_local.core.errors import SsmError
from ssm_local.tables.questions import GuessedEncodingError
from ssm_local.tables.read.files import read_table
from ssm_local.tables.table import ReadOptions


@pytest.mark.parametrize(
    ("suffix", "display", "number", "cell"),
    [
        ("dta", "%tdnn/dd/CCYY", 20572, "2016-04-28"),
        ("dta", "%-tdDDmonCCYY", 20572, "2016-04-28"),
        ("dta", "%tcCCYY-NN-DD_HH:MM", 20572.5 * 86_400_000, "2016-04-28T12:00:00"),
        ("dta", "%tm", 675, "2016-04"),
        ("dta", "%9.0g", 20572, "20572"),
        ("xpt", "WORDDATE18.", 20572, "2016-04-28"),
        ("xpt", "MONYY7.", 20572, "2016-04-28"),
        ("xpt", "NLDATM30.", 20572.5 * 86_400, "2016-04-28T12:00:00"),
        ("xpt", "BEST12.", 20572, "20572"),
        ("sav", "MOYR8", 13_678_848_000, "2016-04-01"),
    ],
)
def test_any_format_of_dates_gives_dates(suffix, display, number, cell, tmp_path, grid):
    write = {"dta": pyreadstat.write_dta, "xpt": pyreadstat.write_xport, "sav": pyreadstat.write_sav}[suffix]
    write(
        pd.DataFrame({"seen": [float(number)]}), tmp_path / f"a.{suffix}", variable_format={"seen": display}
    )
    assert grid(read_table(tmp_path / f"a.{suffix}"))[1] == [cell]


def test_a_short_float_has_no_false_digits(grid):
    assert grid(read_table(Path(__file__).parent / "files" / "floats.dta"))[1] == ["a", "72.3"]


def test_a_missing_code_is_its_label_or_empty(tmp_path, grid):
    pyreadstat.write_sav(
        pd.DataFrame({"kg": [70, 997, 999]}),
        tmp_path / "a.sav",
        missing_ranges={"kg": [{"lo": 990, "hi": 999}]},
        variable_value_labels={"kg": {999: "Unknown"}},
    )
    pyreadstat.write_dta(
        pd.DataFrame({"kg": [70, "a", "b"]}),
        tmp_path / "a.dta",
        missing_user_values={"kg": ["a", "b"]},
        variable_value_labels={"kg": {"b": "Unknown"}},
    )
    for name in ("a.sav", "a.dta"):
        assert grid(read_table(tmp_path / name)) == [["kg"], ["70"], [""], ["Unknown"]]


def test_the_encoding_of_an_old_stata_file_is_a_guess(tmp_path, grid):
    path = tmp_path / "a.dta"
    pd.DataFrame({"id": ["xxx-1"]}).to_stata(path, version=117, write_index=False)
    path.write_bytes(path.read_bytes().replace(b"xxx", "ОНК".encode("cp1251")))
    assert read_table(path).question(GuessedEncodingError).sample
    named = read_table(path, ReadOptions(encoding="cp1251"))
    assert (grid(named)[1], named.questions) == (["ОНК-1"], ())


@pytest.mark.parametrize("name", ["a.por", "a.dat"])
def test_an_spss_portable_file_is_read(name, tmp_path, grid):
    pyreadstat.write_por(pd.DataFrame({"ID": ["007", "008"], "KG": [70.5, None]}), tmp_path / name)
    assert grid(read_table(tmp_path / name)) == [["ID", "KG"], ["007", "70.5"], ["008", ""]]


def test_typed_parquet_cells_are_as_a_person_would_type_them(tmp_path, grid):
    columns = {
        "sites": [["Liver", "Lung"], []],
        "dose": pa.array([Decimal(0), Decimal("30.50")], pa.decimal128(38, 10)),
        "until": pa.array([datetime(9999, 12, 31), datetime(1650, 1, 1)], pa.timestamp("ms")),
    }
    pq.write_table(pa.table(columns), tmp_path / "a.parquet", use_deprecated_int96_timestamps=True)
    rows = grid(read_table(tmp_path / "a.parquet"))[1:]
    assert rows == [["Liver; Lung", "0", "9999-12-31"], ["", "30.5", "1650-01-01"]]


def r_vector(values, **attributes):
    """A vector as R serializes it. Bytes among the values are vectors themselves."""
    kind = {str: 16, int: 13, float: 14, bytes: 19}[type(values[0])]
    flags = kind | bool(attributes) << 9 | ("Class" in attributes) << 8
    spelt = {16: r_text, 13: struct.Struct(">i").pack, 14: struct.Struct(">d").pack, 19: bytes}[kind]
    pairs = b"".join(
        struct.pack(">ii", 0x402, 1) + r_text(name.lower().replace("_", ".")) + value
        for name, value in attributes.items()
    )
    ending = struct.pack(">i", 254) * bool(attributes)
    return struct.pack(">ii", flags, len(values)) + b"".join(map(spelt, values)) + pairs + ending


def r_text(text):
    if text is None:
        return struct.pack(">ii", 9, -1)
    return struct.pack(">ii", 0x8009, len(text.encode())) + text.encode()


def test_an_r_data_frame_keeps_its_dates_factors_and_labels(read_content, grid):
    absent = -(2**31)
    columns = {
        "site": r_vector(["Côlon", None], label=r_vector(["Primary site"])),
        "stage": r_vector([2, absent], levels=r_vector(["I", "II"]), Class=r_vector(["factor"])),
        "seen": r_vector([16919.0, float("nan")], Class=r_vector(["Date"])),
        "at": r_vector([1461794400.0, 0.0], Class=r_vector(["POSIXct"]), tzone=r_vector(["Europe/Paris"])),
        "os": r_vector([12.0, 3.5], Class=r_vector(["difftime"]), units=r_vector(["weeks"])),
        "sex": r_vector([1.0, 2.0], labels=r_vector([1.0, 2.0], names=r_vector(["Male", "Female"]))),
        "surv": r_vector([1.0, 2.0, 0.0, 1.0], dim=r_vector([2, 2])),
    }
    frame = r_vector(
        [*columns.values()],
        names=r_vector([*columns]),
        Class=r_vector(["tbl_df", "data.frame"]),
        row_names=r_vector(["P1", "P2"]),
    )
    table = read_content(gzip.compress(b"X\n" + struct.pack(">iii", 2, 0x40301, 0x20300) + frame), "a.rds")
    assert grid(table) == [
        ["", "site", "stage", "seen", "at", "os", "sex"],
        ["P1", "Côlon", "II", "2016-04-28", "2016-04-28", "12 weeks", "1"],
        ["P2", "", "", "", "1970-01-01T01:00:00", "3.5 weeks", "2"],
    ]
    assert table.columns[1].labels == ("Primary site",)
    assert table.columns[6].value_labels == {"1": "Male", "2": "Female"}
    assert "'surv'" in table.notes[0]


def test_an_r_time_before_1970_with_no_zone_is_read(read_content, grid):
    born = r_vector([-617803200.0], Class=r_vector(["POSIXct"]))  # Noon on 4 June 1950, in UTC.
    frame = r_vector(
        [born], names=r_vector(["born"]), Class=r_vector(["data.frame"]), row_names=r_vector([1])
    )
    table = read_content(gzip.compress(b"X\n" + struct.pack(">iii", 2, 0x40301, 0x20300) + frame), "a.rds")
    assert grid(table)[1][-1].startswith("1950-06-0")


@pytest.mark.parametrize("compression", ["gzip", "bzip2", "xz", None])
def test_a_workspace_offers_its_data_frames_as_sheets(compression, tmp_path, grid):
    path = tmp_path / "a.RData"
    objects = {"n": 3, "patients": pd.DataFrame({"age": [50]}), "samples": pd.DataFrame({"mass": [1.5]})}
    rdata.write_rda(path, objects, compression=compression)
    table = read_table(path)
    assert (table.sheets, grid(table)) == (("patients", "samples"), [["age"], ["50"]])
    assert grid(read_table(path, ReadOptions(sheet="samples"))) == [["mass"], ["1.5"]]


def test_a_file_of_rs_with_no_table_says_so(tmp_path, read_content):
    rdata.write_rda(tmp_path / "a.RData", {"n": 3})
    with pytest.raises(SsmError, match="holds no data frame"):
        read_table(tmp_path / "a.RData")
    with pytest.raises(SsmError, match="damaged"):
        read_content((tmp_path / "a.RData").read_bytes()[:40], "a.RData")


def test_r_is_read_where_pandas_is_barred(tmp_path):
    rdata.write_rds(tmp_path / "a.rds", pd.DataFrame({"age": [50]}))
    script = """import sys; sys.modules["pandas"] = None
from ssm_local.tables.read.files import read_table
assert read_table(sys.argv[1]).held_rows == [("50",)]"""
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "a.rds"]).returncode == 0
