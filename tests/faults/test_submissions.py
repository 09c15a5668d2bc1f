"""Inputs from which a submission is easily made that the GDC refuses, or that says what no cell does."""

import csv
import re

from ssm_local import api
from tests.faults.test_wrong_values import INPUTS

PRIMARY = api.Constant("diagnosis_is_primary_disease", "true")
FILLED = {"not_reported": True, "create_parents": True, "constants": (PRIMARY,)}


def submitted(folder, table, mapping=None, **choices):
    """The result, and the records of each file that was written."""
    result = api.harmonize(
        INPUTS / table,
        mappings=[INPUTS / mapping if isinstance(mapping, str) else mapping],
        export=folder,
        project="X",
        choices=api.Choices(**choices),
        llm="off",
    )
    files = {file.stem: file.read_text(encoding="utf-8").splitlines() for file in folder.glob("*.tsv")}
    return result, {node: list(csv.DictReader(lines, delimiter="\t")) for node, lines in files.items()}


def column(records, name):
    return [record[name] for record in records]


def test_what_the_gdc_refuses_is_written_only_with_its_fix(installed, tmp_path):
    given = tmp_path / "gdc", "formats/ids.csv", "formats/ids.yaml"
    choices = FILLED | {"keep_sensitive": ("pid", "sid")}
    result, files = submitted(*given, **choices)
    offered = {f.target: f.remedies[-1].value for f in result.findings if f.severity == "error"}
    assert not files and offered == {
        "case.submitter_id": "safe_ids",
        "sample.submitter_id": "safe_ids",
        "treatment.regimen_or_line_of_therapy": "leading_signs",
    }
    result, files = submitted(*given, accepted=(*offered.values(),), **choices)
    ids = [name for records in files.values() for name in column(records, "submitter_id")]
    assert len({*ids}) == len(ids) == 15 and all(re.fullmatch(r"[A-Za-z0-9_.-]+", name) for name in ids)
    normal = [sample for sample in files["sample"] if sample["tissue_type"] == "Normal"]
    assert column(normal, "tumor_descriptor") == ["Not Applicable"] * 2
    assert column(files["treatment"], "regimen_or_line_of_therapy") == ["+ve margins", "=ok", "-80C freezer"]


def test_sex_reaches_the_live_variable_and_is_not_filled_over(installed, tmp_path):
    _, files = submitted(tmp_path / "gdc", "formats/mini.csv", not_reported=True)
    with (INPUTS / "formats/mini.csv").open(encoding="utf-8") as file:
        sexes = [{"F": "female", "M": "male"}[row["Sex"]] for row in csv.DictReader(file)]
    assert column(files["demographic"], "sex_at_birth") == sexes and "gender" not in files["demographic"][0]


def test_whole_years_are_rounded_up_to_days(installed, table_file):
    result = api.harmonize(
        table_file(("Age (years)", ["49"])), mappings=[[api.Pair("Age (years)", "age_at_diagnosis")]]
    )
    assert {*result.to_arrow()["age_at_diagnosis"].to_pylist()} == {17898}


def test_a_drug_keeps_its_dose(installed, tmp_path):
    names = {"Drug": "therapeutic_agents", "Dose": "treatment_dose", "Dose unit": "treatment_dose_units"}
    pairs = [api.Pair(*pair) for pair in ({"Patient ID": "case.submitter_id"} | names).items()]
    _, files = submitted(
        tmp_path / "gdc", "cohorts/08_long_drugs.csv", pairs, record_per_row=("treatment",), **FILLED
    )
    doses = [(each["therapeutic_agents"], each["treatment_dose"]) for each in files["treatment"]]
    assert sorted(doses) == sorted(
        [("Oxaliplatin", "85"), ("Fluorouracil", "400"), ("Leucovorin", "200")] * 6
    )


def test_a_visit_keeps_its_identifier_when_an_earlier_one_is_added(installed, tmp_path):
    def visits(month):
        given = tmp_path / "gdc", f"cohorts/14_visits_{month}.csv", "cohorts/14_pairs.csv"
        _, files = submitted(*given, record_per_row=("follow_up",), not_reported=True)
        return {(each["submitter_id"], each["days_to_follow_up"]) for each in files["follow_up"]}

    january, february = visits("jan"), visits("feb")
    assert len(january) == 2 and february - january == {("S-01_follow_up_d30", "30")} and january < february


def test_a_real_cohort_is_told_what_it_lacks_and_nothing_is_invented(installed, bench, tmp_path):
    table = bench / "tables" / "cptac_cao.csv"
    planned = api.plan(table, llm="off")
    result, files = submitted(tmp_path / "gdc", table, planned.mapping)
    lacking = {f.target for f in result.findings if (f.topic, f.severity) == ("required", "error")}
    assert not files and lacking >= {
        "demographic.ethnicity",
        "demographic.race",
        "diagnosis.site_of_resection_or_biopsy",
    }
    assert not planned.mapping.constants
    with table.open(encoding="utf-8") as file:
        rows = {row["case_id"]: row for row in csv.DictReader(file)}
    for person in result.submission.records["demographic"]:
        cells = rows.pop(person.parent_id)
        assert person.values["sex_at_birth"] == (cells["sex"].lower(),) and "ethnicity" not in person.values
        assert cells["race"] or not person.values["race"]
    assert not rows
