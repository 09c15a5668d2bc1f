"""The five-sheet example, against what its generator knows to be true."""

import asyncio
import csv
from pathlib import Path

import pytest

from examples import make_study
from ssm_local.api import Choices, Study, harmonize, plan
from ssm_local.api.opening import open_review
from ssm_local.decisions.decision import ColumnDecision
from ssm_local.tui.app import SsmApp
from ssm_local.tui.reviewing import ReviewScreen
from ssm_local.tui.settings import Settings
from tests.tui.conftest import User

BOOK = Path(make_study.__file__).with_name("study.xlsx")
MAPPING = BOOK.with_suffix(".yaml")
pytestmark = pytest.mark.usefixtures("installed")


def as_files(folder, sheets, ending=""):
    folder.mkdir()
    for name, rows in sheets.items():
        with (folder / f"{name}{ending}.csv").open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    return Study(folder)


def submitted(*studies, **more):
    return harmonize(*studies, mappings=MAPPING, project="DEMO", **more)


def every_record(result):
    return {record.id: record for records in result.submission.records.values() for record in records}


def test_each_record_is_what_the_generator_knows(records):
    result, truth = submitted(Study(BOOK)), list(make_study.patients())
    assert result.is_complete and result.submission.is_valid
    assert records(result, "demographic", "sex_at_birth", "vital_status", "days_to_death") == {
        f"{p['id']}_demographic": (p["sex"], "Dead" if p["death"] else "Alive", p["death"]) for p in truth
    }
    stage = [f"ajcc_pathologic_{axis}" for axis in "tnm"]
    assert records(result, "diagnosis", "tissue_or_organ_of_origin", "age_at_diagnosis", *stage) == {
        f"{p['id']}_diagnosis": (p["site"], pytest.approx(p["age"] * 365.25, abs=1), *p["tnm"]) for p in truth
    }
    assert records(result, "pathology_detail", "lymph_nodes_positive", "lymph_nodes_tested") == {
        f"{p['id']}_pathology_detail": p["nodes"] for p in truth
    }
    assert records(result, "sample", "tissue_type", "days_to_collection") == {
        f"{p['id']}-{kind[0]}": (kind, day) for p in truth for kind, day in p["samples"]
    }
    assert records(
        result, "treatment", "therapeutic_agents", "days_to_treatment_start", "days_to_treatment_end"
    ) == {
        f"{p['id']}_treatment_{agent.lower()}_d{start}": (agent, start, end)
        for p in truth
        for regimen, start, end in p["treatments"]
        for agent in make_study.REGIMENS[regimen]
    }
    assert records(result, "follow_up", "days_to_follow_up", "ecog_performance_status") == {
        f"{p['id']}_follow_up_d{day}": (day, str(ecog)) for p in truth for day, ecog, _ in p["visits"]
    }
    assert records(result, "other_clinical_attribute", "height", "weight", "bmi") == {
        f"{p['id']}_other_clinical_attribute": (p["height"], None, None) for p in truth
    } | {
        f"{p['id']}_other_clinical_attribute_d{day}": (None, kg, round(kg / (p["height"] / 100) ** 2, 1))
        for p in truth
        for day, _, kg in p["visits"]
    }
    assert records(
        result, "molecular_test", "laboratory_test", "days_to_test", "test_value", "test_units"
    ) == {f"{p['id']}_molecular_test_{lab[0].lower()}_d{lab[1]}": lab for p in truth for lab in p["labs"]}
    assert all(r.parent_id.startswith(r.id[:7]) for r in every_record(result).values() if r.node != "case")


def test_a_late_visit_and_a_corrected_value_change_no_identifier(tmp_path):
    sheets = make_study.sheets()
    sheets["Visits"].insert(1, ["COL-001", sheets["Patients"][1][3], 3, 70])
    sheets["Labs"][1][2] = 7.7
    before = every_record(submitted(Study(BOOK)))
    after = every_record(
        submitted(as_files(tmp_path / "later", sheets, "_2025"))
    )  # Its parts have new names.
    assert after.keys() - before.keys() == {"COL-001_follow_up_d0", "COL-001_other_clinical_attribute_d0"}
    assert [name for name in before if before[name] != after[name]] == [
        "COL-001_molecular_test_hemoglobin_d0"
    ]


def test_rows_with_no_patient_are_listed_and_left_out(tmp_path):
    sheets = make_study.sheets()
    sheets["Visits"][2][0], sheets["Visits"][4][0] = "COL-999", ""
    result = submitted(as_files(tmp_path / "study", sheets))
    [finding] = [finding for finding in result.findings if finding.severity == "review"]
    assert (finding.message, str(finding.rows)) == (
        "left out: Patients has no such patient",
        "rows 2, 4 of Visits",
    )
    assert result.submission.is_valid and "COL-999" not in result.to_arrow()["submitter_id"].to_pylist()


def test_a_filter_on_the_patients_holds_in_every_part():
    result = submitted(Study(BOOK), choices=Choices(keep_rows='{Sex} == "female"'))
    women = {patient["id"] for patient in make_study.patients() if patient["sex"] == "female"}
    assert result.is_complete and {name[:7] for name in every_record(result)} == women


def test_pooled_studies_are_told_apart_by_their_names(command, tmp_path):
    arguments = "--studies", BOOK, BOOK, "--mapping", MAPPING, "--project", "D", "-o", tmp_path / "out.csv"
    done = command("harmonize", *arguments, "--cohort", "A", "--cohort", "B", "--prefix-ids")
    assert "sample.submitter_id: another record has the same identifier" in done.stderr
    assert "case.submitter_id" not in done.stderr
    with (tmp_path / "out.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["submitter_id"] == "B-COL-002"]
    assert {(row["cohort"], row["sex_at_birth"]) for row in rows if row["part"] == "Labs"} == {("B", "")}


def test_pseudonyms_stand_for_the_key_in_every_part(tmp_path):
    result = submitted(Study(BOOK), choices=Choices(pseudonymize=True))
    assert result.is_complete and "COL-0" not in f"{result.to_arrow().to_pylist()}{every_record(result)}"


def test_a_part_is_joined_unasked_only_if_its_key_is_certain(write):
    patients = write("patients.csv", "id,sex\n1,F\n2,M\n3,F\n")
    pairs = write(
        "pairs.csv", "source,target\npatients: id,submitter_id\nsex,gender\necog,ecog_performance_status\n"
    )
    sure = write("sure.csv", "patient_id,ecog\n1,0\n1,1\n")
    unsure = write("unsure.csv", "id,pat_no,ecog\n1,3,2\n2,3,2\n")
    joins = plan(Study(patients, sure, unsure), pairs).mapping.joins
    assert [(join.column.part, join.confirmed) for join in joins] == [("sure", True), ("unsure", False)]
    for choices, written in ((None, 2), (Choices(join=("unsure: pat_no",)), 4)):
        result = harmonize(Study(patients, sure, unsure), mappings=pairs, choices=choices)
        assert (result.table.rows - 3, result.is_complete) == (written, bool(choices))


def test_the_review_screen_makes_the_same_submission(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    db, options = tmp_path / "runs.db", Study(BOOK).options()
    review = open_review(BOOK, options, db=db)

    async def walk():
        async with SsmApp(lambda: ReviewScreen(review, Settings(db, "off"))).run_test(
            size=(120, 50)
        ) as pilot:
            user = User(pilot)
            await user.wait()
            assert "Labs: Lab test" in user.sees
            await user.press("i")
            await user.answer(MAPPING)
            await user.press("v", "f")
            await user.answer("body_surface_area")
            user.app.screen.query_one("Input").value = "[Height (cm)] / 100"
            await user.wait()
            assert "173 → 1.73" in user.sees
            await user.press("escape")
            assert "= Visits: BMI" in user.sees
            await user.press("e")
            assert "Valid and complete" in user.sees and "Key of Labs" in user.sees

    asyncio.run(walk())
    again = harmonize(run=review.id, project="DEMO", db=db, llm="off")
    assert every_record(again) == every_record(submitted(Study(BOOK)))
    assert b"agents(" not in db.read_bytes()


def test_the_keys_of_the_walkthrough_accept_what_is_derived(tmp_path, monkeypatch):
    """From the columns' variables on, so that it does not depend on the models."""
    monkeypatch.chdir(tmp_path)
    review = open_review(BOOK, Study(BOOK).options(), db=tmp_path / "runs.db")
    for _ in range(2):  # The second lifts any caution that the first has brought up.
        review.decide(each for each in review.decisions_in(MAPPING) if isinstance(each, ColumnDecision))

    async def walk():
        async with SsmApp(lambda: ReviewScreen(review, Settings(review.db, "off"))).run_test(
            size=(120, 50)
        ) as pilot:
            user = User(pilot)
            await user.wait()
            await user.press("v", "a")
            assert 'tnm([Patients: TNM], "pT")' in user.sees and "→ T3" in user.sees
            await user.press(*"aaaaaaa")
            assert "all settled" in user.sees
            await user.press("e")
            await user.settle_errors()
            assert "Valid and complete" in user.sees

    asyncio.run(walk())
    again = harmonize(run=review.id, project="DEMO", db=review.db, llm="off")
    assert every_record(again) == every_record(submitted(Study(BOOK)))


def test_proposing_again_changes_nothing():
    assert (
        plan(Study(BOOK), MAPPING, refresh=True, derive=True).to_yaml()
        == plan(Study(BOOK), MAPPING).to_yaml()
    )
