"""A published cohort, which has no date at all."""

import pytest

from ssm_local import api
from tests.destinations.conftest import EXAMPLES, rows_of

COHORT = EXAMPLES.parents[1] / "shared/bench/tables/cptac_cao.csv"
pytestmark = pytest.mark.skipif(not COHORT.exists(), reason="the cohort is not beside the checkout")


def test_it_becomes_a_cbioportal_study_with_no_mapping(tmp_path):
    choices = api.Choices(constants=(api.Constant("type_of_cancer", "paad"),))
    api.harmonize(COHORT, standard="cbioportal", choices=choices, project="P", export=tmp_path, llm="off")
    statuses = {"Living": "0:LIVING", "Deceased": "1:DECEASED", "": ""}
    assert [
        (row["PATIENT_ID"], row["SEX"], row["AGE"], row["OS_STATUS"])
        for row in rows_of(tmp_path / "data_clinical_patient.txt")
    ] == [(row["case_id"], row["sex"], row["age"], statuses[row["vital_status"]]) for row in rows_of(COHORT)]


def test_it_becomes_sdtm(write, tmp_path):
    pairs = write("pairs.csv", "source,target\ncase_id,DM.USUBJID\nsex,DM.SEX\nage,DM.AGE\n")
    api.harmonize(COHORT, mappings=pairs, standard=EXAMPLES / "sdtm_spec.csv", project="P", export=tmp_path)
    assert [(row["USUBJID"], row["SEX"], row["AGE"]) for row in rows_of(tmp_path / "dm.csv")] == [
        (row["case_id"], row["sex"][0], row["age"]) for row in rows_of(COHORT)
    ]


def test_omop_names_what_it_lacks(write, omop, tmp_path, found):
    pairs = write("pairs.csv", "source,target\ncase_id,person.person_id\nbmi,measurement.value_as_number\n")
    result = api.harmonize(COHORT, mappings=pairs, standard=omop, export=tmp_path / "out")
    lacking = {target for target, _, _ in found(result, "error")}
    assert lacking == {"person.year_of_birth", "measurement.measurement_date"}
    assert not (tmp_path / "out").exists()
