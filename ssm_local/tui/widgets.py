"""The three widgets of which every screen is made. Each draws only the lines in view."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import ClassVar, Generic, TypeVar

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding, BindingType
from textual.color import Color
from textual.content import Content
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widget import Widget

from ssm_local.core.text import printable
from ssm_local.tui.text import HIDDEN, Line, Span, fit, wrapped

Item = TypeVar("Item")

_COLOURS = {"good": "text-success", "warn": "text-warning", "bad": "text-error", "accent": "text-primary"}


def key(keys: str, action: str, label: str = "", help: str = "", *, show: bool = True) -> Binding:
    """A binding that is acted on in full before the next key is read."""
    return Binding(keys, action, label, show=show and bool(label), priority=True, tooltip=help)


def set_title(widget: Widget, title: str, subtitle: str = "") -> None:
    for name, text in (("border_title", title), ("border_subtitle", subtitle)):
        if (getattr(widget, f"_{name}") or Content()).plain != (text := printable(text[:300])):
            setattr(widget, name, Content(text))


@lru_cache(maxsize=512)
def _style(tone: str, base: Style, colours: tuple[tuple[str, str], ...]) -> Style:
    tones, known = tone.split(), dict(colours)
    style = base + Style(bold="bold" in tones or None)
    for name in tones:
        if name in _COLOURS:
            style += Style(color=Color.parse(known[name]).rich_color)
    if not (base.color and base.bgcolor and base.color.triplet and base.bgcolor.triplet):
        return style + Style(dim="dim" in tones, reverse="chosen" in tones, underline="resting" in tones)
    ink, paper = Color.from_rich_color(base.color), Color.from_rich_color(base.bgcolor)
    if "dim" in tones:
        style += Style(color=ink.blend(paper, 0.36).rich_color)
    if "chosen" in tones:
        style += Style(bgcolor=paper.blend(Color.parse(known["primary"]), 0.3).rich_color)
    elif "resting" in tones:
        style += Style(bgcolor=paper.blend(ink, 0.09).rich_color)
    return style


def draw(widget: Widget, line: Line, width: int, tone: str = "", skip: int = 0) -> Strip:
    """Every character on the screen passes through here."""
    theme, base = widget.app.theme_variables, widget.rich_style
    colours = (("primary", theme["primary"]), *((name, theme[colour]) for name, colour in _COLOURS.items()))
    hiding = widget.app.has_class("-hiding")
    segments = []
    for span in line:
        text = HIDDEN if hiding and span.is_cell else span.text
        style = _style(f"{span.tone} {tone}", base, colours)
        if span.key:
            style += Style.from_meta({"@click": f"app.simulate_key({span.key!r})"})
        segments.append(Segment(printable(text) if span.width is None else fit(text, span.width), style))
    return Strip(segments).crop_extend(skip, skip + width, _style(tone, base, colours))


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


class Page(ScrollView):
    """Text that scrolls. It is laid out when it is next drawn, so a held key costs no more than one page."""

    def __init__(self, lines: Callable[[int], Sequence[Line]], id: str, *, wide: int = 0) -> None:
        """It scrolls sideways if `wide`, its width, is given."""
        super().__init__(id=id)
        self.wide, self._make = wide, lines
        self._lines: Sequence[Line] = ()

    def update(self) -> None:
        if self.size.width:
            self._lines = self._make(self.size.width - 1)  # Room for the scroll bar.
            # Within the view, the size is kept as it is: a change would lay the whole screen out again.
            self.virtual_size = Size(
                self.wide, len(self._lines) if len(self._lines) > self.size.height else 0
            )
            self.scroll_y = self.scroll_target_y = 0
            self.refresh()

    def on_resize(self) -> None:
        self.update()

    def render_line(self, y: int) -> Strip:
        y += self.scroll_offset.y
        line = self._lines[y] if y < len(self._lines) else ()
        return draw(self, line, self.size.width, skip=self.scroll_offset.x)


class Rows(ScrollView, Generic[Item], can_focus=True):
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
            self.refresh_line(self.cursor)
            self.refresh_line(cursor)
            self.cursor = cursor
            self._fit()
            self._moved()

    def action_move(self, rows: int) -> None:
        self.go_to(self.cursor + rows)

    def action_turn(self, pages: int) -> None:
        self.go_to(self.cursor + pages * max(1, self.size.height - 1))

    def on_resize(self) -> None:
        self._fit()

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and (row := offset.y + self.scroll_offset.y) < len(self.items):
            self.go_to(row)
            if event.chain == 2:
                self.app.simulate_key("enter")

    def _fit(self) -> None:
        """Keep the cursor in view, with a row to spare on either side."""
        height = self.size.height
        self.virtual_size = Size(0, len(self.items) if len(self.items) > height else 0)
        if height:
            margin = int(height > 3)
            top = min(max(self.scroll_offset.y, self.cursor + margin + 1 - height), self.cursor - margin)
            self.scroll_y = self.scroll_target_y = max(0, min(top, len(self.items) - height))

    def render_line(self, y: int) -> Strip:
        width, row = self.size.width, y + self.scroll_offset.y
        if row >= len(self.items):
            lines = () if self.items else wrapped(self.empty, width - 2, "dim")
            return draw(self, [Span(" "), *lines[y]] if y < len(lines) else (), width)
        line = self._row(self.items[row], width - 2)
        if row != self.cursor:
            return draw(self, [Span(" "), *line], width)
        active = self.has_focus or not self.can_focus
        return draw(
            self, [Span("▌" if active else "▏", "accent"), *line], width, "chosen" if active else "resting"
        )
