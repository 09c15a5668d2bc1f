"""The screens that are one list each: a run's history, what is remembered, and the language models."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from ssm_local.api import language_models, memory
from ssm_local.core.errors import SsmError
from ssm_local.decisions.describe import describe, describe_entry, local_time
from ssm_local.decisions.entry import Entry
from ssm_local.decisions.memory import Precedent
from ssm_local.review.question import Choice, Question
from ssm_local.tui.frame import Frame
from ssm_local.tui.text import Line, Span, counted, typed_path, width_of, wrapped
from ssm_local.tui.widgets import Bar, RowList, key, set_title

if TYPE_CHECKING:
    from ssm_local.api.reviewing import Review


class ListScreen(Frame):
    AUTO_FOCUS = "#rows"
    BINDINGS: ClassVar[list[BindingType]] = [key("escape", "app.pop_screen", "Back", "Go back")]
    EMPTY = ""

    def __init__(self) -> None:
        super().__init__()
        self.remarks = Bar(self._remark_lines, "remarks")
        self.rows: RowList[Any] = RowList(self.row, "rows", self.remarks.update, self.EMPTY)

    def compose_body(self) -> ComposeResult:
        yield self.rows
        yield self.remarks

    def on_mount(self) -> None:
        self.change(lambda: None)

    def change(self, action: Callable[[], object], told: str = "") -> None:
        try:
            action()
            self.rows.show(self.read(), self.rows.cursor)
            self.remarks.update()
            self.say(told, "good")
        except SsmError as error:
            self.complain(error)

    def read(self) -> list[Any]:
        raise NotImplementedError

    def row(self, item: Any, width: int) -> Line:
        raise NotImplementedError

    def _remark_lines(self, width: int) -> list[Line]:
        """What the highlighted row has no room for, or else what the list is."""
        last = self.row(self.rows.current, width)[-1] if self.rows.items else Span("")
        if last.width and width_of(last.text) > last.width:
            return wrapped(last.text.strip(), width)
        return wrapped(self.ABOUT, width, "dim")


def _signed(entry: Entry, text: str, tone: str, width: int) -> Line:
    return [
        Span(f"{local_time(entry.made)} ", "dim"),
        Span(entry.person, "dim", 9),
        Span(f" {text}", tone, width - 26),
    ]


class HistoryScreen(ListScreen):
    HEADING = "History"
    ABOUT = "Newest first. Nothing is ever taken out: to undo or redo adds an entry."
    EMPTY = "No decision yet."

    def __init__(self, review: Review) -> None:
        super().__init__()
        self._history = review.history
        set_title(self.rows, f"Run {review.id}: {review.run.table.name}")

    def read(self) -> list[Entry]:
        return self._history.entries[::-1]

    def row(self, item: Entry, width: int) -> Line:
        text = describe_entry(item, self._history, hide_cells=self.app.has_class("-hiding"))
        return _signed(item, text, "" if item.decision else "accent", width)


class MemoryScreen(ListScreen):
    HEADING = "Remembered decisions"
    ABOUT = "Later files are given these. A forgotten decision stays in force in its own run."
    EMPTY = "Nothing is remembered yet."
    BINDINGS: ClassVar[list[BindingType]] = [
        key("f,delete", "forget", "Forget", "Stop using this decision for later files"),
        key("F", "forget_all", "Forget all", "Stop using every decision for later files"),
        key("slash", "find", "Search", "Go to a decision"),
    ]

    def __init__(self, db: Path | None) -> None:
        super().__init__()
        self._db = db

    def read(self) -> list[Precedent]:
        known = memory.remembered(self._db)
        set_title(self.rows, counted(len(known), "decision"))
        return known

    def row(self, item: Precedent, width: int) -> Line:
        return _signed(item.entry, self._words(item), "", width)

    def action_forget(self) -> None:
        if item := self.rows.current:
            self.change(
                lambda: memory.forget_decisions([item.entry.id], db=self._db),
                f"Forgotten: {self._words(item)}",
            )

    async def action_forget_all(self) -> None:
        await self.confirm(
            f"Forget {counted(len(self.rows.items), 'decision')}?",
            Choice("Forget them all"),
            lambda: self.change(
                lambda: memory.forget_decisions(everything=True, db=self._db), "All are forgotten."
            ),
        )

    async def action_find(self) -> None:
        choices = [Choice(self._words(item)) for item in self.rows.items]
        await self.ask(
            Question("Go to which decision?", choices), lambda found: self.rows.go_to(choices.index(found))
        )

    def _words(self, item: Precedent) -> str:
        return describe(item.decision, hide_cells=self.app.has_class("-hiding"))


class ModelsScreen(ListScreen):
    HEADING = "Language models"
    ABOUT = "Accuracy on close calls that no model was trained on. A model with no say changes no result."
    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "use", "Use", "Use this model from now on"),
        key("a", "add", "Add", "Measure a GGUF chat model, and use it if it does better"),
        key("d,delete", "remove", "Remove", "Forget a model that you added"),
    ]

    def read(self) -> list[language_models.ListedModel]:
        return language_models.list_models()

    def row(self, item: language_models.ListedModel, width: int) -> Line:
        figures = f"retrieval {item.retrieval:.0%}  alone {item.alone:.0%}  together {item.together:.0%}"
        say = "no say" if item.say is None else f"say {item.say:.0%}"
        return [
            Span("● in use " if item.in_use else "", "good", 9),
            Span(item.name, width=min(width - 59, 40)),
            Span(f" {figures}  {say}", "dim"),
        ]

    def action_use(self) -> None:
        if model := self.rows.current:
            self.change(lambda: language_models.use_model(model.name), f"{model.name} is in use.")

    async def action_add(self) -> None:
        def add(location: str) -> None:
            self.run_task(
                "Measuring the model",
                lambda progress: language_models.add_model(typed_path(location), progress=progress),
                lambda name: self.change(lambda: None, f"{name} is added."),
            )

        await self.prompt(
            "Which model?", add, hint="A GGUF file, or hf:OWNER/REPOSITORY/FILE.gguf to download one."
        )

    async def action_remove(self) -> None:
        if name := self.rows.current and self.rows.current.name:
            await self.confirm(
                f"Remove {name}?",
                Choice("Remove it"),
                lambda: self.change(lambda: language_models.remove_model(name), f"{name} is removed."),
                "Its file is deleted only if ssm-local downloaded it.",
            )
