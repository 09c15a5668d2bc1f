"""What every screen has: a heading, a line for messages, a footer that teaches the keys, and help."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult, SystemCommand
from textual.await_complete import AwaitComplete
from textual.binding import ActiveBinding, BindingType
from textual.screen import Screen
from textual.widget import AwaitMount

from ssm_local.core.errors import NotSetUpError, SsmError, refused_paths
from ssm_local.core.progress import Progress
from ssm_local.review.question import Choice, Question
from ssm_local.tui.background import Result
from ssm_local.tui.text import Line, Span, flowed, width_of, wrapped
from ssm_local.tui.widgets import Bar, Page, RowList, key

Opening = AwaitMount | AwaitComplete

_MOVING = (
    ("↑ ↓", "Move; also k and j, pgup and pgdn, home and end"),
    ("← → tab", "Go to another list, or to a text to scroll it; also shift+tab"),
    ("esc", "Close what is open; a text also closes with enter, q, ? and f1"),
    ("^c ^q", "Quit, from a dialog too"),
    ("mouse", "Click a row or a key in the footer; a double click is enter"),
)
_SIGNS = "? review   ✓ matched   – no match   ● decided   ↺ remembered   ✎ has a note"


class Frame(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("tab", "app.focus_next"),
        key("shift+tab", "app.focus_previous"),
        key("x", "hide_cells", "Hide cells", "Hide or show every cell, for screen sharing"),
        key("question_mark,f1", "help", "Help", "List the keys"),
        key("ctrl+p", "app.command_palette", "Commands", "Search every command, and change the theme"),
        key("q", "app.quit", "Quit", "Quit: everything is saved already"),
    ]
    HEADING = ""
    ABOUT = ""  # Opens the help.

    def __init__(self) -> None:
        super().__init__()
        self._message: Line = ()
        self.heading = Bar(lambda width: [self.heading_line(width)], "heading")
        self.message = Bar(lambda width: [self._message_line(width)], "message")
        self.footer = Bar(self._key_lines, "keys")

    def compose(self) -> ComposeResult:
        yield self.heading
        yield from self.compose_body()
        yield self.message
        yield self.footer

    def compose_body(self) -> ComposeResult:
        raise NotImplementedError

    def heading_line(self, width: int) -> Line:
        return self.spread([Span(" ssm-local ", "accent bold"), Span(f" {self.HEADING}", "bold")], [], width)

    def spread(self, left: Line, right: Line, width: int) -> Line:
        """The last span on the left gives way."""
        if self.app.has_class("-hiding"):
            right = [Span(" cells hidden ", "warn bold", key="x"), *right]
        room = width - sum(width_of(span.text) for span in (*left[:-1], *right))
        return [*left[:-1], left[-1]._replace(width=max(room, 0)), *right]

    def say(self, text: str, tone: str = "") -> None:
        self._message = [Span(text, tone)]
        self.message.update()

    def complain(self, error: SsmError) -> None:
        from ssm_local.tui.dialogs import Reader

        if isinstance(error, NotSetUpError):
            self.offer_setup()
        else:
            self.app.push_screen(Reader("That did not work", lambda width: wrapped(str(error), width)))

    def ask(self, question: Question, answered: Callable[[Choice], object]) -> Opening:
        from ssm_local.tui.dialogs import Picker

        def act(chosen: Choice) -> None:
            try:
                with refused_paths():
                    answered(chosen)
            except SsmError as error:
                self.complain(error)

        if question.shows_cells and self.app.has_class("-hiding"):
            self.say("That would show cells. Press x to show them first.", "warn")
            return AwaitComplete()
        return self.app.push_screen(Picker(question, act))

    def confirm(self, title: str, yes: Choice, then: Callable[[], object], hint: str = "") -> Opening:
        question = Question(title, [yes, Choice("Cancel")], hint=hint)
        return self.ask(question, lambda chosen: chosen is yes and then())

    def prompt(self, title: str, typed: Callable[[str], object], text: str = "", hint: str = "") -> Opening:
        return self.ask(
            Question(title, typed=Choice, text=text, hint=hint), lambda chosen: typed(chosen.label)
        )

    def run_task(
        self,
        title: str,
        work: Callable[[Progress], Result],
        done: Callable[[Result], object],
        failed: Callable[[SsmError], object] | None = None,
    ) -> Opening:
        from ssm_local.tui.dialogs import Task

        def ask_or_fail(error: SsmError) -> None:
            from ssm_local.api.dictionaries import DictionaryEncodingError, PartlyReadError
            from ssm_local.tui.dictionaries import confirm_encoding, settle

            if isinstance(error, PartlyReadError):
                settle(self, error, lambda: self.run_task(title, work, done, failed))
            elif isinstance(error, DictionaryEncodingError):
                confirm_encoding(self, error, lambda: self.run_task(title, work, done, failed))
            else:
                (failed or self.complain)(error)

        return self.app.push_screen(Task(title, work, done, ask_or_fail))

    def offer_setup(self) -> Opening:
        from ssm_local.api import resources

        return self.confirm(
            "Set up the models?",
            Choice("Download and build what is missing or damaged"),
            lambda: self.run_task(
                "Setting up", lambda step: resources.setup(progress=step), lambda _: self.after_setup()
            ),
            "This uses the network. It sends no data, and is safe to cancel.",
        )

    def after_setup(self) -> None:
        self.say("Ready. Matching needs no network.", "good")

    def action_hide_cells(self) -> None:
        self.app.toggle_class("-hiding")
        for screen in self.app.screen_stack:
            if isinstance(screen, Frame):  # Its last message may quote a cell.
                screen.say("Cells are hidden. x shows them again." if self.app.has_class("-hiding") else "")
            for widget in screen.walk_children():
                if isinstance(widget, Page | Bar):
                    widget.update()
                elif isinstance(widget, RowList):
                    widget.refresh()

    async def action_help(self) -> None:
        from ssm_local.tui.dialogs import Reader

        keys = [*((self._names_of(found), found.binding.tooltip) for found in self._keys()), *_MOVING]
        await self.app.push_screen(Reader("Help", partial(_help_lines, self.help_text(), keys), long=True))

    def help_text(self) -> str:
        return self.ABOUT

    def commands(self) -> Iterable[SystemCommand]:
        """For the command palette: whatever has a key."""
        for found in self._keys():
            if found.binding.key != "ctrl+p" and not found.binding.key.isdigit():
                run = partial(self.app.run_action, found.binding.action, found.node)
                title = f"{found.binding.description} ({self._name_of(found)})"
                yield SystemCommand(title, found.binding.tooltip, run)

    def on_screen_resume(self) -> None:
        self.heading.update()
        self.footer.update()

    def _keys(self) -> Iterator[ActiveBinding]:
        """The screen's own first, and each action once."""
        common = [binding.action for binding in Frame.BINDINGS if not isinstance(binding, tuple)]
        actions: dict[str, ActiveBinding] = {}
        for found in self.active_bindings.values():
            if found.binding.tooltip and found.node is not self.app and self.offers(found.binding.action):
                actions.setdefault(found.binding.action, found)
        yield from sorted(actions.values(), key=lambda found: found.binding.action in common)

    def offers(self, action: str) -> bool:
        """Whether the action means anything here. The key of one that does not only says so."""
        return True

    def _names_of(self, found: ActiveBinding) -> str:
        same = (each for each in self.active_bindings.values() if each.binding.action == found.binding.action)
        return " ".join(map(self._name_of, same))

    def _name_of(self, found: ActiveBinding) -> str:
        return {"enter": "enter", "1": "1-9"}.get(found.binding.key) or self.app.get_key_display(
            found.binding
        )

    def _key_lines(self, width: int) -> list[Line]:
        pieces = [
            [
                Span(f" {self._name_of(found)} ", "accent bold", key=found.binding.key),
                Span(f"{found.binding.description} ", key=found.binding.key),
            ]
            for found in self._keys()
            if found.binding.show
        ]
        while len(lines := flowed(pieces, width)) > 2 and len(pieces) > 3:
            del pieces[-4]  # Help, the commands and quit always stay.
        return lines

    def _message_line(self, width: int) -> Line:
        return [Span(" "), *(span._replace(width=width - 2) for span in self._message)]


def _help_lines(about: str, keys: list[tuple[str, str]], width: int) -> list[Line]:
    lines = [*wrapped(about, width), []]
    for name, text in keys:
        for number, line in enumerate(wrapped(text, width - 10)):
            lines.append([Span("" if number else name, "accent bold", 10), *line])
    return [*lines, [], *wrapped(_SIGNS, width, "dim")]
