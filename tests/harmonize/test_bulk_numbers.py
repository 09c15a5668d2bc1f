"""A long column of numbers is converted as an array. It must come out as it would cell by cell."""

import random
from collections import Counter
from dataclasses import replace

import pyarrow as pa
import pytest

from ssm_local.core.status import Status
from ssm_local.harmonize import converting
from ssm_local.harmonize.harmonized_table import _column
from ssm_local.harmonize.variable_column import split
from ssm_local.mapping.mapping import Link
from ssm_local.tables.encoded import EncodedTable
from ssm_local.tables.profile.summary import profile_cells
from ssm_local.tables.read.files import read_table
from ssm_local.tables.table import Column, ColumnKey
from ssm_local.values.listing import list_cells
from ssm_local.values.numbers.measures import propose_measure
from ssm_local.values.value_map import CellMapping, ValueMap

ODD = ["", "NA", "0", "-0", "1e3", "1e-7", "1e400", "nan", "inf", "+5", ".5", "5.", "1,250", "5 cm", ">89"]
ODD += ["3;4", "999", "2.5", "-2.5", "9.99999999995", "99999999999", "0.0001", f"1.{'0' * 300}", "2020-01-02"]
DECIDED = (CellMapping("999", None, Status.NO_MATCH), CellMapping("2.5", "7", Status.MATCHED))


def numbers(count):
    draw = random.Random(0)
    sizes = (draw.choice((-1, 1, 1, 1)) * 10 ** draw.uniform(-5, 10) for _ in range(count))
    usual = (draw.uniform(0, 2100) for _ in range(count))
    return [repr(round(n, draw.choice((0, 1, 2, 3, 20)))).removesuffix(".0") for n in (*sizes, *usual)]


def converted(monkeypatch, cells, value_map, variable, in_bulk):
    monkeypatch.setattr(converting, "IN_BULK_FROM", 0 if in_bulk else 10**9)
    link = Link(ColumnKey("x"), variable.id, values=value_map)
    return converting.convert_link(link, variable, EncodedTable(read_table(pa.table({"x": cells}))))


def assert_alike(monkeypatch, *case):
    def seen(feed, findings):
        column = _column(feed)
        texts = column.texts.take(column.codes).to_pylist()
        values = [repr(feed.values[code]) for code in feed.codes]
        measures = converting.holds_dates(feed) or feed.numbers().tobytes()
        return texts, values, feed.row_ranks.tolist(), measures, findings

    assert seen(*converted(monkeypatch, *case, True)) == seen(*converted(monkeypatch, *case, False))


def test_every_kind_of_variable_in_every_unit(gdc, monkeypatch):
    cells = numbers(150) + ODD
    kinds = {(v.type, v.minimum, v.maximum, *v.unit_choices): v for v in gdc.variables if v.is_numeric}
    for variable in kinds.values():
        for unit in (None, *variable.unit_choices):
            assert_alike(monkeypatch, cells, ValueMap(DECIDED, unit), variable)


@pytest.mark.parametrize("name", ["weight", "age_at_diagnosis"])
@pytest.mark.parametrize(
    "change", [{}, {"negate": True}, {"status": Status.REVIEW}, {"decimal_mark": ","}, {"unit": "litres"}]
)
@pytest.mark.parametrize("odd", [ODD, ["nan", "1e400", "+5"]])
def test_every_setting(gdc, monkeypatch, name, change, odd):
    value_map = replace(ValueMap(DECIDED, "lb" if name == "weight" else "months"), **change)
    cells = [cell.replace(".", value_map.decimal_mark) for cell in numbers(1500)] + odd
    assert_alike(monkeypatch, cells, value_map, gdc.variable(name))


def test_measurements_stay_in_an_array(gdc, monkeypatch):
    cells = [repr(100 + number / 7) for number in range(1000)]
    feed, _ = converted(monkeypatch, cells, ValueMap(unit="lb"), gdc.variable("weight"), True)
    assert len(split(feed.values)[0]) > 950


def test_a_long_column_still_lists_its_oddities(gdc):
    weights = [repr(60 + number / 997) for number in range(3000)]
    counts, weight = Counter([*weights, "-5.25", "heavy", "NA"]), gdc.variable("weight")
    value_map = propose_measure(profile_cells(Column(ColumnKey("weight (kg)"), 0), counts), counts, weight)
    listed = {cell.raw: cell.status for cell in list_cells(counts, value_map, weight)}
    assert listed == {"-5.25": Status.REVIEW, "heavy": Status.REVIEW, "NA": Status.NO_MATCH}
