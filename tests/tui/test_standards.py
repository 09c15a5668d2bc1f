import threading

from ssm_local.api import standards, training
from tests.api.test_standards import cohort, dictionary, home  # noqa: F401


async def test_a_standard_is_added_and_a_table_is_harmonized_to_it(start, dictionary, cohort, tmp_path):  # noqa: F811
    async with start(size=(100, 24)) as user:
        await user.press("t", "a")
        await user.answer(dictionary())
        assert "● in use study" in user.sees
        await user.press("enter")
        assert "with 4 variables" in user.sees
        await user.press("o", "slash")
        await user.answer(cohort)
        await user.press("enter")
        assert "table.csv → study" in user.sees
        await user.press("e", "s")
        assert "has no submission" in user.sees and "Project" not in user.sees
        assert "Submission" not in user.sees
        await user.press("w", "enter", "enter")
        assert "CANARY-000" in (tmp_path / "table-harmonized.csv").read_text()
        await user.press("H", "t", "down", "d", "enter", "escape")
        assert "Standard: GDC" in user.sees
    assert len(standards.list_standards()) == 2


async def test_training_shows_its_progress_and_can_be_cancelled(start, monkeypatch):
    reported, ended = threading.Event(), threading.Event()

    def endless(standard, *, db, progress):
        try:
            while True:
                progress(f"Fine-tuning for {standard}", 1, 4)
                reported.set()
                threading.Event().wait(0.01)
        finally:
            ended.set()

    monkeypatch.setattr(training, "train", endless)
    async with start() as user:
        await user.press("t", "t")
        await user.pilot.press("enter")
        reported.wait(30)
        await user.pilot.pause()
        assert "Fine-tuning for gdc" in user.sees and "25%" in user.sees
        await user.press("escape")
        assert "Fine-tuning" not in user.sees
    assert ended.wait(30)


async def test_a_dictionary_that_is_partly_understood_is_asked_about(start, tmp_path):
    path = tmp_path / "partly.csv"
    path.write_text("Variable,Description,Jednostka\nsex,At birth,\nmass,Of the body,kg\n")
    async with start() as user:
        await user.press("t", "a")
        await user.answer(path)
        assert "only partly understood" in user.sees and "Jednostka (unit?)" in user.sees
        await user.press("enter", "enter", "enter")
        assert "What does Jednostka hold?" in user.sees
        await user.answer("unit")
        assert "● in use partly" in user.sees
    assert standards.named("partly").standard.variable("mass").unit == "kg"
