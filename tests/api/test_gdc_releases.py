"""The GDC as it ships, as it was pinned, and after an update."""

import json
import re
from pathlib import Path

import pytest

from ssm_local import api
from ssm_local.api import opening, resources, standards
from ssm_local.decisions.decision import Cell, CellDecision, ColumnDecision
from ssm_local.decisions.options import Choices
from ssm_local.install.release import fetch_release
from ssm_local.mapping.mapping import Link, Mapping
from ssm_local.matching.column_text import ColumnText
from ssm_local.matching.select import Selector
from ssm_local.meaning.concepts import parse_route
from ssm_local.meaning.knowledge import Knowledge
from ssm_local.standards.changes import changed_schemas, published_changes
from ssm_local.standards.formats.gdc import read_gdc
from ssm_local.store import own_standards
from ssm_local.tables.table import ColumnKey

PUBLISHED = Path(__file__).parents[3] / "shared" / "standards" / "gdc"
SEX = "demographic.sex_at_birth"
needs_published = pytest.mark.skipif(not PUBLISHED.is_dir(), reason="the GDC's files are not in ../shared")


@pytest.fixture
def home(installed, tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    (home / "runtime").symlink_to(installed / "runtime")
    monkeypatch.setenv("SSM_LOCAL_HOME", str(home))
    yield home
    standards.reload()


@needs_published
def test_the_schemas_have_what_the_release_notes_add_and_lack_what_they_remove(gdc):
    last, node, name = {}, "", ""
    for line in (PUBLISHED / "release_notes.md").read_text(encoding="utf-8").splitlines():
        if found := re.search(r"Altered `(\w+)`", line):
            node = found[1]
        elif found := re.search(r"(?:Changes made to |\*)`(\w+)`", line):
            name = found[1]
        elif found := re.search(r"(New|Removed) (property|permissible value): `(.+)`", line):
            name, value = (found[3], "") if found[2] == "property" else (name, found[3])
            last.setdefault((node, name, value), found[1] == "New")  # The newest release comes first.
    wrong = set()
    for (node, name, value), is_there in last.items():
        definition = gdc.graph.schema(node).get("properties", {}).get(name)
        listed = definition and definition.get("items", definition).get("enum")
        if (value in listed if value and listed else bool(definition)) != is_there:
            wrong.add(f"{node}.{name}")
    assert len(last) > 700
    left_out = {"molecular_test.comorbidities", "pathology_detail.timepoint_category"}
    assert {target for target in wrong - left_out if not re.search("indexes|arrays", target)} == set()


def test_every_twin_and_successor_exists(gdc):
    changes = published_changes()
    for target, listed in changes.values.items():
        assert listed.twins.items() <= dict(gdc.variable(target).former_values).items()
    assert {old: gdc.variable(old).successor for old in changes.renamed} == changes.renamed


def test_a_name_leads_to_its_live_twin(gdc):
    assert not {"gender", "comorbidity", "treatment_type_administered", "prcc_type"} & gdc.matchable.keys()
    assert gdc.variable("margin_status").node == "pathology_detail"
    assert gdc.current_id("follow_up.weight") == "other_clinical_attribute.weight"


def test_the_knowledge_follows(gdc):
    before, after = Knowledge.shipped(), Knowledge.shipped().following(gdc)
    routes = {concept.id: concept.route for concept in after.concepts}
    gone = [c.id for c in before.concepts if c.route and c.route.value == "Kidney Disease"]
    assert {(routes[name].value, routes[name].is_loose) for name in gone} == {("", True)}
    assert {concept.route.target for concept in before.concepts if concept.route} >= {"demographic.gender"}
    answers = (parse_route(column.answer) for study in after.studies for column in study.columns)
    for route in filter(None, (*routes.values(), *answers)):
        assert route.target == gdc.current_id(route.target) and parse_route(str(route)) == route
        assert all(value not in dict(gdc.variable(target).former_values) for target, value in route.implied)


def test_sex_is_matched_under_any_header_and_the_selector_is_asked_the_old_name(installed, table_file):
    for header in ("Sex", "Gender", "Geschlecht"):
        [column] = api.match(table_file((header, ["F", "M"])), llm="off").columns
        assert (column.target, column.status) == (SEX, "matched")

    class Model:
        def score_continuations(self, prompt, answers):
            return [0.0 if answer == " gender\n" else -9.0 for answer in answers]

    slots = [slot for slot in resources.load_index().slots if slot.name in ("race", "sex_at_birth")]
    votes = Selector("", Model(), True).votes(ColumnText("sex", ()), slots)
    assert votes[SEX] > -0.01


def test_a_removed_value_leads_to_its_twin_or_to_review(installed, table_file):
    table = table_file(("ill", ["Diabetes", "Smoking", "Kidney Disease"]))
    [link] = api.plan(table, [api.Pair("ill", "comorbidities")]).mapping.links
    settled = {cell.raw: cell.value for cell in link.values.cells if cell.status == "matched"}
    assert settled == {"Diabetes": "Diabetes, NOS", "Smoking": "Tobacco, Smoking"}


def test_decisions_on_the_old_name_hold_in_their_run_and_are_remembered(home, table_file):
    def sex_of(review):
        [link] = review.plan().mapping.links
        return link.target, next(cell.value for cell in link.values.cells if cell.raw == "Zwq")

    table, key = table_file(("Sex", ["Female", "Male", "Zwq"])), ColumnKey("Sex")
    review = opening.open_review(table)
    review.decide([CellDecision(key, "demographic.gender", Cell("Zwq"), "unknown")])
    assert sex_of(review) == (SEX, "unknown")
    review.decide([ColumnDecision(key, "demographic.gender")])
    assert sex_of(review) == ("demographic.gender", "unknown") and not review.warning()
    later = opening.open_review(table, anew=True)
    assert sex_of(later) == (SEX, "unknown") and later.columns.matches[0].decided_by == "remembered"


def test_the_pinned_release_is_matched_with_the_shipped_vectors(home, table_file, monkeypatch):
    encoder, embedded = resources.load_encoder(), []
    embed = encoder.embed
    monkeypatch.setattr(type(encoder), "embed", lambda _, texts: embedded.extend(texts) or embed(texts))
    run = api.match(table_file(("Sex", ["F", "M"])), standard="gdc@3.0.3", llm="off")
    assert (run.columns[0].target, run.versions["dictionary"]) == ("demographic.gender", "3.0.3")
    assert len(embedded) < 1000
    assert opening.resume(run.id).standard.version == "3.0.3"
    api.remove_standard("gdc@3.0.3")
    assert [target.name for target in api.list_standards()] == ["gdc", "cbioportal"]


@needs_published
@pytest.mark.parametrize("is_changed", [False, True])
def test_an_update_to_the_real_files(home, table_file, tmp_path, is_changed):
    folder = PUBLISHED / "3.0.3"
    if is_changed:
        schemas = changed_schemas(read_gdc(fetch_release(folder)[0], "", is_snapshot=False))
        (folder := tmp_path / "release").mkdir()
        (folder / "all.json").write_text(json.dumps(schemas), encoding="utf-8")
    own_standards.keep_release(*fetch_release(folder))
    release, name = standards.named("gdc").standard, "sex_at_birth" if is_changed else "gender"
    assert "clinical" in release.schemas and all(v.node != "clinical" for v in release.variables)
    assert release.matchable[release.current_key("gender")].id == f"demographic.{name}"
    for typed in ("gender", "sex_at_birth"):
        link = Link(ColumnKey("Sex"), typed)
        result = api.harmonize(
            table_file(("id", ["A", "B"]), ("Sex", ["female", "male"]), rows=2),
            mappings=[Mapping("GDC", "", links=(link,))],
            project="P",
            choices=Choices(case_key="id", not_reported=True),
        )
        written = [record.values[name] for record in result.submission.records["demographic"]]
        assert (written, result.is_complete, result.notice) == ([("female",), ("male",)], True, "")
