import sqlite3

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssm_local.api import opening
from ssm_local.core.errors import SsmError
from ssm_local.core.permissions import is_private
from ssm_local.decisions.decision import Cell, ConditionDecision, DefaultsDecision, decision_types
from ssm_local.decisions.describe import describe, describe_entry
from ssm_local.decisions.entry import Action, Entry
from ssm_local.decisions.history import History
from ssm_local.tables.table import ColumnKey
from tests.review.fakes import (
    COHORT,
    GENDER,
    GRADE,
    PATHOLOGIC,
    VITAL,
    WEIGHT,
    cell,
    cells_of,
    column,
    match_of,
)


@given(
    st.lists(
        st.one_of(st.sampled_from(["undo", "redo"]), st.tuples(st.sampled_from("abc"), st.integers(0, 3)))
    )
)
def test_the_history_folds_as_a_stack_of_states_does(moves):
    history, states, undone = History(), [{}], []
    for number, move in enumerate(moves, 1):
        entry = Entry(number, 1, "", "", Action.DECIDE, number)
        if move == "undo" and history.done:
            history.extend([entry._replace(action=Action.UNDO, step=history.done[-1])])
            undone.append(states.pop())
        elif move == "redo" and history.undone:
            history.extend([entry._replace(action=Action.REDO, step=history.undone[-1])])
            states.append(undone.pop())
        elif isinstance(move, tuple):
            history.extend([entry._replace(decision=column(move[0], str(move[1])))])
            states.append(states[-1] | {move[0]: str(move[1])})
            undone.clear()
    for folded in (history, History(history.entries)):
        assert {d.column.header: d.target for d in folded.decisions()} == states[-1]


def test_undo_and_redo_are_entries_and_outlast_the_process(opened):
    review = opened()
    review.decide([column("Stage", PATHOLOGIC), column("Status", None)])
    review.undo()
    again = opened()
    assert (again.id, match_of(again, "Stage").status) == (review.id, "review")
    again.redo()
    assert (match_of(again, "Stage").target, match_of(again, "Status").status) == (PATHOLOGIC, "no_match")
    entries = opened().history.entries
    assert [(entry.action, entry.person) for entry in entries[1:]] == [
        (action, "reviewer") for action in ("decide", "undo", "redo")
    ]
    assert describe_entry(entries[-1], again.history) == f"Redo: Stage → {PATHOLOGIC}, and 1 more"


@pytest.mark.parametrize("change", ["UPDATE history SET person = 'other'", "DELETE FROM history"])
def test_the_history_cannot_be_rewritten(opened, db, change):
    opened().decide([column("Stage", PATHOLOGIC)])
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        sqlite3.connect(db).execute(change)


def test_a_persons_choice_carries_no_score_of_the_machines(opened):
    review = opened()
    review.decide([column("Stage", PATHOLOGIC)])
    decided = match_of(review, "Stage")
    assert (decided.confidence, decided.decided_by) == (None, "person")
    assert [candidate.score for candidate in decided.candidates] == [1, 0, 0]


def test_only_recurring_categories_are_stored_and_other_cells_are_found_again(opened, db):
    table = COHORT | {"Sex": ["Mujer"] * 11 + ["Canarywell"], "Weight": ["70"] * 11 + ["98765"]}
    review = opened(table)
    review.decide(column(header, match_of(review, header).target) for header in table)
    review.decide(
        [
            cell("Sex", GENDER, "Mujer", "female"),
            cell("Sex", GENDER, "Canarywell", "unknown"),
            cell("Weight", WEIGHT, "98765", "98765"),
            ConditionDecision(ColumnKey("Sex"), GENDER, ColumnKey("Patient ID"), Cell("CANARY-003")),
        ]
    )
    stored = db.read_bytes().lower()
    assert b"mujer" in stored
    assert not any(secret in stored for secret in (b"canary", b"98765", b"2019-03"))
    assert is_private(db.with_name("runs.db.key"))
    again = opened(table)
    assert cells_of(again, "Sex")["Canarywell"] == ("unknown", "matched", "person")
    assert cells_of(again, "Weight")["98765"] == ("98765", "matched", "person")
    assert again.plan().mapping.links_of(ColumnKey("Sex"))[0].when[0].cells == ("CANARY-003",)


def test_a_changed_file_is_asked_about_and_loses_no_decision(opened, write, db):
    review = opened()
    review.decide([column("Stage", PATHOLOGIC), column("Status", VITAL), column("Scanner", GRADE)])
    changed = {header: cells for header, cells in COHORT.items() if header != "Scanner"} | {
        "Status": ["1.5", "820"]
    }
    path = write(changed)
    for reopen in (lambda: opening.open_review(path, db=db), lambda: opening.resume(review.id, db=db)):
        with pytest.raises(opening.FileChangedError, match="has changed since run 1"):
            reopen()
    again = opening.resume(review.id, path, db=db)
    assert match_of(again, "Stage").decided_by == "person"
    assert match_of(again, "Status").status == "review"
    assert again.columns.gone() == [ColumnKey("Scanner")]
    assert match_of(opening.resume(review.id, write(), db=db), "Scanner").target == GRADE


def test_a_file_that_has_gone_can_be_found_elsewhere(opened, db, tmp_path):
    opened().decide([column("Stage", PATHOLOGIC)])
    moved = (tmp_path / "cohort.csv").rename(tmp_path / "moved.csv")
    with pytest.raises(opening.FileGoneError, match="decisions are kept"):
        opening.resume(1, db=db)
    assert match_of(opening.resume(1, moved, db=db), "Stage").target == PATHOLOGIC
    with pytest.raises(SsmError, match="no run 7"):
        opening.resume(7, db=db)


@pytest.mark.parametrize("kind", sorted({*decision_types()} - {DefaultsDecision}, key=str))
def test_every_decision_is_put_in_words_that_can_hide_the_cell(kind):
    given = {"cell": Cell("canary"), "text": "canary", "on": True, "once": True, "column": ColumnKey("Sex")}
    decision = kind(**{name: given.get(name, "answer") for name in kind.__struct_fields__})
    assert describe(decision) != decision.topic
    assert "canary" not in describe(decision, hide_cells=True)
