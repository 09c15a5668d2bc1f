"""A column's profile and a variable's description, as lines."""

from ssm_local.standards.standard import Variable
from ssm_local.tables.profile import Kind, Numbers, Profile
from ssm_local.tui.text import Line, Span, bar, width_of, wrapped
from ssm_local.values.units import variable_unit

_MOST_CELLS = 40
_MOST_VALUES = 60
_FEW_NUMBERS = 10  # So few are shown one by one.


def profile_lines(profile: Profile, note: str, width: int) -> list[Line]:
    column, lines = profile.column, list[Line]()
    if width_of(str(column.key)) > width - 4:  # The title could not hold it.
        lines += wrapped(str(column.key), width, "bold")
    for label in dict.fromkeys(column.labels):
        lines += wrapped(label, width) if label != column.key.header else []
    if note:
        lines += wrapped(f"✎ {note}", width, "accent", is_cell=True)
    facts = [str(profile.kind), f"{'' if profile.complete else '~'}{profile.distinct:,} distinct"]
    facts += [f"{max(profile.missing_share, 0.01):.0%} missing"] if profile.missing else []
    lines += wrapped(" · ".join(facts), width, "dim")
    if profile.sensitive:
        lines += wrapped(f"! May identify people: {profile.sensitive}", width, "warn")
    if profile.numbers and profile.distinct > _FEW_NUMBERS:
        return [*lines, *_histogram(profile.numbers, width)]
    labels = column.value_labels
    cells = [(f"{c} = {labels[c]}" if c in labels else c, n) for c, n in profile.frequent[:_MOST_CELLS]]
    if profile.kind in (Kind.IDENTIFIER, Kind.TEXT, Kind.DATE) and all(rows == 1 for _, rows in cells):
        return [*lines, *([Span(cell, width=width, is_cell=True)] for cell, _ in cells)]
    return [*lines, *_bars([*cells, *profile.markers[:3]], width)]


def _histogram(numbers: Numbers, width: int) -> list[Line]:
    low, high, counts = numbers.minimum, numbers.maximum, numbers.histogram
    summary = f"{_figure(low)} to {_figure(high)}, median {_figure(numbers.median)}"
    starts = [f"≥ {_figure(low + (high - low) * step / len(counts))}" for step in range(len(counts))]
    return [*wrapped(summary, width, is_cell=True), *_bars(list(zip(starts, counts, strict=True)), width)]


def _figure(number: float) -> str:
    return f"{number:.0f}" if 100 <= abs(number) < 1e12 else f"{number:.3g}"


def _bars(counts: list[tuple[str, int]], width: int) -> list[Line]:
    if not counts:
        return []
    most = max(rows for _, rows in counts)
    figures = len(f"{most:,}")
    labels = min(max(5, *(width_of(label) for label, _ in counts)), max(width - figures - 2 - width // 5, 1))
    room = max(min(width - labels - figures - 2, 40), 1)
    return [
        [
            Span(label, width=labels, is_cell=True),
            Span(f" {rows:>{figures},} ", "dim"),
            Span(bar(rows / most, room), "accent"),
        ]
        for label, rows in counts
    ]


def variable_facts(variable: Variable) -> str:
    unit = variable_unit(variable)
    facts = (
        f"node {variable.node}",
        f"{variable.type}{f' in {unit}' if unit else ''}",
        "required" if variable.required else "",
        "retired" if variable.retired else "",
        "" if variable.submittable else "not submittable",
    )
    return " · ".join(filter(None, facts))


def variable_lines(variable: Variable, width: int) -> list[Line]:
    lines = [
        *wrapped(variable_facts(variable), width, "dim"),
        *wrapped(" ".join(variable.description.split()), width),
    ]
    if values := [value.value for value in variable.values if not value.retired]:
        more = f" and {len(values) - _MOST_VALUES:,} more" if len(values) > _MOST_VALUES else ""
        lines += wrapped(f"Values: {' · '.join(values[:_MOST_VALUES])}{more}", width, "dim")
    return lines
