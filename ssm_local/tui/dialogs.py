"""What opens over a screen: a question, a text to read, or work in progress."""

from collections.abc import Callable, Sequence
from typing import ClassVar, Generic

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input

from ssm_local.core.errors import SsmError
from ssm_local.core.progress import Progress
from ssm_local.core.text import printable
from ssm_local.review.question import Choice, Question
from ssm_local.review.search import WordSearch
from ssm_local.tui.background import Result, in_background
from ssm_local.tui.text import Line, Span, bar, width_of, wrapped
from ssm_local.tui.widgets import Bar, Page, RowList, key, set_title

_ABOUT_LINES = 3
_FITTING = 12  # Choices that fit the smallest screen.
_DIGITS = "123456789"
_FEW = 6  # With so few choices, the search field stays out of sight until a letter is typed.


class Dialog(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [key("escape", "close")]

    def frame(self, title: str, keys: str, classes: str = "") -> Vertical:
        box = Vertical(id="dialog", classes=classes)
        set_title(box, title, keys)
        return box

    def action_close(self) -> None:
        if self.is_active:
            self.dismiss()


class Picker(Dialog):
    """Asks a question. Typing searches the choices or, where the question allows, is the answer."""

    # These wait their turn behind the letters typed before them.
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)"),
        Binding("down", "move(1)"),
        Binding("pageup", "move(-10)"),
        Binding("pagedown", "move(10)"),
    ]
    AUTO_FOCUS = None

    def __init__(self, question: Question, answered: Callable[[Choice], object]) -> None:
        super().__init__()
        self._question, self._answered = question, answered
        self._words: WordSearch | None = None
        self._query: str | None = None
        self._refusal = ""
        self._label_width = 0
        self._digits: dict[Choice, str] = {}
        self._searches = bool(question.search or question.typed or len(question.choices) > _FEW)
        self._rows: RowList[Choice] = RowList(
            self._row, "choices", lambda: self._about.update(), "Nothing is found."
        )
        self._rows.can_focus = False
        self._about = Bar(self._about_lines, "about")

    def compose(self) -> ComposeResult:
        question = self._question
        long = question.search or len(question.choices) > _FITTING
        with self.frame(question.title, "↑↓ move · enter choose · esc close", "long" if long else ""):
            placeholder = "Type the answer" if question.typed else "Type to search"
            field = Input(printable(question.text), placeholder, select_on_focus=False, compact=True)
            field.password = question.secret
            field.cursor_blink = False
            field.set_class(not self._searches, "unseen")
            yield field
            if not long:
                self._rows.styles.height = len(question.choices) + bool(question.typed and question.choices)
            yield self._rows
            yield self._about

    def on_mount(self) -> None:
        self.set_focus(self.query_one(Input))
        self._search(self._question.text)

    def on_input_changed(self, event: Input.Changed) -> None:
        numbered = {digit: chosen for chosen, digit in self._digits.items()}
        if event.value in numbered:
            self._choose(numbered[event.value])
        else:
            self._search(event.input.value)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self._search(event.value)
        self._choose(self._rows.current)

    def _choose(self, chosen: Choice | None) -> None:
        if chosen and self.is_active:
            self.dismiss()
            self._answered(chosen)

    def action_move(self, rows: int) -> None:
        self._search(self.query_one(Input).value)
        self._rows.action_move(rows)

    def _search(self, query: str) -> None:
        question = self._question
        if query == self._query:
            return
        self.query_one(Input).set_class(not (self._searches or query), "unseen")
        self._query, self._refusal = query, ""
        found: Sequence[Choice] = question.choices
        if question.search:
            found = question.search(query)
        elif query.strip() and found:
            self._words = self._words or WordSearch((choice.label, choice.detail) for choice in found)
            found = [question.choices[place] for place in self._words(query)]
        if question.typed and (query.strip() or not question.choices):
            try:
                found = [question.typed(query if question.secret else query.strip()), *found]
            except SsmError as error:
                self._refusal = str(error) if query else ""
        self._label_width = max((width_of(choice.label) for choice in found[:200]), default=0)
        self._digits = dict(zip(found, _DIGITS, strict=False)) if question.numbered and not query else {}
        self._rows.show(found)
        self._about.update()

    def _row(self, choice: Choice, width: int) -> Line:
        if not self._digits:
            return self._unnumbered_row(choice, width)
        return [Span(self._digits.get(choice, ""), "accent", 2), *self._unnumbered_row(choice, width - 2)]

    def _unnumbered_row(self, choice: Choice, width: int) -> Line:
        if not choice.detail:
            return [Span(choice.label, width=width)]
        room = min(self._label_width, width * 3 // 4)
        return [
            Span(choice.label, width=room),
            Span("  "),
            Span(" ".join(choice.detail.split()), "dim", width - room - 2),
        ]

    def _about_lines(self, width: int) -> list[Line]:
        chosen = self._rows.current
        if self._refusal:
            return wrapped(self._refusal, width, "bad")[:_ABOUT_LINES]
        if chosen and chosen.detail and self._question.previews:
            return wrapped(chosen.detail, width, "accent", is_cell=True)[:_ABOUT_LINES]
        texts = [self._question.hint]
        if chosen and max(self._label_width, width_of(chosen.label)) + width_of(chosen.detail) > width - 4:
            cut = width_of(chosen.label) > width * 3 // 4 - 2
            texts = [chosen.label if cut else "", " ".join(chosen.detail.split()) or self._question.hint]
        return [line for text in texts for line in wrapped(text, width, "dim")][:_ABOUT_LINES]


class Reader(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [key("enter,q,question_mark,f1", "close")]

    def __init__(self, title: str, lines: Callable[[int], Sequence[Line]], *, long: bool = False) -> None:
        super().__init__()
        self._title, self._lines, self._long = title, lines, long

    def compose(self) -> ComposeResult:
        with self.frame(
            self._title, "↑↓ scroll · esc close" if self._long else "esc close", "long" * self._long
        ):
            yield Page(self._lines, "text") if self._long else Bar(self._lines, "text")


class Task(Dialog, Generic[Result]):
    """Shows work going on. To close it cancels the work."""

    def __init__(
        self,
        title: str,
        work: Callable[[Progress], Result],
        done: Callable[[Result], object],
        failed: Callable[[SsmError], object],
    ) -> None:
        super().__init__()
        self._title, self._work, self._done, self._failed = title, work, done, failed
        self._step = "Starting", 0, 0
        self._bar = Bar(self._lines, "text")

    def compose(self) -> ComposeResult:
        with self.frame(self._title, "esc cancel"):
            yield self._bar

    def on_mount(self) -> None:
        in_background(
            self, self._work, self._then(self._done), self._then(self._failed), self._report, writes=True
        )

    def _then(self, action: Callable[..., object]) -> Callable[[object], None]:
        def close_and_act(outcome: object) -> None:
            if self.is_active:
                self.dismiss()
                action(outcome)

        return close_and_act

    def _report(self, step: str, done: int, total: int) -> None:
        self._step = step, done, total
        self._bar.update()

    def _lines(self, width: int) -> list[Line]:
        step, done, total = self._step
        share = min(done / total, 1) if total else 0
        figure = f"{share:.0%}" if total else f"{done:,}" if done else ""
        room = width - 12
        return [
            [Span(f"{step}…", width=width)],
            [Span(bar(share, room), "accent resting"), Span(figure.rjust(12))],
        ]
