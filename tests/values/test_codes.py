"""Values and units of a standard other than the GDC."""

from collections import Counter

import pytest

from ssm_local.standards.profiling import with_profile
from ssm_local.standards.standard import PermissibleValue, Standard, ValueType, Variable
from ssm_local.tables.profile.summary import profile_cells
from ssm_local.tables.table import Column, ColumnKey
from ssm_local.values.convert import convert
from ssm_local.values.propose import ValueMapper
from ssm_local.values.value_map import ValueMap
from tests.conftest import matcher_for

pytestmark = pytest.mark.usefixtures("installed")


def coded(name, labels):
    values = tuple(PermissibleValue(code, label=label) for code, label in labels.items())
    return Variable("form", name, type=ValueType.CATEGORY, values=values)


def profiled(variable):
    return with_profile(Standard("own", "1", (variable,))).variables[0]


def number(name, label="", description="", **bounds):
    return profiled(Variable("", name, description, ValueType.NUMBER, label=label, **bounds))


def written(variable, header, cells, **labels):
    """What each cell becomes, or None while it waits for a person."""
    counts, column = Counter(cells), Column(ColumnKey(header), 0, **labels)
    standard = Standard("own", "1", (variable,), merges_names=False)
    mapper = ValueMapper(standard, [], lambda: matcher_for(standard).meanings)
    value_map = mapper.propose(profile_cells(column, counts), counts, variable)
    return [next(iter(result.values), None) for result in convert(cells, value_map, variable)]


SEX = coded("Sex", {"1": "Male", "2": "Female", "9": "Unknown"})


def test_cells_are_read_against_the_labels_and_become_codes():
    assert written(SEX, "gender", ["female", "M", "woman", "unknown"]) == ["2", "1", "2", "9"]


def test_the_tables_own_codes_are_not_taken_for_the_standards():
    assert written(SEX, "Sex", ["1", "2"]) == [None, None]
    assert written(SEX, "Sex", ["1", "2"], value_labels={"1": "Female", "2": "Male"}) == ["2", "1"]
    assert not convert(["1"], ValueMap(), SEX)[0].values


def test_a_cell_that_is_one_values_code_and_anothers_label_waits():
    assert written(coded("children", {"1": "0", "2": "1", "3": "2"}), "kids", ["0", "1"]) == ["1", None]


def test_a_long_code_and_a_flag_that_agrees_are_taken():
    assert written(coded("sex", {"8507": "Male", "8532": "Female"}), "sex", ["8532"]) == ["8532"]
    assert written(coded("smoker", {"1": "Yes", "0": "No"}), "smoker", ["1", "0"]) == ["1", "0"]


def test_a_label_that_two_codes_share_waits():
    assert written(coded("site", {"a": "Other", "b": "Other"}), "site", ["Other"]) == [None]


@pytest.mark.parametrize(
    ("variable", "unit"),
    [
        (number("age_at_diagnosis"), ""),
        (number("age_at_diagnosis", description="Age in years."), "years"),
        (number("height", "Height (m)"), "m"),
        (number("weight_kg"), "kg"),
        (number("creatinine", "Creatinine in mg/dL"), "mg/dL"),
        (number("birth_month"), ""),
    ],
)
def test_a_unit_is_only_what_the_standard_says(variable, unit):
    assert variable.unit == unit


def test_a_text_variable_gets_the_labels_of_coded_cells():
    labels = {"1": "Lung", "2": "Liver"}
    assert written(Variable("", "organ"), "organ", ["1", "2.0", "x"], value_labels=labels) == [
        "Lung",
        "Liver",
        "x",
    ]


def test_a_text_field_whose_label_ends_in_a_unit_is_converted():
    assert written(profiled(Variable("", "age", label="Age (years)")), "Age (months)", ["18"]) == [1.5]
    assert profiled(Variable("", "drug", label="Drug (other)")).type == ValueType.TEXT


def test_numbers_are_converted_only_on_the_headers_word():
    assert written(number("weight", "Weight (kg)"), "Weight (lb)", ["220.462262"]) == [pytest.approx(100)]
    assert written(number("gestational_age_days"), "gestation", ["38", "40"]) == [None, None]
    assert written(number("followup_years"), "follow-up", ["24", "36"]) == [None, None]
    assert written(number("days_to_birth"), "days_to_birth", ["-20000", "-21000"]) == [-20000, -21000]
    assert not number("days_supply", description="The number of days of supply.").takes_dates
