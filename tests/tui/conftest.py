import asyncio
import inspect
import os
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from ssm_local.tui.app import SsmApp
from ssm_local.tui.home import HomeScreen
from ssm_local.tui.reviewing import ReviewScreen
from ssm_local.tui.settings import Settings
from tests.review.fakes import db, fakes, opened, write  # noqa: F401

SNAPSHOTS = Path(__file__).parent / "snapshots"


def pytest_pyfunc_call(pyfuncitem):
    if inspect.iscoroutinefunction(test := pyfuncitem.obj):
        asyncio.run(test(**{name: pyfuncitem.funcargs[name] for name in inspect.signature(test).parameters}))
        return True


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def sees(self):
        return "\n".join(strip.text.rstrip() for strip in self.app.screen._compositor.render_strips()) + "\n"

    async def wait(self):
        """Until no work is left, since one piece of work may start another."""
        quiet = 0
        while quiet < 2:
            await self.pilot.pause(0.005)
            quiet = 0 if any(not worker.is_finished for worker in self.app.workers) else quiet + 1

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self.wait()

    async def answer(self, text):
        """Put the text in the dialog's field, and choose."""
        self.app.screen.query_one("Input").value = str(text)
        await self.press("enter")

    async def settle_errors(self):
        """Take the first fix of each."""
        for _ in range(10):
            if "not valid yet" in self.sees or self.app.screen.is_modal:
                await self.press("enter")

    async def click(self, text, times=1):
        y, line = next((y, line) for y, line in enumerate(self.sees.splitlines()) if text in line)
        await self.pilot.click(offset=(line.index(text), y), times=times)
        await self.wait()


@pytest.fixture
def start(db, tmp_path, monkeypatch):  # noqa: F811
    """Starts the UI at a review or, with none, at home."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("ssm_local.api.preferences.data_folder", lambda: tmp_path)
    for module in ("home", "list_screens"):
        monkeypatch.setattr(f"ssm_local.tui.{module}.local_time", lambda stamp: "2030-01-01 12:00")

    @asynccontextmanager
    async def started(review=None, size=(80, 24), llm="off", wait=True):
        settings = Settings(db, llm)
        app = SsmApp(lambda: ReviewScreen(review, settings) if review else HomeScreen(settings))
        async with app.run_test(size=size) as pilot:
            user = User(pilot)
            await (user.wait() if wait else pilot.pause())
            yield user

    return started


@pytest.fixture
def by_words_alone(monkeypatch):
    monkeypatch.setattr("ssm_local.api.search._by_meaning", lambda *_: [])


@pytest.fixture
def snapshot():
    """Compares a screen with its file. `UPDATE_SNAPSHOTS=1` writes the file."""

    def compare(name, text):
        path = SNAPSHOTS / f"{name}.txt"
        if os.environ.get("UPDATE_SNAPSHOTS"):
            path.write_text(text, encoding="utf-8")
        assert text == path.read_text(encoding="utf-8")

    return compare
