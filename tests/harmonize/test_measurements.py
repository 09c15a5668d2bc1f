"""Numbers whose name or unit stands elsewhere, and numbers that cannot both be true."""

import pytest

from ssm_local.api import Choices, export_mapping, harmonize, plan

WEIGHT = "source,target\nWEIGHT,other_clinical_attribute.weight\n"


@pytest.mark.parametrize(
    ("header", "target", "beside"),
    [
        ("CEA (ng/mL)", "test_value", {"antigen": "CEA", "test_units": "ng/mL"}),
        ("Baseline Hb g/dl", "test_value", {"laboratory_test": "Hemoglobin", "test_units": "g/dL"}),
        ("Platelets [10^9/L]", "test_value", {"laboratory_test": "Platelets", "test_units": "x10^9 cells/L"}),
        ("Creatinine clearance (mL/min)", "test_value", {}),
        (
            "Dose (Gy)",
            "treatment_dose",
            {"treatment_dose_units": "Gy", "treatment_type": "Radiation Therapy, NOS"},
        ),
    ],
)
def test_the_header_names_the_test_and_the_unit(run, read, header, target, beside):
    run(f"id,{header}\nA,12\nB,\n", f"source,target\nid,case.submitter_id\n{header},{target}\n")
    expected = {name: [value, ""] for name, value in {target: "12", **beside}.items()}
    assert read() == {"submitter_id": ["A", "B"], **expected}


def test_a_constant_overrules_the_headers_unit(run, read):
    links = "links: {column: Dose (Gy), target: treatment_dose}"
    run("Dose (Gy)\n6000\n", f"{links}\nconstants: {{target: treatment_dose_units, value: cGy}}")
    assert read()["treatment_dose_units"] == ["cGy"]


@pytest.mark.parametrize("header", ["WEIGHTU", "Weight unit", "Units"])
def test_a_column_of_units_gives_the_unit(run, read, header):
    assert run(f"WEIGHT,{header}\n100,LB\n60,LB\n", WEIGHT).is_complete
    assert read()["weight"] == ["45.4", "27.2"]


def test_units_that_differ_by_row_are_converted_row_by_row(run, read):
    table = "WEIGHT,WEIGHTU\n70,kg\n100,LB\n80,kg\n"
    assert not run(table + "124,斤\n90,\n", WEIGHT).is_complete
    assert read()["weight"] == ["70", "45.4", "80", "", ""]
    link = "- {{column: WEIGHT, target: weight, unit: {}, when: {{column: WEIGHTU, is: {}}}}}\n"
    assert run(table, "links:\n" + link.format("kg", "kg") + link.format("lb", "LB")).is_complete
    assert read()["weight"] == ["70", "45.4", "80"]


def test_a_later_extract_in_another_unit_follows_its_column_of_units(installed, write, tmp_path):
    first = plan(write("first.csv", "WEIGHT,WEIGHTU\n70,kg\n"), write("pairs.csv", WEIGHT))
    export_mapping(first, tmp_path / "mapping.yaml")
    later = harmonize(write("later.csv", "WEIGHT,WEIGHTU\n154,LB\n"), mappings=tmp_path / "mapping.yaml")
    assert (later.is_complete, later.to_arrow()["weight"].to_pylist()) == (True, [69.9])


@pytest.mark.parametrize(("index", "rows"), [("Date of diagnosis", [(2,)]), ("Date of enrollment", [])])
def test_a_recurrence_before_the_diagnosis_is_listed(run, found, index, rows):
    table = f"id,{index},relapse\nA,2020-01-01,2021-01-01\nB,2020-01-01,2019-01-01\n"
    link = "{column: relapse, target: days_to_recurrence, unit: date}"
    mapping = f"case_key: id\nindex_date: {index}\nlinks: {link}"
    assert [rows for _, _, rows in found(run(table, mapping), "review")] == rows
    errors = found(run(table, mapping, project="P"), "error")
    assert [rows for _, message, rows in errors if "before the diagnosis" in message] == rows
    assert run(table, mapping, choices=Choices(accepted=("relapse_before_diagnosis",))).is_complete


def test_a_table_is_checked_across_variables_too(run, found):
    result = run(
        "pos,all\n2,10\n12,10\n3,\n", "source,target\npos,lymph_nodes_positive\nall,lymph_nodes_tested\n"
    )
    assert [rows for _, _, rows in found(result, "review")] == [(2,)]
