"""The sheets of a workbook, or the tables of a folder, become one dictionary."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from ssm_local.core.text import letters, one_line
from ssm_local.standards.formats.assemble import Dictionary, Format
from ssm_local.standards.formats.code_lists import CodeLists, reference
from ssm_local.standards.formats.code_sheets import (
    Known,
    is_named_for_lists,
    read_code_sheet,
    seems_to_list_codes,
)
from ssm_local.standards.formats.declared import declared_type, limit
from ssm_local.standards.formats.omop import is_omop, read_omop
from ssm_local.standards.formats.redcap import is_redcap, read_redcap
from ssm_local.standards.formats.schematic import is_schematic, read_schematic
from ssm_local.standards.formats.sheet import IGNORE, Sheet
from ssm_local.standards.formats.sheet_roles import (
    Role,
    SheetRoles,
    mostly,
    names_variables,
    roles_by_headers,
    roles_worded,
)
from ssm_local.standards.formats.sheet_variable import names_in
from ssm_local.standards.formats.unread_columns import is_aside, likely_role
from ssm_local.standards.formats.variable_sheet import read_variables, spill
from ssm_local.standards.standard import Variable

_CONDITION = re.compile(r"whereclauses?|comparator")
_ABOUT_THE_FILE = re.compile(r"(change|revision|version|release)(s|log|history|notes)|listofchanges|readme")
_OF_CODES = {Role.NAME, Role.NODE, Role.VALUES, Role.VALUE_LABEL, Role.ORDER, Role.MISSING, Role.REMARKS}
_REFERRING = (Role.LIST, Role.VALUES)


def lists_variables(sheet: Sheet) -> bool:
    return is_redcap(sheet.headers) or bool(sheet.roles)


def read_sheets(
    sheets: Sequence[Sheet], unreadable: Collection[str] = (), only: Sheet | None = None
) -> Dictionary:
    """One at least lists variables. `only` is the one whose variables are wanted."""
    return _Workbook(sheets, unreadable, only).dictionary


class _Workbook:
    def __init__(self, sheets: Sequence[Sheet], unreadable: Collection[str], only: Sheet | None) -> None:
        self.dictionary = Dictionary(Format.SHEET)
        self._is_one_table, self._only = len(sheets) == 1, only
        self._lists, self._keys = CodeLists(), set[tuple[str, str]]()
        for sheet in sheets:  # A short sheet may show too little of what its headers say.
            if not sheet.roles and (
                twin := next((s for s in sheets if s.plain == sheet.plain and s.roles), None)
            ):
                sheet.roles = twin.roles
        defining = [only] if only else _defining(sheets)
        others = [sheet for sheet in sheets if sheet not in defining]
        known = _known(defining if others else [])
        others = [sheet for sheet in others if not self._describes_nodes(sheet, known)]
        unjoined = [sheet for sheet in others if _is_beside_the_point(sheet) or not self._joins(sheet, known)]
        if not only:
            defining = [s for s in sheets if s in defining or (s in unjoined and _stands_alone(s))]
            for sheet in unjoined:
                if sheet not in defining:
                    self._set_aside(sheet, known)
            for name in unreadable:
                self.dictionary.note("Not read as dictionaries", name, is_left_out=is_named_for_lists(name))
        self._lists.external = {key for sheet in unjoined if sheet not in defining for key in _entries(sheet)}
        has_nodes = not only and len(defining) + len(others) - len(unjoined) > 1
        parts = [self._read(sheet, sheet.name if has_nodes else "") for sheet in defining]
        formats = {read_as for read_as, _ in parts}
        self.dictionary.format = formats.pop() if len(formats) == 1 else Format.SHEET
        self.dictionary.variables = self._variables(chain.from_iterable(found for _, found in parts))

    def _variables(self, variables: Iterator[Variable]) -> Iterator[Variable]:
        for variable in variables:
            is_key = self._keys and (reference(variable.node), variable.name) in self._keys
            yield replace(variable, primary_key=True) if is_key else variable
        for _, name in () if self._only else self._lists.unused:
            self.dictionary.leave_out("Code lists that belong to no variable", name)

    def _read(self, sheet: Sheet, node: str) -> tuple[Format, Iterator[Variable]]:
        dictionary = self.dictionary
        dictionary.notes += sheet.notes
        if not sheet.given and is_redcap(sheet.headers):
            return Format.REDCAP, read_redcap(sheet.headers, sheet.rows)
        if not sheet.given and is_omop(sheet.headers):
            return Format.OMOP, read_omop(sheet, dictionary)
        if is_schematic(sheet):
            return Format.SCHEMATIC, read_schematic(sheet, dictionary)
        asides = {position for position, header in enumerate(sheet.plain) if is_aside(header)}
        roles = self._lists.with_referring_column(sheet, asides)
        read = self._record(sheet, roles, spill(sheet, roles))
        told = (f"{sheet.headers[n]} ({role})" for n, role in sorted(read.items()) if n in roles.values())
        dictionary.notes.append(f"Columns read: {', '.join(told)}.")
        for position, header in enumerate(sheet.headers):
            if position in read:
                continue
            if role := likely_role(sheet, position, roles):
                name = self._called(sheet, position) if header else f"column {position + 1}"
                dictionary.leave_out("Columns that were not read, and seem to matter", f"{name} ({role}?)")
            elif header:
                dictionary.note("Columns not read", header)
        return Format.SHEET, read_variables(sheet, roles, node, dictionary, self._lists)

    def _joins(self, sheet: Sheet, known: Known) -> bool:
        if not (found := read_code_sheet(sheet, known)):
            return False
        lists = self._lists.of_variables if found.by_variable else self._lists.named
        for key, listed in found.lists.items():
            if lists.setdefault(key, listed) != listed:
                self.dictionary.leave_out("Code lists given twice, of which the first was kept", key[1])
        self._lists.unused |= dict.fromkeys(found.lists if found.by_variable else ())
        read = self._record(sheet, found.roles)
        told = ", ".join(f"{sheet.headers[n]} ({role})" for n, role in sorted(read.items()))
        self.dictionary.note("Code lists were read from", f"{sheet.name} [{told}]" if told else sheet.name)
        return True

    def _describes_nodes(self, sheet: Sheet, known: Known) -> bool:
        if not (roles := _node_roles(sheet, known.nodes)):
            return False
        about = roles.get(Role.NODE_DESCRIPTION, roles.get(Role.DESCRIPTION, roles.get(Role.LABEL)))
        for row in sheet.rows:
            node = one_line(row[roles[Role.NODE]])
            if about is not None and (text := one_line(row[about])) not in ("", "NA"):
                self.dictionary.node_descriptions.setdefault(node, text)
            if Role.KEY in roles:
                self._keys |= {(reference(node), name) for name in names_in(row[roles[Role.KEY]])}
        return True

    def _set_aside(self, sheet: Sheet, known: Known) -> None:
        is_ignored = len(sheet.given) == len(sheet.headers) and set(sheet.given.values()) == {None}
        matters = not is_ignored and not _is_beside_the_point(sheet) and seems_to_list_codes(sheet, known)
        if matters or sheet.given:
            self._record(sheet, {})
        if matters:
            self.dictionary.leave_out("Sheets that seem to list codes, and were not joined", sheet.name)
        else:
            self.dictionary.note("Not read as dictionaries", sheet.name)

    def _record(self, sheet: Sheet, roles: SheetRoles, more_values: Sequence[int] = ()) -> dict[int, Role]:
        """Keep what each column was read as, so that a person can correct it."""
        read = dict.fromkeys(more_values, Role.VALUES) | {n: role for role, n in sorted(roles.items())[::-1]}
        for position, header in enumerate(sheet.headers):
            if header:
                role = read.get(position, IGNORE if sheet.given.get(position, "") is None else "")
                self.dictionary.column_roles[self._called(sheet, position)] = str(role)
        return read

    def _called(self, sheet: Sheet, position: int) -> str:
        return sheet.headers[position] if self._is_one_table else f"{sheet.name}!{sheet.headers[position]}"


def _defining(sheets: Sequence[Sheet]) -> list[Sheet]:
    """The sheets that plainly define variables. Those of the others that join none may do so too."""
    found = [sheet for sheet in sheets if lists_variables(sheet)]
    if len(found) < 2:
        return found
    found = [sheet for sheet in found if not _is_beside_the_point(sheet)] or found
    found = [sheet for sheet in found if not _may_list_codes(sheet)] or found
    nodes = _known(found).nodes
    found = [sheet for sheet in found if not _node_roles(sheet, nodes)] or found
    known = _known(found)  # A sheet that is called as another's variable may be its list.
    return [sheet for sheet in found if not (known.has(reference(sheet.name)) and _is_slight(sheet))] or found


def _is_beside_the_point(sheet: Sheet) -> bool:
    """Whether it gives a variable's rules under some condition, or the file's history."""
    return any(map(_CONDITION.fullmatch, sheet.plain)) or bool(_ABOUT_THE_FILE.fullmatch(letters(sheet.name)))


def _is_slight(sheet: Sheet) -> bool:
    return Role.TYPE not in sheet.roles and not is_redcap(sheet.headers)


def _may_list_codes(sheet: Sheet) -> bool:
    if is_redcap(sheet.headers):
        return False
    placing = [sheet.roles[role] for role in (Role.NODE, Role.NAME) if role in sheet.roles]
    names = {tuple(row[n] for n in placing) for row in sheet.sample if row[sheet.roles[Role.NAME]]}
    has_codes_alone = Role.VALUES in sheet.roles and sheet.roles.keys() <= _OF_CODES
    is_called_so = is_named_for_lists(sheet.name) or Role.LIST in sheet.given.values()
    return len(names) <= 0.7 * len(sheet.sample) or has_codes_alone or is_called_so


def _stands_alone(sheet: Sheet) -> bool:
    """Whether a sheet that belongs to no other's variables has its own. One of properties has none."""
    if Role.NAME in sheet.given.values():
        return True
    is_properties = len(sheet.plain) == 2 and sheet.plain[1] == "value"
    is_other = is_properties or _is_beside_the_point(sheet) or is_named_for_lists(sheet.name)
    return lists_variables(sheet) and not is_other


def _node_roles(sheet: Sheet, nodes: Collection[str]) -> SheetRoles | None:
    """Its roles, if it has a row for each node."""
    roles = roles_by_headers(sheet.plain, sheet.given)
    if Role.TYPE in roles or Role.VALUES in roles or Role.NAME in sheet.given.values():
        return None
    for role in (Role.NODE, Role.NAME):
        cells = [reference(cell) for cell in sheet.cells(roles[role])] if role in roles else []
        is_filled = len(set(cells)) == len(cells) > len(sheet.sample) / 2
        if (
            is_filled
            and mostly(cells, nodes.__contains__, 0.6)
            and (role == Role.NAME or not _has_names(sheet))
        ):
            return roles | {Role.NODE: roles[role]}
    return None


def _has_names(sheet: Sheet) -> bool:
    return any(map(names_variables, sheet.plain))


def _known(sheets: Sequence[Sheet]) -> Known:
    nodes, names, references = {reference(sheet.name) for sheet in sheets}, set(), set()
    for sheet in sheets:
        role_at = {position: role for role, position in sheet.roles.items()}
        for position, header in enumerate(sheet.plain):
            role = role_at.get(position)
            if role not in (None, Role.NODE, Role.NAME, Role.TYPE, *_REFERRING) or (
                role is None and is_aside(header)
            ):
                continue
            cells = set(sheet.cells(position, sheet.rows))
            if role == Role.NODE:
                nodes |= set(map(reference, cells))
            elif role == Role.NAME:
                names |= set(map(reference, cells))
            elif role in _REFERRING or Role.VALUES in roles_worded(header):
                references |= set(map(reference, cells))
            else:  # Elsewhere a number or a type's name is what it seems.
                spelt = set(map(reference, cells))
                references |= {c for c in spelt if limit(c) is None and ("_" in c or not declared_type(c))}
    return Known(nodes, names, references)


def _entries(sheet: Sheet) -> set[str]:
    """What the sheet gives a row each, as it does outside dictionaries."""
    cells = [reference(cell) for cell in sheet.cells(0)]
    return set(cells) if len(set(cells)) == len(cells) == len(sheet.sample) else set()
