import asyncio

from ssm_local.api import harmonize
from ssm_local.api.opening import open_review
from ssm_local.tui.app import SsmApp
from ssm_local.tui.reviewing import ReviewScreen
from ssm_local.tui.settings import Settings
from tests.tui.conftest import User


def files_in(folder):
    return {file.name: file.read_bytes() for file in folder.glob("*.tsv")}


def test_the_keys_of_the_walkthrough_make_a_submission(installed, example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    db = tmp_path / "runs.db"
    review = open_review(example, db=db)

    async def walk():
        async with SsmApp(lambda: ReviewScreen(review, Settings(db, "auto"))).run_test(
            size=(110, 34)
        ) as pilot:
            user = User(pilot)
            await user.wait()
            assert all(text in user.sees for text in ("? pN", "1 to review")), user.sees
            await user.press("a", "v")
            assert "▌? Index date" in user.sees
            await user.press("a", "e")
            assert "▌✗ site_of_resection" in user.sees
            await user.press("enter", "enter")
            assert "Valid and complete" in user.sees
            await user.press("s")
            await user.answer("DEMO")
            await user.press("enter", "w")
            await user.answer("Mapping file")
            await user.press("enter")

    asyncio.run(walk())
    assert harmonize(example, mappings=["cohort-mapping.yaml"], gdc="again", project="DEMO").is_complete
    assert files_in(tmp_path / "again") == files_in(tmp_path / "cohort-gdc") != {}
