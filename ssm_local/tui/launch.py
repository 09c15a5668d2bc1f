"""The two ways in: at the home screen, or at a table."""

from typing import TYPE_CHECKING

from ssm_local.core.errors import SsmError
from ssm_local.tui.app import run_app
from ssm_local.tui.reviewing import ReviewScreen
from ssm_local.tui.settings import Settings as Settings

if TYPE_CHECKING:
    from ssm_local.api.reviewing import Review


def show_home(settings: Settings, trouble: SsmError | None = None) -> None:
    """`trouble` is what kept a table from opening, if a person can settle it."""
    from ssm_local.tui.home import HomeScreen

    run_app(lambda: HomeScreen(settings, trouble))


def show_review(review: "Review", settings: Settings) -> None:
    run_app(lambda: ReviewScreen(review, settings))
