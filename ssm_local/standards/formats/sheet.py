"""Reads a plain dictionary sheet: a row for each variable, or for each of its values."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile

from ssm_local.cells.missing import is_missing
from ssm_local.core.text import fold, letters, one_line, words
from ssm_local.standards.formats.assemble import MOST_VARIABLES, Dictionary, Format, check_limit, some_of
from ssm_local.standards.formats.declared import decimal_mark_of, declared_type, is_yes, limit
from ssm_local.standards.formats.sheet_roles import Role, SheetRoles
from ssm_local.standards.formats.value_lists import Permitted, is_list, read_choices
from ssm_local.standards.standard import PermissibleValue, ValueType, Variable

_EMPTY = frozenset({"", "-", "--", "NA", "N/A", "n/a", "NULL", "NaN", "nan"})
_NO_LIST = frozenset({"ymd", "yyyymmdd", "ddmmyyyy", "mmddyyyy", "ddmmyy", "mmddyy", "mmyyyy", "freetext"})
_SHORTEST_SCALE = 4  # Two codes this far apart are the ends of a scale, not its only values.
_ARRAY_WORDS = frozenset({"array", "multiselect", "multiple", "checkbox", "checkboxes"})
_WHOLE = re.compile(r"-?\d+\.0")
_HEADING = re.compile(r"[^\W\d_]{6,}:?|.+ .+")  # A short word, such as `BMI`, is a variable.
_LIMITS = (Role.MINIMUM, Role.MAXIMUM)

Row = list[str]  # A cell for each role, in their order.


def read_sheet(
    headers: Sequence[str], roles: SheetRoles, rows: Sequence[Sequence[str]], node: str = ""
) -> Dictionary:
    """`node` is that of the rows which name none."""
    names = {cells[roles[Role.NAME]] for cells in rows} - {""}
    check_limit("The dictionary", len(names), MOST_VARIABLES, "variables")
    dictionary = Dictionary(Format.SHEET, notes=list(_how_read(headers, roles)))
    groups: dict[tuple[str, str], list[Row]] = {}
    last: list[Row] = []
    nameless = 0
    spill = _spill(headers, roles)
    read = _with_nodes([_row(roles, cells, spill) for cells in rows], node)
    headings = _headings(read)
    for row in read:
        if one_line(row[Role.NAME]) in headings:
            continue
        if about := one_line(row[Role.NODE_DESCRIPTION]):
            dictionary.node_descriptions.setdefault(row[Role.NODE], about)
        if name := one_line(row[Role.NAME]):
            last = groups.setdefault((row[Role.NODE], name), [])
            last.append(row)
        elif row[Role.VALUES] and last and not row[Role.TYPE]:
            last.append(row)
        else:
            nameless += 1
    if nameless:
        dictionary.notes.append(f"Rows that name no variable were set aside: {nameless:,}.")
    if headings:
        dictionary.notes.append(f"Read as headings, not variables: {some_of(headings)}.")
    limits = {row[end] for row in read for end in _LIMITS}
    unread = {cell for cell in limits if not is_missing(cell) and limit(cell) is None}
    if unbounded := {
        one_line(row[Role.NAME]): None
        for row in read
        if any(row[end] in unread for end in _LIMITS) and declared_type(row[Role.TYPE]) != ValueType.TEXT
    }:
        dictionary.notes.append(f"Limits that are not numbers were not read, of: {some_of(unbounded)}.")
    mark = decimal_mark_of(limits)
    dictionary.variables = (found for key, group in groups.items() for found in _variables(*key, group, mark))
    return dictionary


def _how_read(headers: Sequence[str], roles: SheetRoles) -> Iterator[str]:
    read = {position: role.name.lower().replace("_", " ") for role, position in roles.items()}
    yield f"Columns read: {', '.join(f'{one_line(headers[n])} ({read[n]})' for n in sorted(read))}."
    if others := {
        one_line(header): None for n, header in enumerate(headers) if n not in read and one_line(header)
    }:
        yield f"Columns not read: {some_of(others)}."


def _spill(headers: Sequence[str], roles: SheetRoles) -> list[int]:
    """The headerless columns after the values, in which dbGaP's dictionaries give one more each."""
    after = range(roles.get(Role.VALUES, len(headers)) + 1, len(headers))
    return list(takewhile(lambda position: not headers[position].strip(), after))


def _row(roles: SheetRoles, cells: Sequence[str], spill: Sequence[int]) -> Row:
    row = [""] * len(Role)
    for role, position in roles.items():
        cell = cells[position].strip()
        # `NA` may be a variable, sodium, or a code.
        is_meant = role == Role.NAME or (
            role in (Role.VALUES, Role.VALUE_LABEL) and Role.VALUE_LABEL in roles
        )
        row[role] = cell if is_meant or cell not in _EMPTY else ""
    if more := [cells[position] for position in spill if cells[position].strip()]:
        row[Role.VALUES] = "|".join((row[Role.VALUES], *more))
    return row


def _with_nodes(rows: list[Row], usual: str) -> list[Row]:
    """A node that is written once over its rows, as in a merged cell, holds for all of them."""
    spelt = [one_line(row[Role.NODE]) for row in rows]
    # `Visit`, `VISIT` and `visit.` are one node, in its commonest spelling.
    usual_spelling = {fold(node).rstrip("."): node for node, _ in reversed(Counter(spelt).most_common())}
    nodes = [usual_spelling[fold(node).rstrip(".")] for node in spelt]
    is_merged = not any(above and above == below for above, below in pairwise(nodes))
    current = usual
    for row, node in zip(rows, nodes, strict=True):
        current = row[Role.NODE] = node or (current if is_merged else usual)
    return rows


def _headings(rows: list[Row]) -> dict[str, None]:
    """Names such as `Lab results` that stand alone above a variable, among names spelt like code."""

    def is_bare(row: Row) -> bool:
        return not any(cell for role, cell in enumerate(row) if role not in (Role.NAME, Role.NODE))

    def shape(name: str) -> tuple[bool, ...]:
        return " " in name, name.isupper(), name[:1].isupper()

    named = [(one_line(row[Role.NAME]), is_bare(row)) for row in rows if row[Role.NAME]]
    described = [name for name, bare in named if not bare]
    if not any("_" in name or name.islower() for name in described):
        return {}
    usual = set(map(shape, described))
    return {
        name: None
        for (name, bare), (_, next_is_bare) in pairwise(named)
        if bare and not next_is_bare and shape(name) not in usual and _HEADING.fullmatch(name)
    }


def _variables(node: str, name: str, rows: list[Row], mark: str) -> Iterator[Variable]:
    """One variable from its rows, or several where they define the name afresh."""
    first = rows[0]
    further = [row for row in rows[1:] if row[Role.VALUES]]
    if first[Role.VALUE_LABEL] and not first[Role.VALUES]:  # With no code, it speaks of the variable.
        first[Role.DESCRIPTION] = first[Role.DESCRIPTION] or first[Role.VALUE_LABEL]
    if first[Role.VALUE_LABEL] or (further and not any(is_list(row[Role.VALUES]) for row in rows)):
        listed = [row for row in rows if row[Role.VALUES]]
        yield _variable(node, name, first, _one_to_a_row(listed), mark)
    else:
        yield from (_variable(node, name, row, _choices(row, mark), mark) for row in rows)


def _one_to_a_row(rows: list[Row]) -> Permitted:
    cells = [one_line(row[Role.VALUES]) for row in rows]
    if len(rows) == 1 and is_list(rows[0][Role.VALUES]):  # Codes in one cell, and their labels in the next.
        codes, labels = (read_choices(rows[0][role]).values for role in (Role.VALUES, Role.VALUE_LABEL))
        if len(codes) != len(labels):
            return Permitted(codes)
        return Permitted(tuple(c._replace(label=said.value) for c, said in zip(codes, labels, strict=True)))
    if not any(row[Role.VALUE_LABEL] for row in rows):
        return read_choices("|".join(cells))
    if all(map(_WHOLE.fullmatch, cells)):  # A column of codes with gaps, as pandas saves it.
        cells = [cell.removesuffix(".0") for cell in cells]
    labels_of = [one_line(row[Role.VALUE_LABEL]) for row in rows]
    return Permitted(tuple(PermissibleValue(c, label=said) for c, said in zip(cells, labels_of, strict=True)))


def _choices(row: Row, mark: str) -> Permitted:
    cell = row[Role.VALUES] or row[Role.RANGE]
    return Permitted() if letters(cell) in _NO_LIST else read_choices(cell, mark)


def _variable(node: str, name: str, row: Row, choices: Permitted, mark: str) -> Variable:
    declared = declared_type(row[Role.TYPE])
    if not choices.values and letters(row[Role.TYPE]) in ("yesno", "yn"):
        choices = read_choices(row[Role.TYPE])
    span = read_choices(row[Role.RANGE], mark) if row[Role.RANGE] else Permitted()
    lowest, highest = (
        next((bound for bound in bounds if bound is not None), None)
        for bounds in (
            (limit(row[Role.MINIMUM], mark), choices.minimum, span.minimum),
            (limit(row[Role.MAXIMUM], mark), choices.maximum, span.maximum),
        )
    )
    variable = Variable(
        node,
        name,
        one_line(row[Role.DESCRIPTION] or row[Role.LABEL]),
        declared or (ValueType.TEXT if lowest is None and highest is None else ValueType.NUMBER),
        is_array=not _ARRAY_WORDS.isdisjoint(words(row[Role.TYPE])),
        minimum=lowest,
        maximum=highest,
        cde_id=cde_id if (cde_id := row[Role.CDE_ID].removesuffix(".0")).isdecimal() else "",
        required=is_yes(row[Role.REQUIRED]),
        label=one_line(row[Role.LABEL]),
        unit=one_line(row[Role.UNIT]),
    )
    if _lists_every_value(declared, choices):
        return replace(variable, values=choices.values)
    return replace(variable, special_values=tuple(value for value in choices.values if value.label))


def _lists_every_value(declared: ValueType | None, choices: Permitted) -> bool:
    """`999=Unknown`, `0=No pain, 10=Worst` and `Any number` leave other values open."""
    if declared == ValueType.CATEGORY:
        return True
    answers = [value for value in choices.values if not (value.label and is_missing(value.label))]
    if choices.minimum is not None or not answers or len(choices.values) < 2:
        return False
    if declared not in (ValueType.INTEGER, ValueType.NUMBER):
        return True
    codes = [code for value in answers if (code := limit(value.value)) is not None]
    return len(codes) > 2 or (len(codes) == 2 and abs(codes[0] - codes[1]) < _SHORTEST_SCALE)
