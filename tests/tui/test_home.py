import threading

from ssm_local.api import language_models, memory, resources
from ssm_local.api.language_models import ListedModel
from ssm_local.core.errors import NotSetUpError
from ssm_local.upkeep import doctor as diagnosing
from tests.review.fakes import COHORT, PATHOLOGIC, column, match_of


async def test_a_file_is_picked_and_its_reading_corrected(fakes, start, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "odd.csv").write_text("Old,Names\nSex,Stage\nMale,Stage I\nFemale,Stage II\n")
    async with start() as user:
        await user.press("o", "enter")
        assert "header row 1" in user.sees
        await user.press("r")
        await user.answer("2")
        assert "header row 2" in user.sees
        await user.press("enter")
        assert [match.key.header for match in user.app.screen.review.columns.matches] == ["Sex", "Stage"]


async def test_a_file_that_cannot_be_read_says_why(fakes, start, tmp_path):
    (tmp_path / "empty.csv").touch()
    async with start() as user:
        await user.press("o", "enter")
        assert "empty.csv is empty" in user.sees


async def test_a_run_is_resumed_from_its_progress(opened, start):
    async with start(opened()) as user:
        await user.press("2", "H")
        assert "1 to review" in user.sees
        await user.press("tab", "enter")
        assert user.app.screen.columns.match.key.header == "Status"


async def test_a_changed_file_may_be_another_cohort(opened, write, start):
    opened().decide([column("Stage", PATHOLOGIC)])
    write(COHORT | {"Scanner": ["Gamma"]})
    async with start() as user:
        await user.press("tab", "enter")
        assert "cohort.csv has changed" in user.sees
        await user.press("down", "enter")
        review = user.app.screen.review
        assert (review.id, match_of(review, "Stage").decided_by) == (2, "remembered")
        assert "1 column remembered" in user.sees


async def test_a_file_that_has_gone_is_looked_for(opened, start, tmp_path):
    opened().decide([column("Stage", PATHOLOGIC)])
    (tmp_path / "cohort.csv").rename(tmp_path / "moved.csv")
    async with start() as user:
        await user.press("tab", "enter")
        assert "cohort.csv is gone" in user.sees
        await user.press("enter", "enter")
        assert match_of(user.app.screen.review, "Stage").decided_by == "person"


async def test_a_decision_is_forgotten(opened, start, db):
    opened().decide([column("Stage", PATHOLOGIC), column("Scanner", None)])
    async with start() as user:
        await user.press("d", "f")
        assert [found.column.header for found in memory.remembered(db)] == ["Stage"]
        await user.press("F", "enter")
    assert memory.remembered(db) == []


async def test_set_up_shows_its_progress_and_can_be_cancelled(fakes, start, monkeypatch):
    reported, ended = threading.Event(), threading.Event()

    def endless(progress):
        try:
            while True:
                progress("Downloading", 1, 4)
                reported.set()
                threading.Event().wait(0.01)
        finally:
            ended.set()

    def absent():
        raise NotSetUpError("Not set up.")

    monkeypatch.setattr(resources, "setup", endless)
    monkeypatch.setattr(resources, "load_index", absent)
    async with start() as user:
        assert "not set up yet" in user.sees
        await user.pilot.press("s", "enter")
        reported.wait(30)
        await user.pilot.pause()
        assert "Downloading" in user.sees and "25%" in user.sees
        await user.press("escape")
        assert "Downloading" not in user.sees
    assert ended.wait(30)


async def test_models_are_chosen_and_a_bad_one_is_refused(fakes, start, monkeypatch):
    models, used = [ListedModel(name, False, 10, 0.7, 0.6, 0.8, None) for name in ("default", "mine")], []
    monkeypatch.setattr(language_models, "list_models", lambda: models)
    monkeypatch.setattr(language_models, "use_model", used.append)
    async with start() as user:
        await user.press("m", "down", "enter", "a")
        await user.answer("missing.gguf")
        assert "There is no file missing.gguf" in user.sees
    assert used == ["mine"]


async def test_a_run_is_erased_only_once_that_is_confirmed(opened, start, db):
    opened().decide([column("Stage", PATHOLOGIC)])
    async with start() as user:
        await user.press("p", "down", "enter")
        assert "This erases 1 run" in user.sees
        await user.press("enter")
        assert "cohort.csv" in user.sees
        await user.press("p", "down", "enter", "down", "enter")
        assert "No run yet" in user.sees
        assert b"cohort.csv" not in db.read_bytes()


async def test_the_installation_is_checked(opened, start, monkeypatch):
    for name in ("_program", "_libraries", "_models", "_downloads"):
        monkeypatch.setattr(diagnosing, name, str)
    monkeypatch.setattr(diagnosing, "_self_test", lambda is_safe: 1 / 0)
    opened()
    async with start(size=(120, 40)) as user:
        await user.press("p", "enter")
        assert all(text in user.sees for text in ("A check failed", "✗ self-test", "runs.db"))
