import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ssm_local.harmonize.ages import OLDEST_DAYS, protect_ages, shorten_intervals
from ssm_local.harmonize.variable_column import Rank, uniform


def links(**targets):
    lines = (f"- {{column: {column}, target: {target}}}" for column, target in targets.items())
    return "case_key: id\nlinks:\n" + "\n".join(lines)


def test_ages_over_89_are_capped_and_flagged(run, read):
    mapping = (
        links(age="age_at_diagnosis, unit: years") + "\n- {column: age, target: age_at_index, unit: years}"
    )
    run("id,age\nA,89\nB,90\nC,>=90\nD,101\n", mapping)
    assert read()["age_at_diagnosis"] == ["32508", "32872", "32872", "32872"]
    assert read()["age_at_index"] == ["89"] * 4
    assert read()["age_is_obfuscated"] == ["false", "true", "true", "true"]


def test_the_table_keeps_true_intervals_and_the_submission_lists_those_it_shortens(run, read, found):
    mapping = links(birth="days_to_birth, unit: days", death="days_to_death, unit: days")
    table = "id,birth,death\nA,-32000,2000\nB,-32000,872\nC,-34000,50\nD,,9000\n"
    result = run(table, mapping, project="P")
    assert read()["days_to_birth"] == ["-32000", "-32000", "-32872", ""]
    assert read()["days_to_death"] == ["2000", "872", "50", "9000"]
    assert read()["age_is_obfuscated"] == ["true", "false", "true", "false"]
    assert [rows for _, message, rows in found(result, "note") if "shortened" in message] == [(1, 3)]
    assert [record.values["days_to_death"][0] for record in result.submission.records["demographic"]] == [
        872,
        872,
        0,
        9000,
    ]


def test_the_age_in_one_row_protects_the_other_rows_of_the_case(run, read):
    run(
        "id,age,visit\nA,88,10\nA,,3000\n",
        links(age="age_at_index, unit: years", visit="days_to_follow_up, unit: days"),
    )
    assert read()["age_is_obfuscated"] == ["true", "true"]


def test_years_do_not_give_the_age_away(run, read):
    mapping = links(born="year_of_birth", seen="year_of_diagnosis", died="year_of_death")
    run("id,born,seen,died\nA,1920,2015,2016\nB,1925,2010,2020\nC,1950,2010,2020\n", mapping)
    assert read()["year_of_birth"] == ["", "", "1950"]
    assert read()["year_of_diagnosis"] == ["2015", "2010", "2010"]
    assert read()["year_of_death"] == ["", "", "2020"]


def test_a_relatives_age_is_capped_without_flagging_the_patient(run, read):
    run("id,mother\nA,95\n", links(mother="relationship_age_at_diagnosis, unit: years"))
    assert read() == {"submitter_id": ["A"], "relationship_age_at_diagnosis": ["89"]}


@given(age=st.integers(20_000, 40_000), diagnosis=st.integers(-9000, 0), death=st.integers(0, 9000))
def test_no_sum_of_what_is_written_passes_the_cap(gdc, age, diagnosis, death):
    truth = {
        "days_to_birth": -age,
        "days_to_diagnosis": diagnosis,
        "age_at_diagnosis": age + diagnosis,
        "days_to_death": death,
    }
    feeds = [uniform(gdc.variable(name), "", (value,), Rank.EXACT, 1) for name, value in truth.items()]
    capped, _, ages = protect_ages(feeds, np.zeros(1, int), gdc)
    protected, _ = shorten_intervals(capped, ages)
    written = {feed.variable.name: feed.values[feed.codes[0]][0] for feed in protected}
    assert written["days_to_death"] - written["days_to_birth"] == min(age + death, OLDEST_DAYS)
    assert written["days_to_diagnosis"] - written["days_to_birth"] == written["age_at_diagnosis"]
    assert written["age_at_diagnosis"] == min(age + diagnosis, OLDEST_DAYS)
