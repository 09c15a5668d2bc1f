"""One tab of the review screen."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from textual.widget import Widget

from ssm_local.core.progress import Progress
from ssm_local.store.runs import Place

if TYPE_CHECKING:
    from ssm_local.api.exporting import Snapshot
    from ssm_local.tui.reviewing import ReviewScreen


class Pane(Widget):
    ABOUT = ""  # Opens the help.
    IS_SLOW = True  # Whether it needs `prepare`.

    def __init__(self, host: ReviewScreen) -> None:
        super().__init__()
        self.host, self.review = host, host.review
        self.version = -1  # Of the review, when the pane was last prepared.

    @property
    def place(self) -> Place:
        raise NotImplementedError

    def enter(self, place: Place | None) -> None:
        """Take the focus, and go to the place if one is given."""
        raise NotImplementedError

    def leave(self) -> None:
        """Another tab is about to be shown."""

    def prepare(self, snapshot: Snapshot, progress: Progress) -> Any:
        """Work out what to show. It runs on another thread."""

    def show(self, prepared: Any) -> None:
        """Show what `prepare` gave or, if the pane is not slow, the review as it stands."""
        raise NotImplementedError
