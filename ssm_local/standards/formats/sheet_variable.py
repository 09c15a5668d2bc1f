"""The cells that define one variable become that variable."""

import re
from functools import lru_cache

from ssm_local.cells.answers import truth
from ssm_local.core.text import letters, one_line, words
from ssm_local.standards.formats.declared import (
    NUMBERS,
    Bounds,
    declared_calendar,
    declared_type,
    declares_yes_or_no,
    is_yes,
    length,
    limit,
    states_a_unit,
)
from ssm_local.standards.formats.sheet_roles import Role
from ssm_local.standards.formats.value_lists import Permitted, read_choices
from ssm_local.standards.standard import PermissibleValue, ValueType, Variable

_SHORTEST_SCALE = 4  # Two codes this far apart are the ends of a scale, not its only values.
_LONGEST_SCALE = 20  # Of a category that gives its values as a range.
_ARRAY_WORDS = frozenset({"array", "multiselect", "multiple", "checkbox", "checkboxes"})
_NO_UNIT = re.compile(
    r"numeric(al)?|number|integer|decimal|text|string|categor\w+|code[ds]?|binary|boolean|yesno|date\w*"
    r"|[dmy]{6,9}|none|nounits?|unitless|notapplicable|na"
)
_SIZED_TEXT = re.compile(r"(?:char\w*|varying|text|string) ?\((\d+)\)", re.IGNORECASE)
_BETWEEN_NAMES = re.compile(r"[,;|\n]")
_SHORT_CODE = re.compile(r"-?[\d.]+|[A-Z]{1,3}")

Row = list[str]  # A cell for each role, in their order.


def variable_of(row: Row, choices: Permitted, decimal_mark: str = ".") -> Variable:
    name, spelt, label = one_line(row[Role.NAME]), row[Role.TYPE], one_line(row[Role.LABEL])
    description, declared = one_line(row[Role.DESCRIPTION]) or label, declared_type(spelt)
    unit = (
        one_line(row[Role.UNIT]) if row[Role.UNIT] and not _NO_UNIT.fullmatch(letters(row[Role.UNIT])) else ""
    )
    if not choices.values and spelt and declares_yes_or_no(spelt):
        choices = read_choices(spelt)
    span = read_choices(row[Role.RANGE], decimal_mark).bounds
    choices = choices._replace(bounds=span) if choices.bounds == Bounds() else choices
    if "=" in row[Role.REMARKS]:
        choices = _with_remarks(choices, row[Role.REMARKS])
    bounds = _bounds(row, choices.bounds, decimal_mark)
    if declared == ValueType.CATEGORY:
        choices = _with_every_step(choices)
    is_mark = row[Role.VALUE_LABEL] or (row[Role.MISSING].isalpha() and truth(row[Role.MISSING]) is not None)
    gaps = () if is_mark else read_choices(row[Role.MISSING]).values
    is_listed = bool(choices.values) and _lists_every_value(declared, choices, bounds, unit)
    values = (*choices.values, *(gap for gap in gaps if gap.label))
    is_number = not declared and (bounds != Bounds() or unit or states_a_unit(name, f"{label} {description}"))
    return Variable(
        row[Role.NODE],
        name,
        description,
        ValueType.CATEGORY if is_listed else declared or (ValueType.NUMBER if is_number else ValueType.TEXT),
        values if is_listed else (),
        is_array=_is_array(spelt),
        cde_id=cde_id if (cde_id := row[Role.CDE_ID].removesuffix(".0")).isdecimal() else "",
        required=is_yes(row[Role.REQUIRED]) or truth(row[Role.NULLABLE]) is False,
        label=label,
        special_values=() if is_listed else tuple(value for value in values if value.label),
        unit=unit,
        aliases=tuple(alias for alias in names_in(row[Role.ALIASES]) if alias != name),
        pattern=row[Role.PATTERN],
        max_length=length(row[Role.LENGTH] or "".join(_SIZED_TEXT.findall(spelt)[:1])),
        missing_values=(*choices.missing, *(gap.value for gap in gaps)),
        calendar=declared_calendar(spelt),
        primary_key=is_yes(key := row[Role.KEY]) or bool(limit(key)) or key.lower() == "pk",
        foreign_table=_table_named(row[Role.FOREIGN_TABLE]),
        **bounds._asdict(),
    )


def names_in(cell: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(one_line, _BETWEEN_NAMES.split(cell))))) if cell else ()


@lru_cache(maxsize=1024)
def _is_array(spelt_type: str) -> bool:
    return not _ARRAY_WORDS.isdisjoint(words(spelt_type))


def _table_named(cell: str) -> str:
    """Of `person`, `person.id` or `person(id)`. A mere mark names none."""
    if not cell or is_yes(cell) or truth(cell) is not None:
        return ""
    return one_line(cell.partition("(")[0] if "(" in cell else cell.rpartition(".")[0] or cell)


def _bounds(row: Row, among_values: Bounds, decimal_mark: str) -> Bounds:
    """The columns of limits come first."""
    bounds, lowest, highest = among_values, row[Role.MINIMUM], row[Role.MAXIMUM]
    if (least := limit(lowest, decimal_mark)) is not None:
        bounds = bounds._replace(minimum=least, excludes_minimum=lowest[0] == ">" and "=" not in lowest)
    if (most := limit(highest, decimal_mark)) is not None:
        bounds = bounds._replace(maximum=most, excludes_maximum=highest[0] == "<" and "=" not in highest)
    return bounds


def _with_remarks(choices: Permitted, remarks: str) -> Permitted:
    """Remarks such as `1 = Left; 2 = Right` label the values, or else give them."""
    said = read_choices(remarks).values
    labelled = {value.value: value for value in said if any(map(str.isalpha, value.label))}
    if choices.values and choices.bounds == Bounds():
        return choices._replace(
            values=tuple(v if v.label else labelled.get(v.value, v) for v in choices.values)
        )
    coded = {code: value for code, value in labelled.items() if _SHORT_CODE.fullmatch(code)}
    values = {value.value: value for value in choices.values} | coded
    is_partial = len(coded) < len(said) and choices.bounds == Bounds()
    return choices._replace(values=tuple(values.values()), is_complete=False if is_partial else None)


def _steps(bounds: Bounds) -> range:
    """The whole numbers of a short range."""
    least, most = bounds.minimum, bounds.maximum
    if least is None or most is None or least % 1 or most % 1 or most - least > 10 * _LONGEST_SCALE:
        return range(0)
    return range(int(least), int(most) + 1)


def _with_every_step(choices: Permitted) -> Permitted:
    """An ordinal scale of `0-4` has five values."""
    if not 1 < len(steps := _steps(choices.bounds)) <= _LONGEST_SCALE:
        return choices
    values = {str(step): PermissibleValue(str(step)) for step in steps} | {v.value: v for v in choices.values}
    return choices._replace(values=tuple(values.values()))


def _lists_every_value(declared: ValueType | None, choices: Permitted, bounds: Bounds, unit: str) -> bool:
    """`999=Unknown`, `0=No pain, 10=Worst` and `Any number` leave other values open."""
    if choices.is_complete is not None:
        return choices.is_complete
    if declared == ValueType.CATEGORY:
        return True
    if choices.bounds != Bounds():
        steps, listed = _steps(choices.bounds), {limit(value.value) for value in choices.values}
        return declared != ValueType.NUMBER and bool(steps) and listed.issuperset(steps)
    if not (answers := choices.answers) or len(choices.values) < 2:
        return False
    codes = sorted({code for value in answers if (code := limit(value.value)) is not None})
    if declared not in NUMBERS and (declared or not codes or not (unit or bounds != Bounds())):
        return True
    if not codes:  # Letters with labels are codes, whatever the type says.
        return len(answers) > 1 and not unit and all(value.label for value in answers)
    if bounds.minimum is not None and bounds.maximum is not None:
        codes = [code for code in codes if bounds.minimum <= code <= bounds.maximum]
    if len(codes) < 2 or (unit and codes[1] - codes[0] > 1):
        return False
    return len(codes) > 2 or codes[1] - codes[0] < _SHORTEST_SCALE
