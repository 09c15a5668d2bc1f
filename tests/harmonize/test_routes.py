"""With no edits, every way from a table to its output gives the same one."""

import re

import pytest

from ssm_local import api
from ssm_local.api.exports import TABLE
from ssm_local.api.opening import open_review
from ssm_local.decisions.decision import ColumnDecision, IndexDateDecision, ProjectDecision
from ssm_local.matching.result import Caution
from ssm_local.tables.table import ColumnKey

COLUMNS = (
    ("Patient ID", [f"P-{number:03}" for number in range(12)]),
    ("Sample ID", [f"S-{number:03}" for number in range(12)]),
    ("Sex", ["F", "M"]),
    ("Race", ["White", "Asian"]),
    ("Histology", ["Adenocarcinoma", "Squamous cell carcinoma"]),
    ("PFS (days)", ["700", "90", "1250"]),
    ("PFS status", ["Censored", "Progressed", "Censored"]),
    ("Scanner batch", ["a", "b"]),
)


@pytest.fixture
def table(installed, table_file):
    return table_file(*COLUMNS)


@pytest.fixture
def settings(tmp_path):
    return {"llm": "off", "db": tmp_path / "runs.db"}


def harmonized(*sources, **arguments):
    return api.harmonize(*sources, **arguments).to_arrow().to_pydict()


@pytest.mark.parametrize("source", ["made up", "example"])
def test_every_route_gives_the_same_table(source, table, example, settings, tmp_path):
    table = example if source == "example" else table
    api.harmonize(table, output=tmp_path / "direct.csv", **settings)
    direct = harmonized(table, **settings)
    assert {"submitter_id", "morphology"} <= direct.keys() and "days_to_progression" not in direct

    api.match(table, **settings).to_csv(tmp_path / "pairs.csv")
    api.export_mapping(api.plan(table, **settings), tmp_path / "mapping.yaml")
    for name in ("pairs.csv", "mapping.yaml"):
        assert harmonized(table, mappings=tmp_path / name, **settings) == direct

    review = open_review(table, db=settings["db"])
    review.decide([ColumnDecision(match.key, match.target) for match in review.columns.confident()])
    review.export(TABLE, tmp_path / "reviewed.csv")
    assert (tmp_path / "reviewed.csv").read_text() == (tmp_path / "direct.csv").read_text()
    assert harmonized(run=review.id, **settings) == direct
    assert harmonized(table, **settings) == direct  # Now remembered.


def test_the_pairs_of_the_first_release_lift_no_doubt(table, write, settings):
    pairs = """
        source,target,status,confidence,suggestion,reason,occurrence,standard
        Patient ID,case.submitter_id,matched,0.99,,,1,GDC 3.0.3
        Sample ID,case.submitter_id,matched,0.99,,,1,GDC 3.0.3
        PFS (days),follow_up.days_to_progression,matched,0.99,,,1,GDC 3.0.3
    """
    written = harmonized(table, mappings=write("pairs.csv", pairs.rstrip()), **settings)
    assert list(written) == ["submitter_id", "sample.submitter_id"]


def test_a_caution_is_lifted_only_by_a_person_who_was_shown_it(table, table_file, settings):
    review, key = open_review(table, db=settings["db"]), ColumnKey("PFS (days)")
    position = review.columns.positions[key]
    for status in ("review", "matched"):  # The first decision meets the caution, and the second lifts it.
        review.decide([ColumnDecision(key, "demographic.days_to_death")])
        match = review.columns.matches[position]
        assert (match.status, match.cautions) == (status, (Caution.CENSORED,))


def deciders(plan):
    return {link.column.header: link.decided_by for link in plan.mapping.links if not link.follows}


def test_an_edited_pair_is_the_persons(table, settings, tmp_path):
    api.match(table, **settings).to_csv(pairs := tmp_path / "pairs.csv")
    pairs.write_text(pairs.read_text().replace("Race,demographic.race", "Race,ethnicity"))
    found = deciders(api.plan(table, pairs, **settings))
    assert (found["Race"], found["Sex"]) == ("person", "model")


@pytest.mark.parametrize("first_format", [False, True])
def test_an_edited_value_is_the_persons(first_format, table, settings, write):
    text = api.plan(table, **settings).to_yaml().replace("{value: white", "{value: Unknown")
    if first_format:
        text = re.sub(r", mark: '?\w+'?|\n +(unit_)?mark: .*", "", text).replace("format: 2", "format: 1")
    (race,) = api.plan(table, write("edited.yaml", text)).mapping.links_of(ColumnKey("Race"))
    cells = {cell.raw: (cell.value, cell.decided_by, cell.confidence) for cell in race.values.cells}
    assert cells == {"White": ("Unknown", "person", None), "Asian": ("asian", "model", 1.0)}


def test_a_run_goes_on_with_its_settings_and_further_options(installed, example, settings, command, tmp_path):
    review = open_review(example, db=settings["db"])
    review.decide([IndexDateDecision(ColumnKey("Date of diagnosis")), ProjectDecision("DEMO")])
    out = tmp_path / "out.csv"
    done = command(
        "harmonize", "--run", review.id, "--db", settings["db"], "-o", out, "--constant", "race=asian"
    )
    assert "Wrote" in done.stderr
    header = out.read_text().splitlines()[0].split(",")
    assert {"days_to_diagnosis", "race"} <= {*header}
    assert len(api.decision_history(review.id, db=settings["db"])) == 2


def test_applying_a_mapping_reads_no_meaning_from_a_header(run, read, write):
    table, links = "id,Dose (Gy)\nA,60\n", "links: [{column: Dose (Gy), target: treatment_dose}]"
    run(table, links)
    assert read()["treatment_dose_units"] == ["Gy"]  # Format 1 is completed as it is read.
    mapping = write("second.yaml", f"format: 2\nstandard: GDC\n{links}")
    assert list(harmonized(write("table.csv", table), mappings=mapping)) == ["treatment_dose"]


def test_each_interface_words_its_own_advice(installed, command, write):
    table, pairs = write("t.csv", "a,Sex\nx,F\n"), write("p.csv", "source,target\nSex,gender\n")
    fixes = [finding.fix for finding in api.harmonize(table, mappings=pairs, project="X").findings]
    assert "name its column with `Choices.case_key`" in "".join(fixes) and "--" not in "".join(fixes)
    assert "with --case-key" in command("harmonize", table, "--mapping", pairs, "--project", "X").stderr
