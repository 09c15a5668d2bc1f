"""Columns that look sure, and must still be seen by a person."""

import pytest

from ssm_local import api
from ssm_local.api.standards import load_target
from ssm_local.core.status import Status
from ssm_local.tables.table import Column, ColumnKey

pytestmark = pytest.mark.usefixtures("installed")


@pytest.mark.parametrize(
    ("header", "cells"),
    [("Revised ISS", ["I", "II", "III"]), ("Lansky", ["100", "90", "70"]), ("Histology", ["yes", "no"])],
)
def test_a_near_thing_is_not_matched(table_file, header, cells):
    (column,) = api.match(table_file((header, cells)), llm="off").columns
    assert column.status != Status.MATCHED


@pytest.mark.parametrize(
    ("header", "name", "implied"), [("Drug 1", "therapeutic_agents", []), ("HER2", "test_result", ["ERBB2"])]
)
def test_a_numbered_header_implies_only_what_it_names(gdc, header, name, implied):
    found = load_target().implied_by(Column(ColumnKey(header), 0), gdc.variable(name))
    assert [*found.values()] == implied


def test_a_header_that_its_tables_node_has_too_waits(table_file):
    relatives = ("Relative", ["Mother", "Brother", "Aunt"]), ("Relative cancer", ["Breast", "Colon", "Ovary"])
    sex, *_ = api.match(table_file(("Sex", ["F", "M", "F"]), *relatives), llm="off").columns
    assert sex.status == Status.REVIEW and "relationship_sex_at_birth" in sex.reason


def test_another_variables_value_does_not_account_for_a_header(table_file):
    (column,) = api.match(table_file(("Vaping status", ["Current", "Former", "Never"])), llm="off").columns
    assert column.status == Status.REVIEW
