from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ssm_local.core.status import DecidedBy, Status
from ssm_local.values.convert import convert
from ssm_local.values.converted import Conversion
from ssm_local.values.value_map import CellMapping, Several, ValueMap

REVIEW = "UNSETTLED"


@pytest.mark.parametrize(
    ("target", "cell", "value"),
    [
        ("ajcc_pathologic_t", "pT1a (FIGO IA)", "T1a"),
        ("ajcc_pathologic_t", "pT1b", "T1b"),
        ("ajcc_pathologic_t", "T1", "T1"),
        ("ajcc_pathologic_t", "pT1b3", "T1b"),
        ("ajcc_pathologic_t", "Cannot be assessed", "TX"),
        ("ajcc_pathologic_n", "pT2aN1M0", "N1"),
        ("ajcc_pathologic_n", "pN0(i-)", "N0 (i-)"),
        ("ajcc_pathologic_n", "pN0(i+)", "N0 (i+)"),
        ("ajcc_pathologic_stage", "II", "Stage II"),
        ("ajcc_pathologic_stage", "stage iii", "Stage III"),
        ("ajcc_pathologic_stage", "3b", "Stage IIIB"),
        ("figo_stage", "pT1a (FIGO IA)", "Stage IA"),
        ("tumor_grade", "FIGO grade 2", "G2"),
        ("tumor_grade", "G3 Poorly differentiated", "G3"),
        ("ajcc_staging_system_edition", "Eighth Edition (2017)", "8th"),
        ("secondary_gleason_grade", "3+4=7", "Pattern 4"),
        ("gleason_grade_group", "4+3", "Group 3"),
        ("peripancreatic_lymph_nodes_positive", "6", "4 or More"),
        ("gender", "F", "female"),
        ("vital_status", "1:DECEASED", "Dead"),
        ("ethnicity", "Non-Hispanic", "not hispanic or latino"),
        ("ethnicity", "unknown", "Unknown"),
        ("tobacco_smoking_status", "non-smoker", "Lifelong Non-Smoker"),
        ("tobacco_smoking_status", "Ex-smoker (>15 yrs)", "Current Reformed Smoker for > 15 yrs"),
        ("disease_response", "PR", "PR-Partial Response"),
        ("therapeutic_agents", "Taxol weekly", "Paclitaxel"),
        ("menopause_status", "Postmenopasual", "Postmenopausal"),
        ("test_result", "+/-", "Equivocal"),
        ("is_ffpe", "yes", True),
    ],
)
def test_a_cell_gets_its_value(written, target, cell, value):
    assert written("column", cell, target) == [value]


@pytest.mark.parametrize(
    ("target", "cell"),
    [
        ("ajcc_pathologic_t", "cT2"),
        ("ajcc_pathologic_t", "T1-2"),
        ("ajcc_pathologic_t", "T2 or more"),
        ("ajcc_pathologic_t", "T10"),
        ("ajcc_pathologic_stage", "II-III"),
        ("ajcc_pathologic_stage", "Stage IIIB?"),
        ("ajcc_pathologic_stage", "not stage IV"),
        ("ajcc_pathologic_stage", "T2a"),
        ("tumor_grade", "G1 Poorly differentiated"),
        ("tumor_grade", "3+3"),
        ("tumor_grade", "2 of 3"),
        ("tumor_grade", "1 and 2"),
        ("tumor_grade", "G2 (focal G3)"),
        ("tumor_grade", "Nottingham score 3"),
        ("tumor_grade", "Gleason 4"),
        ("ajcc_pathologic_stage", "II (now IV)"),
        ("test_result", "Neg/pos"),
        ("lymphatic_invasion_present", "Present/absent"),
        ("tobacco_smoking_status", "smoker"),
        ("tobacco_smoking_status", "yes"),
        ("tobacco_smoking_status", "current or former smoker"),
        ("margin_status", "Close"),
        ("race", "non-white"),
        ("primary_diagnosis", "suspicious for adenocarcinoma"),
        ("primary_diagnosis", "Adenocarcinoma (probable)"),
        ("primary_diagnosis", "Gallbladder cancer"),
        ("adverse_event", "Dysphaxia"),
    ],
)
def test_a_doubtful_cell_goes_to_review(written, target, cell):
    assert written("column", cell, target) == [REVIEW]


@pytest.mark.parametrize(
    ("header", "cells", "target", "values"),
    [
        ("dead", "1|0", "vital_status", ["Dead", "Alive"]),
        ("alive", "1|0", "vital_status", ["Alive", "Dead"]),
        ("is_alive", "Y|N", "vital_status", ["Alive", "Dead"]),
        ("dead", "1|2", "vital_status", [REVIEW, REVIEW]),
        ("status", "1|0", "vital_status", [REVIEW, REVIEW]),
        ("death_censored", "1|0", "vital_status", [REVIEW, REVIEW]),
        ("sex", "1|2", "gender", [REVIEW, REVIEW]),
        ("female", "1.0|0.0", "gender", ["female", "male"]),
        ("Sex (1=female, 2=male)", "1|2", "gender", ["female", "male"]),
        ("Sexo", "H|M", "gender", [REVIEW, REVIEW]),
        ("Chemotherapy", "YES|NO|Cisplatin", "treatment_or_therapy", ["yes", "no", REVIEW]),
        ("Recurrence", "No recurrence|Present", "progression_or_recurrence", ["no", "yes"]),
        ("Recurrence free", "yes|no", "progression_or_recurrence", [REVIEW, REVIEW]),
        ("ER", "ER+|ER-|PR+", "test_result", ["Positive", "Negative", REVIEW]),
        ("ER negative", "1|0", "test_result", ["Negative", "Positive"]),
        ("HER2 IHC", "0|1|2|3", "test_result", [REVIEW] * 4),
        ("N", "0|1|2", "ajcc_clinical_n", ["N0", "N1", "N2"]),
        ("M", "1|2", "ajcc_pathologic_m", [REVIEW, REVIEW]),
        ("grade", "0|1|2", "tumor_grade", [REVIEW] * 3),
        ("Local or distant", "Local and distant", "progression_or_recurrence_type", [REVIEW]),
    ],
)
def test_the_header_and_the_column_give_codes_their_meaning(written, header, cells, target, values):
    assert written(header, cells, target) == values


def test_value_labels_explain_codes_and_overrule_the_header(written):
    labels = {"1": "Alive", "2": "Died", "9": "Not known"}
    assert written("dead", "1|2.0|9", "vital_status", value_labels=labels) == ["Alive", "Dead", "Unknown"]


def test_reasons_for_a_missing_value_stay_distinct(written):
    cells = "[Not Available]|[Unknown]|[Not Applicable]|N/A"
    assert written("kind", cells, "tumor_descriptor") == ["Not Reported", "Unknown", "Not Applicable", REVIEW]
    assert written("side", cells, "laterality") == ["Not Reported", "Unknown", "MISSING", REVIEW]


def test_several_values_wait_for_a_choice(gdc, propose):
    variable = gdc.variable("sites_of_involvement")
    value_map = propose("sites", "Liver; Pleura", variable.id)

    def converted(several):
        return convert(["Liver; Pleura"], replace(value_map, several=several), variable)[0]

    assert converted(None).outcome == converted(Several.MEAN).outcome == Conversion.UNSETTLED
    assert converted(Several.SPLIT).values == ("Liver", "Pleura")
    assert converted(Several.FIRST).values == ("Liver",)
    assert converted(Several.OMIT).outcome == Conversion.LEFT_OUT


def test_convert_applies_only_what_is_settled_and_permitted(gdc):
    cells = (
        CellMapping("guess", "white", Status.REVIEW),
        CellMapping("dropped", None, Status.NO_MATCH, decided_by=DecidedBy.PERSON),
        CellMapping("retired", "unknown", Status.MATCHED),
        CellMapping("typo", "wite", Status.MATCHED),
    )
    raw = ["guess", "dropped", "retired", "typo", "asian", "Asiatic", ""]
    results = convert(raw, ValueMap(cells), gdc.variable("race"))
    assert [result.values or result.outcome.name for result in results] == [
        REVIEW, "LEFT_OUT", ("Unknown",), REVIEW, ("asian",), REVIEW, "MISSING",
    ]  # fmt: skip


def test_free_text_is_kept_as_it_is(written):
    assert written("id", "007|=1+1|NA", "case.submitter_id") == ["007", "=1+1", "MISSING"]


def test_every_permissible_value_maps_to_itself(gdc, propose):
    for variable in gdc.by_name.values():
        live = [value.value for value in variable.values if not value.retired and "|" not in value.value]
        if live:
            mappings = propose(variable.name, "|".join(live), variable.id).cells
            assert [(m.raw, m.value) for m in mappings if m.raw != m.value] == [], variable.name


_PIECES = st.sampled_from(
    ["pT", "1", "II", "a", "(", ")", ";", "+", "-", " ", "not", "C50", "/", "3", "é", "NA", "."]
)


@settings(max_examples=150)
@given(
    st.lists(st.lists(_PIECES | st.text(max_size=3), max_size=6).map("".join).map(str.strip), max_size=5),
    st.sampled_from(
        ["ajcc_pathologic_t", "tobacco_smoking_status", "primary_site", "weight", "days_to_death"]
    ),
)
def test_any_cell_gives_a_live_value_or_none(gdc, propose, cells, target):
    variable = gdc.variable(target)
    live = {value.value for value in variable.values if not value.retired}
    for result in convert(cells, propose("column", "|".join(cells), target), variable):
        assert bool(result.values) == (
            result.outcome in (Conversion.EXACT, Conversion.APPROXIMATE, Conversion.TOP_CODED)
        )
        assert not live or set(result.values) <= live
