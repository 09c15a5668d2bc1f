"""What the first release stored, which every later one must open. Never make `format_1` again."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from ssm_local.api import harmonize, memory, opening, preferences, standards
from ssm_local.api.exports import TABLE
from ssm_local.core.errors import SsmError
from ssm_local.decisions.decision import NoteDecision
from ssm_local.decisions.entry import Action
from ssm_local.store import own_standards
from ssm_local.store.database import transaction
from ssm_local.store.own_models import OwnModels
from ssm_local.store.runs import Place, read_runs, read_voted
from ssm_local.tables.table import ColumnKey
from tests.review.fakes import GENDER, PATHOLOGIC, WEIGHT, cells_of, link_of, match_of

FIRST = Path(__file__).parent / "format_1"
# That release kept every decimal of a converted weight.
HARMONIZED = re.sub(
    r"\d+\.\d{3,}",
    lambda kg: f"{float(kg[0]):.1f}".removesuffix(".0"),
    (FIRST / "harmonized.csv").read_text(),
)


@pytest.fixture
def stored():
    return FIRST


@pytest.fixture
def home(stored, installed, tmp_path, monkeypatch):
    home = shutil.copytree(stored / "home", tmp_path / "home")
    (home / "runtime").symlink_to(installed / "runtime")
    monkeypatch.setenv("SSM_LOCAL_HOME", str(home))
    return home


def test_runs_and_candidates(home):
    with transaction() as db:
        saved, voted = sorted(read_runs(db), key=lambda run: run.id), read_voted(db, 1)
    assert [(run.name, run.standard, run.columns, run.decisions) for run in saved] == [
        ("cohort.csv", "GDC", 9, 34),
        ("cohort.csv", "registry", 9, 1),
        ("cohort.csv", "GDC", 9, 0),
    ]
    assert (saved[0].place, saved[0].layout.delimiter) == (Place("values", ColumnKey("Sex"), GENDER), ",")
    stage = voted[ColumnKey("Stage")]
    assert (stage.status, stage.confidence, stage.llm_selected) == ("matched", 0.991, PATHOLOGIC)
    assert (len(stage.candidates), stage.candidates[1].score) == (10, 0.0066)


def test_the_history(home):
    history = memory.histories()[1]
    assert [entry.id for entry in history.entries] == list(range(1, 39))
    assert {entry.person for entry in history.entries} == {"reviewer"}
    assert {entry.action for entry in history.entries} == set(Action)
    assert len({decision.topic for decision in history.decisions()}) == 18
    assert history.entries[32].decision == NoteDecision(
        ColumnKey("Weight"), "Weighed at the first visit ± 2 days"
    )
    assert (len(history.standing), history.undone) == (33, [36])


def test_a_run_goes_on_to_the_same_table(home, tmp_path):
    review = opening.resume(1, FIRST / "cohort.csv")
    review.export(TABLE, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == HARMONIZED
    assert review.redo() and match_of(review, "Sex").status == "no_match"
    assert match_of(opening.resume(2, FIRST / "cohort.csv"), "Weight").target == "weight_kg"


def test_decisions_are_remembered_with_their_key(home):
    review = opening.open_review(FIRST / "cohort.csv", anew=True)
    assert (match_of(review, "Weight").target, link_of(review, "Weight").values.unit) == (WEIGHT, "lb")
    assert cells_of(review, "Sex")["Zq"] == ("unknown", "matched", "remembered")
    assert [match_of(review, name).decided_by for name in ("Staging", "Ward")] == ["remembered", "model"]


def test_a_mapping_file_gives_the_same_table(installed, tmp_path):
    harmonize(FIRST / "cohort.csv", mappings=[FIRST / "mapping.yaml"], output=tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == HARMONIZED


def test_an_added_standard(home):
    sex, weight = standards.named("registry").standard.variables
    assert [(value.value, value.label) for value in sex.values] == [("1", "Female"), ("2", "Male")]
    assert (sex.required, weight.name, weight.type, weight.maximum) == (True, "weight_kg", "number", 300)


def test_an_updated_gdc(home):
    shutil.copy(FIRST / "release.json", own_standards.make_folder("gdc"))
    release = own_standards.read_release()
    assert (release.version, len(release.variable("case.consent_type").values)) == ("9.9.9", 2)


def test_preferences_and_added_models(home):
    assert preferences.saved_theme() == "textual-light"
    own = OwnModels.load()
    assert (own.models[own.active].measurement.together, own.models["small"].say.vote) == (231, 0.2)


def make_newer(path):
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    return path.read_bytes()


@pytest.mark.parametrize(
    ("name", "use"),
    [
        ("models.json", OwnModels.load),
        (
            "standards/registry/entry.json",
            lambda: standards.update_standard("registry", FIRST / "cohort.csv"),
        ),
        ("standards/gdc/release.json", lambda: standards.update_standard("gdc", FIRST)),
    ],
    ids=["models", "standard", "release"],
)
def test_a_newer_file_is_refused_untouched(home, name, use):
    shutil.copy(FIRST / "release.json", own_standards.make_folder("gdc"))
    before = make_newer(home / name)
    with pytest.raises(SsmError, match="newer release"):
        use()
    assert (home / name).read_bytes() == before


def test_newer_preferences_are_neither_used_nor_replaced(home):
    before = make_newer(home / "preferences.json")
    preferences.save_theme("nord")
    assert (preferences.saved_theme(), (home / "preferences.json").read_bytes()) == ("", before)


def test_a_newer_mapping_file_is_refused(installed, tmp_path):
    newer = (FIRST / "mapping.yaml").read_text().replace("format: 1", "format: 99\nnovelty: true")
    (tmp_path / "mapping.yaml").write_text(newer)
    with pytest.raises(SsmError, match="format 99"):
        harmonize(FIRST / "cohort.csv", mappings=[tmp_path / "mapping.yaml"])


@pytest.mark.parametrize("stored", [FIRST, FIRST.with_name("format_2")], ids=lambda folder: folder.name)
def test_the_fixtures_name_no_folder_of_the_machine_that_made_them(stored):
    with closing(sqlite3.connect(f"{(stored / 'home' / 'runs.db').as_uri()}?immutable=1", uri=True)) as db:
        places = {
            (path.rpartition("/")[0], book) for path, book in db.execute("SELECT path, codebook FROM runs")
        }
    assert places == {("/data", None)}
    for path in filter(Path.is_file, stored.rglob("*")):
        assert not any(folder in path.read_bytes() for folder in (b"/tmp", b"/home", b"/root", b"/Users"))
