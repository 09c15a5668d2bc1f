"""The terminal UI, driven without a terminal."""

import re
from contextlib import asynccontextmanager

from ssm_local.tui.app import SsmApp
from ssm_local.tui.home import HomeScreen
from ssm_local.tui.reviewing import ReviewScreen
from ssm_local.tui.settings import Settings
from tests.tui.conftest import User


@asynccontextmanager
async def _started(first):
    app = SsmApp(first)
    async with app.run_test(size=(200, 30)) as pilot:
        await (user := User(pilot)).wait()
        yield user
    assert app.failure is None


def at_review(review):
    return _started(lambda: ReviewScreen(review, Settings(review.db, "off")))


def at_home(db):
    return _started(lambda: HomeScreen(Settings(db, "off")))


def words(user):
    """What the dialog says, or else the screen, without frames and line breaks."""
    box = next(iter(user.app.screen.query("#dialog")), user.app.screen).region
    text = " ".join(line[box.x : box.right] for line in user.sees.splitlines()[box.y : box.bottom])
    return re.sub(r"[\s\u2500-\u259f]+", " ", text)
