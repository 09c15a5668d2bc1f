from dataclasses import replace
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssm_local.cells.dates import read_date
from ssm_local.core.status import Status
from ssm_local.values.convert import convert
from ssm_local.values.converted import Conversion
from ssm_local.values.value_map import Several, ValueMap

REVIEW = "UNSETTLED"
SIZE = "tumor_largest_dimension_diameter"


@pytest.mark.parametrize(
    ("header", "cells", "target", "values"),
    [
        ("age_at_diagnosis", "40|60", "age_at_diagnosis", [14610, 21915]),
        ("Age", "40|60", "days_to_birth", [-14610, -21915]),
        ("birth", "-20000|-15000", "age_at_diagnosis", [20000, 15000]),
        ("Age", "65.7|95", "age_at_index", [65, 95]),
        ("Age (months)", "24|48", "age_at_diagnosis", [731, 1461]),
        ("OS_MONTHS", "12|0", "days_to_death", [365, 0]),
        ("time", "35|2100", "days_to_death", [35, 2100]),
        ("Weight (lbs)", "100", "weight", [45.4]),
        ("wt", "70|80|220 lb", "weight", [70, 80, pytest.approx(99.79, abs=0.01)]),
        ("ht", "5'10\"|1.8 m|170 cm", "height", [177.8, 180, 170]),
        ("size_mm", "12,5|30,5", SIZE, [1.25, 3.05]),
        ("necrosis", "0.1|0.35|0.8", "necrosis_percent", [10, 35, 80]),
        ("purity", "45%|80%", "tumor_purity", [0.45, 0.8]),
        ("packs per day", "0.5", "cigarettes_per_day", [10]),
        ("Gleason", "3+4|9|3+4=8", "gleason_score", [7, 9, REVIEW]),
    ],
)
def test_numbers_reach_the_variables_unit_and_sign(written, header, cells, target, values):
    assert written(header, cells, target) == values


@pytest.mark.parametrize(
    ("header", "cells", "target"),
    [
        ("age", "2|5|14", "age_at_diagnosis"),
        ("age_days", "55|60|71", "age_at_diagnosis"),
        ("survival", "12|30|150", "days_to_death"),
        ("5-year OS", "12.5|30.1", "days_to_death"),
        ("YOB", "1950|1961", "days_to_birth"),
        ("Birth date", "18300|20111", "days_to_birth"),
        ("DOB", "18300|20111", "days_to_birth"),
        ("died", "31000|32500", "days_to_death"),
        ("Weight (g)", "980|1.250", "weight"),
        ("Height (cm)", "1.7|1.82", "height"),
        ("size", "8|9|11", SIZE),
        ("necrosis", "0|1", "necrosis_percent"),
        ("died", "01/02/2020|03/04/2020", "days_to_death"),
        ("died", "13/02/2020|02/13/2020", "days_to_death"),
    ],
)
def test_a_column_with_no_single_reading_goes_to_review(propose, written, header, cells, target):
    assert propose(header, cells, target).status == Status.REVIEW
    assert set(written(header, cells, target)) == {REVIEW}


def test_ranges_codes_and_top_coded_ages(gdc, propose):
    cells = "50|61|72|>=90|>89|>=80|60-69|999|-1|NA"
    results = convert(cells.split("|"), propose("Age", cells, "age_at_index"), gdc.variable("age_at_index"))
    assert [result.outcome.name for result in results[2:]] == [
        "EXACT", "TOP_CODED", "TOP_CODED", REVIEW, REVIEW, REVIEW, REVIEW, "MISSING",
    ]  # fmt: skip
    assert results[3].values == (90,)


def test_a_code_for_a_missing_value_is_not_a_measurement(written):
    assert written("weight_kg", "70|85|999", "weight") == [70, 85, REVIEW]
    assert written("weight_kg", "70|85|99", "weight") == [70, 85, 99]
    assert written("nodes", "3|8", "lymph_nodes_tested", value_labels={"8": "Not known"}) == [3, "MISSING"]


def test_converted_years_are_marked_approximate(gdc):
    def outcome(unit):
        return convert(["40"], ValueMap(unit=unit), gdc.variable("age_at_diagnosis"))[0].outcome

    assert [outcome(unit) for unit in ("years", "days", "kg", None)] == [
        Conversion.APPROXIMATE, Conversion.EXACT, Conversion.UNSETTLED, Conversion.UNSETTLED,
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("several", "values"),
    [(None, ()), ("omit", ()), ("split", (7.5, 5.5, 2)), ("first", (7.5,)), ("min", (2,)), ("mean", (5,))],
)
def test_several_numbers_follow_the_choice(gdc, propose, several, values):
    value_map = replace(propose("size (mm)", "75;55;NA;20|30", SIZE), several=several and Several(several))
    assert convert(["75;55;NA;20"], value_map, gdc.variable(SIZE))[0].values == values


def test_numbers_too_large_to_add_go_to_review(gdc):
    [result] = convert(["1e308;1e308"], ValueMap(unit="cm", several=Several.SUM), gdc.variable(SIZE))
    assert result.outcome == Conversion.UNSETTLED


def test_day_and_month_are_settled_for_the_whole_column(written):
    assert written("d", "01/02/2020|13/02/2020", "days_to_death")[0] == date(2020, 2, 1)
    assert written("d", "01/02/2020|02/13/2020", "days_to_death")[0] == date(2020, 1, 2)
    assert written("d (mm/dd/yyyy)", "01/02/2020", "days_to_death") == [date(2020, 1, 2)]


def test_a_year_needs_no_order_and_no_day(written):
    assert written("d", "01/02/2020|03/04/2018|2015-03", "year_of_diagnosis") == [2020, 2018, 2015]
    assert written("d", "2020-02-01|2015-03|2020-02-30", "days_to_death")[1:] == [REVIEW, REVIEW]


def test_a_birth_year_of_two_digits_is_not_put_in_this_century(written):
    assert written("dob", "13/02/75|14/03/21", "days_to_birth") == [date(1975, 2, 13), REVIEW]


_FORMS = {
    "%Y-%m-%d": None,
    "%Y-%m-%dT10:30:00": None,
    "%Y%m%d": None,
    "%d.%m.%Y": "dmy",
    "%m/%d/%Y 00:00": "mdy",
    "%d-%b-%Y": "mdy",
    "%B %d, %Y": "dmy",
}


@given(st.dates(date(1900, 1, 1), date(2099, 12, 31)), st.sampled_from(list(_FORMS)))
def test_dates_are_read_back(day, form):
    assert read_date(day.strftime(form), _FORMS[form]).day == day


def test_units_come_from_the_dictionary(gdc):
    names = (
        "age_at_diagnosis",
        "age_at_index",
        "weight",
        "portion.weight",
        "tumor_depth",
        "pack_years_smoked",
    )
    assert [gdc.variable(name).unit for name in names] == ["days", "years", "kg", "mg", "mm", ""]
    assert gdc.variable("days_to_death").unit_choices == ("days", "weeks", "months", "years", "date")
