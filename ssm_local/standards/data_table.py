"""Reads a table of data as a standard. Of its cells, only recurring categories and summaries are kept."""

from ssm_local.core.text import letters
from ssm_local.standards.assemble import Format, Reading
from ssm_local.standards.documents import text
from ssm_local.standards.public import public_among
from ssm_local.standards.standard import PermissibleValue, ValueType, Variable
from ssm_local.tables.profile import RECURS_FROM, Kind, Numbers, Profile
from ssm_local.tables.profiling import profile_table
from ssm_local.tables.table import Table

_FEWEST_SUMMARIZED = 5  # A summary of fewer numbers would give them away.
_MOST_EXAMPLES = 12
_MOST_CODES = 8  # A column with so few distinct numbers holds codes or grades, which recur.
_SHORTEST_ANSWER = 7  # `Unknown` is an answer, while `NA` only fills a gap.
_WIDEST_LOOKALIKE = 12  # A narrow table with no numbers may be a dictionary under unknown headers.
_TYPES = {Kind.INTEGER: ValueType.INTEGER, Kind.NUMBER: ValueType.NUMBER}


def read_data_table(table: Table, node: str = "") -> Reading:
    profiles = [profile for profile in profile_table(table) if text(profile.column.key.header)]
    reading = Reading(Format.DATA_TABLE, [_variable(node, profile) for profile in profiles])
    if len(profiles) <= _WIDEST_LOOKALIKE and not any(profile.numbers for profile in profiles):
        reading.notes.append("Read as data. If it is a dictionary, head its column of names `variable`.")
    if unnamed := len(table.columns) - len(profiles):
        reading.notes.append(f"Columns with no header were set aside: {unnamed:,}.")
    if withheld := sum(profile.recurring_categories != _categories(profile) for profile in profiles):
        reading.notes.append(f"Columns whose categories may be names, and were not kept: {withheld:,}.")
    return reading


def _categories(profile: Profile) -> list[str]:
    recurring = profile.recurring_categories
    return recurring if public_among(recurring) else []


def _variable(node: str, profile: Profile) -> Variable:
    column = profile.column
    label, *about = [text(label) for label in column.labels] or [""]
    labelled = tuple(PermissibleValue(text(c), label=text(said)) for c, said in column.value_labels.items())
    recurring = _spellings(_categories(profile))
    answers = [cell for cell in _recurring(profile.markers) if recurring and _is_answer(cell)]
    seen = tuple(map(PermissibleValue, recurring + _spellings(answers)))
    # Where most categories are too rare to keep, the rest are examples, not the only values allowed.
    is_closed = profile.complete and len(recurring) >= max(2, profile.distinct / 2)
    is_labelled = bool(labelled) and profile.kind == Kind.CATEGORY
    return Variable(
        node,
        text(str(column.key)),
        " ".join(about),
        _TYPES.get(profile.kind, ValueType.TEXT),
        labelled if is_labelled else seen if is_closed else (),
        cde_id=column.cde_id,
        label=label,
        example_cells=tuple(recurring or _numbers(profile))[:_MOST_EXAMPLES],
        special_values=labelled if profile.numbers else (),
    )


def _recurring(counted: tuple[tuple[str, int], ...]) -> list[str]:
    return [cell for cell, count in counted if count >= RECURS_FROM]


def _spellings(cells: list[str]) -> list[str]:
    """Each cell in its commonest letter case."""
    first: dict[str, str] = {}
    for cell in map(text, cells):
        first.setdefault(cell.casefold(), cell)
    return list(first.values())


def _is_answer(marker: str) -> bool:
    return marker[0].isalpha() and len(letters(marker)) >= _SHORTEST_ANSWER


def _numbers(profile: Profile) -> list[str]:
    present = profile.rows - profile.missing
    if not profile.numbers or profile.sensitive or present < _FEWEST_SUMMARIZED:
        return []
    if profile.distinct <= min(_MOST_CODES, present / 2) and profile.numbers.maximum < 100:
        return _recurring(profile.frequent)
    return _summary(profile.numbers, is_whole=profile.kind == Kind.INTEGER)


def _summary(numbers: Numbers, *, is_whole: bool) -> list[str]:
    """The median, the mean, and a deviation to each side of it, where that lies within the range."""
    around = (
        numbers.median,
        numbers.mean,
        numbers.mean - numbers.deviation,
        numbers.mean + numbers.deviation,
    )
    within = [number for number in around if numbers.minimum < number < numbers.maximum]
    rounded = [float(f"{number:.4g}") for number in within]  # The median of record numbers is one of them.
    return list(dict.fromkeys(f"{n:.0f}" if is_whole or abs(n) >= 100 else f"{n:.3g}" for n in rounded))
