"""Reads a table of data as a standard. Of its cells, only recurring categories and summaries are kept."""

import re
from collections.abc import Collection
from itertools import filterfalse

from ssm_local.core.text import fold, letters, one_line
from ssm_local.standards.formats.assemble import Dictionary, Format, some_of
from ssm_local.standards.public_words import LETTERS, person_names, public_among, unknown_words
from ssm_local.standards.standard import PermissibleValue, ValueType, Variable
from ssm_local.tables.profile.column_profile import RECURS_FROM, ColumnProfile, Kind, Numbers
from ssm_local.tables.profile.profiling import profile_table
from ssm_local.tables.table import Column, Table

_FEWEST_SUMMARIZED = 5  # A summary of fewer numbers would give them away.
_MOST_EXAMPLES = 12
_MOST_CODES = 8  # A column with so few distinct numbers holds codes or grades, which recur.
_SHORTEST_ANSWER = 7  # `Unknown` is an answer, while `NA` only fills a gap.
_WIDEST_LOOKALIKE = 12  # A narrow table with no numbers may be a dictionary under unknown headers.
_LONG_NUMBER = re.compile(r"\d{6}")
_TYPES = {Kind.INTEGER: ValueType.INTEGER, Kind.NUMBER: ValueType.NUMBER}
# Matched against all of a header's letters, so that `Study arm` fits and `Study nurse` does not.
_HOLDS_NO_NAMES = re.compile(
    r"(study|studien|trial|planned|actual|assigned|randomi[sz]ed|prior|primary|first|second|line|chemo|tumou?r"
    r"|smoking|raucher|marital|vital|best|treatment|behandlungs|therapie){0,3}"
    r"(arm|bra[sz]o?|braccio|drug|medication|medikament|medicament|medicamento|farmaco|wirkstoff|regimen"
    r"|treatment|behandlung|traitement|tratamiento|trattamento|therapy|therapie|terapia|response|ansprechen"
    r"|sex|sexe|sexo|sesso|gender|geschlecht|geslacht|race|ethnicity|familienstand|status|stage|stadium|stade"
    r"|estadio|grade|grading|histolog(y|ie|ia)|diagnos(is|e|tic|tico|i)|lokalisation|laterality|seite)"
    r"s?(name|type|group|class|code)?\d{0,2}"
).fullmatch


def read_data_table(table: Table, node: str = "") -> Dictionary:
    profiles = [profile for profile in profile_table(table) if one_line(profile.column.key.header)]
    variables = [_variable(node, profile) for profile in profiles]
    dictionary = Dictionary(Format.DATA_TABLE, variables)
    if len(profiles) <= _WIDEST_LOOKALIKE and not any(profile.numbers for profile in profiles):
        dictionary.notes.append("Read as data. If it is a dictionary, head its column of names `variable`.")
    if unnamed := len(table.columns) - len(profiles):
        dictionary.notes.append(f"Columns with no header were set aside: {unnamed:,}.")
    if withheld := {v.name: None for v in variables if v.type == ValueType.CATEGORY and not v.values}:
        dictionary.notes.append(
            f"Categories that may be names were not kept, so cells go to review, for: {some_of(withheld)}."
        )
    return dictionary


def _may_be_names(categories: Collection[str], column: Column) -> bool:
    is_plain = any(_HOLDS_NO_NAMES(letters(name)) for name in (column.key.header, *column.labels[:1]))
    return bool(categories) and not is_plain and not public_among(categories)


def _is_annotated(category: str) -> bool:
    """Whether it adds a name or a long number to known words, as `Melanoma (per Dr Okafor)` does."""
    unknown, (first, *later) = unknown_words(category), LETTERS.findall(category) or [""]
    names = [word for word in later if word.istitle() and fold(word) in unknown]
    is_named = fold(first) not in unknown and names
    return bool(is_named or unknown & person_names() or (later and _LONG_NUMBER.search(category)))


def _variable(node: str, profile: ColumnProfile) -> Variable:
    column = profile.column
    label, *about = [one_line(label) for label in column.labels] or [""]
    labels = {} if profile.sensitive or profile.kind == Kind.IDENTIFIER else column.value_labels
    labelled = tuple(PermissibleValue(one_line(c), label=one_line(said)) for c, said in labels.items())
    labelled = () if _may_be_names(labels.values(), column) else labelled
    categories = profile.recurring_categories
    recurring = (
        [] if _may_be_names(categories, column) else _spellings([*filterfalse(_is_annotated, categories)])
    )
    is_withheld = bool(labels and not labelled) or bool(categories and not recurring)
    answers = [cell for cell in _recurring(profile.markers) if recurring and _is_answer(cell)]
    seen = tuple(map(PermissibleValue, recurring + _spellings(answers)))
    # Where most categories are too rare to keep, the rest are examples, not the only values allowed.
    is_closed = not is_withheld and profile.complete and len(recurring) >= max(2, profile.distinct / 2)
    is_labelled = bool(labelled) and profile.kind == Kind.CATEGORY
    return Variable(
        node,
        one_line(str(column.key)),
        " ".join(about),
        _TYPES.get(profile.kind, ValueType.CATEGORY if is_withheld else ValueType.TEXT),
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
    for cell in map(one_line, cells):
        first.setdefault(cell.casefold(), cell)
    return list(first.values())


def _is_answer(marker: str) -> bool:
    return marker[0].isalpha() and len(letters(marker)) >= _SHORTEST_ANSWER


def _numbers(profile: ColumnProfile) -> list[str]:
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
