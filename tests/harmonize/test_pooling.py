import pytest

from ssm_local.api.harmonizing import harmonize
from ssm_local.core.errors import SsmError
from ssm_local.decisions.options import Choices

STAGE = "case_key: id\nlinks: [{{column: stage, target: {}_pathologic_stage, cells: {{II: Stage II}}}}]"


@pytest.fixture
def pool(installed, write, mapping_file, tmp_path):
    def pool(*cohorts, **options):
        tables = [write(f"{name}.csv", table) for name, (table, _) in zip("ab", cohorts, strict=True)]
        mappings = [mapping_file(text, f"{name}.yaml") for name, (_, text) in zip("ab", cohorts, strict=True)]
        return harmonize(*tables, mappings=mappings, output=tmp_path / "out.csv", **options)

    return pool


def test_cohorts_pool_with_their_origin_and_one_variable_per_concept(pool, read):
    result = pool(("id,stage\nA,II\n", STAGE.format("ajcc")), ("id,stage\nB,II\n", STAGE.format("uicc")))
    assert read() == {
        "cohort": ["a.csv", "b.csv"],
        "submitter_id": ["A", "B"],
        "ajcc_pathologic_stage": ["Stage II"] * 2,
    }
    assert [(finding.topic, finding.table) for finding in result.findings] == [("pooling", "b.csv")]


def test_colliding_case_identifiers_are_flagged(pool, found):
    cohorts = ("id,stage\n1,II\n2,II\n", STAGE.format("ajcc")), ("id,stage\n2,II\n", STAGE.format("ajcc"))
    assert [rows for _, _, rows in found(pool(*cohorts), "review")] == [(2,), (1,)]
    accepted = Choices(accepted=("shared_case_ids",))
    assert pool(*cohorts, choices=accepted).is_complete
    errors = found(pool(*cohorts, choices=accepted, project="P"), "error")
    assert ("case.submitter_id", "another record has the same identifier", (1,)) in errors


def test_differing_index_dates_are_flagged(pool, found):
    def cohort(case, index):
        mapping = (
            f"case_key: id\nindex_date: {index}\nlinks: [{{column: died, target: days_to_death, unit: date}}]"
        )
        return f"id,{index},died\n{case},2020-01-01,2020-01-31\n", mapping

    assert pool(cohort("A", "dx_date"), cohort("B", "Date of diagnosis")).is_complete
    [(_, message, _)] = found(pool(cohort("A", "dx_date"), cohort("B", "enrolled")), "review")
    assert "a.csv from Diagnosis; b.csv from Study Enrollment" in message


def test_one_file_of_pairs_serves_tables_with_different_headers(installed, write, read, tmp_path):
    tables = write("a.csv", "id,sex,race\nA,F,white\n"), write("b.csv", "id,gender\nB,M\n")
    pairs = "source,target\nsex,gender\ngender,gender\nrace,race\n"
    harmonize(*tables, mappings=[write("pairs.csv", pairs)], output=tmp_path / "out.csv")
    assert (read()["gender"], read()["race"]) == (["female", "male"], ["white", ""])
    with pytest.raises(SsmError, match="No table has the column 'typo'"):
        harmonize(*tables, mappings=[write("pairs.csv", pairs + "typo,bmi\n")])
