import pytest

from ssm_local.core.errors import SsmError
from ssm_local.core.status import Status
from ssm_local.values.categories import icdo
from ssm_local.values.categories.sites import site_named, suggest_site

ORIGIN = "tissue_or_organ_of_origin"


def test_sites_by_name_and_by_code(written):
    cells = "Buccal Mucosa|C02.9|C09.9|C50.911|Left upper lobe of lung|C02.7"
    assert written("site", cells, ORIGIN) == [
        "Cheek mucosa", "Tongue, NOS", "Tonsil, NOS", "Breast, NOS", "Upper lobe, lung", "UNSETTLED",
    ]  # fmt: skip
    assert written("site", "Glottis|C18.7|Lung", "primary_site") == ["Larynx", "Colon", "Bronchus and lung"]


def test_a_fragment_needs_the_confirmed_site(written):
    assert written("site", "head|body", ORIGIN) == ["UNSETTLED"] * 2
    assert written("site", "head|body", ORIGIN, likely_site="Pancreas") == ["UNSETTLED"] * 2
    assert written("site", "head|body", ORIGIN, site="Pancreas") == ["Head of pancreas", "Body of pancreas"]
    assert written("site", "head|body", ORIGIN, site="Stomach") == ["UNSETTLED", "Body of stomach"]
    assert written("site", "pelvis", ORIGIN, site="Kidney") == ["Renal pelvis"]
    assert written("type", "papillary", "primary_diagnosis", site="Kidney") == [
        "Papillary renal cell carcinoma"
    ]


def test_the_guess_for_a_fragment_follows_the_other_cells(propose):
    def guess(cells, **options):
        return next(m for m in propose("site", cells, ORIGIN, **options).cells if m.raw == "body")

    assert (guess("body|antrum|cardia").value, guess("body|antrum").status) == (
        "Body of stomach",
        Status.REVIEW,
    )
    assert guess("body|head|tail").value == "Body of pancreas"
    assert guess("body", likely_site="Corpus uteri").value == "Corpus uteri"


def test_one_histology_feeds_three_variables(gdc, written):
    cells = "Lung adenocarcinoma|8070/3|IDC"
    assert gdc.variable("primary_diagnosis").gives == ("morphology", "disease_type")
    assert written("histology", cells, "morphology") == ["8140/3", "8070/3", "8500/3"]
    assert written("histology", cells, "primary_diagnosis") == [
        "Adenocarcinoma, NOS", "Squamous cell carcinoma, NOS", "Infiltrating duct carcinoma, NOS",
    ]  # fmt: skip
    assert written("histology", cells, "disease_type") == [
        "Adenomas and Adenocarcinomas", "Squamous Cell Neoplasms", "Ductal and Lobular Neoplasms",
    ]  # fmt: skip


def test_behavior_is_never_assumed(written):
    assert written("histology", "DCIS|8140|Adenocarcinoma in situ", "morphology") == [
        "8500/2",
        "UNSETTLED",
        "8140/2",
    ]


def test_a_site_is_suggested_only_if_the_cohort_has_one(gdc):
    def suggested(columns):
        return suggest_site((gdc.variable(name), counts) for name, counts in columns)

    assert suggested([(ORIGIN, {"head": 9, "body": 3, "tail": 2})]) == "Pancreas"
    assert (
        suggested([(ORIGIN, {"body": 3}), ("primary_diagnosis", {"Gastric adenocarcinoma": 3})]) == "Stomach"
    )
    assert suggested([(ORIGIN, {"Lung": 5, "Breast": 5})]) is None
    assert suggested([("progression_or_recurrence_anatomic_site", {"Liver": 5})]) is None


def test_a_person_may_name_the_site_loosely():
    assert site_named("lung") == site_named("C34") == "Bronchus and lung"
    with pytest.raises(SsmError, match="not one primary site"):
        site_named("head")


def test_the_vocabulary_names_only_permissible_values(gdc):
    def permitted(name):
        return {value.value for value in gdc.variable(name).values}

    assert {line.term for line in icdo.topography()} <= permitted(ORIGIN)
    assert set(icdo.primary_sites().values()) <= permitted("primary_site")
    assert {line.term for line in icdo.morphology()} <= permitted("primary_diagnosis")
    assert {line.code for line in icdo.morphology()} <= permitted("morphology")
    assert {icdo.disease_type(line.code) for line in icdo.morphology()} <= permitted("disease_type")
