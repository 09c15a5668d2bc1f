import csv

import pytest

from ssm_local.api.exports import EXPORTS, MAPPING, SUBMISSION, TABLE
from ssm_local.api.harmonizing import harmonize
from ssm_local.api.opening import open_review
from ssm_local.core.errors import SsmError
from ssm_local.decisions.decision import (
    IndexDateDecision,
    LinkDecision,
    PoolDecision,
    ProjectDecision,
    UnitDecision,
)
from ssm_local.review.questions import Questions
from ssm_local.review.remedies import most_pressing_first, remedies
from ssm_local.review.value_rows import ValueRows
from ssm_local.tables.table import ColumnKey
from tests.review.fakes import COHORT, GENDER, PATHOLOGIC, VITAL, WEIGHT, cell, column, match_of


def rows_in(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t" if path.suffix == ".tsv" else ","))


def settle(review):
    review.decide(
        [
            column("Stage", PATHOLOGIC),
            column("Status", VITAL),
            cell("Sex", GENDER, "W", "female"),
            UnitDecision(ColumnKey("Weight"), WEIGHT, "lb"),
            IndexDateDecision(ColumnKey("Diagnosed")),
            ProjectDecision("TEST"),
        ]
    )
    return review


def mend(review):
    """Take each error's first remedy, and each question's first answer."""
    taken = []
    while (result := review.check()).has_errors:
        chosen = remedies(most_pressing_first(result.findings)[0], Questions(review.plan()))[0]
        taken.append(chosen.label)
        while chosen.then:
            chosen = chosen.then().choices[0]
        assert review.decide(chosen.decisions) and len(taken) < 10
    return taken


def test_the_first_remedies_lead_to_a_valid_submission_and_every_export(opened, tmp_path):
    review = settle(opened())
    with pytest.raises(SsmError, match="not valid"):
        review.export(SUBMISSION, tmp_path / "early")
    assert "Choose the case key" not in mend(review)
    for export in EXPORTS:
        review.export(export, tmp_path / f"out{export.ending}")
    assert [row["sex_at_birth"] for row in rows_in(tmp_path / "out-gdc" / "demographic.tsv")][2:4] == [
        "female"
    ] * 2
    first = rows_in(tmp_path / "out-harmonized.csv")[0]
    assert (first["days_to_last_follow_up"], round(float(first["weight"]), 1)) == ("731", 49.9)
    assert len(list(tmp_path.glob("out-*"))) == len(EXPORTS)


def test_the_exported_mapping_gives_the_same_table_and_can_be_imported(opened, tmp_path):
    review = settle(opened())
    review.export(TABLE, tmp_path / "reviewed.csv")
    review.export(MAPPING, tmp_path / "mapping.yaml")
    harmonize(tmp_path / "cohort.csv", mappings=[tmp_path / "mapping.yaml"], output=tmp_path / "again.csv")
    fresh = opened(COHORT | {"Scanner": ["Gamma"]}, "fresh.csv")
    fresh.decide(fresh.decisions_in(tmp_path / "mapping.yaml"))
    fresh.export(TABLE, tmp_path / "imported.csv")
    assert (
        rows_in(tmp_path / "reviewed.csv")
        == rows_in(tmp_path / "again.csv")
        == rows_in(tmp_path / "imported.csv")
    )


def test_imported_pairs_say_nothing_of_other_columns(opened, tmp_path):
    (tmp_path / "pairs.csv").write_text("source,target\nStage,ajcc_pathologic_stage\n")
    assert opened().decisions_in(tmp_path / "pairs.csv") == [column("Stage", PATHOLOGIC)]


def test_imported_pairs_bring_no_decision_from_another_database(opened, write, tmp_path, monkeypatch):
    monkeypatch.setattr("ssm_local.store.database.default_database", lambda: tmp_path / "default.db")
    open_review(write()).decide([cell("Sex", GENDER, "W", "male")])
    (tmp_path / "pairs.csv").write_text("source,target\nSex,gender\n")
    assert opened().decisions_in(tmp_path / "pairs.csv") == [column("Sex", GENDER)]


def test_the_decimal_mark_is_chosen_with_the_unit_and_travels_in_the_mapping(opened, tmp_path):
    review = opened({"Patient": ["A1", "A2"], "Weight": ["71,250", "80,500"]})
    draft = Questions(review.plan())
    (unit,) = (item for sheet in ValueRows()(draft) for item in sheet.items if item.label == "Unit")
    (comma,) = (found for found in unit.ask(draft).choices if found.label == "kg, decimal comma")
    review.decide(comma.decisions)
    review.export(MAPPING, file := tmp_path / "mapping.yaml")
    assert harmonize(tmp_path / "cohort.csv", mappings=file).to_arrow()["weight"].to_pylist()[:2] == [
        71.25,
        80.5,
    ]
    assert comma.decisions[0] in review.decisions_in(file)


def test_doubted_numbers_can_be_confirmed_where_the_variable_has_no_unit(opened, tmp_path):
    review = opened({"Patient": ["A1", "A2"], "Cells": ["1,250", "2,500"]})
    review.decide([column("Cells", "slide.number_proliferating_cells")])
    draft = Questions(review.plan())
    unit = ValueRows()(draft)[0].items[0]
    assert (unit.label, unit.status, unit.accept) == ("Unit", "review", ())
    review.decide(unit.ask(draft).choices[0].decisions)
    review.export(MAPPING, tmp_path / "mapping.yaml")
    table = harmonize(tmp_path / "cohort.csv", mappings=tmp_path / "mapping.yaml").to_arrow()
    assert table["number_proliferating_cells"].to_pylist()[:2] == [1250, 2500]


def test_a_follow_up_gives_the_time_of_death_for_the_dead_alone(opened, tmp_path):
    review = settle(opened(COHORT | {"Status": ["Dead", "Alive"]}))
    assert "Take the time of death from Seen, for the dead" in mend(review)
    review.export(TABLE, tmp_path / "out.csv")
    assert [row["days_to_death"] for row in rows_in(tmp_path / "out.csv")][:2] == ["731", ""]


def test_two_columns_in_conflict_are_settled_by_dropping_one(opened):
    review = settle(opened(COHORT | {"Sex again": ["Male"]}))
    assert "Stop Sex from feeding it" in mend(review)
    assert match_of(review, "Sex").status == "no_match"


def test_a_decision_on_a_link_lapses_when_its_column_is_decided_otherwise(opened):
    review, age = opened(), ColumnKey("Age (years)")
    review.decide([LinkDecision(age, "demographic.age_at_index", "diagnosis.age_at_diagnosis")])
    assert len(review.plan().mapping.links_of(age)) == 2
    review.decide([column(age.header, None)])
    assert review.plan().mapping.links_of(age) == ()


def test_runs_are_pooled_each_with_its_own_decisions(opened, tmp_path):
    first = opened({"Patient": ["A1", "A2", "A3"], "Sex": ["1"]})
    first.decide([cell("Sex", GENDER, "1", "male")])
    second = opened({"Patient": ["B1", "B2", "B3"], "Sex": ["1"]}, "second.csv")
    second.decide([cell("Sex", GENDER, "1", "female"), PoolDecision(first.id)])
    second.export(TABLE, tmp_path / "out.csv")
    pairs = {(row["cohort"], row["gender"]) for row in rows_in(tmp_path / "out.csv")}
    assert pairs == {("cohort.csv", "male"), ("second.csv", "female")}
    first.decide([cell("Sex", GENDER, "1", "unknown")])  # In another window.
    second.export(TABLE, tmp_path / "out.csv")
    assert {row["gender"] for row in rows_in(tmp_path / "out.csv")} == {"unknown", "female"}


def test_a_column_is_shown_on_the_node_that_the_mapping_will_give_it(opened):
    review = opened(COHORT | {"Sample ID": [f"S-{number}" for number in range(12)]}).refine()
    assert match_of(review, "Sample ID").target == "sample.submitter_id"


def test_an_identifying_column_is_held_back_until_it_is_let_through(opened):
    review = opened({"Patient": ["A1", "A2"], "Surname": ["Canaryson", "Canarywell"]})
    review.decide([column("Surname", "demographic.cause_of_death_source")])
    (sheet,) = ValueRows()(Questions(review.plan()))
    assert [(item.label, item.status, item.accept) for item in sheet.items] == [("Identifying", "review", ())]
    review.decide(sheet.items[0].ask(Questions(review.plan())).choices[1].decisions)
    assert review.plan().mapping.keep_sensitive == (ColumnKey("Surname"),)


def test_a_death_waiting_for_the_index_date_is_offered_that_first_and_acceptance_last(opened):
    review = opened(COHORT | {"Status": ["Dead"]})
    review.decide([column("Patient ID", "case.submitter_id"), column("Status", VITAL)])
    (death,) = (found for found in review.check().findings if "death with no time" in found.message)
    offered = [found.label for found in remedies(death, Questions(review.plan()))]
    assert (offered[0], offered[-1]) == ("Choose the index date", "Accept it as true")


def test_the_index_date_rewrites_only_the_sheets_of_dates(opened):
    review = opened()
    rows_of = ValueRows()
    before = rows_of(Questions(review.plan()))
    review.decide([IndexDateDecision(ColumnKey("Diagnosed"))])
    after = rows_of(Questions(review.plan()))
    rewritten = {new.link.column.header for old, new in zip(before, after, strict=True) if new is not old}
    assert rewritten == {"Diagnosed", "Seen"}
