import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssm_local.tables.read import delimited
from ssm_local.tables.read.csv_blocks import parse_regular
from ssm_local.tables.read.files import read_table


def parse(block):
    return parse_regular(block, ",", 2, range(2))


def rows_of(parsed):
    return [list(row) for row in zip(*(column.to_pylist() for column in parsed.columns), strict=True)]


def test_quoted_cells_may_hold_line_breaks():
    parsed = parse('1,"a\n\n""b"""\n2,c\n')
    assert (rows_of(parsed), parsed.lines, parsed.rest) == ([["1", 'a\n\n"b"'], ["2", "c"]], 4, "")


def test_a_row_that_runs_over_is_left_for_the_next_block():
    parsed = parse('1,"a\nb"\n"é\n2","c\nd\n')
    assert (rows_of(parsed), parsed.lines, parsed.rest) == ([["1", "a\nb"]], 2, '"é\n2","c\nd\n')


def test_stray_quotes_that_join_rows_are_left_for_a_closer_look():
    assert parse_regular('P1\t"\tF\nP2\t"\tM\n', "\t", 3, range(3)) is None


@pytest.mark.parametrize("block", ['1,"a\n2,"b" c\n', '1,"a\n2,b\n', '1,5"\n2,"a\nb"\n', '1,"a\nb"\n2\n'])
def test_anything_else_is_left_for_a_closer_look(block):
    assert parse(block) is None


@given(st.lists(st.sampled_from(['1,"a\n', "2,b\n", 'c"\n', '"', ",", "\n", '""', '3,"d,e"\n']), max_size=12))
def test_what_is_parsed_is_what_the_csv_module_reads(pieces):
    block = "".join(pieces) + "\n"
    if parsed := parse(block):
        read = block.removesuffix(parsed.rest)
        assert rows_of(parsed) == [row for row in csv.reader(io.StringIO(read)) if any(map(str.strip, row))]
        assert parsed.lines == read.count("\n")


def test_a_long_file_of_such_cells_is_streamed(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "HELD_CHARACTERS", 1000)
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 1000)
    notes = [f"seen {number} times" + "\nand again" * 30 for number in range(200)]
    lines = (f'P{number},"{note}"\n' for number, note in enumerate(notes))
    (tmp_path / "notes.csv").write_text("id,notes\n" + "".join(lines))
    table = read_table(tmp_path / "notes.csv")
    assert table.held_rows is None
    batches = list(table.batches([1]))
    assert [note for batch in batches for note in batch.column(0).to_pylist()] == notes
    assert max(batch.num_rows for batch in batches) < 20
