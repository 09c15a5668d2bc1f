"""Whether a column that was not read seems to hold something that a standard needs."""

import re
from collections.abc import Sequence

from ssm_local.cells.missing import is_missing
from ssm_local.cells.units import unit_spelt
from ssm_local.core.text import words
from ssm_local.standards.formats.declared import NUMBERS, declared_type, limit
from ssm_local.standards.formats.sheet import Sheet
from ssm_local.standards.formats.sheet_roles import (
    Role,
    SheetRoles,
    are_codes,
    are_lists,
    are_types,
    mostly,
    roles_worded,
)

# Found in the letters of a header that speaks of something other than what a variable may hold.
_ASIDE = re.compile(
    r"comment|notes?\d*$|remark|example|sample|origin|source|link|url|href|reference|docfile|pages?$|method"
    r"|predecessor|deriv|formula|calculation|condition|depend|logic$|skip|branch|mapping|mapsto|version"
    r"|author|owner|created|updated|modified|changed?|status|priority|colou?r|keyword|tags?$|section|group"
    r"|order|sort|sequence|position|index|rank|^(no|nr|num|number|row|seq|n)$|digits|decimals|precision|scale$"
    r"|resolution|frequency|count$|percent|mean$|median|observed|default|instruction|guid(e|ance)|convention"
    r"|^(is)?fk|foreign|keys?$|length|characters|ontology"
)
# A header's words that promise each role.
_HINTS = {
    Role.VALUES: r"values?|codes|coding|codelists?|choices|options|categories|levels|enum\w*|terms|allowed"
    r"|permi\w+|responses|answers",
    Role.TYPE: r"(data)?type",
    Role.UNIT: r"units?|uom",
    Role.MINIMUM: r"min|minimum|lower|lowest|low",
    Role.MAXIMUM: r"max|maximum|upper|highest|high",
    Role.RANGE: r"ranges?|limits?|bounds?|constraints?|restrictions?|validation",
    Role.REQUIRED: r"required|mandatory|compulsory|optionality",
}
_COMPOUND_UNIT = re.compile(r"[\w^µ*]{1,8}/[\w^²]{1,6}|mm ?Hg|bpm|°[CF]")
_NUMERIC_RANGE = re.compile(r"[\[(]?-?[\d.,]+ ?(-|–|to|\.\.+|::) ?-?[\d.,]+[\])]?")


def is_aside(plain_header: str) -> bool:
    return _ASIDE.search(plain_header) is not None


def likely_role(sheet: Sheet, position: int, roles: SheetRoles) -> Role | None:
    """What the column seems to hold, if no column that was read holds that."""
    rows = [row for row in sheet.sample if not is_missing(row[position].strip())]
    cells = sheet.cells(position, rows)
    if not cells or position in sheet.given or is_aside(sheet.plain[position]):
        return None
    said = words(sheet.headers[position][:100])
    hinted = [role for role, hints in _HINTS.items() if any(re.fullmatch(hints, word) for word in said)]
    is_idle = {
        Role.VALUES: Role.VALUES in roles and not are_lists(cells),
        Role.TYPE: not any(map(declared_type, cells)),
    }
    hinted = [role for role in hinted if not is_idle.get(role)]
    lacking = {role for role in _HINTS if role not in roles}
    if Role.VALUES in roles and any(not row[roles[Role.VALUES]].strip() for row in rows):
        lacking.add(Role.VALUES)
    if Role.RANGE in roles or {Role.MINIMUM, Role.MAXIMUM} <= roles.keys():
        lacking -= {Role.MINIMUM, Role.MAXIMUM, Role.RANGE}
    is_sparse = len(rows) < len(sheet.sample)
    are_limits = (
        Role.TYPE in roles
        and not roles_worded(sheet.plain[position])
        and all(declared_type(row[roles[Role.TYPE]]) in NUMBERS for row in rows)
        and mostly(cells, lambda cell: limit(cell) is not None)
    )
    fitting = {
        Role.VALUES: are_codes(cells) or (Role.VALUES not in roles and is_sparse and are_lists(cells)),
        Role.TYPE: are_types(cells),
        Role.UNIT: _are_units(cells),
        Role.RANGE: mostly(cells, _NUMERIC_RANGE.fullmatch, 0.5),
        Role.MINIMUM if Role.MINIMUM in lacking else Role.MAXIMUM: are_limits,
    }
    seeming = (*reversed(hinted), *(role for role, fits in fitting.items() if fits))
    if found := next((role for role in seeming if role in lacking), None):
        return found
    return Role.VALUE_LABEL if _labels_codes(sheet, position, roles) else None


def _are_units(cells: Sequence[str]) -> bool:
    return mostly(cells, lambda c: (len(c) > 1 and unit_spelt(c[:30])) or _COMPOUND_UNIT.fullmatch(c), 0.5)


def _labels_codes(sheet: Sheet, position: int, roles: SheetRoles) -> bool:
    """Whether it changes from row to row of a variable, whose codes have no labels."""
    if Role.VALUE_LABEL in roles:
        return False
    name = roles[Role.NAME]
    further = [
        row[position] not in ("", above[position])
        for above, row in zip(sheet.sample, sheet.sample[1:], strict=False)
        if row[name] in ("", above[name])
    ]
    return len(further) > len(sheet.sample) / 4 and sum(further) > len(further) / 2
