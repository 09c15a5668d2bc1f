"""The questions about a dictionary that is only partly understood, or whose encoding is a guess."""

from collections.abc import Callable
from typing import Any, Protocol

from ssm_local.api.dictionaries import DictionaryEncodingError, PartlyReadError, read_dictionary
from ssm_local.core.progress import Progress
from ssm_local.review.question import Choice, Question
from ssm_local.tables.questions import GuessedEncodingError
from ssm_local.tui.dialogs import Reader
from ssm_local.tui.text import Line, wrapped

ENCODINGS = ("utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "latin-1", "shift_jis", "gb18030", "cp949")


class _Screen(Protocol):
    @property
    def app(self) -> Any: ...

    def ask(self, question: Question, answered: Callable[[Choice], object]) -> object: ...

    def run_task(
        self, title: str, work: Callable[[Progress], Any], done: Callable[[Any], object]
    ) -> object: ...


class _LeftOut(Reader):
    def __init__(self, error: PartlyReadError, then: Callable[[], object]) -> None:
        def lines(width: int) -> list[Line]:
            return [line for text in error.left_out for line in wrapped(text, width)]

        super().__init__(f"{error.path.name} is only partly understood", lines, long=len(error.left_out) > 3)
        self._then = then

    def action_close(self) -> None:
        if self.is_active:
            self.dismiss()
            self._then()


def encoding_question(screen: _Screen, error: GuessedEncodingError) -> Question:
    sample = "" if screen.app.has_class("-hiding") else f" It gives: {error.sample}"
    encodings = [*map(Choice, dict.fromkeys((error.guess, *ENCODINGS)))]
    hint = f"{error.cause.capitalize()}.{sample}"
    return Question(f"Which encoding has {error.path.name}?", encodings, Choice, hint=hint)


def confirm_encoding(
    screen: _Screen, error: DictionaryEncodingError, try_again: Callable[[], object]
) -> None:
    def answer(chosen: Choice) -> None:
        screen.run_task(
            f"Reading {error.path.name}", lambda _: error.answer(chosen.label), lambda _: try_again()
        )

    screen.ask(encoding_question(screen, error), answer)


def settle(screen: _Screen, error: PartlyReadError, try_again: Callable[[], object]) -> None:
    """Show what was left out, and then ask what to do about it."""
    from ssm_local.standards.formats.sheet import ROLE_NAMES

    def answer(columns: dict[str, str]) -> None:
        screen.run_task(
            f"Reading {error.path.name}",
            lambda _: read_dictionary(error.path, error.options, columns, accept_partial=not columns),
            lambda _: try_again(),
        )

    def ask_role(column: Choice) -> None:
        question = Question(f"What does {column.label} hold?", [*map(Choice, ROLE_NAMES)])
        screen.ask(question, lambda role: answer({column.label: role.label}))

    def act(chosen: Choice) -> None:
        if chosen is accept:
            answer({})
        elif chosen is say:
            unread_first = sorted(error.columns.items(), key=lambda column: bool(column[1]))
            choices = [Choice(header, role or "not read") for header, role in unread_first]
            screen.ask(Question("Which column?", choices), ask_role)

    say, accept = Choice("Say which column is which"), Choice("Use it as it is", "without what was left out")
    choices = [*([say] if error.columns else []), Choice("Cancel"), accept]
    question = Question(f"Use {error.path.name}?", choices)
    screen.app.push_screen(_LeftOut(error, lambda: screen.ask(question, act)))
