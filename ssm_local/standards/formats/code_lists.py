"""Code lists that stand apart from their variables, and which variable takes which."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from ssm_local.core.text import one_line
from ssm_local.standards.formats.declared import NUMBERS, declared_type, is_yes
from ssm_local.standards.formats.sheet import Sheet
from ssm_local.standards.formats.sheet_roles import Role, SheetRoles, mostly
from ssm_local.standards.formats.sheet_variable import Row
from ssm_local.standards.formats.value_lists import Permitted, is_list, read_choices
from ssm_local.standards.standard import PermissibleValue

_WHOLE = re.compile(r"-?\d+\.0")
# What stands around a list's name: `see sex`, `select_one sex`, `(SEX)`, or `$SEX.` as SAS has it.
_AROUND_A_NAME = re.compile(r"^(?:see (?:sheet |list |tab )?|select[_ ](?:one|multiple) )?[$(\"']*|[.)\"']+$")
_REFERS = re.compile(r"format|list|lookup|domain|cod(e|ing)|terms|values|categor|enum")

ListKey = tuple[str, str]  # A node, or "" for any, and a name, both as `reference` spells them.


def reference(cell: str) -> str:
    return _AROUND_A_NAME.sub("", one_line(cell[:200]).casefold()).removesuffix(".0")


def listed_in_rows(values: Sequence[PermissibleValue], missing_marks: Sequence[str] = ()) -> Permitted:
    """From a row for each value, with its cells as they stand."""
    if len(values) == 1 and (is_list(values[0].value) or not any(values[0][1:])):
        # Codes in one cell, and perhaps their labels in the next.
        codes, labels = read_choices(values[0].value), read_choices(values[0].label).values
        if len(codes.values) != len(labels):
            return codes
        return Permitted(
            tuple(c._replace(label=said.value) for c, said in zip(codes.values, labels, strict=True))
        )
    cells = [one_line(value.value) for value in values]
    if all(map(_WHOLE.fullmatch, cells)):  # A column of codes with gaps, as pandas saves it.
        cells = [cell.removesuffix(".0") for cell in cells]
    if not any(any(value[1:]) for value in values):
        return read_choices("|".join(cells))
    missing = tuple(cell for cell, mark in zip(cells, missing_marks, strict=False) if is_yes(mark))
    spelt = (
        PermissibleValue(cell, one_line(v.definition), v.code, label=one_line(v.label))
        for cell, v in zip(cells, values, strict=True)
    )
    return Permitted(tuple(spelt), missing=missing)


def _may_be_measured(row: Row, named: Permitted) -> bool:
    """To name a list says that its values are the only ones, but not of a number with codes for its gaps."""
    has_scale = any((row[Role.UNIT], row[Role.MINIMUM], row[Role.MAXIMUM]))
    return has_scale or (not named.answers and declared_type(row[Role.TYPE]) in (*NUMBERS, None))


@dataclass
class CodeLists:
    of_variables: dict[ListKey, Permitted] = field(default_factory=dict)  # Under their variables' names.
    named: dict[ListKey, Permitted] = field(default_factory=dict)  # Under names that variables refer to.
    external: set[str] = field(default_factory=set)  # Names that the workbook explains and does not list.
    unused: dict[ListKey, None] = field(default_factory=dict)  # Of `of_variables`.

    def __bool__(self) -> bool:
        return bool(self.of_variables or self.named or self.external)

    def of(self, row: Row) -> Permitted | None:
        node, name, spelt = reference(row[Role.NODE]), reference(row[Role.NAME]), row[Role.TYPE]
        is_reference = not declared_type(spelt) or reference(spelt) != spelt.casefold()
        for cell in filter(None, (row[Role.LIST], row[Role.VALUES], spelt * is_reference)):
            for key in ((node, reference(cell)), ("", reference(cell))):
                if found := self.named.get(key) or self.of_variables.get(key):
                    self.unused.pop(key, None)
                    return found if _may_be_measured(row, found) else found._replace(is_complete=True)
        for key in ((node, name), ("", name), ("", f"{node}.{name}")):
            if found := self.of_variables.get(key):
                self.unused.pop(key, None)
                return found._replace(bounds=read_choices(row[Role.VALUES]).bounds)
        return None

    def is_external(self, cell: str) -> bool:
        return reference(cell) in self.external

    def with_referring_column(self, sheet: Sheet, asides: Collection[int]) -> SheetRoles:
        """The sheet's roles, with that of `list` for a column that names lists under any header."""
        names, roles = {name for _, name in (*self.named, *self.of_variables)}, sheet.roles
        if not names or Role.LIST in roles:
            return roles
        taken, counts = {*roles.values(), *sheet.given}, {}
        for position in set(range(len(sheet.headers))) - taken:
            cells = [reference(cell) for cell in sheet.cells(position, sheet.rows)]
            is_plain = self.named and position not in asides and mostly(cells, names.__contains__)
            if is_plain or _REFERS.search(sheet.plain[position]):
                counts[position] = len(names.intersection(cells))
        best = max(counts, key=counts.__getitem__, default=None)
        return roles | {Role.LIST: best} if best is not None and counts[best] else roles
