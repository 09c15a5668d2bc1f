"""Reported faults in reading dictionaries, each with its right result."""

from pathlib import Path

import pytest

from ssm_local import api
from ssm_local.standards.formats.detect import read_standard
from tests.api.test_standards import home  # noqa: F401

FAULTS = Path(__file__).resolve().parents[3] / "shared" / "faults"
OWN, FORMATS = FAULTS / "own_standard", FAULTS / "formats"

pytestmark = pytest.mark.skipif(not FAULTS.is_dir(), reason="the faults are not in ../shared/faults")


def harmonized(name):
    folder = OWN / name[:3]
    result = api.harmonize(
        folder / "table.csv", mappings=[folder / "pairs.csv"], standard=folder / name, llm="off"
    )
    return {header.rpartition(".")[2]: cells for header, cells in result.to_arrow().to_pydict().items()}


def listed(variable):
    return {value.value: value.label for value in variable.values}


@pytest.mark.parametrize(
    ("name", "first_row"),
    [
        ("c06.csv", {"Weight": 73.9, "Age at Diagnosis": 23011}),
        ("c07.csv", {"height": 64.2}),
        ("c08.json", {"height": 160.02}),
        ("c09.txt", {"WEIGHT": 86.2}),
        ("c11.xlsx", {"SEX": "M", "RACE": "WHITE"}),
    ],
)
def test_a_table_is_harmonized_to_the_dictionary(name, first_row):
    columns = harmonized(name)
    for header, cell in first_row.items():
        assert columns[header][0] == (cell if isinstance(cell, str) else pytest.approx(cell, rel=1e-3))


def test_lecterns_code_list_is_kept_to():
    assert harmonized("c08.json")["vital_status"][:2] == [None, "Alive"]


def test_sdtms_terms_are_written():
    assert harmonized("c11.xlsx")["RACE"][1] == "BLACK OR AFRICAN AMERICAN"


def test_opals_codes_are_not_taken_for_a_tables_own():
    assert listed(read_standard(OWN / "c10/c10.xlsx").variable("sex")) == {"1": "male", "2": "female"}
    assert not any(harmonized("c10.xlsx").get("sex", ()))


def test_dictionaries_are_read_whole():
    assert list(map(listed, read_standard(OWN / "c07/b.csv").variables)) == [
        {"0": "male", "1": "female"},
        {"0": "no", "1": "yes"},
    ]
    assert read_standard(OWN / "c09/c09.txt").variable("WEIGHT").node == "PATIENT"
    assert [len(read_standard(OWN / name).variables) for name in ("c10/c10.xlsx", "c17/c17.csv")] == [3, 2]


def test_frictionless_missing_values_are_not_weights():
    result = api.harmonize(
        FORMATS / "d.csv", mappings=[FORMATS / "p.csv"], codebook=FORMATS / "fr.json", llm="off"
    )
    assert not {77, 88} & {cell for cells in result.to_arrow().to_pydict().values() for cell in cells}


def test_linkml_and_json_schema_are_read_as_specified():
    linkml, schema = read_standard(FORMATS / "lk.yaml"), read_standard(FORMATS / "js.json")
    assert [list(listed(linkml.variable(name))) for name in ("gender_code", "site")] == [
        ["a", "b"],
        ["x", "y"],
    ]
    assert (schema.variable("dose").permitted_range, schema.variable("code").pattern) == (
        (1, 9),
        "^C[0-9]{2}$",
    )
