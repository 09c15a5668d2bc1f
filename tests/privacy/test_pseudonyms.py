import csv
import os
import re
from pathlib import Path

import pytest

from ssm_local import api
from ssm_local.api.exports import MAPPING, TABLE
from ssm_local.core.remedies import Step
from ssm_local.decisions.decision import PoolDecision, PseudonymDecision
from ssm_local.mapping.identifying_text import in_codes
from ssm_local.review.questions import Questions
from ssm_local.review.remedies import remedies
from ssm_local.tables.arrays import text_array
from ssm_local.upkeep.inventory import list_stored
from tests.api.test_standards import home  # noqa: F401

NAMES = ["Okonkwo, Ngozi", "Lindqvist, Torvald", "=Vasquez", "Ólafur"]
PAIRS = [api.Pair("Patient ID", "case.submitter_id"), api.Pair("Sex", "demographic.gender")]
CHOICES = api.Choices(pseudonymize=True, not_reported=True, create_parents=True)


@pytest.fixture
def links(db):
    return db.with_name("runs.db.pseudonyms.csv")


@pytest.fixture
def harmonize(installed, table_file, db):
    def run(keys=NAMES, *more, pairs=PAIRS, db=db, **outputs):
        table = table_file(("Patient ID", keys), ("Sex", ["F"]), *more, rows=len(keys))
        return api.harmonize(table, mappings=[pairs], choices=CHOICES, db=db, **outputs)

    return run


def ids(result):
    return result.to_arrow()["submitter_id"].to_pylist()


def test_they_are_the_same_in_every_extract_and_differ_under_another_key(harmonize, tmp_path):
    first = ids(harmonize())
    assert len(set(first)) == len(NAMES) and all(re.fullmatch("P-[0-9A-F]{20}", each) for each in first)
    assert ids(harmonize(["New, Person", *NAMES[::-1], "NA"]))[1:] == [*first[::-1], None]
    assert not set(first) & set(ids(harmonize(db=tmp_path / "other" / "runs.db")))
    assert not in_codes(text_array(first))


def test_the_file_that_links_them_back_grows_and_is_its_owners_alone(harmonize, links, db, tmp_path):
    assert harmonize().pseudonyms_file == links and not links.exists()
    first, later = ids(harmonize(NAMES[:2])), ids(harmonize(NAMES[1:]))
    rows = list(csv.reader(links.read_text("utf-8-sig").splitlines()))
    keys = [name.replace("=", "'=") for name in NAMES]
    assert rows == [["pseudonym", "case_key"], *map(list, zip([first[0], *later], keys, strict=True))]
    assert os.name != "posix" or links.stat().st_mode & 0o777 == 0o600
    assert "Patient data" in next(each.holds for each in list_stored(db) if each.path == links)


def test_it_never_lies_in_an_exports_folder(harmonize, links, db, tmp_path):
    for outputs in ({"output": db.with_name("x.csv")}, {"gdc": tmp_path, "project": "X"}):
        with pytest.raises(api.SsmError, match="never lies in an export's folder"):
            harmonize(**outputs)
    assert {file.name for file in db.parent.iterdir()} == {"runs.db", "runs.db.key"}
    with pytest.raises(api.SsmError, match="never replaced"):
        api.export_mapping(api.plan(tmp_path / "table.csv", PAIRS, db=db), links)


def test_record_ids_use_them(harmonize, tmp_path):
    keys, samples = ["40718263", "51829374"], ("Sample ID", ["40718263-T1", "S_51829374"])
    pairs = [*PAIRS, api.Pair("Sample ID", "sample.submitter_id")]
    result = harmonize(keys, samples, pairs=pairs, project="X")
    one, other = ids(result)
    assert {node: [r.id for r in records] for node, records in result.submission.records.items()} == {
        "case": [one, other],
        "demographic": [f"{one}_demographic", f"{other}_demographic"],
        "sample": [f"{one}-T1", f"S_{other}"],
    }


@pytest.mark.parametrize(("kind", "header"), [("text", "patient_id"), ("integer", "Patient ID")])
def test_a_variable_that_the_key_feeds_never_gets_the_key(home, table_file, tmp_path, kind, header):  # noqa: F811
    (tmp_path / "own.csv").write_text(f"variable,description,type\npatient_id,Patient,{kind}\nsex,Sex,text\n")
    table = table_file(("Patient ID", ["40718263", "51829374"]), ("Sex", ["F"]), rows=2)
    given = {
        "mappings": [[api.Pair("Patient ID", "patient_id"), api.Pair("Sex", "sex")]],
        "standard": tmp_path / "own.csv",
    }
    assert api.harmonize(table, **given).to_arrow().column_names == ["sex"]
    written = api.harmonize(table, choices=api.Choices(pseudonymize=True), **given).to_arrow().to_pydict()
    assert list(written) == [header, "sex"] and all(cell.startswith("P-") for cell in written[header])


def test_a_lost_key_is_never_replaced_in_silence(harmonize, db):
    first, key = ids(harmonize()), db.with_name("runs.db.key")
    kept = key.read_bytes()
    key.unlink()
    with pytest.raises(api.SsmError, match="another key would give other pseudonyms"):
        harmonize()
    key.write_bytes(kept)
    db.unlink()
    assert ids(harmonize()) == first


def test_a_pseudonym_is_never_given_to_two_keys(harmonize, links, monkeypatch):
    monkeypatch.setattr("ssm_local.store.pseudonyms._BYTES", 1)
    with pytest.raises(api.SsmError, match="to another case key"):
        ids(harmonize([f"P{number}" for number in range(300)]))
    assert not links.exists()


def test_a_review_offers_them_and_its_mapping_file_keeps_them(opened, db, links, tmp_path):
    review = opened({"Patient ID": NAMES, "Sex": ["Female"]})
    held = next(f for f in review.check().findings if Step.PSEUDONYMIZE in (r.step for r in f.remedies))
    review.decide(remedies(held, Questions(review.plan()))[0].decisions)
    assert str(links) in review.export(TABLE, tmp_path / "reviewed.csv")
    review.export(MAPPING, tmp_path / "mapping.yaml")
    again = {"mappings": tmp_path / "mapping.yaml", "output": tmp_path / "again.csv", "db": db}
    api.harmonize(tmp_path / "cohort.csv", **again)
    assert (
        "P-" in (text := (tmp_path / "again.csv").read_text())
        and text == (tmp_path / "reviewed.csv").read_text()
    )

    api.forget(review.id, db=db)
    api.harmonize(tmp_path / "cohort.csv", **again)
    assert (tmp_path / "again.csv").read_text() == text
    assert api.forget(everything=True, db=db).pseudonyms == links
    assert [*map(Path, db.parent.iterdir())] == [db]


def test_a_run_that_is_pooled_gets_them_too(opened):
    other, review = opened(name="other.csv"), opened({"Patient ID": NAMES, "Sex": ["Female"]})
    review.decide([PoolDecision(other.id), PseudonymDecision()])
    assert all(cell.startswith("P-") for cell in ids(api.check(review.plans())))


def test_they_need_a_case_key(installed, table_file, db):
    result = api.harmonize(table_file(("Sex", ["F"])), mappings=[PAIRS[1:]], choices=CHOICES, db=db)
    assert result.is_stopped and "pseudonyms need a case key" in [f.message for f in result.findings]
