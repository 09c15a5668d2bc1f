"""The review screen: its tabs, and what they share."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from ssm_local.api.reviewing import Review, Snapshot
from ssm_local.core.errors import SsmError
from ssm_local.core.progress import Progress
from ssm_local.core.status import DecidedBy, Status
from ssm_local.decisions.decision import AboutColumn, AboutLink, Decision, NoteDecision
from ssm_local.decisions.describe import describe_step
from ssm_local.matching.result import ColumnMatch
from ssm_local.review.question import Choice
from ssm_local.store.runs import Place
from ssm_local.tables.table import ColumnKey
from ssm_local.tui.background import in_background
from ssm_local.tui.columns import ColumnsPane
from ssm_local.tui.frame import Opening
from ssm_local.tui.pane import Host, Pane
from ssm_local.tui.settings import GoHome, Settings
from ssm_local.tui.text import Line, Span, counted, typed_path
from ssm_local.tui.widgets import key

if TYPE_CHECKING:
    from ssm_local.review.value_rows import ValueRows

_TABS = ("columns", "by variable", "values", "export")
_SECONDS_BETWEEN_SAVES = 0.2  # Of the cursor's place. Decisions are saved at once.
_SECONDS_A_WAIT, _MOST_WAITS = 0.005, 300
_COUNTED_UP_TO = 300  # Columns. The values of a wider table are left alone until they are wanted.


class ReviewScreen(Host):
    AUTO_FOCUS = None
    BINDINGS: ClassVar[list[BindingType]] = [
        key("u,ctrl+z", "undo", "Undo", "Take back the last decision"),
        key("r,ctrl+y", "redo", "Redo", "Make again the decision that was taken back"),
        key("c", "tab('columns')", "Columns", "Match the columns to variables", show=False),
        key("b", "tab('by variable')", "By variable", "Find the columns for each variable", show=False),
        key("v", "tab('values')", "Values", "Check the cells, units and dates", show=False),
        key("e", "tab('export')", "Export", "See what is missing or wrong, and export", show=False),
        key("h", "history", "History", "List this run's decisions, with who and when", show=False),
        key("i", "adopt", "Import", "Take the decisions of a mapping file", show=False),
        key("l", "revise", "LLM", "Take the changes that the language model has waiting", show=False),
        key("H", "home", "Home", "Go to the home screen", show=False),
        key("escape", "close"),
    ]

    def __init__(self, review: Review, settings: Settings) -> None:
        super().__init__()
        self.review, self.settings = review, settings
        self.columns = ColumnsPane(self)
        self.pane: Pane = self.columns
        self._panes: dict[str, Pane] = {"columns": self.columns}
        self._activity = {"llm": "", "pane": ""}
        self._preparing = self._saving = False
        self._last_decided = review.version
        self._revisions: dict[ColumnKey, ColumnMatch] = {}  # The LLM's, until the person is ready for them.
        self._changes: set[ColumnKey] = set()  # Those of them that give another status or variable.
        self.open_values = Counter()
        self._counted: int | None = None  # The review's version when they were.
        self._counting = self._refined = False

    def compose_body(self) -> ComposeResult:
        yield self.columns

    def on_mount(self) -> None:
        place = self.review.place
        self.columns.enter(place)
        self._greet()
        self.call_after_refresh(self._refine)
        if place.tab != "columns":
            self.call_after_refresh(self.go, place)

    def on_unmount(self) -> None:
        self._save_place()

    def heading_line(self, width: int) -> Line:
        tabs = []
        for tab in _TABS:
            here = " chosen bold" if self._panes.get(tab) is self.pane else ""
            ends = "[]" if here else "  "
            tabs += [
                Span(f"{ends[0]}{tab[0]} ", f"accent bold{here}", key=tab[0]),
                Span(f"{tab.capitalize()}{ends[1]}", here, key=tab[0]),
            ]
        target = self.review.run.target
        name = self.review.run.table.name + ("" if target.own is None else f" → {target.name}")
        activity = self._activity["pane"] or self._activity["llm"]
        if self._changes:
            state = Span(f" l: {len(self._changes):,} from LLM", "accent", key="l")
        else:
            state = Span(f" {activity}" * bool(activity), "dim")
        return self.spread([*tabs, Span(f"  {name}", "bold")], [state, self._left_to_do()], width)

    def _left_to_do(self) -> Span:
        """The same on every tab."""
        if doubtful := self.review.columns.counts[Status.REVIEW]:
            return Span(f" {doubtful:,} to review ", "warn bold")
        if values := self.open_values.total():
            return Span(f" {counted(values, 'value')} to review ", "warn bold", key="v")
        return Span(
            " values settled " if self._counted == self.review.version else " columns settled ", "good"
        )

    def offers(self, action: str) -> bool:
        if action == "revise":
            return self.settings.llm != "off"
        return action != "submit" or self.review.standard.profile.exports

    def help_text(self) -> str:
        return self.pane.ABOUT

    def decide(self, decisions: Iterable[Decision]) -> bool:
        """Whether they were recorded."""
        try:
            made = self.review.decide(decisions)
        except SsmError as error:
            self.complain(error)
            return False
        self._changed("Saved", made)
        return bool(made)

    def follow(self, chosen: Choice, then: Callable[[], object] | None = None) -> Opening | None:
        if chosen.place:
            self.call_next(self.go, chosen.place)
        elif chosen.then:
            try:
                return self.inquire(chosen.then(), then)
            except SsmError as error:
                self.say(str(error), "warn")
        elif self.decide(chosen.decisions) and then:
            then()
        return None

    async def go(self, place: Place, *, stay: bool = False) -> None:
        """Show a tab: at the place or, with `stay`, as it was left."""
        if not self.is_attached:  # The person quit before a resumed review got to its tab.
            return
        if place.tab not in self._panes:
            self._panes[place.tab] = self._new_pane(place.tab)
            self._panes[place.tab].display = False
            await self.mount(self._panes[place.tab], before=self.message)
        if (pane := self._panes[place.tab]) is not self.pane:
            self.take_revisions()
            self.pane.leave()
            self.pane.display, pane.display, self.pane = False, True, pane
        pane.enter(None if stay else place)
        self.footer.update()
        self.bring_up_to_date()

    @property
    def is_prepared(self) -> bool:
        """Whether the tab shows every decision. It may still lack the LLM's latest."""
        return self.pane.version >= self._last_decided

    async def prepared(self) -> bool:
        """Wait a moment for the tab to catch up with the decisions, and tell whether it has."""
        for _ in range(_MOST_WAITS):
            if self.is_prepared:
                return True
            await asyncio.sleep(_SECONDS_A_WAIT)
        self.say("Still working on the last change. Press the key again in a moment.", "warn")
        return False

    def moved(self) -> None:
        if not self._saving:
            self._saving = True
            self.set_timer(_SECONDS_BETWEEN_SAVES, self._save_place)

    async def action_tab(self, tab: str) -> None:
        self.say("")
        await self.go(Place(tab), stay=True)

    def action_undo(self) -> None:
        self._turn("Undone", self.review.undo, "Nothing is left to undo.")

    def action_redo(self) -> None:
        self._turn("Redone", self.review.redo, "Nothing is left to redo.")

    async def action_history(self) -> None:
        from ssm_local.tui.list_screens import HistoryScreen

        await self.app.push_screen(HistoryScreen(self.review))

    async def action_adopt(self) -> None:
        def read(name: str) -> None:
            path = typed_path(name)
            self.run_task(
                "Reading the mapping",
                lambda step: self.review.decisions_in(path, step),
                lambda found: (
                    self.decide(found) if found else self.say(f"{path} settles nothing here.", "warn")
                ),
            )

        hint = "A full mapping, pairs or an answered workbook. What a person settled there is taken over."
        await self.prompt("Which mapping file?", read, hint=hint)

    def action_revise(self) -> None:
        changes = len(self._changes)
        self.take_revisions()
        self.say(f"The LLM changed {counted(changes, 'column')}." if changes else "No change is waiting.")

    def action_close(self) -> None:
        self.say("Nothing is open. H goes to the home screen, and q quits.", "dim")

    async def action_home(self) -> None:
        self._save_place()
        self.post_message(GoHome(self.settings))

    def _new_pane(self, tab: str) -> Pane:
        """These load pyarrow, which the columns do without."""
        from ssm_local.tui.export import ExportPane
        from ssm_local.tui.values import ValuesPane
        from ssm_local.tui.variables import VariablesPane

        if tab == "values":
            return ValuesPane(self, self._value_rows)
        return ExportPane(self) if tab == "export" else VariablesPane(self)

    @cached_property
    def _value_rows(self) -> ValueRows:
        from ssm_local.review.value_rows import ValueRows

        return ValueRows()

    def _turn(self, verb: str, turn: Callable[[], list[Decision]], nothing: str) -> None:
        try:
            decisions = turn()
        except SsmError as error:
            self.complain(error)
            return
        if not decisions:
            self.say(nothing, "dim")
            return
        self._changed(verb, decisions)
        if isinstance(first := decisions[0], AboutColumn) and not decisions[1:]:
            self.pane.enter(
                Place(self.pane.place.tab, first.column, first.target if isinstance(first, AboutLink) else "")
            )

    def _changed(self, verb: str, decisions: list[Decision]) -> None:
        if decisions:
            self._last_decided = self.review.version
            self._changes = {
                key for key in self._changes if self.review.columns.would_change(self._revisions[key])
            }
            self.say(f"{verb}: {describe_step(decisions, hide_cells=self.app.has_class('-hiding'))}")
            self.bring_up_to_date()

    def bring_up_to_date(self) -> None:
        pane = self.pane
        if not pane.IS_SLOW:
            pane.show(None)
        elif pane.version != self.review.version and not self._preparing:
            self._prepare(pane)
        self._count_values()
        self.heading.update()
        self.moved()

    def _count_values(self) -> None:
        """While columns are being decided, once is enough: it has the values ready for their tab."""
        review = self.review
        if self._counting or self._preparing or self._counted == review.version:
            return
        if len(review.run.columns) > _COUNTED_UP_TO and "values" not in self._panes:
            return
        is_deciding = self.pane is self.columns and review.columns.counts[Status.REVIEW]
        if is_deciding and (self._counted is not None or not self._refined):
            return

        def ended(counts: Counter[ColumnKey] | SsmError) -> None:
            self._counting, self._counted = False, snapshot.version
            self.columns.preview_again()
            self.open_values = counts if isinstance(counts, Counter) else Counter()
            self.bring_up_to_date()

        self._counting, snapshot = True, review.snapshot()
        in_background(self, lambda progress: self._open_values(snapshot, progress), ended, ended)

    def _open_values(self, snapshot: Snapshot, progress: Progress) -> Counter[ColumnKey]:
        from ssm_local.review.questions import Questions

        counts = Counter[ColumnKey]()
        for rows in self._value_rows(Questions(self.review.plan(snapshot, progress))):
            counts[rows.link.column] += rows.to_review
        return counts

    def _prepare(self, pane: Pane) -> None:
        snapshot = self.review.snapshot()

        def ended(outcome: Any) -> None:
            self._preparing, self._activity["pane"], pane.version = False, "", snapshot.version
            pane.show(outcome)
            self.bring_up_to_date()

        self._preparing, self._activity["pane"] = True, "working…"
        in_background(self, lambda progress: pane.prepare(snapshot, progress), ended, ended)

    def _refine(self) -> None:
        review, settings = self.review, self.settings

        def work(progress: Progress) -> None:
            import_module("ssm_local.tui.dialogs")  # These three are loaded before a key needs them.
            import_module("ssm_local.api.search").search_variables("", review.run.target)
            review.memory.seal.cipher  # noqa: B018
            for match in review.refinements(settings.llm, settings.llm_k, progress):
                self.call_later(self._revise, match)

        def finished(_: None) -> None:
            report("", 0, 0)
            self._refined = True
            self.bring_up_to_date()

        def report(step: str, done: int, total: int) -> None:
            self._activity["llm"] = f"LLM {done}/{total}" if total else ""
            self.heading.update()

        def failed(error: SsmError) -> None:
            report("", 0, 0)
            self.say(f"The LLM is not refining the matches. {error}", "warn")

        in_background(self, work, finished, failed, report)

    def _revise(self, match: ColumnMatch) -> None:
        """Only the vote is shown at once, so that no queue and no list of candidates moves under the keys."""
        columns = self.review.columns
        self._revisions[match.key] = match
        self._changes |= {match.key} if columns.would_change(match) else set()
        if self.pane.place.tab == "export":  # It has no queue, and what it writes is to be the latest.
            self.take_revisions()
        else:
            old = columns.machine[columns.positions[match.key]]
            self.review.revise(replace(old, llm_asked=match.llm_asked, llm_selected=match.llm_selected))
            self.bring_up_to_date()

    def take_revisions(self) -> None:
        if self._revisions:
            self.review.revise(*self._revisions.values())
            if self._changes:
                self._last_decided = self.review.version
                self.columns.rearrange()
            self._revisions, self._changes = {}, set()
            self.bring_up_to_date()

    def _greet(self) -> None:
        review = self.review
        remembered = sum(match.decided_by == DecidedBy.REMEMBERED for match in review.columns.matches)
        decided = sum(not isinstance(decision, NoteDecision) for decision in review.history.decisions())
        if warning := review.warning():
            self.say(warning, "warn")
        elif gone := review.columns.gone():
            self.say(
                f"The table no longer has {counted(len(gone), 'decided column')}, such as {gone[0]}.", "warn"
            )
        elif decided:
            self.say(f"Run {review.id} goes on where it was, with {counted(decided, 'decision')}.")
        else:
            known = [f"{counted(remembered, 'column')} remembered from earlier runs."] if remembered else []
            has_queue = review.place.tab == "columns" and review.columns.counts[Status.REVIEW]
            tip = "Doubtful columns come first, and A answers them in a list. " * bool(has_queue)
            self.say(" ".join((*known, *review.run.table.notes)) or f"{tip}? lists the keys.", "dim")

    def _save_place(self) -> None:
        self._saving, self.review.place = False, self.pane.place
        try:
            self.review.save_place()
        except SsmError as error:
            self.say(str(error), "bad")
