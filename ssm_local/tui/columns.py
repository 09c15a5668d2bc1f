"""The columns tab: which variable each column feeds."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from ssm_local.core.errors import SsmError
from ssm_local.core.status import DecidedBy, Status
from ssm_local.decisions.decision import ColumnDecision, LinkDecision, NoteDecision
from ssm_local.matching.result import Candidate, ColumnMatch
from ssm_local.review import batches
from ssm_local.review.question import Choice, Question, choice
from ssm_local.review.wording import Written
from ssm_local.store.runs import Place
from ssm_local.tables.table import ColumnKey
from ssm_local.tui.background import in_background
from ssm_local.tui.details import (
    candidate_row,
    column_row,
    listed_lines,
    profile_lines,
    variable_lines,
    written_lines,
)
from ssm_local.tui.frame import Opening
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
        key("a", "accept", "Accept", "Accept the highlighted candidate"),
        key("1", "pick(1)", "Pick", "Pick a candidate by its number"),
        *(key(str(number), f"pick({number})") for number in range(2, 10)),
        key("n", "no_match", "No match", "Say that no variable fits"),
        key("slash", "search", "Search", "Search the whole standard, by words and by meaning"),
        key("A", "answer_all", "Answer all…", "List the columns in review, each with an answer to check"),
        key(
            "N",
            "dismiss_rest",
            "Rest: no match…",
            "List the columns in review, and give them no match in this run",
        ),
        key(
            "equals_sign",
            "repeat",
            "Same for like…",
            "List the columns like the last decided one, and decide them alike",
        ),
        key(
            "enter",
            "open",
            "Choose",
            "Choose among all the variables; among the candidates, take this one",
            show=False,
        ),
        key("R", "remember", "Remember matched", "Confirm every matched column, for later files", show=False),
        key("t", "note", "Note", "Add a note to the column", show=False),
        key("f", "filter", "Filter", "Show only the columns with the next status", show=False),
        key("g", "find", "Go to", "Go to a column by its header or its variable", show=False),
        key("s", "sort", "Sort", "Switch between doubtful first and the table's order", show=False),
        key("m", "move", "Move", "Choose another variable of the same name", show=False),
        key("plus", "also", "Also feed", "Feed one more variable from the column", show=False),
        key("left", "turn_to('columns')"),
        key("right", "turn_to('candidates')"),
    ]

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._columns = self.review.columns
        self._filter, self._in_table_order = "all", False
        self._last: ColumnDecision | None = None
        self._written: dict[tuple[ColumnKey, str], Written] = {}
        self._previewing = False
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
        self.preview_again()
        position = self._columns.positions.get(place.column) if place and place.column else None
        if not self.list.items or (position is not None and position not in self.list.items):
            self._filter = "all"
            self._arrange(position)
        elif position is not None:
            self.list.go_to(self.list.items.index(position))

    def preview_again(self) -> None:
        """The rest of the mapping, such as its site or its index date, may have changed."""
        self._written.clear()
        if self.display:
            self._preview()

    def rearrange(self) -> None:
        """After the LLM's revisions, which may have changed who is in the queue."""
        self._arrange(self.list.current if self.match and self.match.status == Status.REVIEW else None)

    def show(self, prepared: Any) -> None:
        self.list.refresh()
        self._show_column()

    def action_turn_to(self, name: str) -> None:
        self.host.set_focus(self.list if name == "columns" else self.candidates)

    def action_accept(self) -> None:
        if candidate := self.candidates.current:
            self._settle(candidate.target or None)

    async def action_open(self) -> None:
        if self.candidates.has_focus:
            self.action_accept()
        else:
            await self.action_search()

    def to_answer(self) -> list[batches.Listed]:
        return batches.answers(self._columns, self.review.standard)

    def to_dismiss(self) -> list[batches.Listed]:
        return batches.dismissals(self._columns)

    def to_repeat(self) -> list[batches.Listed]:
        """Nothing, once the last decision is undone."""
        last = self._last
        entry = last and self.review.history.standing_on(ColumnDecision, last.column)
        return batches.family(self._columns, last) if last and entry and entry.decision == last else []

    async def action_answer_all(self) -> None:
        hint = "✓ is taken in spite of its doubt. – is no match, in this run alone."
        await self._list(
            "Are these the answers?", hint, self.to_answer, "No column in review can be answered in a list."
        )

    async def action_dismiss_rest(self) -> None:
        hint = "It holds for this run alone."
        await self._list("No match for these?", hint, self.to_dismiss, "No column is in review.")

    async def action_repeat(self) -> None:
        title = f"Decide these like {self._last.column}?" if self._last else ""
        nothing = "No column in review is like the one that you last decided."
        await self._list(title, "Each is remembered for later files.", self.to_repeat, nothing)

    async def _list(
        self, title: str, hint: str, listed: Callable[[], list[batches.Listed]], nothing: str
    ) -> None:
        from ssm_local.tui.checklist import Checklist

        def lines(item: batches.Listed, answer: ColumnDecision | None, digit: str, width: int) -> list[Line]:
            match, profile = self._columns.matches[item.position], self.review.run.profiles[item.position]
            return listed_lines(match, profile, item, answer, digit, self._header_width, width)

        def decide(decisions: list[ColumnDecision]) -> bool:
            if saved := self.host.decide(decisions):
                self._last = None
                self._go_to_doubt(self.list.cursor, self.list.cursor)
                self.host.say(f"Decided {counted(len(decisions), 'column')}. {self._what_next()}")
            return saved

        def choose(item: batches.Listed, take: Callable[[ColumnDecision], None]) -> Opening:
            match = self._columns.matches[item.position]
            question = self._variables(f"Which variable does {match.key} feed?", match)
            return self.host.ask(
                question._replace(numbered=True), lambda found: take(ColumnDecision(match.key, found.label))
            )

        self.host.take_revisions()
        if items := listed():
            await self.app.push_screen(Checklist(title, hint, items, lines, decide, choose))
        else:
            self.host.say(nothing, "dim")

    def action_pick(self, number: int) -> None:
        if targets := [found.target for found in self.candidates.items if found.target][number - 1 : number]:
            self._settle(targets[0])

    def action_no_match(self) -> None:
        self._settle(None)

    def action_remember(self) -> None:
        decisions = [ColumnDecision(match.key, match.target) for match in self._columns.confident()]
        self.host.decide(decisions)
        self.host.say(f"Confirmed {counted(len(decisions), 'matched column')}. {self._what_next()}")

    async def action_search(self) -> None:
        if match := self.match:
            await self.host.ask(
                self._variables(f"Which variable does {match.key} feed?", match),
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

        await self.host.ask(self._variables(f"Which other variable does {match.key} feed?", match), also)

    async def action_move(self) -> None:
        name = self.candidates.current and self.candidates.current.target.rpartition(".")[2]
        twins = [v for v in self.review.standard.variables if v.name == name]
        if len(twins) < 2:
            self.host.say("No other variable has this name.", "dim")
            return
        choices = [Choice(twin.id, "retired" if twin.retired else "") for twin in twins]
        await self.host.ask(
            Question(f"Which {name} is it?", choices), lambda found: self._settle(found.label)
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

    def _variables(self, title: str, match: ColumnMatch) -> Question:
        from ssm_local.api.search import search_variables

        def search(query: str) -> list[Choice]:
            return [
                Choice(v.id, f"{'(retired) ' * v.retired}{v.description}")
                for v in search_variables(query, self.review.run.target, self.review.likely(match.key))
            ]

        return Question(title, search=search)

    def _settle(self, target: str | None) -> None:
        match = self.match
        if not match or not self.host.decide([decision := ColumnDecision(match.key, target)]):
            return
        self._last = decision
        self.host.set_focus(self.list)
        if self.match and self.match.status == Status.REVIEW:
            self.host.say(f"Press a to confirm it all the same: {self.match.reason}.", "warn")
        elif match.status != Status.REVIEW:
            self.list.action_move(1)
        else:
            self._go_to_doubt(self.list.cursor + 1, self.list.cursor + 1)
            if len(like := self.to_repeat()) > 1:
                self.host.say(
                    f"Saved. = offers the same for {len(like):,} columns like {match.key}.", "accent"
                )
            elif not self._columns.counts[Status.REVIEW]:
                self.host.say(self._what_next(), "good")

    def _go_to_doubt(self, start: int, otherwise: int) -> None:
        rows, matches = self.list.items, self._columns.matches
        onward = (*range(start, len(rows)), *range(min(start, len(rows))))
        self.list.go_to(
            next((row for row in onward if matches[rows[row]].status == Status.REVIEW), otherwise)
        )

    def _what_next(self) -> str:
        doubtful = self._columns.counts[Status.REVIEW]
        return (
            f"{doubtful:,} still to review."
            if doubtful
            else "No column is left to review. Press v for the values."
        )

    def _arrange(self, position: int | None) -> None:
        """The order changes only when a person asks for it, so that nothing moves under the cursor."""
        wanted = _FILTERS[self._filter]
        rows = [row for row, match in enumerate(self._columns.matches) if wanted(match)]
        rows = rows if self._in_table_order else self._columns.doubtful_first(rows)
        self.list.show(rows, rows.index(position) if position is not None and position in rows else 0)
        self._on_move()

    def _on_move(self) -> None:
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
        target = proposal = "" if position is None else self._columns.proposal(position) or ""
        if (
            match
            and shown
            and (shown.key, shown.target) == (match.key, match.target)
            and self.candidates.current
        ):
            target = self.candidates.current.target
        options = [_NO_MATCH, *options] if match and not proposal else options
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
        self._preview()

    @property
    def _tried(self) -> tuple[ColumnKey, str] | None:
        """The highlighted candidate of a column, unless the values tab shows what that writes."""
        match, candidate = self.match, self.candidates.current
        is_settled = (
            match and candidate and (match.status, match.target) == (Status.MATCHED, candidate.target)
        )
        return (
            (match.key, candidate.target)
            if match and candidate and candidate.target and not is_settled
            else None
        )

    def _preview(self) -> None:
        """One candidate is worked on at a time, and then the one that the cursor has come to."""
        tried = self._tried
        if not tried or tried in self._written or self._previewing:
            return

        def ended(outcome: Written | SsmError) -> None:
            self._previewing = False
            self._written[tried] = outcome if isinstance(outcome, Written) else Written()
            self._show_variable()

        self._previewing = True
        in_background(self, lambda _: self.review.written(*tried), ended, ended)

    def _row(self, position: int, width: int) -> Line:
        match = self._columns.matches[position]
        waits = match.status == Status.MATCHED and self.host.open_values[match.key] > 0
        proposal, has_note = self._columns.proposal(position), bool(self.review.note(match.key))
        return column_row(match, proposal, self._header_width, width, has_note=has_note, waits=waits)

    def _candidate_row(self, candidate: Candidate, width: int) -> Line:
        targets = [found.target for found in self.candidates.items if found.target]
        number = targets.index(candidate.target) + 1 if candidate.target else 0
        return candidate_row(candidate, number, self.match, width) if self.match else ()

    def _profile_lines(self, width: int) -> list[Line]:
        if self.list.current is None or not self.match:
            return []
        return profile_lines(
            self.review.run.profiles[self.list.current],
            self._columns.concept(self.list.current),
            self.review.note(self.match.key),
            width,
        )

    def _variable_lines(self, width: int) -> list[Line]:
        match, candidate = self.match, self.candidates.current
        if not match or not candidate:
            return []
        variable = self.review.standard.find(candidate.target)
        is_explained = match.status == Status.REVIEW or candidate.target == (match.target or "")
        reason = f"Why: {match.reason}" if match.reason and is_explained else ""
        if reason and match.target and candidate.target != match.target:
            reason = f"Why {match.target.rpartition('.')[2]} is in doubt: {match.reason}"
        why = wrapped(reason, width, "warn" if match.status == Status.REVIEW else "accent")
        written = written_lines(self._written.get(self._tried, Written()), width) if self._tried else []
        about = [*written, *(variable_lines(variable, width) if variable else ())]
        return [*why, *about] if candidate.target == (match.target or "") else [*about, *why]
