import random
import statistics
from collections import Counter
from string import ascii_letters

import pyarrow as pa
import pytest

from ssm_local.tables.profile import profiling
from ssm_local.tables.profile.approximate_counts import _hash
from ssm_local.tables.profile.column_profile import Kind
from ssm_local.tables.profile.profiling import profile_table
from ssm_local.tables.profile.summary import profile_cells
from ssm_local.tables.read.files import read_table
from ssm_local.tables.table import Column, ColumnKey


def profile(header, cells):
    return profile_cells(Column(ColumnKey(header), 0), Counter(cells))


def test_a_numeric_profile():
    found = profile("age", ["10", " 10", "20", "40", "NA", ""])
    assert (found.rows, found.missing, found.distinct, found.markers) == (6, 2, 3, (("NA", 1),))
    assert found.frequent[0] == ("10", 2)
    assert (found.numbers.mean, found.numbers.median) == (20, 15)
    assert found.numbers.deviation == pytest.approx(statistics.stdev([10, 10, 20, 40]))
    assert found.numbers.histogram == (2, 0, 0, 1, 0, 0, 0, 0, 0, 1)


@pytest.mark.parametrize(
    ("header", "cells", "kind"),
    [
        ("x", ["", "NA"], Kind.EMPTY),
        ("x", ["1.0", "2"], Kind.INTEGER),
        ("age", [*map(str, range(40, 80)), ">89"], Kind.INTEGER),
        ("x", ["37,8", "40"], Kind.NUMBER),
        ("x", ["2020-01-02", "2020-03-04"] * 9, Kind.DATE),
        ("PT", ["T1", "T2", "T3", "T4a"] * 9, Kind.CATEGORY),
        ("T", ["1", "2", "3"] * 9 + ["4a"], Kind.CATEGORY),
        ("x", ["8140/3", "8500/3"] * 9, Kind.CATEGORY),
        ("x", ["C50.9", "C34.1"] * 9, Kind.CATEGORY),
        ("x", ["HPV16", "HPV18"] * 9, Kind.CATEGORY),
        ("case", ["0", "1"] * 9, Kind.INTEGER),
        ("x", ["ZQ-48213", "ZQ-90177"] * 50, Kind.IDENTIFIER),
        ("x", [f"P{n}" for n in range(20)] * 9, Kind.IDENTIFIER),
        ("subject", ["1", "2", "3"] * 9, Kind.IDENTIFIER),
        ("PatientID", ["abc", "def"] * 9, Kind.IDENTIFIER),
        ("x", [f"seen in clinic {n} times" for n in range(20)], Kind.TEXT),
        ("Comments", ["lives alone", "moved away"] * 9, Kind.TEXT),
    ],
)
def test_kinds(header, cells, kind):
    assert profile(header, cells).kind == kind


@pytest.mark.parametrize(
    ("header", "cells", "sensitive"),
    [
        ("LastName", ["Qwzx"], "name"),
        ("patient", ["Qwzx, Vbnm"], "name"),
        ("x", ["Mary Qwzx", "John Vbnm"], "name"),
        ("MRN", ["123456"], "record number"),
        ("x", ["000-12-3456"], "record number"),
        ("x", ["12 Example Street"], "address"),
        ("zip_code", ["00000"], "postcode"),
        ("x", ["a@example.org"], "e-mail address"),
        ("x", ["call (202) 555-0100"], "phone number"),
        ("x", ["3/4/2020"], "date"),
        ("visit_date", ["20200304"], "date"),
        ("case_id", ["C-001"], ""),
        ("drug name", ["Cisplatin", "Folinic Acid", "Mitomycin C"], ""),
        ("gene_name", ["TP53"], ""),
        ("site", ["Upper Lobe", "Lower Lobe"], ""),
        ("days_to_last_date", ["12000"], ""),
        ("phone_follow_up", ["Yes", "No"], ""),
    ],
)
def test_identifying_data_is_flagged(header, cells, sensitive):
    assert profile(header, cells * 5).sensitive == sensitive


def test_unique_cells_are_sampled_from_the_whole_column():
    found = profile("x", [f"P{n:04}" for n in range(5000)])
    assert not found.complete
    assert {cell[1] for cell, _ in found.frequent[:40]} == set("01234")


def test_other_columns_settle_the_decimal_mark(read_content):
    def cost(text):
        found = profile_table(read_content(text))[0]
        return found.numbers.maximum, found.ambiguous_mark

    assert cost("cost;kg\n12.500;70,5\n900;61\n") == (12500, False)
    assert cost("cost;kg\n1,250;70,5\n") == (1.25, False)
    assert cost("cost;kg\n1,250;70.5\n") == (1250, False)
    assert cost("cost;kg\n1,250;70\n") == (1250, True)


@pytest.fixture(scope="module")
def long_columns():
    draw = random.Random(0)
    numbers = [round(draw.lognormvariate(3, 1), 5) for _ in range(40_000)]
    return {
        "id": [f"P-{n % 30_000:06}" for n in range(60_000)],
        "size": [*map(str, numbers), *["0"] * 15_000, *["[Not Available]", " "] * 2499, "<1", "1,000.5"],
        "comma": [str(number).replace(".", ",") for number in numbers] + [""] * 20_000,
        "late comma": [*map(str, range(40_000)), *(f"{n},5" for n in range(20_000))],
    }


@pytest.fixture
def profile_in_batches(monkeypatch):
    monkeypatch.setattr(profiling, "STRETCH_BYTES", 400_000)
    return lambda columns: profile_table(
        read_table(pa.Table.from_batches(pa.table(columns).to_batches(2000)))
    )


def test_long_columns_are_profiled_alike_in_any_order(long_columns, profile_in_batches):
    order = random.Random(1).sample(range(60_000), 60_000)
    shuffled = {name: [cells[row] for row in order] for name, cells in long_columns.items()}
    assert profile_in_batches(shuffled) == profile_in_batches(long_columns)


def test_approximate_counts_agree_with_exact_counts(long_columns, profile_in_batches):
    for found, (name, cells) in zip(profile_in_batches(long_columns), long_columns.items(), strict=True):
        exact = profile(name, cells)
        for field in ("kind", "rows", "missing", "markers", "decimal_mark", "complete"):
            assert getattr(found, field) == getattr(exact, field)
        assert found.distinct == pytest.approx(exact.distinct, rel=0.06)
        assert found.frequent[0][1] == exact.frequent[0][1]
        if exact.numbers:
            assert found.numbers.mean == pytest.approx(exact.numbers.mean, rel=0.08)
            assert found.numbers.median == pytest.approx(exact.numbers.median, rel=0.08)


def test_one_late_marker_is_met(profile_in_batches):
    sizes = [f"{n}.25" for n in range(60_000)]
    (found,) = profile_in_batches({"size": [*sizes, " -3 ", "unknown"]})
    assert (found.markers, found.missing) == ((("unknown", 1),), 1)


def test_a_cell_that_is_common_only_late_is_counted(profile_in_batches):
    (found,) = profile_in_batches({"x": [f"P-{n}" for n in range(60_000)] + ["withdrawn"] * 900})
    assert found.frequent[0] == ("withdrawn", 900)


def test_a_hash_tells_cells_apart_and_ignores_their_neighbours():
    cells = ["a" * size for size in range(1, 70)]
    cells += [f"{'b' * at}c{'b' * (5000 - at)}" for at in range(0, 5000, 7)]
    cells += [f"1234567{one}1234567{other}" for one in ascii_letters for other in ascii_letters]
    together = _hash(pa.array(cells)).tolist()
    assert len(set(together)) == len(cells)
    assert [_hash(pa.array(cells)[at : at + 1])[0] for at in range(0, len(cells), 9)] == together[::9]


def test_progress_can_cancel(long_columns):
    def cancel(step, done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        profile_table(read_table(pa.table(long_columns)), cancel)
