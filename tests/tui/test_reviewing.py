import threading
from dataclasses import replace

import pytest

from ssm_local.api import reviewing as review_api
from ssm_local.core.errors import SsmError
from ssm_local.core.status import Status
from ssm_local.tables.table import ColumnKey
from tests.review.fakes import (
    CLINICAL,
    COHORT,
    GRADE,
    PATHOLOGIC,
    VITAL,
    WEIGHT,
    cells_of,
    link_of,
    match_of,
)

pytestmark = pytest.mark.usefixtures("by_words_alone")


async def test_one_key_decides_a_column_and_the_decision_is_on_disk(opened, start):
    async with start(opened()) as user:
        await user.press("2")
        assert match_of(opened(), "Stage").target == PATHOLOGIC
        assert "0.61" not in user.sees
        await user.press("n")
        assert match_of(opened(), "Status").status == "no_match"
        assert "No column is left to review" in user.sees
        await user.press("u")
        assert match_of(opened(), "Status").status == "review"
        await user.press("right", "down", "enter", "R")
        stored = opened()
        assert match_of(stored, "Status").target == GRADE
        assert sum(match.decided_by == "person" for match in stored.columns.matches) == 8
        await user.press("u", "r", "q")
    assert user.app.return_code == 0
    assert match_of(opened(), "Sex").decided_by == "person"


async def test_keys_sent_at_once_each_find_the_next_column(opened, start):
    async with start(review := opened()) as user:
        for key in "2n":
            user.app.simulate_key(key)
        await user.wait()
    assert (match_of(review, "Stage").target, match_of(review, "Status").target) == (PATHOLOGIC, None)


async def test_search_note_move_and_also(opened, start):
    async with start(review := opened()) as user:
        await user.press("t", *"see q", "enter")
        assert "✎ see q" in user.sees
        await user.press("slash")
        await user.answer("weight")
        assert match_of(review, "Stage").target == WEIGHT
        await user.press("g")
        await user.answer("stage")
        await user.press("m")
        await user.answer("follow_up")
        assert match_of(review, "Stage").target != WEIGHT
        await user.press("g")
        await user.answer("age (")
        await user.press("plus")
        await user.answer("age at index")
    targets = [link.target for link in review.plan().mapping.links_of(ColumnKey("Age (years)"))]
    assert targets == ["diagnosis.age_at_diagnosis", "demographic.age_at_index"]


async def test_filters_sorting_and_the_mouse(opened, start):
    async with start(review := opened()) as user:
        await user.press("f")
        assert "Columns: to review" in user.sees and "1 of 2" in user.sees
        await user.press("f", "f", "f", "s")
        assert user.app.screen.columns.match.key.header == "Stage"
        await user.click("Status")
        await user.click("No match")
        assert match_of(review, "Status").status == "no_match"
        await user.click("Stage")
        await user.click("ajcc_pathologic_stage", times=2)
        assert match_of(review, "Stage").target == PATHOLOGIC
        await user.click("Values")
        assert "[v Values]" in user.sees


async def test_the_llm_neither_moves_the_cursor_nor_overrides_a_decision(opened, start, monkeypatch):
    may_vote = threading.Event()

    def contrary(run, mode, k, progress, settled):
        may_vote.wait(30)
        for position, old in enumerate(run.columns):
            if old.status == Status.REVIEW:
                swapped = old.candidates[1::-1]
                new = replace(
                    old,
                    status=Status.MATCHED,
                    candidates=swapped,
                    llm_asked=True,
                    llm_selected=swapped[0].target,
                )
                yield (
                    run := replace(run, columns=(*run.columns[:position], new, *run.columns[position + 1 :]))
                )

    monkeypatch.setattr(review_api, "select_among_candidates", contrary)
    async with start(review := opened(), llm="auto", wait=False) as user:
        await user.pilot.press("a")  # The model is still at work.
        may_vote.set()
        await user.wait()
        assert match_of(review, "Stage").target == CLINICAL
        assert (user.app.screen.columns.match.key.header, match_of(review, "Status").target) == (
            "Status",
            VITAL,
        )
        assert "LLM: tumor_grade" in user.sees
        await user.press("down", "up")
        assert match_of(review, "Status").status == "review" and "l: 1 from LLM" in user.sees
        await user.press("l")
        assert match_of(review, "Status").target == GRADE
    assert match_of(opened(), "Status").llm_selected == GRADE


async def test_the_review_goes_on_when_the_llm_fails(opened, start, monkeypatch):
    def broken(*arguments):
        raise SsmError("The model is damaged.")

    monkeypatch.setattr(review_api, "select_among_candidates", broken)
    async with start(opened(), llm="auto") as user:
        assert "The model is damaged." in user.sees


async def test_from_a_file_to_a_submission(opened, start, tmp_path):
    async with start(review := opened()) as user:
        await user.press("2", "a", "v", "enter")
        await user.answer("fem")
        assert cells_of(review, "Sex")["W"] == ("female", "matched", "person")
        await user.press("enter")
        assert "110 → 49.9" in user.sees
        await user.answer("lb")
        assert link_of(review, "Weight").values.unit == "lb"
        await user.press("a")
        assert "No value is left to review" in user.sees
        await user.press("left", "down")
        assert "2021-03-14  → 731" in user.sees
        await user.press("e", "s")
        assert "not valid yet" in user.sees
        await user.settle_errors()
        assert "Valid and complete" in user.sees
        await user.press("s")
        await user.answer("TEST")
        await user.press("enter")
        assert "Wrote cohort-gdc" in user.sees
        (tmp_path / "cohort-harmonized.csv").write_text("mine")
        await user.press("w", "down", "enter", "enter")
        assert "cohort-harmonized.csv exists" in user.sees
        await user.press("escape")
    assert (tmp_path / "cohort-harmonized.csv").read_text() == "mine"
    assert "CANARY-000\tTEST" in (tmp_path / "cohort-gdc" / "case.tsv").read_text()


async def test_a_finding_leads_to_its_cause_and_the_run_reopens_there(opened, start):
    async with start(opened(), (130, 50)) as user:
        await user.press("e")
        await user.click("Weight")
        await user.press("enter")
        assert "Weight → weight" in user.sees
    async with start(opened()) as user:
        assert "[v Values]" in user.sees and "Weight → weight" in user.sees


async def test_one_key_hides_every_cell(opened, start):
    cells = ["Zebra", "Zebra", "Zulu"]
    async with start(opened({"Sex": cells, "Weight": [str(7000 + n) for n in range(12)]})) as user:
        await user.press("v", "n")
        assert "Zebra" in user.sees
        await user.press("x")
        for key in (
            "enter",
            "left",
            "end",
            "e",
            "down",
            "c",
            "down",
            "h",
            "escape",
            "b",
            "c",
            "A",
            "escape",
            "H",
            "d",
            "escape",
            "o",
        ):
            assert not any(cell in user.sees for cell in ("Zebra", "Zulu", "700", "701"))
            await user.press(key)
        assert "•••••" in user.sees and "Zebra" not in user.sees
        await user.press("x")
        assert "Zebra" in user.sees


async def test_text_is_shown_as_typed(opened, start):
    long = "Very " * 40 + "long end"
    table = {
        "Stage [/uL]": ["[kg]", "\x1b[31mred", "肺腺癌"],
        "Status [b]体重\x07": ["[@click=app.quit]x"],
        long: ["a"],
    }
    async with start(opened(table), (130, 36)) as user:
        for text in ("Stage [/uL]", "[kg]", r"\x1b[31mred", "肺腺癌", r"Status [b]体重\x07"):
            assert text in user.sees
        for key in ("slash", "escape", "a", "a", "h", "escape", "v", "enter", "escape", "e", "enter"):
            await user.press(key)
            assert "\x1b" not in user.sees and "\x07" not in user.sees
        await user.press("escape", "c", "end")
        assert "long end" in user.sees


async def test_the_palette_has_the_screens_keys_and_no_screenshot(opened, start, tmp_path):
    async with start(review := opened()) as user:
        commands = {command.title: command for command in user.app.get_system_commands(user.app.screen)}
        assert not any("creenshot" in title for title in commands)
        await commands["No match (n)"].callback()
        commands["Light or dark"].callback()
        await user.wait()
    assert match_of(review, "Stage").status == "no_match"
    async with start(opened(COHORT)) as user:
        assert user.app.theme == "textual-light"


async def test_an_odd_path_is_written_or_refused_and_the_review_goes_on(opened, start, tmp_path):
    async with start(opened()) as user:
        await user.press("e")
        for name in ("~matches.csv", "n" * 300):
            await user.press("w")
            await user.answer("Column matches")
            await user.answer(name)
        assert "Cannot use" in user.sees and (tmp_path / "~matches.csv").exists()
