"""Columns whose headers or cells do not mean what they seem to."""

import pytest

from tests.values.test_codes import coded, number
from tests.values.test_codes import written as written_to

WAITS = "UNSETTLED"


@pytest.mark.parametrize(
    ("header", "target"),
    [
        ("Non-drinker", "alcohol_history"),
        ("Chemo refused", "treatment_or_therapy"),
        ("Radiotherapy planned", "treatment_or_therapy"),
    ],
)
def test_yes_and_no_wait_under_a_header_that_may_turn_them(written, header, target):
    assert written(header, "Yes|No", target) == [WAITS, WAITS]


def test_a_label_may_reverse_them_too():
    history, labels = coded("alcohol", {"Y": "Yes", "N": "No"}), {"1": "Yes", "0": "No"}
    for label, values in (("Never drank?", [None, None]), ("Whether or not they drank", ["Y", "N"])):
        assert written_to(history, "alcohol", ["1", "0"], labels=(label,), value_labels=labels) == values


def test_not_dying_of_the_disease_is_not_being_alive(written):
    assert written("Died of disease", "Yes|No", "vital_status") == ["Dead", WAITS]


def test_a_count_for_another_period_is_converted(written):
    assert written("Cigarettes per week", "70|140", "cigarettes_per_day") == [10, 20]
    assert written("Cigarettes per month", "70|140", "cigarettes_per_day") == [2.3, 4.6]
    assert written("Drinks per week", "7|14", "alcohol_drinks_per_day") == [1, 2]


@pytest.mark.parametrize(
    ("header", "unit", "value"),
    [
        ("Hb (g/dL)", "g/L", 120),
        ("creat_mg_dl", "µmol/L", 1061),
        ("Oven (F)", "°C", -11.1),
        ("Dose (cGy)", "Gy", 0.12),
        ("Creatinine, umol/l", "µmol/L", 12),
        ("zq (mg/dL)", "mmol/L", None),
        ("zq", "g/L", None),
    ],
)
def test_a_unit_is_converted_by_arithmetic_or_by_its_concept_or_waits(installed, header, unit, value):
    assert written_to(number("x", description=f"Measured ({unit})"), header, ["12"]) == [value]


def test_the_gdcs_concentration_has_a_unit_too(written):
    assert written("DNA (ug/mL)", "195", "analyte.concentration") == [WAITS]
    assert written("DNA (mg/mL)", "0.2", "analyte.concentration") == [0.2]


def test_feet_with_a_point_may_be_feet_and_inches(written):
    assert written("Height (ft)", "5.10|6.1", "height") == [WAITS, WAITS]


def test_98_is_a_code_only_far_from_the_rest(written):
    assert written("Nodes positive", "0|3|12|98", "lymph_nodes_positive") == [0, 3, 12, WAITS]
    assert written("Pack years", "20|75|98|99", "pack_years_smoked") == [20, 75, 98, 99]


def test_a_point_among_decimal_commas_is_read_unless_it_may_mark_thousands(written):
    assert written("Weight (kg)", "98,1|72,4|80.5", "weight") == [98.1, 72.4, 80.5]
    assert set(written("Weight (kg)", "98,1|72,4|80.5|81.255", "weight")) == {WAITS}


def test_dates_that_stand_in_for_none_wait(written):
    for target in ("days_to_death", "year_of_death"):
        found = written("Died", "2099-12-31|1900-01-01|2020-01-01", target)
        assert [value == WAITS for value in found] == [True, True, False]


def test_a_body_measure_that_cannot_be_waits(written):
    assert written("Height (cm)", "170|165|180|1.82", "height") == [170, 165, 180, WAITS]


@pytest.mark.parametrize("header", ["Recurrence within 2 years", "Any local recurrence"])
def test_a_no_within_a_span_or_a_part_is_no_plain_no(written, header):
    assert written(header, "Yes|No", "progression_or_recurrence")[1] == WAITS


def test_answers_that_the_header_only_lists_are_not_both_yes(written):
    assert written("Recurrence (kyllä/ei)", "kyllä|ei", "progression_or_recurrence") == [WAITS, WAITS]


def test_a_year_in_the_future_or_a_stand_in_waits(written):
    assert written("Year of birth", "1956|1900|1963|2512", "year_of_birth") == [1956, WAITS, 1963, WAITS]


def test_a_share_is_no_count(written):
    assert written("Nodes positive (%)", "10|25|50", "lymph_nodes_positive") == [WAITS] * 3


def test_a_misspelt_missing_value_waits(written):
    assert written("Grade", "G1|Not reprted", "tumor_grade") == ["G1", WAITS]


def test_an_aside_may_narrow_the_value(written):
    assert written("Histology", "Adenocarcinoma (mucinous)", "primary_diagnosis") == [
        "Mucinous adenocarcinoma"
    ]
