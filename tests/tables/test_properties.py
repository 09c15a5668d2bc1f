import csv
import io
import zipfile
from dataclasses import replace

import numpy as np
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from ssm_local.cells.missing import is_missing
from ssm_local.cells.numbers import LARGEST_NUMBER
from ssm_local.core.errors import SsmError
from ssm_local.tables.arrays import parse_numbers, text_array
from ssm_local.tables.profile.approximate_counts import ApproximateCounts
from ssm_local.tables.profile.profiling import profile_table
from ssm_local.tables.profile.summary import numbers_among
from ssm_local.tables.read import workbook
from ssm_local.tables.table import Column, ColumnKey

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)
cells = st.text('ab1.,;|" \t\n#é', max_size=6) | st.sampled_from(
    ["NA", "1.5", "2,5", "1,250", "-0", "0", "3/4/20"]
)
bodies = st.lists(st.lists(cells, min_size=3, max_size=3), min_size=1, max_size=30)
PIECES = [
    ",",
    ";",
    "\t",
    '"',
    "\n",
    "\r",
    "#",
    " ",
    "a",
    "id",
    "1",
    "2.5",
    "NA",
    "é",
    "sep=",
    "CDE_ID:",
    "Total",
    "Mean",
    "---",
    '="0"',
    "\n\n",
    "Note: a b",
]


def saved(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def numbered(body):
    return [["id", "x", "y", "z"], *([f"P{number}", *row] for number, row in enumerate(body))]


@seeded
@given(bodies, st.sampled_from(",;\t|"), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
def test_what_is_written_is_read(read_content, grid, streaming, body, delimiter, encoding):
    rows = numbered(body)
    content = saved(rows, delimiter).encode(encoding)
    named = encoding if encoding == "cp1252" else None
    assert grid(read_content(content, encoding=named)) == rows
    with streaming:
        table = read_content(content, encoding=named)
        assert grid(table) == rows


@seeded
@given(bodies, st.randoms(use_true_random=False))
def test_profiles_ignore_the_order_of_rows_and_columns(read_content, body, draw):
    def profiles(rows):
        found = profile_table(read_content(saved(rows)))
        return {profile.column.key: repr(replace(profile, column=None)) for profile in found}

    header, *rows = numbered(body)
    order = draw.sample(range(4), 4)
    shuffled = [[row[position] for position in order] for row in (header, *draw.sample(rows, len(rows)))]
    assert profiles(shuffled) == profiles([header, *rows])


def as_workbook(rows):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet, percent = book.add_worksheet(), book.add_format({"num_format": "0%"})
        for number, row in enumerate(rows):
            for position, cell in enumerate(row):
                sheet.write(number, position, cell, percent if cell == 0.5 else None)
    return content


@pytest.fixture(scope="module")
def no_trial():
    """Spares a process for each workbook."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(workbook, "_check_size", lambda *_: None)
        yield


@settings(seeded, max_examples=50)
@given(bodies)
def test_a_sheet_is_read_as_the_same_text_file_is(no_trial, read_content, grid, body):
    assert grid(read_content(as_workbook(numbered(body)).getvalue())) == numbered(body)


@seeded
@given(
    st.randoms(use_true_random=True), st.sampled_from([b"", b"9", b"Z", b'"', b"<", b"-1", b"\xff", b"1e999"])
)
def test_a_damaged_workbook_is_read_or_refused(no_trial, read_content, grid, draw, piece):
    whole, damaged = zipfile.ZipFile(as_workbook([["id", "a", "b"], ["P1", 0.5, "=1+1"]])), io.BytesIO()
    target = draw.choice(
        [name for name in whole.namelist() if name.startswith("xl/") and "theme" not in name]
    )
    with zipfile.ZipFile(damaged, "w") as archive:
        for name in whole.namelist():
            part = whole.read(name)
            at = draw.randrange(len(part))
            archive.writestr(name, part[:at] + piece + part[at + 1 :] if name == target else part)
    try:
        assert grid(read_content(damaged.getvalue()))
    except SsmError as error:
        assert "\n" not in str(error)


@settings(seeded, max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join) | st.binary(max_size=60))
def test_any_content_is_read_or_refused_in_one_line(read_content, grid, content):
    try:
        table = read_content(content)
        assert {profile.rows for profile in profile_table(table)} == {len(grid(table)) - 1}
    except SsmError as error:
        assert "\n" not in str(error)


@settings(seeded, max_examples=400)
@given(
    st.lists(
        st.sampled_from(
            [",", '"', "\n", "\n", "a", " ", "a,b\n", '"c",d\n', "Total,1\n", "id,x\n", "\ufeff"]
        ),
        max_size=14,
    )
)
def test_both_parsers_agree_on_any_ending(read_content, grid, streaming, pieces):
    def outcome():
        try:
            return grid(read_content("id,x\n" + "P1,some words\n" * 40 + "".join(pieces)))
        except SsmError:
            return "refused"

    held = outcome()
    with streaming:
        assert outcome() == held


@seeded
@given(st.lists(st.text("019.,eE+-− 'xinfaNA/?", max_size=6).map(str.strip), min_size=1, unique=True))
def test_long_columns_read_markers_and_numbers_as_single_cells_do(cells):
    counts = np.ones(len(cells), np.int64)
    for mark in ".,":
        numbers, places = parse_numbers(text_array(cells), mark)
        found = {cells[place]: n for place, n in zip(places, numbers, strict=True) if abs(n) < LARGEST_NUMBER}
        assert found == numbers_among(cells, mark)
    sketch = ApproximateCounts()
    sketch.add(text_array(cells), counts)
    assert sketch.profile(Column(ColumnKey("x"), 0), ".").missing == sum(map(is_missing, cells))
