"""What is kept of a decided column, and whether another column's cells contradict it."""

import math
from collections.abc import Callable, Iterable

from ssm_local.cells.missing import absence
from ssm_local.core.text import letters
from ssm_local.decisions.entry import Traits
from ssm_local.decisions.sealing import Seal
from ssm_local.matching.result import ColumnMatch
from ssm_local.standards.public_words import public_among
from ssm_local.standards.standard import Variable
from ssm_local.tables.profile.column_profile import ColumnProfile, Kind

# Whether other datasets write the variable with such cells.
KnowsCells = Callable[[ColumnProfile, Variable], bool]

_KEPT = 12  # Categories.
_MOST_CODES = 12
LEAST_FITTING = 1 / 3  # Of the rows.
_FAMILIES = {
    Kind.INTEGER: {"numbers"},
    Kind.NUMBER: {"numbers"},
    Kind.DATE: {"dates"},
    Kind.CATEGORY: {"words"},
    Kind.TEXT: {"words"},
    Kind.IDENTIFIER: {"numbers", "words"},
    Kind.EMPTY: {"numbers", "dates", "words"},
}


def traits_of(profile: ColumnProfile, match: ColumnMatch, seal: Seal) -> Traits:
    suggested = match.retrieved or (match.candidates[0].target if match.candidates else "")
    recurring = profile.recurring_categories[:_KEPT]
    public = tuple(public_among(recurring))
    hashes = tuple(seal.of(_plain(cell)) for cell in recurring if cell not in public)
    return Traits(profile.kind, public, hashes, _magnitude(profile), suggested)


def same_family(one: Kind, other: Kind) -> bool:
    return not _FAMILIES[one].isdisjoint(_FAMILIES[other])


def recoded(then: Traits, profile: ColumnProfile, variable: Variable) -> bool:
    """Whether one column spells out the variable's categories and the other gives them small numbers."""
    magnitude = _magnitude(profile) if then.magnitude is None else then.magnitude
    kinds = {then.kind, profile.kind} == {Kind.CATEGORY, Kind.INTEGER}
    return bool(variable.values) and kinds and magnitude == 1 and profile.distinct <= _MOST_CODES


def contradiction(
    then: Traits, profile: ColumnProfile, variable: Variable | None, knows_cells: KnowsCells, seal: Seal
) -> str:
    """How the cells speak against a decision for `variable`, or for no match. Empty if they do not."""
    if not same_family(then.kind, profile.kind):
        return f"its cells were of the kind {then.kind}, and these are of the kind {profile.kind}"
    magnitude = _magnitude(profile)
    if then.magnitude is not None and magnitude is not None:
        outgrew_codes = variable and variable.values and profile.distinct > _MOST_CODES
        if abs(magnitude - then.magnitude) >= (1 if outgrew_codes else 2):
            return "its numbers were of another size"
    permissible = [value.value for value in variable.values] if variable else []
    had_categories = then.categories or then.hashes
    if not had_categories or (variable and not permissible) or _fit(profile, then, permissible, seal):
        return ""
    return "" if variable and knows_cells(profile, variable) else "its cells were different ones"


def _magnitude(profile: ColumnProfile) -> int | None:
    if not profile.numbers or profile.sensitive:
        return None
    return math.floor(math.log10(max(abs(profile.numbers.median), 1))) + 1


def _fit(profile: ColumnProfile, then: Traits, permissible: Iterable[str], seal: Seal) -> bool:
    """Whether enough cells are, hold or abbreviate a known one."""
    cells = [(_plain(cell), rows) for cell, rows in profile.frequent[:_KEPT] if not absence(cell)]
    known = dict.fromkeys(map(_plain, (*then.categories, *permissible)))
    fitting = sum(
        rows
        for cell, rows in cells
        if cell in known or seal.of(cell) in then.hashes or any(_akin(cell, other) for other in known)
    )
    return fitting >= LEAST_FITTING * sum(rows for _, rows in cells)


def _plain(cell: str) -> str:
    return letters(cell) or cell


def _akin(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return (
        long.startswith(short)
        or (len(short) > 1 and long.endswith(short))
        or (len(short) > 3 and short in long)
    )
