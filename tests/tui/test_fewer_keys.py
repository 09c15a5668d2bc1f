from dataclasses import replace

import pytest

from ssm_local.api import memory
from ssm_local.core.status import Status
from ssm_local.decisions.decision import UnitDecision
from ssm_local.matching.result import Candidate
from ssm_local.review.questions import Questions
from ssm_local.review.remedies import remedies
from ssm_local.tables.table import ColumnKey
from tests.review.fakes import (
    CLINICAL,
    COHORT,
    GRADE,
    PATHOLOGIC,
    VITAL,
    WEIGHT,
    cells_of,
    column,
    link_of,
    match_of,
)

STAGES = {f"Stage {number}": ["Stage I", "Stage II"] for number in range(1, 13)}
pytestmark = pytest.mark.usefixtures("by_words_alone")


def in_review(review):
    return [match.key.header for match in review.columns.matches if match.status == Status.REVIEW]


async def test_the_rest_are_listed_first_and_have_no_match_in_this_run_alone(opened, start, db):
    async with start(review := opened()) as user:
        await user.press("N")
        assert "a – Stage" in user.sees and "b – Status" in user.sees
        await user.press("escape")
        assert in_review(review) == ["Stage", "Status"]
        await user.press("N", "a", "enter")
        assert in_review(review) == in_review(opened()) == ["Stage"]
    assert memory.remembered(db) == []
    assert in_review(opened(COHORT | {"Scanner": ["Gamma"]}, "later.csv")) == ["Stage", "Status"]


async def test_only_the_page_in_view_is_decided_and_a_variable_goes_to_one_likely_column(opened, start):
    async with start(review := opened(STAGES | {"Status": ["Alive"]})) as user:
        await user.press("A")
        shown = {header for header in STAGES if f"{header} " in user.sees}
        assert "like a known column" in user.sees and len(shown) > 1
        await user.press("enter")
        assert set(STAGES) - set(in_review(review)) == shown != set(STAGES)
        await user.press("enter")
        assert [m.key.header for m in review.columns.matches if m.target] == ["Stage 1"]
        await user.press("u")
        assert set(STAGES) - set(in_review(review)) == shown


async def test_a_letter_switches_an_answer_and_then_leaves_it_in_review(opened, start):
    async with start(review := opened(COHORT | {"Grade": ["G1"]})) as user:
        await user.press("A", "a", "b", "b", "c", "enter")
    assert (match_of(review, "Grade").target, match_of(review, "Status").target) == (None, VITAL)
    assert in_review(review) == ["Stage"]


@pytest.mark.parametrize("keys", [["1"], ["A", "2"], ["A", *"patho", "enter"]])
async def test_another_variable_is_chosen_in_the_list_and_decided_with_its_page(opened, start, keys):
    async with start(review := opened()) as user:
        await user.press("A")
        assert "1 or ajcc_pathologic_stage" in user.sees
        await user.press(*keys)
        assert "→ ajcc_pathologic_stage" in user.sees and not review.history.entries
        await user.press("enter")
    assert match_of(review, "Stage").target == PATHOLOGIC


async def test_one_decision_serves_a_family(opened, start):
    async with start(review := opened(dict(list(STAGES.items())[:4]) | {"Grade": ["Stage I"]})) as user:
        await user.press("down", "2")
        assert "3 columns like Stage 1" in user.sees
        await user.press("equals_sign", "c", "enter")
        assert in_review(review) == ["Stage 4", "Grade"]
        assert match_of(review, "Stage 3").target == PATHOLOGIC


async def test_a_list_lifts_no_caution_that_it_did_not_show(opened, start):
    async with start(review := opened({"Patient": ["A1", "A2"], "Stage 1": ["x"], "Stage 2": ["y"]})) as user:
        await user.press("slash")
        await user.answer("case.submitter_id")
        await user.press("equals_sign", "enter")
        assert match_of(review, "Stage 2").status == Status.REVIEW and match_of(review, "Stage 2").cautions
        await user.press("A")
        assert [item.decision.column.header for item in user.app.screen.page] == ["Patient"]
        await user.press("escape", "N")
        assert "another column is the case key; like" in user.sees


async def test_a_hopeless_guess_is_not_offered(opened, start):
    review = opened({"Stage": ["Stage I"]})
    candidates = Candidate(CLINICAL, 0.04), Candidate(GRADE, 0.0001)
    review.revise(replace(match_of(review, "Stage"), confidence=0.04, candidates=candidates))
    async with start(review) as user:
        assert "▏n No match" in user.sees and "tumor_grade" not in user.sees
        await user.press("A", "a")
        assert "a ? Stage" in user.sees
        await user.press("escape", "enter")
        assert [found.label for found in user.app.screen.query_one("#choices").items[:2]] == [CLINICAL, GRADE]
        await user.press("escape", "a")
    assert match_of(review, "Stage").status == Status.NO_MATCH


async def test_a_column_in_review_shows_what_would_be_written(opened, start):
    review = opened({"Weight (lb)": ["110", "120", "125"]})
    doubted = replace(match_of(review, "Weight (lb)"), status=Status.REVIEW, concept="Body weight")
    review.revise(doubted)
    async with start(review, (130, 36)) as user:
        assert all(text in user.sees for text in ("Body weight", "Read as lb to kg", "110 → 49.9"))
        await user.press("x")
        assert "110" not in user.sees


async def test_numbers_out_of_range_are_one_question(opened, start):
    review = opened({"Patient": ["A1", "A2"], "Weight": [*map(str, range(60, 69)), "700", "801", "902"]})
    review.decide([UnitDecision(ColumnKey("Weight"), WEIGHT, "kg")])
    async with start(review) as user:
        assert "1 value to review" in user.sees and "values ?" in user.sees
        await user.press("v")
        assert "▌? Do not fit" in user.sees and "1 value to review" in user.sees
        await user.press("n")
        assert "values settled" in user.sees
    assert {cell.raw for cell in link_of(review, "Weight").values.cells} == {"700", "801", "902"}


async def test_a_required_variable_is_fed_from_the_standards_side(opened, start):
    async with start(review := opened()) as user:
        await user.press("b")
        listed = [row.is_required for row in user.app.screen.pane.list.items]
        assert listed[0] and listed == sorted(listed, reverse=True)
        await user.press("g")
        await user.answer(VITAL)
        assert "? Status" in user.sees and "Why: like a known column" in user.sees
        await user.press("a")
        assert match_of(review, "Status").target == VITAL and "▌✓ vital_status" in user.sees
        await user.press("g")
        await user.answer("demographic.age_at_index")
        await user.press("a", "enter")
        assert len(review.plan().mapping.links_of(ColumnKey("Age (years)"))) == 2
        await user.press("n")
        assert len(review.plan().mapping.links_of(ColumnKey("Age (years)"))) == 1


async def test_enter_and_escape_neither_decide_nor_leave(opened, start):
    async with start(review := opened()) as user:
        for tab in "cbve":
            await user.press(tab, "enter", "escape", "escape")
        await user.press("e", "right", "down", "down", "enter", "escape")
        assert not review.history.entries and "[e Export]" in user.sees


async def test_the_help_has_every_key_that_works(opened, start):
    spelt = {"up": "↑", "down": "↓", "left": "←", "right": "→"} | dict.fromkeys("123456789", "1-9")
    async with start(opened(), (130, 60)) as user:
        for tab in "cbve":
            await user.press(tab)
            screen = user.app.screen
            bindings = [found.binding for found in screen.active_bindings.values()]
            await user.press("question_mark")
            lines = user.app.screen.query_one("#text").lines
            said = {word.strip(",;") for line in lines for span in line for word in span.text.split()}
            working = (each for each in bindings if screen.offers(each.action))
            names = {spelt.get(each.key) or user.app.get_key_display(each) for each in working}
            assert names - {"⏎", "super+c"} <= said  # Nothing can be selected, so nothing is copied.
            await user.press("escape")


def test_errors_come_at_once_without_a_case_key_and_each_has_a_fix(opened):
    review = opened({name: cells for name, cells in COHORT.items() if name != "Patient ID"})
    review.decide([column("Stage", PATHOLOGIC)])
    errors = [finding for finding in review.check().findings if finding.severity == "error"]
    assert {finding.topic for finding in errors} == {"case key", "required"}
    assert all(remedies(finding, Questions(review.plan())) for finding in errors)
    assert review.plan().mapping.case_key is None


async def test_a_weak_guess_at_a_value_is_not_accepted_with_its_column(opened, start):
    async with start(review := opened({"Sex": ["Female", "Mixed"]})) as user:
        await user.press("v", "A")
        assert "No row here has a likely suggestion" in user.sees and not review.history.entries
        await user.press("a")
    assert cells_of(review, "Sex")["Mixed"][0] == "male"


async def test_a_cell_that_many_columns_share_is_left_empty_at_once(opened, start):
    async with start(review := opened({"Sex": ["Female", "-1"], "Site": ["-1", "-2"]})) as user:
        await user.press("v", "equals_sign")
        assert "Go to Sex" in user.sees and "Go to Site" in user.sees and not review.history.entries
        await user.press("enter")
    sex, site = cells_of(review, "Sex"), cells_of(review, "Site")
    assert sex["-1"] == site["-1"] == (None, Status.NO_MATCH, "person")
    assert (sex["Female"][1], site["-2"][1]) == (Status.MATCHED, Status.REVIEW)


async def test_an_accepted_formula_keeps_its_place(opened, start):
    async with start(
        review := opened({"Patient": ["A1", "A2"], "Stage TNM": ["pT2N0M0", "pT3N1M0"]})
    ) as user:
        review.decide([column("Stage TNM", "diagnosis.ajcc_pathologic_t")])
        await user.press("v")
        links = user.app.screen.pane.links
        offered = [rows.link.target for rows in links.items if rows.is_offer]
        await user.press("a")
        assert [rows.link.target for rows in links.items][:3] == offered
        assert links.current.link.target == offered[1]
