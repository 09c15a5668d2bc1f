import csv
import json

import jsonschema
import pytest

from ssm_local.api.harmonizing import harmonize
from ssm_local.core.errors import SsmError
from ssm_local.decisions.options import Choices
from ssm_local.mapping.mapping import Constant

PRIMARY = Constant("diagnosis_is_primary_disease", "true")
AGE = "{column: age, target: age_at_diagnosis, unit: years}"
VITAL = "{column: status, target: vital_status}"


@pytest.fixture
def submit(run, tmp_path):
    """Submits a table whose case key is `id`. What is required and not linked is not reported."""

    def submit(table, *links, more="", **choices):
        mapping = "case_key: id\n" + more + "\nlinks:\n" + "".join(f"- {link}\n" for link in links)
        choices = {"not_reported": True, "create_parents": True, "constants": (PRIMARY,)} | choices
        return run(table, mapping, gdc=tmp_path / "gdc", project="P", choices=Choices(**choices))

    return submit


@pytest.fixture
def records(read):
    def records(node, *names):
        columns = read(f"gdc/{node}.tsv")
        return list(zip(*(columns[name] for name in names), strict=True))

    return records


def test_the_example_is_valid_by_the_dictionary_and_every_link_leads_somewhere(gdc, example, tmp_path):
    result = harmonize(example, mappings=[example.with_name("mapping.yaml")], gdc=tmp_path, project="DEMO")
    manifest = json.loads((tmp_path / "submission.json").read_text())
    assert result.is_complete and "not its current release" in manifest["notice"]
    written = {"DEMO": {}}
    for name in manifest["records"]:
        with (tmp_path / name).open(newline="") as file:
            for row in csv.DictReader(file, delimiter="\t"):
                [link] = [header for header in row if "." in header]
                parents, key = link.split(".")
                document = {parents: {key: row.pop(link)}}
                assert document[parents][key] in written
                for header, cell in row.items():
                    variable = gdc.find(f"{row['type']}.{header}")
                    if cell:
                        document[header] = (
                            cell
                            if not variable or variable.type in ("text", "category")
                            else json.loads(cell)
                        )
                jsonschema.Draft4Validator(gdc.graph.schema(row["type"])).validate(document)
                written[row["submitter_id"]] = document
    assert written["SYN-004_demographic"]["days_to_death"] == 621
    assert written["SYN-004_diagnosis"]["age_at_diagnosis"] == 30681
    assert (written["SYN-004"]["index_date"], written["SYN-004"]["primary_site"]) == (
        "Diagnosis",
        "Bronchus and lung",
    )
    assert "SYN-001_molecular_test_egfr" in written and "SYN-002_molecular_test_egfr" not in written


@pytest.mark.parametrize(
    ("links", "rows"),
    [
        ([], 0),
        (["{column: class, target: classification_of_tumor}"], 1),
        (["{column: later, target: age_at_diagnosis, unit: years, group: second}"], 1),
    ],
)
def test_only_a_single_diagnosis_is_taken_for_the_primary_disease(submit, links, rows):
    result = submit("id,age,class,later\nA,50,primary,\nB,60,metastasis,62", AGE, *links, constants=())
    found = {f.severity: f.rows.total for f in result.findings if f.target.endswith(PRIMARY.target)}
    assert (found["note"], found.get("error", 0)) == (2 - rows, rows)
    assert next(iter(result.submission.records["diagnosis"])).values[PRIMARY.target] == (True,)


def test_wide_treatment_and_marker_columns_become_records(run, records, tmp_path):
    table = """
        id,radiation_adjuvant,neoadjuvant_chemo,outcome,ER (IHC),HER2 FISH
        A,YES,NO,Complete Response,Positive,[Not Evaluated]
        B,[Not Available],,,Negative,Positive
    """
    pairs = """
        source,target
        id,submitter_id
        radiation_adjuvant,treatment_or_therapy
        neoadjuvant_chemo,treatment_or_therapy
        outcome,treatment_outcome
        ER (IHC),test_result
        HER2 FISH,test_result
    """
    choices = Choices(not_reported=True, create_parents=True, constants=(PRIMARY,))
    assert run(table, pairs, gdc=tmp_path / "gdc", project="P", choices=choices).is_complete
    treatment = ("diagnoses.submitter_id", "treatment_type", "treatment_intent_type", "treatment_or_therapy")
    assert records("treatment", *treatment, "treatment_outcome") == [
        ("A_diagnosis", "Not Reported", "", "", "Complete Response"),
        ("A_diagnosis", "Chemotherapy", "Neoadjuvant", "no", ""),
        ("A_diagnosis", "Radiation Therapy, NOS", "Adjuvant", "yes", ""),
    ]
    assert records(
        "molecular_test", "diagnoses.submitter_id", "gene_symbol", "molecular_analysis_method", "test_result"
    ) == [
        ("A_diagnosis", "ESR1", "IHC", "Positive"),
        ("B_diagnosis", "ERBB2", "FISH", "Positive"),
        ("B_diagnosis", "ESR1", "IHC", "Negative"),
    ]


def test_a_row_for_each_event_gives_one_record_for_each_case(submit, records):
    seen = "{column: seen, is: 1}"
    death, relapse = "{column: event, is: death}", "{column: event, is: relapse}"
    result = submit(
        "id,event,seen,time\nA,death,1,900\nA,relapse,1,400\nB,relapse,0,700\nB,death,0,700\n",
        f"{{column: seen, target: vital_status, cells: {{1: Dead, 0: Alive}}, when: {death}}}",
        f"{{column: time, target: days_to_follow_up, unit: days, when: {death}}}",
        f"{{column: time, target: days_to_death, unit: days, when: [{death}, {seen}]}}",
        f"{{column: time, target: follow_up.days_to_recurrence, unit: days, when: [{relapse}, {seen}]}}",
    )
    assert result.is_complete
    assert records("demographic", "vital_status", "days_to_death") == [("Dead", "900"), ("Alive", "")]
    assert records("follow_up", "days_to_follow_up", "days_to_recurrence") == [("900", "400"), ("700", "")]


def test_visits_conflict_until_each_row_is_a_record_and_their_identifiers_are_stable(submit, records):
    link = "{column: day, target: days_to_follow_up, unit: days}"
    [error] = [f for f in submit("id,day\nA,90\nA,100\n", link).findings if f.severity == "error"]
    assert "`Choices.record_per_row` (follow_up)" in error.fix
    for table in ("id,day\nA,90\nA,100\n", "id,day\nA,400\nA,100\nA,90\n"):
        submit(table, link, record_per_row=("follow_up",))
        assert records("follow_up", "submitter_id", "days_to_follow_up")[:2] == [
            ("A_follow_up", "90"),
            ("A_follow_up_2", "100"),
        ]


def test_samples_keep_their_identifiers_and_split_cells_become_slides(submit, records):
    submit(
        "id,vial,stroma,necrosis\nA,V1,75;55,5;10\nA,V2,60,0\n",
        "{column: vial, target: sample.submitter_id}",
        "{column: stroma, target: percent_stromal_cells, unit: percent, several: split}",
        "{column: necrosis, target: slide.percent_necrosis, unit: percent, several: split}",
        more="constants: [{target: section_location, value: TOP}]",
    )
    assert records("sample", "submitter_id", "cases.submitter_id") == [("V1", "A"), ("V2", "A")]
    assert records(
        "slide", "submitter_id", "samples.submitter_id", "percent_stromal_cells", "percent_necrosis"
    ) == [
        ("V1_slide", "V1", "75", "5"),
        ("V1_slide_2", "V1", "55", "10"),
        ("V2_slide", "V2", "60", "0"),
    ]


def test_a_split_cell_cannot_feed_a_record_that_a_case_has_once(submit, found):
    result = submit(
        "id,race\nA,W;A\n", "{column: race, target: race, several: split, cells: {W: white, A: asian}}"
    )
    assert [target for target, _, _ in found(result, "error")] == ["demographic.race"]


def test_an_array_gathers_its_columns(submit, records):
    links = [f"{{column: {column}, target: comorbidities}}" for column in ("first", "second")]
    submit("id,first,second\nA,Hypertension,Asthma\n", *links)
    assert records("other_clinical_attribute", "comorbidities") == [("Asthma|Hypertension",)]


def test_exact_days_beat_converted_years_unless_they_contradict_them(submit, records, found):
    links = AGE, "{column: birth, target: age_at_diagnosis, unit: days, negate: true}"
    submit("id,age,birth\nA,66,-24222\nB,50,\n", *links)
    assert records("diagnosis", "age_at_diagnosis") == [("24222",), ("18263",)]
    errors = found(submit("id,age,birth\nA,30,-24222\n", *links), "error")
    assert errors == [("diagnosis.age_at_diagnosis", "two columns give different values", (1,))]


def test_a_parent_is_created_only_once_confirmed(submit, records, found, tmp_path):
    table, link = "id,nodes\nA,3\nB,\n", "{column: nodes, target: lymph_nodes_tested}"
    assert [
        (target, rows) for target, _, rows in found(submit(table, link, create_parents=False), "error")
    ] == [("diagnosis", (1,))]
    assert not (tmp_path / "gdc").exists()
    submit(table, link)
    assert records("diagnosis", "submitter_id", "age_at_diagnosis") == [("A_diagnosis", "")]


def test_each_missing_required_variable_is_named_with_its_rows_and_fix(submit, tmp_path):
    result = submit(
        "id,status\nA,Alive\nB,\nC,Alive\n", VITAL, not_reported=False, constants=(Constant("race", "white"),)
    )
    missing = {finding.target: finding for finding in result.findings if finding.topic == "required"}
    assert missing.keys() == {
        "case.disease_type",
        "case.primary_site",
        "demographic.ethnicity",
        "demographic.sex_at_birth",
        "demographic.vital_status",
    }
    assert missing["demographic.vital_status"].rows.first == (2,)
    assert "`Choices.constants` (demographic.sex_at_birth=VALUE)" in missing["demographic.sex_at_birth"].fix
    assert (tmp_path / "out.csv").exists() and not (tmp_path / "gdc").exists()
    with pytest.raises(SsmError, match="not valid"):
        result.write_submission(tmp_path / "gdc")


def test_a_value_that_breaks_its_schema_fails(submit, found):
    errors = found(submit("id,code\nA,C34.1\nB,lung\n", "{column: code, target: icd_10_code}"), "error")
    assert errors == [("diagnosis.icd_10_code", "the value breaks the dictionary's `pattern` rule", (2,))]


@pytest.mark.parametrize(
    ("check", "row", "target"),
    [
        ("death_without_time", "Dead,,,10", "demographic.vital_status"),
        ("alive_with_death", "Alive,Toxicity,,10", "demographic.cause_of_death"),
        ("negative_follow_up", "Alive,Not Reported,,-2", "follow_up.days_to_follow_up"),
        ("event_after_death", "Dead,Toxicity,10,400", "follow_up.days_to_follow_up"),
    ],
)
def test_what_cannot_be_true_fails_until_it_is_accepted(submit, found, check, row, target):
    table = f"id,status,cause,death,last\nA,Dead,Toxicity,30,30\nB,{row}\n"
    links = (
        VITAL,
        "{column: cause, target: cause_of_death}",
        "{column: death, target: days_to_death, unit: days}",
        "{column: last, target: days_to_follow_up, unit: days}",
    )
    assert [(name, rows) for name, _, rows in found(submit(table, *links), "error")] == [(target, (2,))]
    assert submit(table, *links, accepted=(check,)).is_complete


def test_retired_and_unsubmittable_variables_reach_the_table_alone(submit, read, found, tmp_path):
    result = submit(
        "id,years,purity\nA,22,0.5\n",
        "{column: years, target: years_smoked, unit: years}",
        "{column: purity, target: tumor_purity, unit: fraction}",
    )
    assert read()["years_smoked"] == ["22"] and read()["tumor_purity"] == ["0.5"]
    assert ("exposure.years_smoked", "not submitted: the variable is retired", ()) in found(result, "review")
    assert not (tmp_path / "gdc" / "exposure.tsv").exists()
    assert not json.loads((tmp_path / "gdc" / "submission.json").read_text())["complete"]


@pytest.mark.parametrize(
    ("header", "key", "cause"),
    [
        ("row", "", "needs a case key"),
        ("row", "case_key: {column: row, confirmed: false}", "is not confirmed"),
        ("MRN", "case_key: MRN", "may identify people"),
    ],
)
def test_a_submission_says_what_its_case_key_lacks(run, found, header, key, cause):
    result = run(f"{header},sex\nA,female\n", f"{key}\nlinks: {{column: sex, target: gender}}", project="P")
    [(_, message, _)] = found(result, "error")
    assert cause in message


def test_a_new_submission_leaves_none_of_the_old_one_and_all_else(submit, tmp_path):
    submit("id,age\nA,60\n", AGE)
    (tmp_path / "gdc" / "sample.tsv").write_text("the user's own")
    submit("id,status\nA,Alive\n", VITAL, constants=())
    assert {path.name for path in (tmp_path / "gdc").iterdir()} == {
        "case.tsv",
        "demographic.tsv",
        "sample.tsv",
        "submission.json",
    }


def test_a_mistyped_node_is_refused(submit):
    with pytest.raises(SsmError, match="not 'folowup'"):
        submit("id,age\nA,60\n", AGE, record_per_row=("folowup",))


def test_no_constant_is_offered_for_a_required_cell_in_review(submit):
    result = submit("id,status\nA,perhaps\n", "{column: status, target: vital_status}")
    assert [finding.fix for finding in result.findings if finding.severity == "error"] == [
        "settle its cells in the mapping file"
    ]
