import re
from dataclasses import replace

import pytest

from ssm_local.api import language_models, resources
from ssm_local.api.language_models import ListedModel
from tests.review.fakes import PATHOLOGIC, column


@pytest.fixture(autouse=True)
def own_wording(gdc, monkeypatch):
    """The dictionary's text is not ours to commit, so the snapshots show other descriptions."""

    def reworded(variable):
        unit = variable.unit
        values = tuple(value._replace(definition="") for value in variable.values)
        return replace(variable, description=f"What it is{f', in {unit}' if unit else ''}.", values=values)

    standard = replace(gdc, variables=tuple(map(reworded, gdc.variables)))
    monkeypatch.setattr(resources, "load_standard", lambda: standard)


@pytest.mark.parametrize("size", [(80, 24), (130, 36)], ids=["small", "large"])
async def test_the_review_screens(opened, start, snapshot, size):
    async with start(opened(), size) as user:
        snapshot(f"columns-{size[0]}", user.sees)
        await user.press("a", "2", "v")
        snapshot(f"values-{size[0]}", user.sees)
        await user.press("e")
        snapshot(f"export-{size[0]}", user.sees)


async def test_the_dialogs_and_the_history(opened, start, snapshot):
    async with start(opened()) as user:
        await user.press("question_mark")
        snapshot("help", user.sees)
        await user.press("escape", "a", "n", "u", "h")
        snapshot("history", user.sees)
        await user.press("escape", "v", "enter")
        snapshot("picker", user.sees)


async def test_the_home_screens(opened, start, snapshot, monkeypatch):
    opened().decide([column("Stage", PATHOLOGIC)])
    models = [ListedModel("default", True, 100, 0.7, 0.6, 0.75, None)]
    monkeypatch.setattr(language_models, "list_models", lambda: models)
    async with start() as user:
        snapshot("home", re.sub(r"╰─* \S*cohort.csv ─╯", "(the run's path)", user.sees))
        await user.press("d")
        snapshot("remembered", user.sees)
        await user.press("escape", "m")
        snapshot("models", user.sees)
        await user.press("escape", "o")
        snapshot("open", re.sub(r"(?m)^ /.*", "(the folder's path)", user.sees))
