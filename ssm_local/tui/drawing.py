"""From spans to a terminal's characters and colours."""

from functools import lru_cache

from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.strip import Strip
from textual.widget import Widget

from ssm_local.core.text import printable
from ssm_local.tui.text import HIDDEN, Line, fit

_COLOURS = {"good": "text-success", "warn": "text-warning", "bad": "text-error", "accent": "text-primary"}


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
    if (
        paper.brightness > 0.5 and style.color and style.color != base.color
    ):  # For contrast on a light ground.
        style += Style(color=Color.from_rich_color(style.color).blend(ink, 0.3).rich_color)
    if "dim" in tones or "faint" in tones:
        style += Style(color=ink.blend(paper, 0.36 if "dim" in tones else 0.7).rich_color)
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
