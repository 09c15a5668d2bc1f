"""Lists decisions on many columns, a page at a time, so that none is made unseen."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from string import ascii_lowercase
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from ssm_local.core.status import Status
from ssm_local.decisions.decision import ColumnDecision
from ssm_local.review.batches import Listed
from ssm_local.tui.dialogs import Dialog
from ssm_local.tui.frame import Opening
from ssm_local.tui.text import Line, Span, mark, wrapped
from ssm_local.tui.widgets import Bar, key, set_title

_MARGIN = 4  # Of a column's lines, for its letter and its sign.
_DIGITS = "1234567890"  # For the runners-up.
_FRAME = 4  # Lines that the dialog takes for itself.


class Checklist(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "confirm"),
        *(key(letter, f"switch({row})") for row, letter in enumerate(ascii_lowercase)),
        *(key(letter.upper(), f"choose({row})") for row, letter in enumerate(ascii_lowercase)),
        *(key(digit, f"prefer({number})") for number, digit in enumerate(_DIGITS)),
    ]

    def __init__(
        self,
        title: str,
        hint: str,
        items: Sequence[Listed],
        lines: Callable[[Listed, ColumnDecision | None, str, int], Sequence[Line]],
        decide: Callable[[list[ColumnDecision]], bool],
        choose: Callable[[Listed, Callable[[ColumnDecision], None]], Opening],
    ) -> None:
        """`lines` shows an item, its answer and its runner-up's key. `decide` tells if it saved a page.

        `choose` asks for another answer to an item, and hands it on.
        """
        super().__init__()
        self._title, self._hint, self._lines_of, self._decide = title, hint, lines, decide
        self._choose = choose
        self._left, self._total = list(items), len(items)
        self._answers: dict[Listed, ColumnDecision | None] = {item: item.decision for item in items}
        self.page: list[Listed] = []  # What was last drawn.
        self._text = Bar(self._lines, "text")
        digits = " · 0-9 the other" * any(item.runner_up for item in items)
        self._keys = f"a-z switch{digits} · A-Z choose · enter decide · esc close"
        self._box = self.frame(title, self._keys, "wide")

    def compose(self) -> ComposeResult:
        with self._box:
            yield self._text

    @property
    def digits(self) -> dict[Listed, str]:
        return dict(zip((item for item in self.page if item.runner_up), _DIGITS, strict=False))

    def action_switch(self, row: int) -> None:
        """From the listed answer to the other, then to none, and back."""
        for item in self.page[row : row + 1]:
            following = dict(pairwise(dict.fromkeys((item.decision, item.other, None))))
            self._answer(item, following.get(self._answers[item], item.decision))

    def action_prefer(self, number: int) -> None:
        for item in list(self.digits)[number : number + 1]:
            self._answer(item, item.decision if self._answers[item] == item.runner_up else item.runner_up)

    async def action_choose(self, row: int) -> None:
        for item in self.page[row : row + 1]:
            await self._choose(item, partial(self._answer, item))

    def _answer(self, item: Listed, answer: ColumnDecision | None) -> None:
        self._answers[item] = answer
        self._text.update()

    def action_confirm(self) -> None:
        decisions = [answer for item in self.page if (answer := self._answers[item])]
        if not self.is_active or (decisions and not self._decide(decisions)):
            return
        del self._left[: len(self.page)]
        if self._left:
            self._text.update()
        else:
            self.dismiss()

    def _lines(self, width: int) -> list[Line]:
        hint, lines, self.page = wrapped(self._hint, width, "dim"), list[Line](), []
        room = self.app.size.height - _FRAME - len(hint)
        for letter, item in zip(ascii_lowercase, self._left, strict=False):
            answer, digit = self._answers[item], _DIGITS[len(self.digits) :][:1]
            first, *rest = self._lines_of(item, answer, digit, width - _MARGIN)
            if self.page and (len(lines) + len(rest) >= room or (item.runner_up and not digit)):
                break
            status = Status.REVIEW if not answer else Status.MATCHED if answer.target else Status.NO_MATCH
            start = Span(f"{letter} ", "accent bold"), mark(status), *first
            lines.append([span._replace(key=letter) for span in start])
            lines += ([Span(" " * _MARGIN), *line] for line in rest)
            self.page.append(item)
        done = self._total - len(self._left)
        where = f"{done + 1:,} to {done + len(self.page):,} of {self._total:,}"
        set_title(self._box, f"{self._title} {where}", self._keys)
        return [*hint, *lines]
