"""Columns, candidates, profiles and variables, as lines."""

from itertools import islice
from textwrap import shorten

from ssm_local.core.status import DecidedBy
from ssm_local.decisions.decision import ColumnDecision
from ssm_local.decisions.outdated import spelt_out
from ssm_local.matching.result import Candidate, ColumnMatch
from ssm_local.review.batches import Listed
from ssm_local.review.wording import Written, with_codebook_label
from ssm_local.standards.standard import Variable
from ssm_local.tables.profile.column_profile import ColumnProfile, Kind, Numbers
from ssm_local.tui.text import Line, Span, bar, flowed, mark, standing, width_of, wrapped

_MOST_CELLS = 40
_MOST_VALUES = 60
_LISTED_CELLS = 8
_LEAST_OF_CELLS = 10  # Characters, beside a long name.
_WRITTEN_LINES = 3
_FEW_NUMBERS = 10  # So few are shown one by one.
_WIDEST_NAME, _WIDEST_NODE = 34, 18  # Of most variables.


def column_row(
    match: ColumnMatch, proposal: str | None, widest_header: int, width: int, *, has_note: bool, waits: bool
) -> Line:
    """`waits` tells that the column is settled, and some of its values are not."""
    headers = min(widest_header, (width - 15) // 2)
    node, _, name = (proposal or "").rpartition(".")
    room = width - 16 - headers
    nodes = min(room - _WIDEST_NAME, _WIDEST_NODE) if room > _WIDEST_NAME + 10 else 0
    confidence = match.confidence if proposal else None
    return [
        mark(match.status, match.decided_by),
        Span(f"{'✎ ' * has_note}{match.key}", width=headers),
        Span(" "),
        Span(name or "—", "" if name else "dim", room - nodes),
        Span(f" {node}", "dim", nodes),
        Span(" "),
        Span("values ?", "warn", 12) if waits else standing(match.status, match.decided_by, confidence),
    ]


def listed_lines(
    match: ColumnMatch,
    profile: ColumnProfile,
    item: Listed,
    answer: ColumnDecision | None,
    digit: str,
    widest_header: int,
    width: int,
) -> list[Line]:
    """A column among many. The answer changes its first line alone, so a page keeps its columns."""
    common = (with_codebook_label(cell, profile.column) for cell, _ in profile.frequent[:_LISTED_CELLS])
    target = item.decision.target or (item.other or item.decision).target
    headers = min(widest_header, width * 7 // 20)
    needed = max(len(_name(each)) for each in (target, (answer or item.decision).target)) + len(" not ")
    names = min(max(needed, width * 3 // 10), width - headers - _LEAST_OF_CELLS)
    if answer and answer.target:
        said = Span(f" → {_name(answer.target)}", "good")
    elif answer:
        said = Span(f" not {_name(target)}" if target else " no match", "dim")
    else:
        said = Span(" stays in review", "warn")
    lines: list[Line] = [
        [
            Span(str(match.key), "bold", headers),
            said._replace(width=names),
            Span(f" {' · '.join(common)}", "dim", width - headers - names, is_cell=True),
        ]
    ]
    if width_of(str(match.key)) > headers:
        lines += wrapped(str(match.key)[: 2 * width], width, "bold")
    if len(f" not {_name(target)}") > width - headers - _LEAST_OF_CELLS:
        lines += wrapped(f"Proposed: {_name(target)}", width)
    # Shown in full: the doubt of a proposal that `enter` would take, and any caution that an answer may lift.
    is_at_stake = match.cautions or (item.decision.target and item.decision.target == match.target)
    doubt = f"{item.rival} has it already" if item.rival else match.reason if is_at_stake else ""
    other = [
        Span(f"{digit} ", "accent bold", key=digit),
        Span(f"or {_name((item.runner_up or item.decision).target)}  ", key=digit),
    ] * bool(item.runner_up)
    doubts = [[Span(f"{word} ", "warn")] for word in doubt.split()]
    return [*lines, *flowed([other, *doubts] if other else doubts, width)]


def _name(target: str | None) -> str:
    return (target or "").rpartition(".")[2]


def written_lines(written: Written, width: int) -> list[Line]:
    pairs = " · ".join(f"{before} → {after}" for before, after in written.cells)
    return [
        *wrapped(" · ".join(written.facts), width, "accent"),
        *wrapped(f"Writes: {pairs}" if pairs else "", width, is_cell=True)[:_WRITTEN_LINES],
    ]


def candidate_row(candidate: Candidate, number: int, match: ColumnMatch, width: int) -> Line:
    """Number 0, with no target, is the row for no match."""
    node, _, name = candidate.target.rpartition(".")
    if match.decided_by == DecidedBy.MODEL:
        voted = " LLM" * (match.llm_asked and (match.llm_selected or "") == candidate.target)
        end = Span(f" {candidate.score:.2f}" if candidate.score >= 0.005 else "", "dim", 5)
    else:
        voted, end = "", Span("    ●" * ((match.target or "") == candidate.target), "accent", 5)
    room = width - 7 - len(voted)
    nodes = len(node) + 2 if len(candidate.target) < room else 0
    return [
        Span("n" if not number else str(number) if number < 10 else "", "accent", 2),
        Span(name or "No match", width=room - nodes),
        Span(f"  {node}", "dim", nodes),
        Span(voted, "accent bold"),
        end,
    ]


def profile_lines(profile: ColumnProfile, concept: str, note: str, width: int) -> list[Line]:
    column, lines = profile.column, list[Line]()
    if width_of(str(column.key)) > width - 4:  # The title could not hold it.
        lines += wrapped(str(column.key), width, "bold")
    for label in dict.fromkeys(column.labels):
        lines += wrapped(label, width) if label != column.key.header else []
    if column.context:
        lines += wrapped(f"In {column.context}", width, "dim")[:1]
    if concept:
        lines += wrapped(f"Seems to be: {shorten(concept, 2 * width, placeholder='…')}", width, "accent")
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
    cells = [(with_codebook_label(cell, column), rows) for cell, rows in profile.frequent[:_MOST_CELLS]]
    if not profile.rows:  # Of a codebook that is matched alone.
        listed = (code if code == label else f"{code} = {label}" for code, label in labels.items())
        return [*lines, *wrapped(" · ".join(islice(listed, _MOST_CELLS)), width)]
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
    unit = variable.unit
    facts = (
        f"in {variable.node}" if variable.node else "",
        f"{variable.type}{f' in {unit}' if unit else ''}",
        "required" if variable.required else "",
        "retired" if variable.retired else "",
        "" if variable.submittable else "not submittable",
    )
    return " · ".join(filter(None, facts))


def variable_lines(variable: Variable, width: int) -> list[Line]:
    lines = [
        *wrapped(variable_facts(variable), width, "dim"),
        *wrapped(variable.label if variable.label not in variable.description else "", width),
        *wrapped(" ".join(variable.description.split()), width),
    ]
    if values := [spelt_out(value) for value in variable.values if not value.retired]:
        more = f" and {len(values) - _MOST_VALUES:,} more" if len(values) > _MOST_VALUES else ""
        lines += wrapped(f"Values: {' · '.join(values[:_MOST_VALUES])}{more}", width, "dim")
    return lines
