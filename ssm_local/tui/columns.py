"""The columns tab: which variable each column feeds."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from ssm_local.core.status import DecidedBy, Status
from ssm_local.decisions.decision import ColumnDecision, LinkDecision, NoteDecision
from ssm_local.matching.result import Candidate, ColumnMatch
from ssm_local.review.question import Choice, Question, choice
from ssm_local.store.runs import Place
from ssm_local.tui.details import candidate_row, column_row, profile_lines, variable_lines
from ssm_local.tui.pane import Host, Pane
from ssm_local.tui.text import Line, counted, width_of, wrapped
from ssm_local.tui.widgets import Page, RowList, key, set_title

_NO_MATCH = Candidate("", 0)
_FILTERS: dict[str, Callable[[ColumnMatch], bool]] = {
    "all": lambda match: True,
    "to review": lambda match: match.status == Status.REVIEW,
    "matched": lambda match: match.status == Status.MATCHED,
    "no match": lambda match: match.status == Status.NO_MATCH,
    "decided": lambda match: match.decided_by == DecidedBy.PERSON,
    "remembered": lambda match: match.decided_by == DecidedBy.REMEMBERED,
}


class ColumnsPane(Pane):
    ABOUT = (
        "Check which variable each column feeds. Matched columns are safe to use as they are, so only those "
        "marked ? need you. Every decision is saved at once, and remembered for later files."
    )
    IS_SLOW = False
    BINDINGS: ClassVar[list[BindingType]] = [
        key("a,enter", "accept", "Accept", "Accept the highlighted candidate"),
        key("1", "pick(1)", "Pick", "Pick a candidate by its number"),
        *(key(str(number), f"pick({number})") for number in range(2, 10)),
        key("n", "no_match", "No match", "Say that no variable fits"),
        key("slash", "search", "Search", "Search the whole standard, by words and by meaning"),
        key("A", "accept_confident", "Accept confident", "Accept every matched column"),
        key("t", "note", "Note", "Add a note to the column"),
        key("f", "filter", "Filter", "Show only the columns with the next status"),
        key("g", "find", "Go to", "Go to a column by its header or its variable", show=False),
        key("s", "sort", "Sort", "Switch between doubtful first and the table's order", show=False),
        key("m", "move", "Move", "Put the variable on another node that has it", show=False),
        key("plus", "also", "Also feed", "Feed one more variable from the column", show=False),
        key("left", "turn_to('columns')"),
        key("right", "turn_to('candidates')"),
    ]

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._columns = self.review.columns
        self._filter, self._in_table_order = "all", False
        self._waiting: ColumnMatch | None = None  # The LLM's revision of the column under the cursor.
        self._shown: ColumnMatch | None = None
        self._header_width = max(width_of(str(match.key)) for match in self._columns.matches) + 2
        self.list: RowList[int] = RowList(
            self._row, "columns", self._on_move, "No column has this status. f shows others."
        )
        self.candidates: RowList[Candidate] = RowList(self._candidate_row, "candidates", self._show_variable)
        self.profile = Page(self._profile_lines, "profile")
        self.variable = Page(self._variable_lines, "variable")

    def compose(self) -> ComposeResult:
        yield from (self.list, self.profile, self.candidates, self.variable)

    @property
    def match(self) -> ColumnMatch | None:
        return None if self.list.current is None else self._columns.matches[self.list.current]

    @property
    def place(self) -> Place:
        return Place("columns", self.match.key if self.match else None)

    def enter(self, place: Place | None) -> None:
        self.host.set_focus(self.list)
        position = self._columns.positions.get(place.column) if place and place.column else None
        if not self.list.items or (position is not None and position not in self.list.items):
            self._filter = "all"
            self._arrange(position)
        elif position is not None:
            self.list.go_to(self.list.items.index(position))

    def leave(self) -> None:
        if waiting := self._waiting:
            self._waiting = None
            self.review.revise(waiting)

    def revise(self, match: ColumnMatch) -> None:
        """The column in view keeps its order, so that no key lands on a candidate that nobody saw."""
        old = self._columns.machine[self._columns.positions[match.key]]
        looked_at = self.display and self.match is not None and self.match.key == match.key
        if looked_at and match.llm_asked:
            self._waiting, match = match, replace(old, llm_asked=True, llm_selected=match.llm_selected)
        self.review.revise(match)

    def show(self, prepared: Any) -> None:
        self.list.refresh()
        self._show_column()

    def action_turn_to(self, name: str) -> None:
        self.host.set_focus(self.list if name == "columns" else self.candidates)

    def action_accept(self) -> None:
        if candidate := self.candidates.current:
            self._settle(candidate.target or None)

    def action_pick(self, number: int) -> None:
        if targets := [found.target for found in self.candidates.items if found.target][number - 1 : number]:
            self._settle(targets[0])

    def action_no_match(self) -> None:
        self._settle(None)

    def action_accept_confident(self) -> None:
        decisions = [ColumnDecision(match.key, match.target) for match in self._columns.confident()]
        self.host.decide(decisions)
        self.host.say(f"Accepted {counted(len(decisions), 'confident column')}. {self._what_next()}")

    async def action_search(self) -> None:
        if match := self.match:
            await self.host.ask(
                self._variables(f"Which variable does {match.key} feed?"),
                lambda found: self._settle(found.label),
            )

    async def action_also(self) -> None:
        match = self.match
        if not match or match.status != Status.MATCHED:
            self.host.say("Settle the column's own variable first.", "warn")
            return

        def also(found: Choice) -> None:
            if found.label != match.target:
                self.host.decide([LinkDecision(match.key, found.label, match.target or "")])

        await self.host.ask(self._variables(f"Which other variable does {match.key} feed?"), also)

    async def action_move(self) -> None:
        name = self.candidates.current and self.candidates.current.target.rpartition(".")[2]
        twins = [v for v in self.review.standard.variables if v.name == name]
        if len(twins) < 2:
            self.host.say(f"No other node has {name or 'this variable'}.", "dim")
            return
        choices = [Choice(twin.id, "retired" if twin.retired else "") for twin in twins]
        await self.host.ask(
            Question(f"On which node does {name} belong?", choices), lambda found: self._settle(found.label)
        )

    async def action_note(self) -> None:
        if match := self.match:
            question = Question(
                f"A note on {match.key}",
                typed=lambda text: choice(text, NoteDecision(match.key, text)),
                hint="It is stored encrypted, and shown in the history. Write nothing about a patient.",
                text=self.review.note(match.key),
                shows_cells=bool(self.review.note(match.key)),
            )
            await self.host.inquire(question, self.profile.update)

    async def action_find(self) -> None:
        choices = [
            Choice(str(m.key), m.target or "", place=Place("columns", m.key)) for m in self._columns.matches
        ]
        await self.host.inquire(Question("Go to which column?", choices))

    def action_filter(self) -> None:
        names = [
            name
            for name, wanted in _FILTERS.items()
            if name == self._filter or any(map(wanted, self._columns.matches))
        ]
        self._filter = names[(names.index(self._filter) + 1) % len(names)]
        self._arrange(None)

    def action_sort(self) -> None:
        self._in_table_order = not self._in_table_order
        self._arrange(self.list.current)

    def _variables(self, title: str) -> Question:
        from ssm_local.api.search import search_variables

        def search(query: str) -> list[Choice]:
            return [
                Choice(v.id, f"{'(retired) ' * v.retired}{v.description}")
                for v in search_variables(query, self.review.run.target)
            ]

        return Question(title, search=search)

    def _settle(self, target: str | None) -> None:
        match = self.match
        if not match or not self.host.decide([ColumnDecision(match.key, target)]):
            return
        self.host.set_focus(self.list)
        if self.match and self.match.status == Status.REVIEW:
            self.host.say(f"Press a to confirm it all the same: {self.match.reason}.", "warn")
            return
        rows, matches, here = self.list.items, self._columns.matches, self.list.cursor
        onward = [*range(here + 1, len(rows)), *range(here)] if match.status == Status.REVIEW else []
        self.list.go_to(next((row for row in onward if matches[rows[row]].status == Status.REVIEW), here + 1))
        if match.status == Status.REVIEW and not self._columns.counts[Status.REVIEW]:
            self.host.say(self._what_next(), "good")

    def _what_next(self) -> str:
        doubtful = self._columns.counts[Status.REVIEW]
        return (
            f"{doubtful:,} still to review."
            if doubtful
            else "No column is left to review. Press v for the values."
        )

    def _arrange(self, position: int | None) -> None:
        """The order changes only when a person asks for it, so that nothing moves under the cursor."""
        self.leave()
        wanted = _FILTERS[self._filter]
        rows = [row for row, match in enumerate(self._columns.matches) if wanted(match)]
        rows = rows if self._in_table_order else self._columns.doubtful_first(rows)
        self.list.show(rows, rows.index(position) if position is not None and position in rows else 0)
        self._on_move()

    def _on_move(self) -> None:
        if self._waiting:
            self.leave()
            self.host.bring_up_to_date()
        self._show_column()
        self.host.moved()

    def _show_column(self) -> None:
        match, position, shown = self.match, self.list.current, self._shown
        order = "in the table's order" if self._in_table_order else "doubtful first"
        where = f"{self.list.cursor + 1:,} of {len(self.list.items):,}" if match else ""
        set_title(self.list, f"Columns: {self._filter}, {order}", where)
        if match == shown:
            return
        self._shown = match
        options = [] if position is None else self._columns.options(position)
        target = match.target or "" if match else ""
        if (
            match
            and shown
            and (shown.key, shown.target) == (match.key, match.target)
            and self.candidates.current
        ):
            target = self.candidates.current.target
        options = [_NO_MATCH, *options] if match and not match.target else options
        self.candidates.show(
            options, next((n for n, found in enumerate(options) if found.target == target), 0)
        )
        set_title(self.profile, str(match.key) if match else "")
        set_title(
            self.candidates,
            "Candidates",
            match.stages if match and match.decided_by == DecidedBy.MODEL else "",
        )
        self.profile.update()
        self._show_variable()

    def _show_variable(self) -> None:
        candidate = self.candidates.current
        set_title(self.variable, candidate.target.rpartition(".")[2] or "No match" if candidate else "")
        self.variable.update()

    def _row(self, position: int, width: int) -> Line:
        match = self._columns.matches[position]
        return column_row(match, bool(self.review.note(match.key)), self._header_width, width)

    def _candidate_row(self, candidate: Candidate, width: int) -> Line:
        targets = [found.target for found in self.candidates.items if found.target]
        number = targets.index(candidate.target) + 1 if candidate.target else 0
        return candidate_row(candidate, number, self.match, width) if self.match else ()

    def _profile_lines(self, width: int) -> list[Line]:
        if self.list.current is None or not self.match:
            return []
        return profile_lines(
            self.review.run.profiles[self.list.current], self.review.note(self.match.key), width
        )

    def _variable_lines(self, width: int) -> list[Line]:
        match, candidate = self.match, self.candidates.current
        if not match or not candidate:
            return []
        variable = self.review.standard.find(candidate.target)
        reason = f"Why: {match.reason}" if match.reason and candidate.target == (match.target or "") else ""
        why = wrapped(reason, width, "warn" if match.status == Status.REVIEW else "accent")
        return [*why, *(variable_lines(variable, width) if variable else ())]
