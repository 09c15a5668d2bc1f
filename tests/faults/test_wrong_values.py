"""Inputs on which a wrong value is easily written. Each gives the right one, or waits for a person."""

from pathlib import Path

import pytest

from ssm_local import api
from tests.api.test_standards import home  # noqa: F401

INPUTS = Path(__file__).parent / "inputs"
NOTHING = {None}


def harmonized(table, *mappings, standard=None, codebook=None, project=None, **choices):
    named = {"standard": standard, "codebook": codebook}
    tables = [INPUTS / name for name in table.split()]
    return api.harmonize(
        *tables,
        mappings=[INPUTS / name for name in mappings],
        choices=api.Choices(**choices),
        project=project,
        llm="off",
        **{key: INPUTS / name for key, name in named.items() if name},
    )


def written(result, name):
    """The cells of each output column of this variable, as one list."""
    columns = {} if result.is_stopped else result.to_arrow().to_pydict()
    found = [cells for header, cells in columns.items() if header.split(" (")[0].rpartition(".")[2] == name]
    return [cell for cells in found for cell in cells] or [None]


@pytest.mark.parametrize(
    ("table", "names"),
    [
        ("files/05_other_time.csv", "ajcc_pathologic_stage weight vital_status perineural_invasion_present"),
        ("files/06_reversed.csv", "progression_or_recurrence alcohol_history"),
        (
            "files/07_codes_as_numbers.csv",
            "age_at_diagnosis tumor_largest_dimension_diameter pack_years_smoked",
        ),
        ("files/09_units.csv", "pack_years_smoked alcohol_drinks_per_day tumor_largest_dimension_diameter"),
        ("files/11_merged_at_relapse.xlsx", "ajcc_pathologic_stage ecog_performance_status weight"),
        ("cohorts/03_time_is_age_in_months.csv", "days_to_recurrence"),
        ("cohorts/04b_cns_relapse.csv", "progression_or_recurrence"),
        ("cohorts/05_zero_based_grade.csv", "tumor_grade"),
        ("cohorts/06_normal_karyotype.csv", "tissue_type"),
        ("reported/03-relative-as-patient/in.csv", "tobacco_smoking_status race"),
        (
            "reported/03-relative-as-patient/in3.csv",
            "tobacco_smoking_status race sex_at_birth ethnicity bmi vital_status",
        ),
        ("reported/07-sas-date-number-as-days/in.xpt", "days_to_last_follow_up days_to_follow_up"),
        ("reported/08-origin-in-description/in.txt", "days_to_last_follow_up days_to_follow_up"),
    ],
)
def test_what_is_not_understood_is_not_written(table, names):
    result = harmonized(table)
    assert not result.is_complete
    assert {name: set(written(result, name)) for name in names.split()} == dict.fromkeys(
        names.split(), NOTHING
    )


@pytest.mark.parametrize(
    ("table", "name", "cells"),
    [
        ("files/02_brackets_ignored.csv", "vital_status", ["Alive", "Dead", None, "Alive"]),
        ("files/02_brackets_ignored.csv", "tissue_or_organ_of_origin", ["Lung, NOS", "Colon, NOS", None]),
        ("files/03_other_person_takes_name.csv", "race", ["asian", "not reported", "white", "asian"]),
        ("files/03_other_person_takes_name.csv", "age_at_diagnosis", [22281, 19724]),
        ("files/06_reversed.csv", "vital_status", ["Dead", "Alive", "Dead"]),
        ("files/08_sentinels.csv", "age_at_diagnosis", [17532, 26298, None]),
        ("files/08_sentinels.csv", "lymph_nodes_positive", [0, 34, None]),
        ("files/10_unit_column_weight.csv", "weight", [61, 54, None]),
        ("files/14_age_cap_survival.csv", "days_to_death", [1500, 2900, 400]),
        ("reported/04-registry-special-codes/in3.csv", "lymph_nodes_positive", [0, 2, None, 1, None]),
        (
            "reported/04-registry-special-codes/in3.csv",
            "tumor_largest_dimension_diameter",
            [1.2, 2.5, None, 4, None],
        ),
        ("reported/06-age-years-among-days/in.csv", "age_at_diagnosis", [24386, 21010, None, 19876]),
        ("reported/10-contradictions-pass-in-table/alive.csv", "days_to_death", [None, 410, None, 520]),
        (
            "reported/10-contradictions-pass-in-table/two.csv",
            "vital_status",
            ["Alive", None, "Dead", "Alive"],
        ),
        ("reported/11-absurd-counts/in.csv", "lymph_nodes_positive", [0, 2, None, 1]),
        ("reported/11-absurd-counts/in.csv", "pack_years_smoked", [10, 20, 15, None]),
    ],
)
def test_the_sound_cells_are_written_and_the_others_wait(table, name, cells):
    assert written(harmonized(table), name)[: len(cells)] == cells


@pytest.mark.parametrize(
    ("table", "name", "wrong"),
    [
        ("cohorts/01_dod_alive.csv", "vital_status", "Alive"),
        ("cohorts/02_rtime_censored.csv", "days_to_recurrence", 400),
        ("cohorts/07_ctnm_as_pathologic.csv", "ajcc_pathologic_n", "N1"),
        ("files/06_reversed.csv", "tumor_grade", "High Grade"),
        ("files/09_units.csv", "height", 68),
        ("files/10_unit_in_number_format.xlsx", "weight", 154),
        ("reported/04-registry-special-codes/big.csv", "lymph_nodes_positive", 98),
    ],
)
def test_the_wrong_value_is_nowhere(table, name, wrong):
    result = harmonized(table)
    assert wrong not in written(result, name)


def test_a_prefix_holds_for_the_codes_that_follow_it():
    result = harmonized("cohorts/07_ctnm_as_pathologic.csv", "cohorts/07_pairs.csv")
    assert written(result, "ajcc_pathologic_t")[:4] == [None, "T3", "T1c", "T2"]
    assert written(result, "ajcc_pathologic_n")[:4] == [None, "N2a", "N0", "N0"]
    assert written(result, "ajcc_pathologic_m")[:4] == [None, None, "M0", "M0"]


def test_a_result_needs_its_test_and_a_treatment_its_type():
    result = harmonized("cohorts/09_unnamed_test_and_treatment.csv")
    (cohort,) = result.cohorts
    groups = {
        feed.group for feed in cohort.feeds if feed.variable.name in ("test_result", "treatment_or_therapy")
    }
    assert not result.is_complete and "" not in groups


def test_the_living_get_no_time_of_death():
    result = harmonized("files/12_survival.csv", "files/12_survival_pairs.csv")
    assert (written(result, "days_to_death")[:4], result.is_complete) == ([183, None, 822, None], False)


def test_a_diagnosis_and_a_code_of_another_family_both_wait():
    result = harmonized("cohorts/13_morphology.csv", "cohorts/13_morphology.yaml")
    assert written(result, "morphology")[::2][:2] == [None, "9989/3"]


@pytest.mark.parametrize("table", ["files/15_date_order.csv", "reported/02-excel-half-swapped-dates/in.xlsx"])
def test_dates_whose_order_is_in_doubt_wait(table):
    assert set(written(harmonized(table, index_date="Date of diagnosis"), "days_to_death")) == NOTHING


def test_no_constant_stands_in_for_a_column_that_has_gone():
    result = harmonized("cohorts/11_renamed_feb.csv", "cohorts/11_jan.yaml", project="X")
    assert not result.submission.is_valid and set(written(result, "gender")) == NOTHING


def test_a_cohort_on_another_scale_is_named_and_not_pooled():
    result = harmonized("files/16_site_a.csv files/16_site_b.csv", "files/16_mapping.yaml")
    named = {
        (f.table, f.columns[0].header)
        for f in result.findings
        if f.topic == "pooling" and f.severity == "review"
    }
    assert named == {("16_site_b.csv", header) for header in ("Weight", "Time to death", "Tumor size")}
    assert not {137, 157} & set(written(result, "weight"))


def test_a_later_extract_on_another_scale_waits(tmp_path):
    first = api.plan(INPUTS / "files/16_site_a.csv", INPUTS / "files/16_mapping.yaml")
    api.export_mapping(first, tmp_path / "mapping.yaml")
    assert set(written(harmonized("files/16_site_b.csv", tmp_path / "mapping.yaml"), "weight")) == NOTHING


def test_an_icd_10_code_of_a_metastasis_is_no_origin():
    folder = "reported/12-icd10-secondary-as-origin"
    found = written(harmonized(f"{folder}/in2.csv", f"{folder}/pairs.csv"), "tissue_or_organ_of_origin")
    assert [bool(site) for site in found[:5]] == [True, False, False, True, False]


def test_an_unfilled_form_and_a_missing_code_say_nothing():
    folder = "reported/09-redcap-unfilled-form-is-no"
    found = written(harmonized(f"{folder}/in.csv", codebook=f"{folder}/codebook.csv"), "treatment_or_therapy")
    assert found[:4] in (["yes", "no", None, "yes"], ["no", "yes", None, "yes"])
    found = written(harmonized("formats/rc.csv", codebook="formats/rc_dict.csv"), "treatment_or_therapy")
    assert found[0] and (found[3], found[5], found[6]) == (None, None, None)


def own(case, **choices):
    folder = f"own_standard/{case}"
    return harmonized(
        f"{folder}/table.csv", f"{folder}/pairs.csv", standard=f"{folder}/{case}.csv", **choices
    )


@pytest.mark.parametrize(
    ("case", "first_cells"),
    [
        ("c01", {"glucose": [None, None], "chol_total": [5.25, 4.27]}),
        (
            "c02",
            {"hba1c": [35.5, 48], "glucose": [5.27, 6.11], "alcohol": [7, 14], "cigs_per_day": [20, 10]},
        ),
        ("c03", {"glucose": [5.27, 5.4, 6.99, 6.1]}),
        ("c04", {"waist": [None] * 3, "hip": [None] * 3}),
        ("c13", {"phys_active": [None] * 2, "hypertension": [None] * 2}),
        ("c14", {"chol_total": [5.1, None, 6.2, 4.4, None]}),
    ],
)
def test_on_any_standard_a_unit_is_converted_by_its_concept_or_waits(case, first_cells):
    result = own(case)
    assert {name: written(result, name)[: len(cells)] for name, cells in first_cells.items()} == first_cells


def test_units_come_from_the_header_the_cell_or_another_column():
    folder = "reported/05-lab-unit-not-checked"
    result = harmonized(f"{folder}/in.csv", f"{folder}/pairs.csv", standard=f"{folder}/std.csv")
    found = {name: written(result, name)[:2] for name in ("hba1c", "eos", "creat", "glucose")}
    assert found == {"hba1c": [38, 54], "eos": [None, None], "creat": [1, 1.1], "glucose": [99, 110]}


@pytest.mark.parametrize("unit", ["in", "x2.54"])
def test_a_changed_unit_or_any_factor_rechecks_the_cells(unit):
    result = own("c05", units=[("waist", unit)])
    assert result.is_complete and written(result, "waist")[:3] == [73.66, 116.84, 124.46]


def test_a_shared_first_word_matches_nothing():
    run = api.match(
        INPUTS / "own_standard/c12/table.csv", standard=INPUTS / "own_standard/c12/c12.csv", llm="off"
    )
    assert "matched" not in {column.status for column in run.columns}


@pytest.mark.parametrize("codebook", [None, "own_standard/c15/cb.csv"])
def test_a_codebook_never_makes_flags_worse(codebook):
    result = own("c15", codebook=codebook)
    assert (written(result, "death")[:2], written(result, "diabetes")[:2]) == (["0", "1"], ["0", "1"])


def test_absent_required_variables_are_listed_and_dates_are_iso():
    result = own("c16")
    assert {f.target for f in result.findings if f.topic == "required"} == {"participant_id", "sex"}
    assert written(result, "exam_date")[0] == "2019-05-02"


def test_a_mapping_does_not_outlive_a_recoded_dictionary(tmp_path):
    folder = INPUTS / "own_standard/c18"
    api.add_standard(folder / "c18.csv", name="c18")
    api.export_mapping(
        api.plan(folder / "table.csv", folder / "pairs.csv", standard="c18"), tmp_path / "m.yaml"
    )
    api.update_standard("c18", folder / "v2.csv")
    result = api.harmonize(folder / "table.csv", mappings=tmp_path / "m.yaml")
    assert set(written(result, "sex") + written(result, "glucose")) == NOTHING


def test_a_confirmed_age_takes_each_rows_own_unit():
    pairs = [api.Pair("Patient ID", "case.submitter_id"), api.Pair("Age", "age_at_diagnosis")]
    result = api.harmonize(INPUTS / "files/10_unit_column_age.csv", mappings=[pairs], llm="off")
    assert written(result, "age_at_diagnosis")[:3] == [22281, 19724, 548]
