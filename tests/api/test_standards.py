import csv
import json
import shutil
import stat

import pytest

from ssm_local import api
from ssm_local.api import language_models, memory, opening, standards
from ssm_local.core.errors import SsmError
from ssm_local.decisions.decision import Cell, CellDecision, ColumnDecision, ConstantDecision
from ssm_local.tables.table import ColumnKey

FIELDS = {
    "record_id": ("text", "Record ID", "", ""),
    "sex": ("radio", "Sex", "1, Male | 2, Female", ""),
    "age_at_diagnosis": ("text", "Age at diagnosis (years)", "", "integer"),
    "smoking": ("radio", "Smoking status", "0, Never | 1, Former | 2, Current", ""),
}
HEADERS = (
    *("Variable / Field Name", "Form Name", "Field Type", "Field Label"),
    *("Choices, Calculations, OR Slider Labels", "Text Validation Type OR Show Slider Number"),
)
PAIRS = "source,target\nID,record_id\nGender,sex\nAge (years),age_at_diagnosis\nHabit,smoking\n"


@pytest.fixture(autouse=True)
def home(installed, tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / "runtime").symlink_to(installed / "runtime")
    monkeypatch.setenv("SSM_LOCAL_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def dictionary(tmp_path):
    def write(fields=FIELDS, name="study.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        with (tmp_path / name).open("w", newline="") as file:
            csv.writer(file).writerows(
                [HEADERS, *((field, "visit", *rest) for field, rest in fields.items())]
            )
        return tmp_path / name

    return write


@pytest.fixture
def cohort(table_file):
    return table_file(
        ("ID", [f"CANARY-{number:03}" for number in range(12)]),
        ("Gender", ["female", "male"]),
        ("Age (years)", ["61", "93", "47"]),
        ("Habit", ["Never", "Current", "quit"]),
    )


def decide(review, header, target):
    review.decide([ColumnDecision(ColumnKey(header), target)])


def column(matches, header):
    return next(match for match in matches if match.key.header == header)


def test_a_table_is_harmonized_to_a_standard_with_none_of_the_gdcs_rules(dictionary, cohort, tmp_path):
    (tmp_path / "pairs.csv").write_text(PAIRS)
    settings = {"mappings": [tmp_path / "pairs.csv"], "standard": dictionary()}
    result = api.harmonize(cohort, **settings)
    row = result.to_arrow().to_pylist()[1]
    assert row == {"record_id": "CANARY-001", "sex": "1", "age_at_diagnosis": 93, "smoking": "2"}
    assert any("this standard has no cap" in finding.message for finding in result.findings)
    with pytest.raises(SsmError, match="no submission"):
        api.harmonize(cohort, project="P", **settings)
    with pytest.raises(SsmError, match="is an input"):
        api.harmonize(cohort, output=dictionary(), **settings)


def test_a_mapping_file_names_its_standard(dictionary, cohort, tmp_path, command):
    (tmp_path / "pairs.csv").write_text(PAIRS)
    mapping = tmp_path / "mapping.yaml"
    command("mapping", cohort, "--mapping", tmp_path / "pairs.csv", "--standard", dictionary(), "-o", mapping)
    assert api.harmonize(cohort, mappings=[mapping]).to_arrow()["sex"].to_pylist()[:2] == ["2", "1"]
    with pytest.raises(SsmError, match="is to study, not GDC"):
        api.plan(cohort, mapping, standard="gdc")


def test_the_language_model_is_not_loaded_for_another_standard(dictionary, cohort, monkeypatch):
    monkeypatch.setattr(language_models, "load_selector", lambda: pytest.fail("loaded"))
    run = api.match(cohort, standard=dictionary())
    assert (run.standard, column(run.columns, "Gender").target) == ("study", "visit.sex")


def test_the_index_is_built_again_only_when_the_content_changes(dictionary):
    def index():
        standards.reload()
        (folder,) = api.add_standard(path).folder.glob("index-*")
        return folder.name, (folder / "slots.json").stat().st_mtime_ns

    path = dictionary()
    first = index()
    dictionary()
    assert index() == first
    corpus = standards.load_target("study").folder / "corpus"
    corpus.mkdir()
    (corpus / "mine.txt").write_text("## visit.sex\nGeschlecht | m | w\n")
    assert index()[0] != first[0]
    assert b"Geschlecht" in standards.load_target("study").index.headers.data.tobytes()


def test_a_table_as_the_standard_leaves_no_identifier_and_nothing_for_others_to_read(cohort, home):
    folder = api.add_standard(cohort).folder
    for path in (home / "standards", folder, *folder.rglob("*")):
        assert not stat.S_IMODE(path.stat().st_mode) & 0o077
        assert path.is_dir() or b"canary" not in path.read_bytes().lower()


def test_decisions_are_remembered_within_a_standard_alone(dictionary, cohort):
    ours, theirs = dictionary(), dictionary(FIELDS | {"extra": FIELDS["sex"]}, "other/study.csv")
    review = opening.open_review(cohort, standard=ours)
    decide(review, "Habit", "visit.smoking")
    decide(review, "Gender", None)
    assert column(api.match(cohort, standard=ours).columns, "Habit").decided_by == "remembered"
    for other in (theirs, "gdc"):
        assert {m.decided_by for m in opening.open_review(cohort, standard=other).columns.matches} == {
            "model"
        }
    assert [target.name for target in api.list_standards()] == ["gdc", "other-study", "study", "cbioportal"]
    assert opening.open_review(cohort, standard="study").id == review.id
    assert len(memory.remembered()) == 2

    api.remove_standard("study")
    api.add_standard(theirs, "study")
    assert column(api.match(cohort, standard="study").columns, "Habit").decided_by == "model"
    with pytest.raises(SsmError, match="was removed"):
        opening.resume(review.id)
    api.add_standard(ours, "again")
    assert column(opening.resume(review.id).columns.matches, "Habit").decided_by == "person"


def test_decisions_on_what_an_update_took_away_are_flagged_and_kept(dictionary, cohort):
    review = opening.open_review(cohort, standard=dictionary())
    decide(review, "Gender", "visit.sex")
    decide(review, "Habit", "visit.smoking")
    review.decide(
        [
            CellDecision(ColumnKey("Habit"), "visit.smoking", Cell("quit"), "1"),
            ConstantDecision("visit.sex", "", "1"),
        ]
    )
    assert not review.warning()
    dictionary(
        {"record_id": FIELDS["record_id"], "smoking": ("radio", "Smoking", "0, Never | 2, Current", "")}
    )
    assert "gone: 2. Permissible values gone: 1." in str(api.update_standard("study"))

    review = opening.resume(review.id)
    assert "Gender → visit.sex, and 2 more" in review.warning()
    assert column(review.columns.matches, "Gender").status == "review"
    waiting = {finding.target for finding in review.check().findings if finding.severity == "review"}
    assert {"visit.sex", "visit.smoking"} <= waiting

    dictionary()
    api.update_standard("study")
    review = opening.resume(review.id)
    assert (review.warning(), column(review.columns.matches, "Gender").decided_by) == ("", "person")


def test_a_code_that_changes_its_meaning_is_flagged_and_not_remembered(dictionary, cohort):
    def quit_becomes(review):
        (link,) = review.plan().mapping.links_of(ColumnKey("Habit"))
        return next((cell.value, cell.decided_by) for cell in link.values.cells if cell.raw == "quit")

    review = opening.open_review(cohort, standard=dictionary())
    decide(review, "Habit", "visit.smoking")
    review.decide([CellDecision(ColumnKey("Habit"), "visit.smoking", Cell("quit"), "1")])
    assert quit_becomes(review) == ("1", "person")
    assert quit_becomes(opening.open_review(cohort, standard="study", anew=True)) == ("1", "remembered")
    swapped = dictionary(FIELDS | {"smoking": ("radio", "Smoking", "0, Never | 1, Current | 2, Former", "")})
    assert quit_becomes(opening.open_review(cohort, standard=swapped, anew=True))[1] == "model"
    assert opening.resume(review.id).warning() and quit_becomes(opening.resume(review.id))[1] == "model"


def test_a_newer_release_is_what_gdc_means_until_it_is_removed(gdc, cohort, monkeypatch):
    schemas = json.loads(json.dumps({node: gdc.graph.schema(node) for node in ("case", "demographic")}))
    del schemas["demographic"]["properties"]["race"]
    monkeypatch.setattr("ssm_local.install.release.fetch_release", lambda *_: (schemas, "9.9"))
    monkeypatch.setattr("ssm_local.api.resources.load_examples", list)
    review = opening.open_review(cohort)
    decide(review, "Habit", "demographic.race")
    assert api.update_standard().after.version == "9.9"
    review = opening.resume(review.id)
    assert "Gone from GDC 9.9" in review.warning()
    assert column(review.columns.matches, "Gender").target == "demographic.sex_at_birth"
    api.remove_standard("gdc")
    assert not opening.resume(review.id).warning()


def test_a_codebook_decodes_the_cells_and_stays_with_its_run(dictionary, table_file, tmp_path):
    codebook = dictionary({"v1": ("radio", "Gender", "1, Female | 2, Male", "")})
    table = table_file(("v1", ["1", "2"]))
    (tmp_path / "pairs.csv").write_text("source,target\nv1,gender\n")
    result = api.harmonize(table, mappings=[tmp_path / "pairs.csv"], codebook=codebook)
    assert result.to_arrow()["gender"].to_pylist()[:2] == ["female", "male"]
    number = opening.open_review(table, codebook=codebook).id
    assert opening.resume(number).run.table.columns[0].value_labels == {"1": "Female", "2": "Male"}
    shutil.move(codebook, tmp_path / "moved.csv")
    with pytest.raises(SsmError, match="codebook of run 1, is gone"):
        opening.resume(number)
    assert opening.open_review(table, codebook=tmp_path / "moved.csv").id == number


def test_a_codebook_is_matched_alone(dictionary):
    run = api.match(codebook=dictionary(), llm="off")
    assert column(run.columns, "age_at_diagnosis").target == "diagnosis.age_at_diagnosis"
    assert len(opening.resume(run.id).columns.matches) == len(FIELDS)


def test_a_codebooks_codes_are_mapped_with_no_data(dictionary, tmp_path):
    (tmp_path / "pairs.csv").write_text("source,target\nsex,gender\n")
    (mapped,) = api.map_values(None, tmp_path / "pairs.csv", codebook=dictionary()).columns
    assert {cell.raw: cell.values for cell in mapped.cells} == {"1": ("male",), "2": ("female",)}


def test_the_commands_add_list_show_and_remove(dictionary, command):
    assert "4 variables" in command("standards", "add", dictionary(), "--name", "Trial").stdout
    listed = json.loads(command("standards", "list", "--json").stdout)["standards"]
    assert [standard["name"] for standard in listed] == ["gdc", "trial", "cbioportal"]
    assert "1 = Male" in command("standards", "show", "trial").stdout
    assert command("standards", "remove", "trial").returncode == 0
    assert (
        "no standard or file called 'trial'" in command("match", dictionary(), "--standard", "trial").stderr
    )


@pytest.mark.parametrize("name", ["gdc", "../up", "a b"])
def test_a_name_that_is_taken_or_is_no_name_is_refused(dictionary, name):
    with pytest.raises(SsmError, match="name"):
        api.add_standard(dictionary(), name)
    assert len(api.list_standards()) == 2
