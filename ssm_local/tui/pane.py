"""One tab of the review screen."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from textual.widget import Widget

from ssm_local.api.reviewing import Review, Snapshot
from ssm_local.core.progress import Progress
from ssm_local.decisions.decision import Decision
from ssm_local.review.question import Choice, Question
from ssm_local.store.runs import Place
from ssm_local.tables.table import ColumnKey
from ssm_local.tui.frame import Frame, Opening


class Host(Frame):
    """What a tab asks of the review screen."""

    review: Review
    pane: Pane
    open_values: Counter[ColumnKey]  # How many of each settled column's are in review, when last counted.

    @property
    def is_prepared(self) -> bool:
        raise NotImplementedError

    async def prepared(self) -> bool:
        raise NotImplementedError

    def decide(self, decisions: Iterable[Decision]) -> bool:
        raise NotImplementedError

    def follow(self, chosen: Choice, then: Callable[[], object] | None = None) -> Opening | None:
        raise NotImplementedError

    def bring_up_to_date(self) -> None:
        raise NotImplementedError

    def take_revisions(self) -> None:
        raise NotImplementedError

    def moved(self) -> None:
        raise NotImplementedError

    def inquire(self, question: Question, then: Callable[[], object] | None = None) -> Opening:
        """Ask, and act on the answer. `then` is called once a decision is made."""
        return self.ask(question, lambda chosen: self.follow(chosen, then))


class Pane(Widget):
    ABOUT = ""  # Opens the help.
    IS_SLOW = True  # Whether it needs `prepare`.

    def __init__(self, host: Host) -> None:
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
