"""The formats that are new in the second release, which every later one must open. Never make them again."""

import shutil
from pathlib import Path

import pytest

from ssm_local import api
from ssm_local.api import memory, opening, standards
from ssm_local.api.exports import TABLE
from ssm_local.store import own_standards
from ssm_local.store.dictionary_answers import answers_for
from ssm_local.tables.table import ColumnKey
from tests.durability.test_formats import home  # noqa: F401

SECOND = Path(__file__).parent / "format_2"
STUDY, FLAT = SECOND / "study", SECOND / "flat.csv"
HARMONIZED = (SECOND / "harmonized.csv").read_text()
pytestmark = pytest.mark.usefixtures("home")


@pytest.fixture
def stored():
    return SECOND


def test_every_kind_of_decision_is_read():
    histories = memory.histories()
    assert {run: len(history.entries) for run, history in histories.items()} == {1: 46, 2: 5}
    assert len({decision.topic for history in histories.values() for decision in history.decisions()}) == 28
    assert {run.name: run.options.study for run in opening.list_runs()} == {"study": (), "flat.csv": None}


def test_a_studys_run_goes_on_to_the_same_table_and_pseudonyms(home, tmp_path):  # noqa: F811
    review = opening.resume(1, STUDY)
    review.export(TABLE, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == HARMONIZED
    assert review.note(ColumnKey("Height", 1, "Patients")) == "Measured standing ± 1 inch"
    assert (review.snapshot().project, review.check().submission.is_valid) == ("DEMO", True)
    links = "runs.db.pseudonyms.csv"
    assert (home / links).read_bytes() == (SECOND / "home" / links).read_bytes()


def test_a_mapping_file_gives_the_same_table(tmp_path):
    options = api.ReadOptions(study=())
    api.harmonize(STUDY, mappings=[SECOND / "mapping.yaml"], options=options, output=tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == HARMONIZED


def test_an_answered_workbook_with_its_encrypted_part():
    table = api.harmonize(FLAT, mappings=[SECOND / "answered.xlsx"]).to_arrow().to_pydict()
    assert table["sex"][:3] == ["1", "2", "1"]
    assert table["weight_kg"][0] == pytest.approx(27.2, abs=0.05)  # The answer is that it is in pounds.


def test_an_added_standard_and_what_was_said_of_its_dictionary():
    sex, weight = standards.named("registry").standard.variables
    assert [(value.value, value.label) for value in sex.values] == [("1", "Female"), ("2", "Male")]
    assert (sex.required, weight.name, weight.unit) == (True, "weight_kg", "kg")
    assert opening.resume(2, FLAT).plan().mapping.case_key.column.header == "(row number)"
    assert answers_for(Path("/data/registry.csv")) == ({"Werte": "values"}, (), "utf-8")


def test_an_updated_gdc():
    shutil.copy(SECOND / "release.json", own_standards.make_folder("gdc"))
    assert own_standards.read_release().version == "9.9.9"


def test_a_vocabulary_with_its_synonyms():
    found = api.search_concepts("mass of the patient", "Measurement")
    assert [(concept.id, concept.name) for concept in found] == [(2000000001, "Body weight")]
