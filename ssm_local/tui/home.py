"""The home screen: open a table, go back to a run, or look after the standards and the models."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from ssm_local.api import opening, standards
from ssm_local.core.errors import NotSetUpError, SsmError
from ssm_local.core.progress import Progress
from ssm_local.decisions.describe import local_time
from ssm_local.review.question import Choice, Question
from ssm_local.store.runs import SavedRun
from ssm_local.tables.questions import ReadingQuestionError
from ssm_local.tables.table import ReadOptions, with_answers
from ssm_local.tui.background import in_background
from ssm_local.tui.frame import Frame
from ssm_local.tui.list_screens import MemoryScreen, ModelsScreen
from ssm_local.tui.opening import OpenScreen, ask_how_to_read
from ssm_local.tui.reviewing import ReviewScreen
from ssm_local.tui.settings import Settings
from ssm_local.tui.standards import StandardsScreen
from ssm_local.tui.text import Line, Span, bar, counted, wrapped
from ssm_local.tui.widgets import Bar, RowList, key, set_title

if TYPE_CHECKING:
    from ssm_local.api.reviewing import Review

_START = (
    key("o", "open", "Open a table", "Pick a file, check how it is read, and review it"),
    key("t", "standards", "Standards", "Pick the standard, add your own, or train on one"),
    key("d", "memory", "Decisions", "List what is remembered for later files, and forget it"),
    key("m", "models", "Models", "Choose the language model, or add your own"),
    key("p", "privacy", "Privacy", "Check the installation, see what is stored, or erase it"),
    key("s", "setup", "Set up", "Download, build or repair the models"),
)


class HomeScreen(Frame):
    HEADING = "Home"
    ABOUT = "Open a table to match it to the standard, or go back to a run: it opens where you left it."
    AUTO_FOCUS = None
    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "choose", "Choose", "Do what is highlighted, or open the highlighted run"),
        *_START,
        key("left,right", "app.focus_next"),
        key("up", "step(-1)"),
        key("down", "step(1)"),
    ]

    def __init__(self, settings: Settings, trouble: SsmError | None = None) -> None:
        super().__init__()
        self._settings, self._trouble = settings, trouble
        self._standard = Span("…", "dim")
        self.banner = Bar(self._banner_lines, "banner")
        self.start: RowList[Binding] = RowList(_start_row, "start")
        self.runs: RowList[SavedRun] = RowList(
            _run_row, "runs", self._show_path, "No run yet. Press o to open a table."
        )

    def compose_body(self) -> ComposeResult:
        set_title(self.start, "Start")
        yield from (self.banner, self.start, self.runs)

    def on_mount(self) -> None:
        self.start.show(_START)
        self.set_focus(self.start)
        self.after_setup(quietly=True)
        self._show_runs()
        if self._trouble:
            self._could_not_open(self._trouble)

    def _show_runs(self) -> None:
        try:
            self.runs.show(opening.list_runs(db=self._settings.db))
        except SsmError as error:
            self.runs.empty = str(error)
        self._show_path()

    def after_setup(self, *, quietly: bool = False) -> None:
        name = self._settings.standard

        def work(progress: Progress) -> Span:
            target = standards.named(name)
            target.load_index(progress)
            standard = target.standard
            return Span(f"{standard.name} {standard.version}, with {len(standard.matchable):,} variables")

        def show(standard: Span) -> None:
            if name == self._settings.standard:
                self._standard = standard
                self.banner.update()

        def failed(error: SsmError) -> None:
            absent = isinstance(error, NotSetUpError)
            show(Span("not set up yet: press s" if absent else str(error), "warn"))

        in_background(self, work, show, failed)
        if not quietly:
            super().after_setup()

    def action_step(self, rows: int) -> None:
        """The two lists move as one."""
        if self.start.has_focus and rows > 0 and self.start.current == _START[-1] and self.runs.items:
            self.set_focus(self.runs)
        elif self.runs.has_focus and rows < 0 and not self.runs.cursor:
            self.set_focus(self.start)
        else:
            (self.runs if self.runs.has_focus else self.start).action_move(rows)

    async def action_choose(self) -> None:
        if self.runs.has_focus and self.runs.current:
            self._resume(self.runs.current, None)
        elif self.start.has_focus and self.start.current:
            await self.run_action(self.start.current.action)

    async def action_open(self) -> None:
        await self.app.push_screen(OpenScreen(Path.cwd(), self._open))

    async def action_standards(self) -> None:
        def use(name: str) -> None:
            self._settings = replace(self._settings, standard=name)
            self.after_setup(quietly=True)

        await self.app.push_screen(StandardsScreen(self._settings.standard, self._settings.db, use))

    async def action_memory(self) -> None:
        await self.app.push_screen(MemoryScreen(self._settings.db))

    async def action_models(self) -> None:
        await self.app.push_screen(ModelsScreen())

    async def action_privacy(self) -> None:
        from ssm_local.tui.privacy import offer_privacy

        def erased(with_standards: bool) -> None:
            if with_standards:
                self._settings = replace(self._settings, standard=standards.GDC)
                self.after_setup(quietly=True)
            self._show_runs()
            self.say("Erased.", "good")

        await offer_privacy(self, self._settings.db, self.runs.current, erased)

    async def action_setup(self) -> None:
        await self.offer_setup()

    def _open(self, path: Path, options: ReadOptions, codebook: Path | None) -> None:
        standard = self._settings.standard
        self._load(
            path.name, partial(opening.open_review, path, standard=standard, codebook=codebook), options
        )

    def _start_anew(self, changed: opening.FileChangedError) -> None:
        def load(**settings: Any) -> Review:
            assert run.path
            target = opening.target_of(run)
            return opening.open_review(
                run.path, standard=target, codebook=changed.codebook, anew=True, **settings
            )

        run = changed.run
        self._load(run.name, load, changed.options)

    def _resume(self, run: SavedRun, file: Path | None, codebook: Path | None = None) -> None:
        self._load(
            run.name, partial(opening.resume, run.id, file, codebook=codebook, asking=True), ReadOptions()
        )

    def _load(self, name: str, load: Callable[..., Review], options: ReadOptions) -> None:
        def failed(error: SsmError) -> None:
            if isinstance(error, ReadingQuestionError):
                ask_how_to_read(
                    self, error, lambda answer: self._load(name, load, with_answers(options, answer))
                )
            else:
                self._could_not_open(error)

        settings = self._settings
        self.run_task(
            f"Opening {name}",
            lambda progress: load(options=options, top_k=settings.top_k, db=settings.db, progress=progress),
            lambda review: self.app.switch_screen(ReviewScreen(review, settings)),
            failed,
        )

    def _could_not_open(self, error: SsmError) -> None:
        if isinstance(error, opening.FileChangedError) and (path := error.run.path):
            run, changed = error.run, error
            same = Choice("It is the same cohort", f"go on with run {run.id} and all its decisions")
            other = Choice("It is another cohort", "start a run, which remembers the columns")
            self.ask(
                Question(f"{run.name} has changed", [same, other], hint=str(error)),
                lambda chosen: (
                    self._resume(run, path, changed.codebook) if chosen is same else self._start_anew(changed)
                ),
            )
        elif isinstance(error, opening.FileGoneError):
            gone = error.run
            found = OpenScreen(Path.cwd(), lambda path, _, codebook: self._resume(gone, path, codebook))
            title = f"{gone.name} is gone"
            self.confirm(
                title, Choice("Find where it is now"), lambda: self.app.push_screen(found), str(error)
            )
        else:
            self.complain(error)

    def _show_path(self) -> None:
        run = self.runs.current
        set_title(self.runs, "Runs", str(run.path)[-70:] if run else "")

    def _banner_lines(self, width: int) -> list[Line]:
        motto = wrapped(
            "Match clinical tables to a standard, and harmonize them. No data leaves this machine.", width
        )
        return [*motto, [Span("Standard: ", "dim"), self._standard]]


def _start_row(binding: Binding, width: int) -> Line:
    return [
        Span(f"{binding.key}  ", "accent bold"),
        Span(binding.description, width=15),
        Span(binding.tooltip, "dim", width - 18),
    ]


def _run_row(run: SavedRun, width: int) -> Line:
    left = (
        Span(f" {run.to_review:,} to review", "warn", 16) if run.to_review else Span(" ✓ columns", "good", 16)
    )
    facts = f"{counted(run.columns, 'column'):>14}{counted(run.decisions, 'decision'):>17}  " * (width > 100)
    sheet = f" ({run.layout.sheet})" if run.layout.sheet else " (study)" * (run.layout.study is not None)
    standard = "" if run.standard_id == standards.GDC else f" → {run.standard}"
    return [
        Span(f"{run.id:>3} ", "dim"),
        Span(run.name + sheet + standard, width=min(width - 47 - len(facts), 50)),
        Span(" "),
        Span(bar(1 - run.to_review / run.columns, 10), "accent resting"),
        left,
        Span(facts + local_time(run.opened), "dim"),
    ]
