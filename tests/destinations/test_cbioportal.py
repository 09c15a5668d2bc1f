from datetime import date

import pytest
from click.testing import CliRunner

from ssm_local import api
from ssm_local.cli import cli
from ssm_local.core.errors import SsmError
from ssm_local.tables.read.files import read_table
from tests.destinations.conftest import EXAMPLES, rows_of

TYPE = "constants: [{target: type_of_cancer, value: luad}]\n"


def test_the_example_reads_back_to_its_cells(tmp_path):
    arguments = [EXAMPLES / "cohort.csv", "--mapping", EXAMPLES / "cbioportal.yaml", "--export", tmp_path]
    assert CliRunner().invoke(cli, ["harmonize", *map(str, arguments)]).exit_code == 2
    assert CliRunner().invoke(cli, ["harmonize", *map(str, arguments), "--project", "demo"]).exit_code == 0
    patients = rows_of(tmp_path / "data_clinical_patient.txt")
    for cells, patient in zip(rows_of(EXAMPLES / "cohort.csv"), patients, strict=True):
        days = date.fromisoformat(cells["Date last seen"]) - date.fromisoformat(cells["Date of diagnosis"])
        assert float(patient["OS_MONTHS"]) == pytest.approx(days.days / 30.4375, abs=0.01)
        assert patient["OS_STATUS"] == ("0:LIVING" if cells["Alive"] == "1" else "1:DECEASED")
        assert [patient["PATIENT_ID"], patient["SEX"][0], patient["AGE"], patient["IMMUNE_CLUSTER"]] == [
            cells[name] for name in ("Patient ID", "Sex", "Age at Dx (years)", "Immune cluster")
        ]
    lines = (tmp_path / "data_clinical_sample.txt").read_text().splitlines()
    assert lines[2:5] == ["#STRING\tSTRING\tSTRING", "#1\t1\t1", "PATIENT_ID\tSAMPLE_ID\tCANCER_TYPE"]
    assert (
        "type_of_cancer: nsclc\ncancer_study_identifier: demo\n" in (tmp_path / "meta_study.txt").read_text()
    )
    assert "data_filename: data_clinical_sample.txt" in (tmp_path / "meta_clinical_sample.txt").read_text()
    assert [c.key.header for c in read_table(tmp_path / "data_clinical_patient.txt").columns] == [
        *patients[0]
    ]


def test_samples_have_rows_of_their_own(export, tmp_path, found):
    table = 'id,sample,sex,kind,batch\nA,A1,Male,"=x\ty",1\nA,A2,Male,Normal,2\nB,,Female,Normal,3\n'
    links = "links: [{column: sample, target: SAMPLE_ID}, {column: sex, target: SEX}, "
    links += "{column: kind, target: SAMPLE_TYPE}]"
    result = export("cbioportal", table, f"{TYPE}carry: [batch]\nkeep_sensitive: [kind]\n{links}")
    assert [[*row.values()] for row in rows_of(tmp_path / "out" / "data_clinical_sample.txt")] == [
        ["A", "A1", "'=x y", "1"],
        ["A", "A2", "Normal", "2"],
    ]
    assert [row["SEX"] for row in rows_of(tmp_path / "out" / "data_clinical_patient.txt")] == [
        "Male",
        "Female",
    ]
    assert [(target, rows) for target, _, rows in found(result, "review")] == [("sample.SAMPLE_ID", (3,))]


@pytest.mark.parametrize(
    ("table", "constants", "target"),
    [
        ("id,sex\nA,Male\nB,Male\n", "", "study.type_of_cancer"),
        ("id,sex\nA/1,Male\nB,Male\n", TYPE, "patient.PATIENT_ID"),
        ("id,sex\nA,Male\nA,Female\n", TYPE, "patient.SEX"),
    ],
)
def test_nothing_is_written_that_the_importer_would_refuse(export, tmp_path, found, table, constants, target):
    result = export("cbioportal", table, constants + "links: [{column: sex, target: SEX}]")
    assert found(result, "error")[0][0] == target
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("accept", "ages"), [("", ["", "", "88"]), ("accept: [old_ages]\n", ["93", "88", "88"])]
)
def test_an_age_over_89_cannot_be_worked_out(export, tmp_path, accept, ages):
    links = "links: [{column: age, target: AGE, unit: years}, {column: os, target: OS_MONTHS, unit: months}]"
    export("cbioportal", "id,age,os\nA,93,1\nB,88,30\nC,88,6\n", TYPE + accept + links)
    patients = rows_of(tmp_path / "out" / "data_clinical_patient.txt")
    assert [(row["AGE"], row["OS_MONTHS"]) for row in patients] == [*zip(ages, ["1", "30", "6"], strict=True)]


def test_pooled_cohorts_must_not_share_a_patient(write, tmp_path, found):
    mapping = write(
        "m.yaml",
        f"format: 2\nstandard: cbioportal\ncase_key: id\n{TYPE}links: [{{column: sex, target: SEX}}]",
    )
    tables = [write(name, "id,sex\nA,Male\n") for name in ("one.csv", "two.csv")]
    assert "same PATIENT_ID" in found(api.harmonize(*tables, mappings=mapping, project="P"), "error")[0][1]
    choices = api.Choices(cohorts=("x", "y"), prefix_ids=True)
    api.harmonize(*tables, mappings=mapping, project="P", choices=choices, export=tmp_path / "out")
    assert [row["SAMPLE_ID"] for row in rows_of(tmp_path / "out" / "data_clinical_sample.txt")] == [
        "x-A",
        "y-A",
    ]


def test_it_is_built_in():
    assert api.list_standards()[-1].to_json()["origin"] == "built in"
    for change in (api.remove_standard, api.update_standard):
        with pytest.raises(SsmError, match="cbioportal is built in"):
            change("cbioportal")


@pytest.mark.parametrize(
    ("header", "young", "old"),
    [("Alter", "64 years", "99 years"), ("Geburtsjahr", "1956", "1921"), ("d0", "1956-01-14", "1921-02-17")],
)
def test_a_carried_column_gives_no_old_age_away(export, tmp_path, header, young, old):
    table = f"id,sex,{header},seen\nA,Male,{young},2020-03-23\nB,Male,{old},2020-04-14\n"
    mapping = f"carry: [{header}, seen]\nkeep_sensitive: [{header}, seen]\n"
    export("cbioportal", table, TYPE + mapping + "links: [{column: sex, target: SEX}]")
    patients = rows_of(tmp_path / "out" / "data_clinical_patient.txt")
    assert [[*row.values()][2:] for row in patients] == [[young, "2020-03-23"], ["", "2020-04-14"]]
