"""Finds the code lists in a sheet: a row for each code, a column for each list, or one list alone."""

import re
from collections.abc import Collection, Sequence
from itertools import groupby
from typing import NamedTuple

from ssm_local.core.text import letters, one_line
from ssm_local.standards.formats.code_lists import ListKey, listed_in_rows, reference
from ssm_local.standards.formats.declared import limit
from ssm_local.standards.formats.sheet import WIDEST_DICTIONARY, Rows, Sheet
from ssm_local.standards.formats.sheet_roles import (
    Role,
    SheetRoles,
    mostly,
    names_variables,
    roles_worded,
    tells_of_people,
)
from ssm_local.standards.formats.unread_columns import is_aside
from ssm_local.standards.formats.value_lists import Permitted
from ssm_local.standards.standard import PermissibleValue
from ssm_local.tables.profile.identifying import identifying_data
from ssm_local.tables.table import Column, ColumnKey

_OF_A_CODE = "(?:value|code|category|option|choice|level|response|answer|item|term)?"
# Matched against a header's letters, the likeliest first.
_CODE = (
    r"\w*submissionvalue|(?:coded|stored|raw)value",
    rf"{_OF_A_CODE}(?:codes?|codigo)",
    r"term|(?:permissible|permitted|allowed|valid)?values?|valor|valeur|wert|start",
    rf"{_OF_A_CODE}(?:name|value|id)|category|categories|levels?|options?|choices?|responses?|answers?",
)
_LABEL = (
    rf"{_OF_A_CODE}(?:label|meaning|text|title|display(?:name|text)?)s?(?:en|english)?|decode(?:dvalue)?",
    r"\w*preferredterm|term|value|name|category|response|answer|etiqueta|libelle|bedeutung",
    rf"{_OF_A_CODE}(?:description|definition)",
)
_DEFINITION = (r"\w*(?:description|definition)",)
_CONCEPT = re.compile(r"C\d{3,7}")  # NCIt's.
_HOLDS_LISTS = re.compile(
    r"(code|value|pick|choice|option|dropdown)?(codes|codings?|values|lists?|sets|labels|lookups?|categories"
    r"|choices|options|formats|dropdowns?|enum\w*|(controlled)?(terms|vocabular\w+|terminolog\w+))(tables?)?\d*"
)
_LONGEST_GUESSED_CODE = 12


class Known(NamedTuple):
    """What the sheets of variables hold, as `reference` spells it."""

    nodes: Collection[str]
    names: Collection[str]
    references: Collection[str]  # Cells that may be the name of a list.

    def has(self, key: str) -> bool:
        return key in self.names or key in self.references


class CodeSheet(NamedTuple):
    lists: dict[ListKey, Permitted]
    roles: SheetRoles
    by_variable: bool  # Whether its lists are called as their variables are.


def read_code_sheet(sheet: Sheet, known: Known) -> CodeSheet | None:
    """None unless its lists belong to the variables that are known."""
    if len(sheet.headers) <= WIDEST_DICTIONARY and (sheet.given or not tells_of_people(sheet.plain)):
        for key in _likely_keys(sheet, known):
            if found := _a_row_for_each_code(sheet, key, known):
                return found
    return _one_list(sheet, known) or _a_column_for_each_list(sheet, known)


def seems_to_list_codes(sheet: Sheet, known: Known) -> bool:
    if tells_of_people(sheet.plain) or len(sheet.headers) > WIDEST_DICTIONARY:
        return is_named_for_lists(sheet.name)
    has_codes = bool(_headed(sheet, _CODE[:3], ()) and _headed(sheet, _LABEL[:1], ()))
    has_runs = any(
        len(set(keys := _keys(sheet.sample, position))) <= len(keys) / 2 and mostly(keys, known.has)
        for position in range(min(2, len(sheet.headers) - 1))
        if not position or roles_worded(sheet.plain[0]) or is_aside(sheet.plain[0])
    )
    return is_named_for_lists(sheet.name) or has_codes or has_runs


def is_named_for_lists(sheet_name: str) -> bool:
    return _HOLDS_LISTS.fullmatch(letters(sheet_name).lstrip("0123456789")) is not None


def _keys(rows: Rows, position: int) -> list[str]:
    """A name that is written once holds for the rows under it."""
    spelt = {cell: reference(cell) for cell in {row[position] for row in rows}}
    keys, last = [], ""
    for row in rows:
        keys.append(last := spelt[row[position]] or last)
    return keys


def _likely_keys(sheet: Sheet, known: Known) -> list[int]:
    """The columns that may say whose list a row belongs to, the likeliest first."""
    if told := [position for position, role in sheet.given.items() if role == Role.LIST]:
        return told
    ranks = {}
    for position, header in enumerate(sheet.plain):
        keys = set(_keys(sheet.sample, position)) - {""}
        count, worded = sum(map(known.has, keys)), roles_worded(header)
        is_headed = Role.LIST in worded or header in ("id", "coding", "fmtname", "format", "formatname")
        if position not in sheet.given and count and (is_headed or count >= len(keys) / 2):
            is_named = is_headed or names_variables(header)
            if is_named or not (is_aside(header) or {Role.TYPE, Role.NODE}.intersection(worded)):
                ranks[position] = (not is_named, -count)
    return sorted(ranks, key=ranks.__getitem__)[:3]


def _a_row_for_each_code(sheet: Sheet, key: int, known: Known) -> CodeSheet | None:
    roles = {Role.LIST: key}
    for position, header in enumerate(sheet.plain):
        if Role.NODE in roles_worded(header) and any(
            reference(c) in known.nodes for c in sheet.cells(position)
        ):
            roles.setdefault(Role.NODE, position)

    def owners(rows: Rows) -> list[ListKey]:
        nodes = _keys(rows, roles[Role.NODE]) if Role.NODE in roles else [""] * len(rows)
        return list(zip(nodes, _keys(rows, key), strict=True))

    sampled = owners(sheet.sample)
    varying = [n for n in range(len(sheet.headers)) if n not in roles.values() and _varies(sheet, n, sampled)]
    if not _find_codes(sheet, roles, sampled, varying):
        return None
    # A table of measurements has a column before the variable's, which says whose they are.
    before = [n for n in varying if n < key and n not in roles.values() and n not in sheet.given]
    if any(not is_aside(sheet.plain[n]) and sheet.plain[n] != "id" for n in before):
        return None
    lists = _lists(sheet, roles, owners(sheet.rows), varying)
    names = {name for _, name in lists}
    is_referred = any(name in known.references for name in names)
    by_variable = names_variables(sheet.plain[key]) or not is_referred or all(n in known.names for n in names)
    is_own = Role.LIST in roles_worded(sheet.plain[key]) or sheet.plain[key] == "id"
    return CodeSheet(lists, roles, by_variable and not (is_own and is_referred))


def _one_list(sheet: Sheet, known: Known) -> CodeSheet | None:
    name, roles = reference(sheet.name), SheetRoles()
    is_dictionary = sheet.plain[0] == "name" or any(
        names_variables(h) or Role.TYPE in roles_worded(h) for h in sheet.plain
    )
    if not known.has(name) or is_dictionary or len(sheet.headers) > 5 or tells_of_people(sheet.plain[1:]):
        return None
    varying = list(range(len(sheet.headers)))
    if len(varying) == 1 and reference(sheet.headers[0]) == name:
        roles[Role.VALUES] = 0
    if not _find_codes(sheet, roles, [("", name)] * len(sheet.sample), varying, may_guess=False):
        return None
    return CodeSheet(
        _lists(sheet, roles, [("", name)] * len(sheet.rows), varying), roles, name in known.names
    )


def _a_column_for_each_list(sheet: Sheet, known: Known) -> CodeSheet | None:
    """Only its name, and that no cell repeats, tell such a sheet from a table of data."""
    names = {n: reference(header) for n, header in enumerate(sheet.headers) if header}
    if not is_named_for_lists(sheet.name) or not mostly(list(names.values()), known.has, 0.5):
        return None
    columns = {name: sheet.cells(position, sheet.rows) for position, name in names.items()}
    if any(len(set(cells)) < 0.9 * len(cells) for cells in columns.values()):
        return None
    lists = {
        ("", n): listed_in_rows([*map(PermissibleValue, cells)]) for n, cells in columns.items() if cells
    }
    return CodeSheet(lists, {}, not any(name in known.references for name in columns))


def _headed(sheet: Sheet, wordings: Sequence[str], taken: Collection[int]) -> list[int]:
    free = [n for n in range(len(sheet.plain)) if n not in taken and n not in sheet.given]
    return [
        position for wording in wordings for position in free if re.fullmatch(wording, sheet.plain[position])
    ]


def _varies(sheet: Sheet, position: int, owners: Sequence[ListKey]) -> bool:
    """Whether the column speaks of each code, and not of a whole list."""
    pairs = {
        (owner, cell) for owner, row in zip(owners, sheet.sample, strict=True) if (cell := row[position])
    }
    return bool(pairs) and (
        len(pairs) > len({owner for owner, _ in pairs}) or len(set(owners)) == len(owners)
    )


def _find_codes(
    sheet: Sheet, roles: SheetRoles, owners: Sequence[ListKey], varying: Sequence[int], may_guess: bool = True
) -> bool:
    """Adds the columns of codes and of what explains them. False if the rows are no codes."""
    roles |= {role: n for n, role in sheet.given.items() if role is not None and role != Role.NAME}
    steady = set(range(len(sheet.headers))).difference(varying)
    for role, wordings in ((Role.VALUES, _CODE), (Role.VALUE_LABEL, _LABEL), (Role.DESCRIPTION, _DEFINITION)):
        for position in _headed(sheet, wordings, {*roles.values(), *steady}):
            if (
                not mostly(sheet.cells(position), _CONCEPT.fullmatch)
                or role != Role.VALUES
                or len(varying) < 3
            ):
                roles.setdefault(role, position)
    for position, header in enumerate(sheet.plain):
        if Role.MISSING in roles_worded(header) and position not in sheet.given:
            roles.setdefault(Role.MISSING, position)
    taken = {*roles.values(), *sheet.given}
    free = [
        n for n in varying if n not in taken and not is_aside(sheet.plain[n]) and n > roles.get(Role.LIST, -1)
    ]
    if Role.VALUES not in roles and may_guess and len(free) + (Role.VALUE_LABEL in roles) == 2:
        free.sort(key=lambda position: sum(map(len, sheet.cells(position))))
        is_short = mostly(sheet.cells(free[0]), lambda cell: len(cell) <= _LONGEST_GUESSED_CODE)
        if is_short and len(list(groupby(owners))) == len(set(owners)) <= len(owners) / 2:
            roles[Role.VALUES] = free.pop(0)
    if Role.VALUES not in roles:
        return False
    if Role.VALUE_LABEL not in roles and len(free) == 1 and _may_be_labels(sheet.cells(free[0])):
        roles[Role.VALUE_LABEL] = free[0]
    code = roles[Role.VALUES]
    if len(set(owners)) == len(owners) and code not in sheet.given and sheet.plain[code] in ("name", "id"):
        return False  # A row for each list, which it names and does not give.
    coded = [(owner, row[code]) for owner, row in zip(owners, sheet.sample, strict=True) if row[code].strip()]
    return len(set(coded)) >= 0.9 * len(coded) and len({o for o, _ in coded}) >= 0.9 * len(set(owners)) > 0


def _may_be_labels(cells: Sequence[str]) -> bool:
    are_words = mostly(cells, lambda cell: limit(cell) is None and not _CONCEPT.fullmatch(cell), 0.5)
    return are_words and not identifying_data(Column(ColumnKey(""), 0), cells)


def _lists(
    sheet: Sheet, roles: SheetRoles, owners: Sequence[ListKey], varying: Sequence[int]
) -> dict[ListKey, Permitted]:
    concepts = (n for n in varying if n not in roles.values() and n not in sheet.given)
    concept = next((n for n in concepts if mostly(sheet.cells(n), _CONCEPT.fullmatch)), None)
    places = (*map(roles.get, (Role.VALUES, Role.VALUE_LABEL, Role.DESCRIPTION, Role.MISSING)), concept)
    found: dict[ListKey, tuple[list[PermissibleValue], list[str]]] = {}
    for owner, row in zip(owners, sheet.rows, strict=True):
        code, label, about, mark, ncit = ("" if n is None else row[n].strip() for n in places)
        if code and owner[1]:
            values, marks = found.setdefault(owner, ([], []))
            values.append(PermissibleValue(code, about, one_line(ncit), label=label))
            marks.append(mark)
    return {owner: listed_in_rows(*listed) for owner, listed in found.items()}
