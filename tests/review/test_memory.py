import pytest

from ssm_local.api import match, memory
from ssm_local.api.planning import proposer_for
from ssm_local.core.errors import SsmError
from ssm_local.decisions.decision import UnitDecision
from ssm_local.mapping.mapping import Link
from ssm_local.tables.table import ColumnKey
from tests.review.fakes import (
    CLINICAL,
    COHORT,
    GENDER,
    GRADE,
    PATHOLOGIC,
    SITE,
    VITAL,
    WEIGHT,
    cell,
    cells_of,
    column,
    link_of,
    match_of,
)

STAGES = COHORT["Stage"]


def later(opened, **columns):
    return opened({"Patient": [f"P-{number}" for number in range(12)], **columns}, "later.csv")


def test_a_decision_is_remembered_for_the_same_column_by_match_too(opened, write, db):
    opened().decide([column("Stage", PATHOLOGIC), column("Status", None)])
    stage, status = match(
        write({"STAGE_": STAGES[:2], "status": ["Alive"]}, "later.csv"), llm="off", db=db
    ).columns
    assert (stage.target, stage.status, stage.decided_by, stage.confidence) == (
        PATHOLOGIC,
        "matched",
        "remembered",
        None,
    )
    assert (status.status, status.decided_by) == ("no_match", "remembered")


@pytest.mark.parametrize("cells", [["Positive", "Negative"], ["12.5", "340"], ["2020-01-05", "2021-02-03"]])
def test_cells_that_contradict_a_decision_send_it_back_to_review(opened, cells):
    opened().decide([column("Sex", GENDER)])
    found = match_of(later(opened, Sex=cells), "Sex")
    assert (found.status, found.decided_by) == ("review", "model")
    assert f"you decided on {GENDER} before, but" in found.reason


@pytest.mark.parametrize("cells", [["F", "M"], ["1", "2"], [""]])
def test_other_spellings_of_the_same_categories_do_not(opened, cells):
    opened().decide([column("Sex", GENDER)])
    assert match_of(later(opened, Sex=cells), "Sex").decided_by == "remembered"


def test_of_two_decisions_on_a_header_the_one_that_fits_the_cells_is_used(opened):
    opened().decide([column("Status", VITAL)])
    opened({"Status": ["G1", "G2"], "Age": ["50"]}, "second.csv").decide([column("Status", GRADE)])
    assert match_of(later(opened, Status=["Dead", "Alive"]), "Status").target == VITAL


def test_a_header_that_names_nothing_is_only_suggested(opened):
    opened({"V1": ["50", "61"], "V2": ["a"]}).decide([column("V1", WEIGHT)])
    found = match_of(later(opened, V1=["55", "72"]), "V1")
    assert (found.status, found.target) == ("review", WEIGHT)


def test_a_decision_on_a_variable_that_is_gone_is_flagged(opened):
    opened().decide([column("Sex", "demographic.no_longer_there")])
    found = match_of(opened(), "Sex")
    assert (found.status, found.target) == ("review", GENDER)
    assert "no longer has that variable" in found.reason


def test_a_decision_changes_no_other_column(opened):
    review = opened({"Stage visit 1": STAGES, "Stage visit 2": STAGES, "Grade": ["G1"]})
    before = review.columns.matches[1:]
    review.decide([column("Stage visit 1", None)])
    assert review.columns.matches[1:] == before


def test_words_are_remembered_but_codes_and_sites_are_only_suggested(opened):
    table = {"Sex": ["Mujer", "1"], "Site": ["head"]}
    decisions = [cell("Sex", GENDER, "Mujer", "female"), cell("Sex", GENDER, "1", "male")]
    opened(table).decide([*decisions, cell("Site", SITE, "head", "Head of pancreas")])
    other = later(opened, **table)
    assert cells_of(other, "Sex") == {
        "Mujer": ("female", "matched", "remembered"),
        "1": ("male", "review", "model"),
    }
    assert cells_of(other, "Site")["head"] == ("Head of pancreas", "review", "model")
    assert cells_of(opened(table, "copy.csv"), "Sex")["1"] == ("male", "matched", "remembered")


def test_a_cell_under_another_header_is_only_suggested(opened):
    first = opened({"Status alive": ["Yes"], "Age": ["50"]})
    first.decide([column("Status alive", VITAL), cell("Status alive", VITAL, "Yes", "Alive")])
    other = later(opened, status_dead=["Yes"])
    other.decide([column("status_dead", VITAL)])
    assert cells_of(other, "status_dead")["Yes"][1] == "review"


def test_a_unit_from_another_cohort_is_only_suggested(opened):
    opened().decide([UnitDecision(ColumnKey("Weight"), WEIGHT, "lb")])
    values = link_of(later(opened, Weight=["70", "81", "95"]), "Weight").values
    assert (values.unit, values.status) == ("lb", "review")


def test_a_planner_outside_a_review_can_remember_cells(opened, db):
    review = opened()
    review.decide([cell("Sex", GENDER, "W", "female")])
    proposer = memory.remembering(proposer_for(review.run.table), db)
    (link,) = proposer.extend(proposer.empty(), [Link(ColumnKey("Sex"), GENDER)], derive=False).links
    assert [(c.value, c.decided_by) for c in link.values.cells if c.raw == "W"] == [("female", "remembered")]


def test_an_undone_or_forgotten_decision_is_not_remembered(opened, db):
    opened().decide([column("Stage", CLINICAL)])
    second = opened({"Stage": STAGES, "Status": ["Alive"]}, "second.csv")
    second.decide([column("Stage", PATHOLOGIC)])
    second.decide([column("Status", VITAL)])
    second.undo()
    (known,) = memory.remembered(db)
    assert known.decision.target == PATHOLOGIC
    memory.forget_decisions([known.entry.id], db=db)
    assert memory.remembered(db) == []
    assert match_of(later(opened, Stage=STAGES), "Stage").status == "review"
    assert match_of(opened(), "Stage").decided_by == "person"
    with pytest.raises(SsmError, match="No remembered decision is numbered"):
        memory.forget_decisions([known.entry.id], db=db)
    second.decide([column("Stage", CLINICAL)])
    assert len(memory.remembered(db)) == 1
