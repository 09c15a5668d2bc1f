"""The values tab: what becomes of each cell, with units and the index date."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from ssm_local.api.reviewing import Snapshot
from ssm_local.api.search import search_variables
from ssm_local.core.errors import SsmError
from ssm_local.core.progress import Progress
from ssm_local.core.status import DecidedBy, Status
from ssm_local.decisions.decision import Decision
from ssm_local.mapping.mapping import Link
from ssm_local.review.batches import LIKELY
from ssm_local.review.formulas import formula_question
from ssm_local.review.question import Choice, Question
from ssm_local.review.questions import Questions
from ssm_local.review.same_cell import emptying_everywhere
from ssm_local.review.value_rows import LinkRows, ValueRow, ValueRows
from ssm_local.store.runs import Place
from ssm_local.tui.details import variable_lines
from ssm_local.tui.pane import Host, Pane
from ssm_local.tui.text import Line, Span, counted, mark, standing, width_of, wrapped
from ssm_local.tui.widgets import Page, RowList, key, set_title


class ValuesPane(Pane):
    ABOUT = (
        "Check what becomes of each cell of the settled columns. What is marked ? is not written until you "
        "settle it. After a decision, the cursor goes to the next such row in any column."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        key("a", "accept", "Accept", "Accept the highlighted suggestion"),
        key("enter,slash", "edit", "Change", "Choose another value, unit or date, with search"),
        key("n", "refuse", "Leave empty", "Leave the cell empty"),
        key("A", "accept_column", "Accept column", "Accept every likely suggestion in this column"),
        key(
            "equals_sign",
            "refuse_everywhere",
            "Empty in all…",
            "List the columns where this cell is in review, and leave it empty in them all",
        ),
        key("space", "next", "Next ?", "Go to the next row that needs review"),
        key(
            "N",
            "refuse_column",
            "Leave the rest empty",
            "Leave empty this column's cells in review",
            show=False,
        ),
        key("d", "drop", "Drop", "Stop the column from feeding this variable", show=False),
        key("w", "condition", "Only where", "Use the column in some rows only", show=False),
        key("g", "group", "Group", "Say which record the column belongs to", show=False),
        key("f", "formula", "Formula", "Work out a variable, or a new column, from other columns"),
        key("left", "turn_to('links')"),
        key("right", "turn_to('items')"),
    ]

    def __init__(self, host: Host, value_rows: ValueRows) -> None:
        super().__init__(host)
        self._questions: Questions | None = None
        self._wanted: Place | None = Place("values")  # Where to go once the rows are there.
        self._onward = False  # Whether to go to the next open row once they are.
        self._label_width = self._rows_width = 0
        self._value_rows = value_rows
        self.links: RowList[LinkRows] = RowList(self._link_row, "links", self._on_link, "Mapping the values…")
        self.items: RowList[ValueRow] = RowList(self._item_row, "items", lambda: self.about.update())
        self.about = Page(self._about_lines, "about")

    def compose(self) -> ComposeResult:
        yield from (self.links, self.items, self.about)

    @property
    def place(self) -> Place:
        listed_link = self.links.current
        return (
            Place("values", listed_link.link.column, listed_link.link.target)
            if listed_link
            else self._wanted or Place("values")
        )

    def enter(self, place: Place | None) -> None:
        self.host.set_focus(self.items)
        self._wanted, self._onward = place or self._wanted, False
        if self.host.pane is self and self.host.is_prepared:
            self._arrive()

    def prepare(self, snapshot: Snapshot, progress: Progress) -> tuple[Questions, list[LinkRows]]:
        questions = Questions(self.review.plan(snapshot, progress))
        return questions, self._value_rows(questions)

    def show(self, prepared: Any) -> None:
        if isinstance(prepared, SsmError):
            self.host.complain(prepared)
            return
        self._questions, listed_links = prepared
        place, item = self.place, self.items.current
        self.links.empty = "No column is settled yet. Press c for the columns."
        row = _row_of(listed_links, place)
        self.links.show(listed_links, self.links.cursor if row is None else row)
        self._on_link(item if row is not None else None)
        left = sum(listed_link.to_review for listed_link in listed_links)
        offers = sum(listed_link.is_offer for listed_link in listed_links)
        counts = [f"{counted(left, 'value')} left"] * bool(left) + [f"{offers:,} offered"] * bool(offers)
        doubtful = self.review.columns.counts[Status.REVIEW]
        settled = f"{counted(doubtful, 'column')} to come" if doubtful else "all settled"
        set_title(self.links, "Columns", " · ".join(counts) or settled)
        if self.host.pane is self and self.host.is_prepared:
            self._arrive()

    def action_turn_to(self, name: str) -> None:
        self.host.set_focus(self.links if name == "links" else self.items)

    async def action_accept(self) -> None:
        item = await self._current()
        if item and item.accept:
            self._decide(item.accept)
        elif item and item.status == Status.REVIEW:
            await self.action_edit()

    async def action_refuse(self) -> None:
        if (item := await self._current()) and item.refuse:
            self._decide(item.refuse)

    async def action_edit(self) -> None:
        item, questions = await self._current(), self._questions
        self.host.set_focus(self.items)
        if item and questions and (ask := item.ask):
            await self._follow(Choice("", then=lambda: ask(questions)))
        elif item:
            self.host.say("This row only shows what the settings above give.", "dim")

    async def action_condition(self) -> None:
        await self._ask(Questions.condition)

    async def action_group(self) -> None:
        await self._ask(Questions.group)

    async def action_formula(self) -> None:
        if await self.host.prepared() and (questions := self._questions):

            def search(query: str) -> list[Choice]:
                found = [
                    (v.id, v.description, v.name, v.id)
                    for v in search_variables(query, self.review.run.target)
                ]
                found += [
                    (f"A new column, {name}", "for the harmonized table alone", name, "")
                    for name in [query.strip()]
                    if name
                ]
                return [
                    Choice(*row[:2], then=partial(formula_question, questions, *row[2:])) for row in found
                ]

            await self.host.inquire(Question("A formula for which variable?", search=search))

    async def _ask(self, ask: Callable[[Questions, Link], Question]) -> None:
        if await self._current() and (listed_link := self.links.current) and (questions := self._questions):
            await self._follow(Choice("", then=lambda: ask(questions, listed_link.link)))

    async def action_accept_column(self) -> None:
        likely = (item for item in await self._open_items() if (item.confidence or 1) >= LIKELY)
        self._decide(
            [decision for item in likely for decision in item.accept], "No row here has a likely suggestion."
        )

    async def action_refuse_column(self) -> None:
        cells = [item for item in await self._open_items() if item.is_cell or item.rows]
        self._decide([decision for item in cells for decision in item.refuse], "No cell here is in review.")

    async def action_refuse_everywhere(self) -> None:
        item = await self._current()
        if item and (question := emptying_everywhere(item, self.links.items)):
            await self.host.inquire(question, self._move_on)
        else:
            self.host.say("The highlighted row is not a cell that is in review.", "dim")

    async def action_drop(self) -> None:
        if await self._current() and (listed_link := self.links.current) and self._questions:
            self._decide([self._questions.feeding(listed_link.link, feeds=False)])

    async def action_next(self) -> None:
        await self._current()
        self._go_to_open(1)

    async def _current(self) -> ValueRow | None:
        """The row under the cursor, once the last decision has moved it on."""
        waits = self._onward or self._wanted
        return None if waits and not await self.host.prepared() else self.items.current

    async def _open_items(self) -> list[ValueRow]:
        items = self.items.items if await self._current() else ()
        return [item for item in items if item.status == Status.REVIEW]

    async def _follow(self, chosen: Choice) -> None:
        if opening := self.host.follow(chosen, self._move_on):
            await opening

    def _decide(self, decisions: Sequence[Decision], if_none: str = "") -> None:
        """`if_none` is given with decisions on a whole column, after which the cursor always moves on."""
        if not decisions:
            self.host.say(if_none, "dim")
        elif self.host.decide(decisions):
            self._move_on()
            self._onward |= bool(if_none)

    def _move_on(self) -> None:
        item = self.items.current
        self._onward = bool(item and item.status == Status.REVIEW)

    def _arrive(self) -> None:
        wanted, onward, self._wanted, self._onward = self._wanted, self._onward, None, False
        row = _row_of(self.links.items, wanted) if wanted and wanted.column else None
        if row is not None:
            self.links.go_to(row)
        elif wanted or onward:
            self._go_to_open(0)

    def _go_to_open(self, skip: int) -> None:
        """Go to the first row in review from the cursor on, in this column and then in the others."""
        listed_links, here = self.links.items, self.links.cursor
        for step in range(len(listed_links) + 1 if listed_links else 0):
            row = (here + step) % len(listed_links)
            start = 0 if step else self.items.cursor + skip
            items = listed_links[row].items
            opened = [n for n, item in enumerate(items) if item.status == Status.REVIEW]
            if found := [n for n in opened if n >= start] or (opened if not skip else []):
                self.links.go_to(row)
                self.items.go_to(found[0])
                return
        doubtful = self.review.columns.counts[Status.REVIEW]
        then = (
            f"{counted(doubtful, 'column')} still to review: press c." if doubtful else "Press e to export."
        )
        self.host.say(f"No value is left to review. {then}", "good")

    def _on_link(self, keep: ValueRow | None = None) -> None:
        listed_link = self.links.current
        items = listed_link.items if listed_link else ()
        same = (
            n
            for n, item in enumerate(items)
            if keep and (item.label, item.is_cell) == (keep.label, keep.is_cell)
        )
        first_open = next((n for n, item in enumerate(items) if item.status == Status.REVIEW), 0)
        self._label_width = max((width_of(item.label) for item in items[:500]), default=0)
        self._rows_width = max((len(f"{item.rows:,}") for item in items if item.rows), default=0)
        self.items.empty = "The column is empty." if listed_link else ""
        self.items.show(items, next(same, first_open))
        set_title(
            self.items, f"{listed_link.link.column} → {listed_link.variable.name}" if listed_link else ""
        )
        self.about.update()
        self.host.moved()

    def _link_row(self, listed_link: LinkRows, width: int) -> Line:
        left = f" {listed_link.to_review:,}" if listed_link.to_review else ""
        link, questions = listed_link.link, self._questions
        is_derived = bool(questions and questions.mapping.is_derived(link.column))
        besides = questions and questions.targets.get(link.column) != link.target and not is_derived
        room = width - 2 - len(left)
        name = f"+ {listed_link.variable.name}" if besides else f"{'= ' * is_derived}{link.column}"
        used = room if room < 48 else room // 2
        target = "" if besides else f" {listed_link.variable.name}"
        return [
            Span("· ", "dim") if listed_link.is_offer else mark(Status.REVIEW if left else Status.MATCHED),
            Span(name, width=used),
            Span(target, "dim", room - used),
            Span(left, "warn"),
        ]

    def _item_row(self, item: ValueRow, width: int) -> Line:
        standing_spans = (
            [Span(" "), standing(item.status, item.decided_by, item.confidence)]
            if item.status and width > 70
            else []
        )
        room = width - 6 - self._rows_width - (13 if width > 70 else 0)
        labels = min(max(self._label_width, 5), room // 2)
        rows = f"{item.rows:,}" if item.rows else ""
        empty = "(choose)" if item.status == Status.REVIEW else "(empty)"
        return [
            mark(item.status, item.decided_by),
            Span(item.label, "" if item.is_cell else "bold", labels, item.is_cell),
            Span(
                f" {rows:>{self._rows_width}} {'→' if item.is_cell else ' '} ",
                "dim",
            ),
            Span(item.value or empty, "" if item.value else "dim", room - labels, item.is_cell),
            *standing_spans,
        ]

    def _about_lines(self, width: int) -> list[Line]:
        item, listed_link = self.items.current, self.links.current
        if not listed_link:
            return []
        lines: list[Line] = []
        if item and item.is_cell and max(width_of(item.label), width_of(item.value)) > (width - 26) // 2:
            lines += wrapped(f"{item.label} → {item.value or '(empty)'}", width, "bold", is_cell=True)
        if item and item.reason and item.decided_by != DecidedBy.PERSON:
            tone = "warn" if item.status == Status.REVIEW else "accent"
            lines += wrapped(f"Why: {item.reason}", width, tone, is_cell=item.is_cell)
        return [*lines, *variable_lines(listed_link.variable, width)]


def _row_of(listed_links: Sequence[LinkRows], place: Place) -> int | None:
    links = [(listed_link.link.column, listed_link.link.target) for listed_link in listed_links]
    rows = (
        row for row, link in enumerate(links) if link[0] == place.column and place.target in ("", link[1])
    )
    return next(rows, None)
