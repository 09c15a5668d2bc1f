"""The tab by variable: which columns feed each variable of the standard."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from ssm_local.api.reviewing import Snapshot
from ssm_local.core.errors import SsmError
from ssm_local.core.progress import Progress
from ssm_local.core.status import Status
from ssm_local.decisions.decision import ColumnDecision, LinkDecision
from ssm_local.harmonize.findings import Topic
from ssm_local.matching.result import ColumnMatch
from ssm_local.review.question import Choice, Question, choice
from ssm_local.review.questions import Questions
from ssm_local.review.variable_rows import Source, VariableRow, variable_rows
from ssm_local.store.runs import Place
from ssm_local.tui.details import profile_lines, variable_lines
from ssm_local.tui.pane import Host, Pane
from ssm_local.tui.text import Line, Span, mark, wrapped
from ssm_local.tui.widgets import Page, RowList, key, set_title

_TAB = "by variable"


class VariablesPane(Pane):
    ABOUT = (
        "Each variable of the standard, the required ones first, with the columns that feed it or could. "
        "✗ is required, and lacks a value."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        key("a", "accept", "Accept", "Feed the variable from the highlighted column"),
        key("enter", "open", "Choose", "Choose among all the columns; among the likely ones, take this one"),
        key("n", "drop", "Not this", "Stop the highlighted column from feeding the variable"),
        key("plus", "constant", "Constant", "Give the variable a value wherever no cell does"),
        key("g,slash", "find", "Go to", "Go to a variable by its name or its description"),
        key("left", "turn_to('variables')"),
        key("right", "turn_to('sources')"),
    ]

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._questions: Questions | None = None
        self._order: dict[str, int] = {}  # It is kept for as long as the tab is in view.
        self._ranked: list[VariableRow] = []
        self._wanted = ""  # The variable to go to once the rows are there.
        self.list: RowList[VariableRow] = RowList(self._row, "columns", self._on_move, "Checking…")
        self.sources: RowList[Source] = RowList(
            self._source_row, "candidates", self._on_source, "No column is likely. enter lists them all."
        )
        self.profile = Page(self._profile_lines, "profile")
        self.variable = Page(self._variable_lines, "variable")
        set_title(self.sources, "Columns")

    def compose(self) -> ComposeResult:
        yield from (self.list, self.profile, self.sources, self.variable)

    @property
    def place(self) -> Place:
        return Place(_TAB, None, self.list.current.variable.id if self.list.current else self._wanted)

    def enter(self, place: Place | None) -> None:
        self.host.set_focus(self.list)
        self._wanted = place.target if place else ""
        if self.host.is_prepared:
            self._arrange()

    def leave(self) -> None:
        self._order = {}

    def prepare(self, snapshot: Snapshot, progress: Progress) -> tuple[Questions, list[VariableRow]]:
        plan, missing = self.review.plan(snapshot, progress), set[str]()
        with suppress(SsmError):  # The export tab tells of it.
            findings = self.review.check(snapshot, progress).findings
            missing = {finding.target for finding in findings if finding.topic == Topic.REQUIRED}
        return Questions(plan), variable_rows(plan, self.review.columns.machine, missing)

    def show(self, prepared: Any) -> None:
        if isinstance(prepared, SsmError):
            self.host.complain(prepared)
            return
        self._questions, self._ranked = prepared
        self._arrange()

    def action_turn_to(self, name: str) -> None:
        self.host.set_focus(self.list if name == "variables" else self.sources)

    async def action_accept(self) -> None:
        if await self.host.prepared() and (row := self.list.current) and self.sources.current:
            await self._follow(self._feeding(row, self.sources.current))

    async def action_open(self) -> None:
        if self.sources.has_focus and self.sources.current:
            await self.action_accept()
        elif await self.host.prepared() and (row := self.list.current):
            sources = {source.column: source for source in row.sources}
            sources |= {key: Source(key) for key in self.review.columns.positions if key not in sources}
            choices = [self._feeding(row, source) for source in sources.values()]
            await self.host.inquire(Question(f"Which column feeds {row.variable.id}?", choices))

    async def action_drop(self) -> None:
        if await self.host.prepared() and self._questions and (source := self.sources.current):
            if source.link:
                self.host.decide([self._questions.feeding(source.link, feeds=False, once=True)])
            else:
                self.host.say(f"{source.column} does not feed it.", "dim")

    async def action_constant(self) -> None:
        if await self.host.prepared() and self._questions and (row := self.list.current):
            await self._follow(Choice("", then=partial(self._questions.constant, row.variable.id)))

    async def action_find(self) -> None:
        if await self.host.prepared():
            listed = (row.variable for row in self.list.items)
            choices = [Choice(v.id, v.description, place=Place(_TAB, None, v.id)) for v in listed]
            await self.host.inquire(Question("Go to which variable?", choices))

    async def _follow(self, chosen: Choice) -> None:
        if opening := self.host.follow(chosen):
            await opening

    def _match(self, source: Source) -> ColumnMatch | None:
        columns = self.review.columns
        return (
            columns.matches[columns.positions[source.column]] if source.column in columns.positions else None
        )

    def _feeding(self, row: VariableRow, source: Source) -> Choice:
        match, target, name = self._match(source), row.variable.id, str(source.column)
        if not match or (source.link and source.link.follows):  # It is settled where its doubt is shown.
            place = Place("values", source.column, target)
            waits = match and match.status == Status.REVIEW
            return Choice(
                name, self._state(source), place=Place("columns", source.column) if waits else place
            )
        instead = choice(name, ColumnDecision(match.key, target), detail=self._state(source))
        if match.status != Status.MATCHED or match.target == target:
            return instead._replace(detail=match.reason) if match.target == target else instead
        both = choice("Both", LinkDecision(match.key, target, match.target or ""))
        question = Question(
            f"{name} feeds {match.target} already", [both, choice(f"Only {target}", *instead.decisions)]
        )
        return Choice(name, instead.detail, then=lambda: question)

    def _state(self, source: Source) -> str:
        match = self._match(source)
        if source.link:
            return "in review" if source.link.status == Status.REVIEW else "feeds it"
        if not match or not match.target:
            return "no match"
        return "in review" if match.status == Status.REVIEW else f"feeds {match.target.rpartition('.')[2]}"

    def _arrange(self) -> None:
        wanted, self._wanted = self._wanted or self.place.target, ""
        for row in self._ranked:
            self._order.setdefault(row.variable.id, len(self._order))
        rows = sorted(self._ranked, key=lambda row: self._order[row.variable.id])
        self.list.show(rows, next((n for n, row in enumerate(rows) if row.variable.id == wanted), 0))
        self._on_move(self.sources.current)

    def _on_move(self, keep: Source | None = None) -> None:
        row = self.list.current
        sources = row.sources if row else ()
        kept = (n for n, source in enumerate(sources) if keep and source.column == keep.column)
        self.sources.show(sources, next(kept, 0))
        where = f"{self.list.cursor + 1:,} of {len(self.list.items):,}" if row else ""
        set_title(self.list, "Variables: required first", where)
        set_title(self.variable, row.variable.name if row else "")
        self._on_source()
        self.host.moved()

    def _on_source(self) -> None:
        set_title(self.profile, str(self.sources.current.column) if self.sources.current else "")
        self.profile.update()
        self.variable.update()

    def _row(self, row: VariableRow, width: int) -> Line:
        fed = ", ".join(str(link.column) for link in row.links[:10])
        fed = fed or ("" if row.constant is None else f"= {row.constant or 'null'}")
        perhaps = f"perhaps {row.sources[0].column}" if row.sources else ""
        room = width - 12
        lacks = row.is_missing and row.status != Status.REVIEW
        return [
            Span("✗ ", "bad bold") if lacks else mark(row.status),
            Span(row.variable.name, width=room * 11 // 20),
            Span(f" {fed or perhaps}", "" if fed else "dim", room - room * 11 // 20),
            Span(" required" * row.is_required, "dim", 10),
        ]

    def _source_row(self, source: Source, width: int) -> Line:
        room = width - 7
        return [
            mark(source.link.status if source.link else None),
            Span(str(source.column), width=room // 2),
            Span(f" {self._state(source)}", "dim", room - room // 2),
            Span(f" {source.score:.2f}" if source.score >= 0.005 else "", "dim", 5),
        ]

    def _profile_lines(self, width: int) -> list[Line]:
        match = self.sources.current and self._match(self.sources.current)
        if not match:
            return []
        columns = self.review.columns
        place = columns.positions[match.key]
        return profile_lines(
            columns.profiles[place], columns.concept(place), self.review.note(match.key), width
        )

    def _variable_lines(self, width: int) -> list[Line]:
        row, link = self.list.current, self.sources.current and self.sources.current.link
        why = f"Why: {link.reason}" if link and link.reason and link.status == Status.REVIEW else ""
        return [*wrapped(why, width, "warn"), *variable_lines(row.variable, width)] if row else []
