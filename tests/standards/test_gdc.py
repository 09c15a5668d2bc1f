import pytest

from ssm_local.core.errors import SsmError
from ssm_local.standards.standard import ValueType


def test_links_and_system_properties_are_not_variables(gdc):
    assert not {"cases", "diagnoses", "samples", "type", "created_datetime"} & gdc.by_name.keys()


def test_a_shared_name_is_shown_on_its_live_node(gdc):
    assert gdc.variable("bmi").id == "other_clinical_attribute.bmi"
    assert gdc.variable("follow_up.bmi").retired
    assert gdc.variable("submitter_id").node == "case"


def test_types_are_found_in_one_of_and_in_items(gdc):
    age, sites = gdc.variable("age_at_diagnosis"), gdc.variable("sites_of_involvement")
    assert (age.type, age.maximum, age.required) == (ValueType.INTEGER, 32872, True)
    assert (sites.type, sites.is_array) == (ValueType.CATEGORY, True)


def test_values_carry_their_codes_and_retirement(gdc):
    assert gdc.variable("gender").values[0][:3:2] == ("female", "C16576")
    assert any(value.retired for value in gdc.variable("race").values)


def test_variables_that_cannot_be_submitted_are_marked(gdc):
    assert not gdc.variable("tumor_purity").submittable


def test_an_unknown_variable_is_named(gdc):
    with pytest.raises(SsmError, match="no variable 'shoe_size'"):
        gdc.variable("shoe_size")
