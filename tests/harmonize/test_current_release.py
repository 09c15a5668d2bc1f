"""Earlier names and values in today's submissions, and the GDC's rules beyond its schemas."""

import json

import pytest

from ssm_local.api.harmonizing import harmonize
from ssm_local.decisions.options import Choices
from ssm_local.mapping.mapping import Constant

PRIMARY = Constant("diagnosis_is_primary_disease", "true")
SEX = "{column: sex, target: gender, cells: {F: female, M: male}}"


@pytest.fixture
def submit(run, tmp_path):
    def submit(table, *links, project="P", **choices):
        mapping = "version: 3.0.3\ncase_key: id\nlinks:\n" + "".join(f"- {link}\n" for link in links)
        choices = {"not_reported": True, "create_parents": True, "constants": (PRIMARY,)} | choices
        return run(table, mapping, gdc=tmp_path / "gdc", project=project, choices=Choices(**choices))

    return submit


def test_the_example_reaches_todays_gdc(installed, example, read, tmp_path):
    result = harmonize(
        example, mappings=[example.with_name("mapping.yaml")], gdc=tmp_path / "gdc", project="DEMO"
    )
    people, treatments = read("gdc/demographic.tsv"), read("gdc/treatment.tsv")
    assert result.is_complete and "gender" not in people
    assert people["sex_at_birth"][:4] == ["female", "female", "female", "male"]
    assert treatments["treatment_or_therapy"][:4] == ["no", "yes", "yes", "no"]
    assert {*treatments["treatment_type_administered"], *treatments["treatment_type"]} == {"Chemotherapy"}
    manifest = json.loads((tmp_path / "gdc" / "submission.json").read_text())
    assert manifest["dictionary"] == "GDC 3.0.3 with changes to 4.0.3"
    for named in ("sex_at_birth", "treatment_type_administered", "`ssm-local standards update`"):
        assert named in result.notice and named in manifest["notice"]


def test_an_old_mapping_keeps_its_table_and_its_submission_follows(submit, read, found):
    result = submit(
        "id,sex,ill,bmi,level\nA,F,Diabetes,22,true\nB,,Kidney Disease,31,false\n",
        SEX,
        "{column: ill, target: comorbidities}",
        "{column: bmi, target: follow_up.bmi}",
        "{column: level, target: therapeutic_level_achieved}",
    )
    table, other = read(), read("gdc/other_clinical_attribute.tsv")
    assert (table["gender"], table["comorbidities"]) == (
        ["female", "not reported"],
        ["Diabetes", "Kidney Disease"],
    )
    assert "sex_at_birth" not in table
    assert read("gdc/demographic.tsv")["sex_at_birth"] == ["female", "not reported"]
    assert (other["comorbidities"], other["bmi"]) == (["Diabetes, NOS", ""], ["22", "31"])
    assert read("gdc/treatment.tsv")["therapeutic_levels_achieved"] == ["Yes", "No"]
    assert [(target, rows) for target, _, rows in found(result, "review")] == [
        ("other_clinical_attribute.comorbidities", (2,))
    ]


@pytest.mark.parametrize(("linked", "given"), [("gender", "sex_at_birth"), ("sex_at_birth", "gender")])
def test_either_name_makes_one_column(run, read, linked, given):
    table, links = "id,sex\nA,female\nB,\n", f"links: [{{column: sex, target: {linked}}}]"
    run(table, links, choices=Choices(constants=(Constant(given, "unknown"),)))
    assert read() == {linked: ["female", "unknown"]}
    run(table, f"{links}\nconstants: [{{target: {given}, value: unknown}}]")
    assert read() == {linked: ["female", "unknown"]}


def test_an_old_and_a_new_mapping_pool_into_one_column(installed, write):
    tables = write("a.csv", "id,sex\nA,F\n"), write("b.csv", "id,sex\nB,M\n")
    pairs = [write(f"{name}.csv", f"source,target\nsex,{name}\n") for name in ("gender", "sex_at_birth")]
    pooled = harmonize(*tables, mappings=pairs).to_arrow().to_pydict()
    assert pooled["sex_at_birth"] == ["female", "male"] and "gender" not in pooled


def test_a_variable_with_no_published_type_is_named_and_not_submitted(submit, read):
    links = SEX, "{column: risk, target: calgb_risk_group}", "{column: n, target: pregnancy_count}"
    result = submit("id,sex,risk,n\nA,F,Favorable,2\n", *links)
    assert (read()["calgb_risk_group"], read()["pregnancy_count"]) == (["Favorable"], ["2"])
    assert not any(
        "calgb_risk_group" in each.values for node in result.submission.records.values() for each in node
    )
    first, second = (finding for finding in result.findings if finding.severity == "review")
    assert "calgb_risk_group" in first.message and "number_of_pregnancies" in second.message
    assert "standards update" in first.fix


def test_a_treatment_needs_its_type(submit, found):
    result = submit("id,given\nA,yes\n", "{column: given, target: treatment_or_therapy}", not_reported=False)
    assert "treatment.treatment_type" in [target for target, _, _ in found(result, "error")]


def test_a_band_of_birth_years_gives_away_no_old_age(submit, read):
    submit(
        "id,born,year,age\nA,1921-1925,2020,\nB,1926-1930,,93\nC,1951-1955,2020,67\n",
        "{column: born, target: year_of_birth_range}",
        "{column: year, target: year_of_diagnosis}",
        "{column: age, target: age_at_index, unit: years}",
    )
    for name in ("out.csv", "gdc/demographic.tsv"):
        assert read(name)["year_of_birth_range"] == ["", "", "1951-1955"]


def test_identifiers_are_made_safe_once_that_is_accepted(submit, read, found):
    table = "id,vial,stroma\nA 1,V/1,5\nA_1,A_1,6\n-B,V2,7\n"
    links = (
        "{column: vial, target: sample.submitter_id}",
        "{column: stroma, target: percent_stromal_cells, unit: percent}",
    )
    given = {"constants": (Constant("section_location", "TOP"),), "keep_sensitive": ("id", "vial")}
    assert [(target, rows) for target, _, rows in found(submit(table, *links, **given), "error")] == [
        ("case.submitter_id", (1, 3)),
        ("sample.submitter_id", (1, 2)),
    ]
    assert submit(table, *links, accepted=("safe_ids",), **given).is_complete
    cases, samples = read("gdc/case.tsv")["submitter_id"], read("gdc/sample.tsv")
    assert cases == ["A_1", "A_1-937bb40e", "_B-71fbb8ec"] and read()["submitter_id"][0] == "A 1"
    assert samples["submitter_id"][:2] == ["A_1_sample", "V2"]
    assert sorted(samples["cases.submitter_id"]) == cases
    assert sorted(read("gdc/slide.tsv")["samples.submitter_id"]) == samples["submitter_id"]


def test_an_identifier_is_unique_across_nodes(submit, found):
    result = submit(
        "id,vial\nA,B\nB,V\n", "{column: vial, target: sample.submitter_id}", accepted=("safe_ids",)
    )
    assert ("case.submitter_id", "another record has the same identifier", (2,)) in found(result, "error")


def test_a_groups_name_is_made_safe_unasked(submit, read):
    assert submit("id,er\nA,Positive\n", "{column: er, target: test_result, group: ER+}").is_complete
    [name] = read("gdc/molecular_test.tsv")["submitter_id"]
    assert name.startswith("A_molecular_test_er_") and "+" not in name


def test_a_normal_sample_has_no_tumor(submit, read, found):
    table = "id,kind,tumor\nA,Normal,\nB,Normal,Primary\nC,Tumor,Primary\n"
    links = "{column: kind, target: tissue_type}", "{column: tumor, target: tumor_descriptor}"
    assert [(target, rows) for target, _, rows in found(submit(table, *links), "error")] == [
        ("sample.tumor_descriptor", (2,))
    ]
    assert submit(table, *links, accepted=("normal_samples",)).is_complete
    assert read("gdc/sample.tsv")["tumor_descriptor"] == ["Not Applicable", "Not Applicable", "Primary"]


def test_the_projects_code_stands_alone(submit):
    [error] = [f for f in submit("id,sex\nA,F\n", SEX, project="TCGA-LUAD").findings if f.severity == "error"]
    assert "code alone: LUAD" in error.fix
    assert submit("id,sex\nA,F\n", SEX, project="ALL-P2", accepted=("project_code",)).is_complete
    assert submit("id,sex\nA,F\n", SEX, project="my study").has_errors


def test_the_gdcs_warnings_are_notes(submit, found):
    links = (
        "{column: lost, target: lost_to_followup}",
        "{column: day, target: days_to_lost_to_followup, unit: days}",
    )
    result = submit("id,lost,day\nA,Yes,5\nB,No,7\n", *links, constants=())
    warned = {target: rows for target, message, rows in found(result, "note") if "warns" in message}
    assert warned == {"case.days_to_lost_to_followup": (2,), "demographic": (1, 2), "diagnosis": (1, 2)}
