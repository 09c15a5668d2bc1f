"""Reads a sheet of variables: a row for each variable, or for each of its values."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from ssm_local.cells.dates import looks_like_date
from ssm_local.core.text import fold, letters, one_line
from ssm_local.standards.formats.assemble import MOST_VARIABLES, Dictionary, check_limit
from ssm_local.standards.formats.code_lists import CodeLists, listed_in_rows
from ssm_local.standards.formats.declared import decimal_mark_of, declared_type, declares_yes_or_no, limit
from ssm_local.standards.formats.sheet import Sheet
from ssm_local.standards.formats.sheet_roles import Role, SheetRoles, roles_worded
from ssm_local.standards.formats.sheet_variable import Row, variable_of
from ssm_local.standards.formats.value_lists import Permitted, is_list, read_choices
from ssm_local.standards.standard import PermissibleValue, ValueType, Variable

_EMPTY = frozenset({"", "-", "--", "NA", "N/A", "n/a", "NULL", "NaN", "nan"})
_NO_LIST = frozenset({"ymd", "yyyymmdd", "ddmmyyyy", "mmddyyyy", "ddmmyy", "mmddyy", "mmyyyy", "freetext"})
_HEADING = re.compile(r"[^\W\d_]{6,}:?|.+ .+")  # A short word, such as `BMI`, is a variable.
_UNNAMED = re.compile(r"(unnamed|x|v|column)?")  # What pandas, R and Excel call a column with no header.
_LIMITS = (Role.MINIMUM, Role.MAXIMUM)
_PLACING = (Role.NAME, Role.NODE, Role.ORDER)


def read_variables(
    sheet: Sheet, roles: SheetRoles, node: str, dictionary: Dictionary, lists: CodeLists | None = None
) -> Iterator[Variable]:
    """`node` is that of the rows which name none."""
    names = {cells[roles[Role.NAME]] for cells in sheet.rows} - {""}
    check_limit("The dictionary", len(names), MOST_VARIABLES, "variables")
    rows = _with_nodes(_rows(sheet, roles), node)
    groups = _grouped(rows, dictionary)
    mark = decimal_mark_of({row[end] for row in rows for end in _LIMITS})
    _note_unread_cells([group[0] for group in groups], dictionary)
    names_lists = Role.LIST in roles or (
        Role.VALUES in roles and Role.LIST in roles_worded(sheet.plain[roles[Role.VALUES]])
    )
    for group in _in_order(groups):
        first = group[0]
        if lists and (joined := lists.of(first)):
            yield variable_of(first, joined, mark)
            continue
        for row, choices in _definitions(group, mark):
            if names_lists and len(choices.values) == 1 and not choices.values[0].label:
                if lists and lists.is_external(choices.values[0].value):
                    dictionary.note(
                        "Outside dictionaries, which are not checked, give the values of", row[Role.NAME]
                    )
                else:
                    dictionary.leave_out("Code lists that were not found", choices.values[0].value)
                choices = Permitted()
            variable = variable_of(row, choices, mark)
            if variable.type == ValueType.CATEGORY and not variable.values:
                dictionary.note("Categories that list no values were read as text", variable.name)
            yield variable


def spill(sheet: Sheet, roles: SheetRoles) -> list[int]:
    """The columns after the values that give one more each: `VALUES2`, or with no header."""
    if Role.VALUES not in roles:
        return []
    stem = sheet.plain[roles[Role.VALUES]].rstrip("0123456789")

    def goes_on(position: int) -> bool:
        own = sheet.plain[position].rstrip("0123456789")
        is_free = position not in sheet.given and position not in roles.values()
        return is_free and (own == stem or _UNNAMED.fullmatch(own) is not None)

    return list(takewhile(goes_on, range(roles[Role.VALUES] + 1, len(sheet.headers))))


def _rows(sheet: Sheet, roles: SheetRoles) -> list[Row]:
    # `NA` may be a variable, sodium, or a code.
    verbatim = (Role.NAME, Role.MISSING, *((Role.VALUES, Role.VALUE_LABEL) * (Role.VALUE_LABEL in roles)))
    places = [(role, position, () if role in verbatim else _EMPTY) for role, position in roles.items()]
    further, blank, rows = spill(sheet, roles), [""] * len(Role), []
    for cells in sheet.rows:
        rows.append(row := blank.copy())
        for role, position, empty in places:
            if (cell := cells[position].strip()) not in empty:
                row[role] = cell
        if more := [cell for position in further if (cell := cells[position].strip()) not in _EMPTY]:
            row[Role.VALUES] = "|".join((row[Role.VALUES], *more))
    return rows


def _with_nodes(rows: list[Row], usual: str) -> list[Row]:
    """A node that is written once over its rows, as in a merged cell, holds for all of them."""
    spelt = [row[Role.NODE] for row in rows]
    plain = {node: fold(one_line(node)).rstrip(".") for node in set(spelt)}
    # `Visit`, `VISIT` and `visit.` are one node, in its commonest spelling.
    usual_spelling = {plain[node]: one_line(node) for node, _ in reversed(Counter(spelt).most_common())}
    nodes = [usual_spelling[plain[node]] for node in spelt]
    is_merged = not any(above and above == below for above, below in pairwise(nodes))
    current = usual
    for row, node in zip(rows, nodes, strict=True):
        current = row[Role.NODE] = node or (current if is_merged else usual)
    return rows


def _grouped(rows: list[Row], dictionary: Dictionary) -> list[list[Row]]:
    """The rows of each variable."""
    groups: dict[tuple[str, str], list[Row]] = {}
    last: list[Row] = []
    headings, nameless = _headings(rows), 0
    for row in rows:
        name = row[Role.NAME] = one_line(row[Role.NAME])
        if name in headings:
            dictionary.note("Read as headings, not variables", name)
            continue
        if row[Role.NODE_DESCRIPTION]:
            dictionary.node_descriptions.setdefault(row[Role.NODE], one_line(row[Role.NODE_DESCRIPTION]))
        if name:
            last = groups.setdefault((row[Role.NODE], name), [])
            last.append(row)
        elif row[Role.VALUES] and last and row[Role.TYPE] in ("", last[0][Role.TYPE]):
            last.append(row)
        else:
            nameless += 1
    if nameless:
        is_many = nameless > max(2, len(groups) / 2)
        notes = dictionary.left_out if is_many else dictionary.notes
        notes.append(f"Rows that name no variable were set aside: {nameless:,}.")
    return list(groups.values())


def _headings(rows: list[Row]) -> set[str]:
    """Names such as `Lab results` that stand alone above a variable, among names spelt like code."""

    def is_bare(row: Row) -> bool:
        return len(row) - row.count("") == sum(bool(row[role]) for role in _PLACING)

    def shape(name: str) -> tuple[bool, ...]:
        return " " in name, name.isupper(), name[:1].isupper()

    named = [(one_line(row[Role.NAME]), is_bare(row)) for row in rows if row[Role.NAME]]
    described = [name for name, bare in named if not bare]
    if not any("_" in name or name.islower() for name in described):
        return set()
    usual = set(map(shape, described))
    return {
        name
        for (name, bare), (_, next_is_bare) in pairwise(named)
        if bare and not next_is_bare and shape(name) not in usual and _HEADING.fullmatch(name)
    }


def _in_order(groups: list[list[Row]]) -> list[list[Row]]:
    """By the column of order, if it numbers every variable of each node once."""
    nodes: dict[str, int] = {}
    places: dict[tuple[int, float], list[Row]] = {}
    for group in groups:
        if (order := limit(group[0][Role.ORDER])) is None:
            return groups
        places[nodes.setdefault(group[0][Role.NODE], len(nodes)), order] = group
    return [places[place] for place in sorted(places)] if len(places) == len(groups) else groups


def _note_unread_cells(rows: Sequence[Row], dictionary: Dictionary) -> None:
    needed = (row[Role.TYPE] for row in rows if not (row[Role.VALUES] or row[Role.LIST]))
    unknown = [spelt for spelt in needed if spelt and not (declared_type(spelt) or declares_yes_or_no(spelt))]
    # A few odd types are read as text. If most are odd, the column was not understood.
    are_most = len(unknown) > max(1, len(rows) / 2)
    for spelt in dict.fromkeys(unknown):
        dictionary.note("Types that are not known", one_line(spelt)[:60], is_left_out=are_most)
    for row in rows:
        for cell in filter(None, (row[Role.MINIMUM], row[Role.MAXIMUM])):
            is_lost = limit(cell) is None and any(map(str.isdigit, cell)) and not looks_like_date(cell)
            if is_lost and declared_type(row[Role.TYPE]) != ValueType.TEXT:
                dictionary.leave_out("Limits that are not numbers were not read, of", row[Role.NAME])


def _definitions(rows: list[Row], mark: str) -> Iterator[tuple[Row, Permitted]]:
    """One variable from its rows, or several where they define the name afresh."""
    first = rows[0]
    further = [row for row in rows[1:] if row[Role.VALUES]]
    if first[Role.VALUE_LABEL] and not first[Role.VALUES]:  # With no code, it speaks of the variable.
        first[Role.DESCRIPTION] = first[Role.DESCRIPTION] or first[Role.VALUE_LABEL]
    if first[Role.VALUE_LABEL] or (further and not any(is_list(row[Role.VALUES]) for row in rows)):
        listed = [row for row in rows if row[Role.VALUES]]
        values = [PermissibleValue(row[Role.VALUES], label=row[Role.VALUE_LABEL]) for row in listed]
        yield first, listed_in_rows(values, [row[Role.MISSING] for row in listed])
        return
    for row in rows:
        cell = row[Role.VALUES] or row[Role.LIST] or row[Role.RANGE]
        yield row, read_choices(cell, mark) if cell and letters(cell[:20]) not in _NO_LIST else Permitted()
