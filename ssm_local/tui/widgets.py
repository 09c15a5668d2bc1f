"""The three widgets of which every screen is made. Each draws only the lines in view."""

import math
from collections.abc import Callable, Sequence
from typing import ClassVar, Generic, TypeVar

from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from ssm_local.core.text import printable
from ssm_local.tui.drawing import draw
from ssm_local.tui.text import Line, Span, wrapped

Item = TypeVar("Item")

_LINES_A_NOTCH = 2  # Of the mouse wheel.


def key(keys: str, action: str, label: str = "", help: str = "", *, show: bool = True) -> Binding:
    """A binding that is acted on in full before the next key is read."""
    return Binding(keys, action, label, show=show and bool(label), priority=True, tooltip=help)


def set_title(widget: Widget, title: str, subtitle: str = "") -> None:
    for name, text in (("border_title", title), ("border_subtitle", subtitle)):
        if (getattr(widget, f"_{name}") or Content()).plain != (text := printable(text[:300])):
            setattr(widget, name, Content(text))


class Bar(Widget):
    """Lines that do not scroll. `lines` is given the width."""

    def __init__(self, lines: Callable[[int], Sequence[Line]], id: str) -> None:
        super().__init__(id=id)
        self.set_reactive(Widget.auto_links, False)
        self._make = lines
        self._drawn: tuple[int, Sequence[Line]] | None = None

    def update(self) -> None:
        """Draw it again, if it has changed."""
        before, self._drawn = self._drawn, None
        lines = self._lines(self.size.width) if self.size.width else ()
        if not before or lines != before[1]:
            self.refresh(layout=bool(before and len(lines) != len(before[1])))

    def _lines(self, width: int) -> Sequence[Line]:
        if not self._drawn or self._drawn[0] != width:
            self._drawn = width, self._make(width)
        return self._drawn[1]

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines(width))

    def render_line(self, y: int) -> Strip:
        lines = self._lines(self.size.width)
        return draw(self, lines[y] if y < len(lines) else (), self.size.width)


class Scrolling(Widget, can_focus=True):
    """Lines beside a scroll bar. Textual's own lays the whole screen out whenever the length changes."""

    top = 0  # The first line in view.

    @property
    def length(self) -> int:
        raise NotImplementedError

    def strip(self, number: int, width: int) -> Strip:
        raise NotImplementedError

    def scroll_to_line(self, top: int) -> None:
        if (top := max(0, min(top, self.length - self.size.height))) != self.top:
            self.top = top
            self.refresh()

    def render_line(self, y: int) -> Strip:
        (width, height), length = self.size, self.length
        thumb = max(1, height * height // max(length, 1))
        start = math.ceil(self.top * (height - thumb) / (length - height)) if length > height else height
        edge = draw(self, [Span("▐" if start <= y < start + thumb else " ", "faint")], 1)
        return Strip.join([self.strip(self.top + y, width - 1), edge])

    def on_mouse_scroll_down(self) -> None:
        self.scroll_to_line(self.top + _LINES_A_NOTCH)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_to_line(self.top - _LINES_A_NOTCH)

    def on_click(self, event: events.Click) -> None:
        offset, (width, height) = event.get_content_offset(self), self.size
        if offset and offset.x == width - 1:
            self.scroll_to_line(offset.y * (self.length - height) // max(height - 1, 1))
        elif offset and self.top + offset.y < self.length:
            self.clicked(self.top + offset.y, twice=event.chain == 2)

    def clicked(self, number: int, *, twice: bool) -> None:
        """A line has been clicked."""


class Page(Scrolling):
    """Text that scrolls. `lines` is given the width."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("up,k", "move(-1)"),
        key("down,j", "move(1)"),
        key("pageup", "move(-10)"),
        key("pagedown", "move(10)"),
    ]

    def __init__(self, lines: Callable[[int], Sequence[Line]], id: str) -> None:
        super().__init__(id=id)
        self.left = 0  # Characters out of view.
        self._make = lines
        self._drawn: tuple[int, Sequence[Line]] | None = None

    @property
    def lines(self) -> Sequence[Line]:
        """They are made when they are next drawn, so a held key costs one page a frame."""
        if not self._drawn or self._drawn[0] != self.size.width:
            self._drawn = self.size.width, self._make(self.size.width - 1)
        return self._drawn[1]

    @property
    def length(self) -> int:
        return len(self.lines)

    def update(self) -> None:
        self._drawn, self.top, self.left = None, 0, 0
        self.refresh()

    def action_move(self, lines: int) -> None:
        self.scroll_to_line(self.top + lines)

    def strip(self, number: int, width: int) -> Strip:
        return draw(self, self.lines[number] if number < self.length else (), width, skip=self.left)


class RowList(Scrolling, Generic[Item]):
    """A list with a cursor. `moved` is called at once, so a key that follows finds everything in place."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("up,k", "move(-1)"),
        key("down,j", "move(1)"),
        key("pageup", "turn(-1)"),
        key("pagedown", "turn(1)"),
        key("home", "move(-1000000000)"),
        key("end", "move(1000000000)"),
    ]

    def __init__(
        self,
        row: Callable[[Item, int], Line],
        id: str,
        moved: Callable[[], object] = lambda: None,
        empty: str = "",
    ) -> None:
        super().__init__(id=id)
        self.items: Sequence[Item] = ()
        self.cursor, self.empty = 0, empty
        self._row, self._moved = row, moved

    @property
    def length(self) -> int:
        return len(self.items)

    @property
    def current(self) -> Item | None:
        return self.items[self.cursor] if self.items else None

    def show(self, items: Sequence[Item], cursor: int = 0) -> None:
        """`moved` is not called."""
        self.items, self.cursor = items, max(0, min(cursor, len(items) - 1))
        self._fit()
        self.refresh()

    def go_to(self, cursor: int) -> None:
        cursor = max(0, min(cursor, len(self.items) - 1))
        if cursor != self.cursor:
            self.refresh(*(Region(0, row - self.top, self.size.width, 1) for row in (self.cursor, cursor)))
            self.cursor = cursor
            self._fit()
            self._moved()

    def action_move(self, rows: int) -> None:
        self.go_to(self.cursor + rows)

    def action_turn(self, pages: int) -> None:
        self.go_to(self.cursor + pages * max(1, self.size.height - 1))

    def on_resize(self) -> None:
        self._fit()

    def clicked(self, number: int, *, twice: bool) -> None:
        self.go_to(number)
        if twice:
            self.app.simulate_key("enter")

    def _fit(self) -> None:
        """Keep the cursor in view, with a row to spare on either side."""
        if height := self.size.height:
            margin = int(height > 3)
            self.scroll_to_line(min(max(self.top, self.cursor + margin + 1 - height), self.cursor - margin))

    def strip(self, number: int, width: int) -> Strip:
        if number >= len(self.items):
            lines = () if self.items else wrapped(self.empty, width - 1, "dim")
            return draw(self, [Span(" "), *lines[number]] if number < len(lines) else (), width)
        line = self._row(self.items[number], width - 1)
        if number != self.cursor:
            return draw(self, [Span(" "), *line], width)
        sign, tone = ("▌", "chosen") if self.has_focus or not self.can_focus else ("▏", "resting")
        return draw(self, [Span(sign, "accent"), *line], width, tone)
