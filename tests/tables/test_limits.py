"""Large input works, and input past a limit is refused, in a process with capped memory and time."""

import gzip
import subprocess
import sys
import zipfile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlsxwriter

from ssm_local import api
from ssm_local.mapping.mapping import Pair
from ssm_local.tables.read import limits

MEGABYTE = "x" * 2**20
CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9, 2 * 10**9))
from ssm_local.core.errors import SsmError
from ssm_local.tables.read import limits
from ssm_local.tables.read import files as read
if sys.argv[2].startswith("lowered"):
    limits.UNPACKED_BYTES, limits.UNPACKED_RATIO = 10**7, 1
try:
    table = read.read_table(sys.argv[1])
    print(sum(batch.num_rows for batch in table.batches(range(len(table.columns)))), "rows")
except SsmError as error:
    print(error)
"""


def through_every_verb(path, pairs):
    db = path.with_suffix(".db")
    run = api.match(path, llm="off", db=db)
    assert api.map_values(path, pairs, db=db).columns[0].cells[0].values == ("female",)
    return run, api.harmonize(path, mappings=[pairs], db=db).to_arrow().to_pydict()


def test_twenty_thousand_columns_work(installed, table_file):
    """They share a few headers, which spares the encoder."""
    genes = [(f"gene{n % 20}", ["1.5", "2.5"]) for n in range(19_999)]
    run, written = through_every_verb(table_file(*genes, ("Sex", "F"), rows=3), [Pair("Sex", "gender")])
    assert (len(run.columns), written["gender"]) == (20_000, ["female"] * 3)


def test_cells_and_headers_of_a_megabyte_work(installed, table_file):
    long = [unit * (2**20 // len(unit)) + "!" for unit in ("1", "a ", "1,", "na/")]
    path = table_file(
        ("Sex", ["F", "F", "F", long[1]]), ("kg", [70, *long[::2], 80]), (long[1], long), rows=4
    )
    _, written = through_every_verb(path, [Pair("Sex", "gender"), Pair("kg", "weight")])
    assert (written["gender"], written["weight"]) == (["female"] * 3 + [None], [70, None, None, 80])


def sheet_with_a_stray_cell(place):
    def write(path):
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            sheet.write("A1", "id")
            sheet.write(place, "x")

    return write


def repeating_ods(rows, cell):
    def write(path):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
            archive.writestr(
                "content.xml",
                f'<table:table table:name="A"><table:table-row table:number-rows-repeated="{rows}">'
                '<table:table-cell table:number-columns-repeated="80" office:value-type="string">'
                f"<text:p>{cell}</text:p></table:table-cell></table:table-row></table:table>",
            )

    return write


def padded_zip(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", " " * 12_000_000)


def repeating_parquet(nested):
    def write(path):
        cells = pa.DictionaryArray.from_arrays([0] * 100_000, [MEGABYTE])
        cells = pa.ListArray.from_arrays([0, len(cells)], cells) if nested else cells
        pq.write_table(pa.table({"a": cells}), path, store_schema=False, dictionary_pagesize_limit=2**21)

    return write


# Where a file is slow to make, the limit on the unpacked size is lowered.
PAST_A_LIMIT = {
    "wide.csv": (lambda path: path.write_text("a," * limits.MOST_COLUMNS + "a\n"), "limit is 50,000"),
    "cell.csv": (lambda path: path.write_text("a,b\n1," + 2 * MEGABYTE), "limit of 2,000,000"),
    "line.csv": (lambda path: path.write_text("a,b\n" + "1," * 18_000_000), "line longer than"),
    "lowered.csv.gz": (lambda path: path.write_bytes(gzip.compress(b"a,b\n" * 3_000_000)), "unpacks"),
    "lowered.xlsx": (padded_zip, "unpacks"),
    "lowered.zsav": (
        lambda path: pyreadstat.write_sav(pd.DataFrame({"a": ["x" * 4000] * 4000}), path, compress=True),
        "unpacks",
    ),
    "corner.xlsx": (sheet_with_a_stray_cell("XFD1048576"), "stray cells"),
    "edge.xlsx": (sheet_with_a_stray_cell("BZ1048576"), "stray cells"),
    "rows.ods": (repeating_ods(1_000_000, "x"), "too large to hold"),
    "cells.ods": (repeating_ods(1000, MEGABYTE), "too large to hold"),
    "dictionary.parquet": (repeating_parquet(nested=False), "unpacks"),
    "list.parquet": (repeating_parquet(nested=True), "unpacks"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the caps")
@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused(name, tmp_path):
    write, cause = PAST_A_LIMIT[name]
    write(tmp_path / name)
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, tmp_path / name, name], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr, done.stdout.count("\n")) == (0, "", 1)
    assert cause in done.stdout
