import os
import pickle
import subprocess
import sys

import pandas
import pytest

import ssm_local
from ssm_local import Choices, SsmError, api, check_dictionary, decide, harmonize, map_values, match, plan
from ssm_local.api import matching
from tests.review.fakes import COHORT, PATHOLOGIC, VITAL, db, fakes, write  # noqa: F401

# ruff: noqa: F811
PAIRS = {"Patient ID": "submitter_id", "Stage": "ajcc_pathologic_stage", "Scanner": None}


@pytest.fixture
def frame(fakes, write):
    return pandas.read_csv(write({header: cells for header, cells in COHORT.items() if header != "Sex"}))


def test_the_verbs_load_on_first_use():
    code = (
        "import sys, ssm_local; assert [m for m in sys.modules if m.startswith('ssm_local.')] == [];"
        "import ssm_local.harmonize.findings; from ssm_local import harmonize; assert callable(harmonize)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, env=os.environ)
    assert all(getattr(ssm_local, name) is getattr(api, name) for name in dir(api))
    assert {*dir(api)} < {*dir(ssm_local)} and pickle.loads(pickle.dumps(match)) is match


@pytest.mark.parametrize(
    "given",
    [
        dict,
        lambda pairs: list(pairs.items()),
        lambda pairs: zip(pairs, pairs.values(), strict=True),
        lambda pairs: [pairs],
        pandas.Series,
        lambda pairs: pandas.DataFrame(pairs.items(), columns=["source", "target"]),
    ],
)
def test_pairs_come_in_any_form(frame, db, given):
    found = harmonize(frame, mappings=given(PAIRS), db=db).to_pandas()
    assert found.iloc[1].tolist() == ["CANARY-001", "Stage II"]


def test_a_result_as_the_mapping_lifts_no_doubt(frame, db):
    run, planned = match(frame, llm="off", db=db), plan(frame, llm="off", db=db)
    expected = harmonize(frame, llm="off", db=db).to_pandas()
    assert "ajcc_clinical_stage" not in expected and str(expected["age_at_diagnosis"].dtype) == "Int64"
    for given in (run, run.to_pandas(), planned):
        assert harmonize(frame, mappings=given, db=db).to_pandas().equals(expected)
        assert set(plan(frame, given, db=db).to_pandas()["decided_by"]) == {"model"}


def test_a_program_decides(frame, db):
    decided = decide(
        match(frame.assign(Status=[1, 0] * 6), llm="off", db=db),
        columns={"Stage": "ajcc_pathologic_stage", "Status": VITAL, "Age (years)": None},
        cells={"Status": {1: "alive", 0: None}},
        units={"Weight": "lb"},
        db=db,
    )
    found = api.check([decided]).to_pandas()
    assert found.loc[0, ["ajcc_pathologic_stage", "vital_status"]].tolist() == ["Stage I", "Alive"]
    assert found["vital_status"].isna().sum() == 6 and round(found["weight"][0], 1) == 49.9
    assert "age_at_diagnosis" not in found and api.list_decisions(db=db) == []


def test_a_program_has_its_decisions_remembered(fakes, write, db):
    run = match(write(), llm="off", db=db)
    decide(run, columns={"Stage": PATHOLOGIC}, units={"Weight": "lb"}, remember=True)
    later = (
        match(write(COHORT | {"New": ["a"]}, "later.csv"), llm="off", db=db).to_pandas().set_index("source")
    )
    assert later.loc["Stage", ["target", "decided_by"]].tolist() == [PATHOLOGIC, "remembered"]
    assert {each.topic for each in api.list_decisions(db=db)} == {"column", "unit"}


def test_a_path_may_begin_at_home(frame, db, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    harmonize("~/cohort.csv", mappings=PAIRS, output="~/out.csv", db=db)
    assert "Stage II" in (tmp_path / "out.csv").read_text()


def test_a_standard_and_a_codebook_may_be_frames(installed, db):
    def listing(name, values):
        about = ["Study number", "Whether the patient smokes"]
        return pandas.DataFrame({"Variable": ["id", name], "Description": about, "Values": ["", values]})

    table = pandas.DataFrame({"id": ["A1", "A2"], "smk": [1, 2]})
    standard, codebook = listing("smoker", "N=No; Y=Yes"), listing("smk", "1=Yes; 2=No")
    before = {target.name for target in api.list_standards()}
    try:
        planned = plan(table, {"smk": "smoker"}, standard=standard, codebook=codebook, db=db)
        assert harmonize(table, mappings=planned, db=db).to_pandas()["smoker"].tolist() == ["Y", "N"]
        assert api.add_standard(standard, "smoking").name == "smoking"
        changed = api.add_standard(listing("smoker", "0=No; 1=Yes"), "smoking").standard
        assert changed.to_pandas()["values"][1] == "0=No; 1=Yes"
        assert {target.name for target in api.list_standards()} - before == {"smoking"}
    finally:
        for name in {target.name for target in api.list_standards()} - before:
            api.remove_standard(name)
    assert len(matching.read_source(None, None, check_dictionary(codebook)).columns) == 2


def test_an_evaluation_is_a_frame_too(installed, tmp_path):
    for folder, text in (("tables", "Sex\nF\nM\n"), ("gold", "source,target\nSex,sex_at_birth\n")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.csv").write_text(text)
    scores = api.evaluate(tmp_path, llm="off").to_pandas()
    assert (scores["method"][0], scores["value"][0], scores["columns"][0]) == ("ssm-local", 1, 1)


def test_views_are_short_keep_text_as_text_and_show_no_patient(frame, db):
    header = "Status <script>$x$\x1b"
    frame = frame.assign(**{header: ["Alive", "Alive", "Dead", "Qzxjval"] * 3})
    pairs = PAIRS | {header: VITAL}
    results = [verb(frame, pairs, db=db) for verb in (plan, map_values)]
    for result in (*results, match(frame, llm="off", db=db), harmonize(frame, mappings=pairs, db=db)):
        page = result._repr_html_()
        assert len(repr(result)) < 130 and len(result.to_pandas())
        assert "&lt;script&gt;" in page
        assert [text for text in ("<script", "\x1b", "CANARY", "Qzxjval") if text in page] == []
    assert "Qzxjval" in set(results[1].to_pandas()["cell"])


@pytest.mark.parametrize(
    ("call", "says"),
    [
        (lambda f: harmonize(f, mapping=PAIRS), "Did you mean `mappings`"),
        (lambda f: harmonize(f, mappings=3), "a dict from headers to variables"),
        (lambda f: harmonize(f, mappings=PAIRS, output=3), "must be a path"),
        (lambda f: harmonize(f, choices={"case_key": "a"}), r"`Choices\(...\)`"),
        (lambda f: harmonize(f, choices=Choices(carry="Scanner")), "a list of names"),
        (lambda f: harmonize(f, choices=Choices(units={"Weight": "lb"})), "a list of pairs"),
        (lambda f: harmonize(f, choices=Choices(several="frist")), '"first"'),
        (lambda f: harmonize(f, choices=Choices(date_order="DD/MM")), '"dmy"'),
        (lambda f: harmonize(f, choices=Choices(constants=[api.Constant("age_at_index", 3)])), "as text"),
        (lambda f: harmonize(f, case_key="a"), r"choices=Choices\(case_key="),
        (lambda f: harmonize(f, PAIRS), "Give it with `mappings`"),
        (lambda f: harmonize(f, "mapping.yaml"), "Give it with `mappings`"),
        (lambda f: harmonize(f, match(f, llm="off").to_pandas()), "Give it with `mappings`"),
        (lambda f: harmonize(plan(f, PAIRS)), "Give the table first"),
        (lambda f: match(f, "gdc"), "source, standard="),
        (lambda f: match(f, progress=lambda step: None), "the work done and the total"),
        (lambda f: match(f, llm="off").to_csv(None), "must be a path"),
        (lambda f: plan(f, {"Stage": 3}), "Item 1"),
        (lambda f: plan(f, {"Stagee": "ajcc_pathologic_stage"}), "Did you mean 'Stage'"),
        (lambda f: plan(f, {"Stage": "ajcc_pathologic_stag"}), "Did you mean 'ajcc_pathologic_stage'"),
        (lambda f: api.Study(f, f), "Name each part"),
        (lambda f: harmonize(f, mappings=PAIRS).write_table(3), "must be a path"),
        (lambda f: plan(f, f), "needs the columns source and target"),
        (lambda f: plan(), "missing a required argument"),
        (lambda f: match(f, standard=["gdc"]), "a standard's name"),
        (lambda f: match(f, top_k="3"), "a whole number"),
        (lambda f: match(f, llm=False), '"off"'),
        (lambda f: match([1]), "a path or a DataFrame"),
        (lambda f: api.check(plan(f, PAIRS)), "a list of results"),
        (lambda f: api.export_mapping(PAIRS, "a.yaml"), "the result of `plan`"),
        (lambda f: decide(plan(f, PAIRS), cells={"Stage": {"Stage X": None}}), "no cell of that column"),
        (lambda f: decide(plan(f, PAIRS), cells={"Stage": {"Stage I": "One"}}), "Its values include"),
        (lambda f: decide(plan(f, PAIRS), remember=True), "export_mapping"),
    ],
)
def test_a_wrong_argument_says_what_to_pass(frame, call, says):
    with pytest.raises(SsmError, match=says):
        call(frame)
