"""Finds the variables and the headers that a standard's profile names by pattern."""

from fnmatch import fnmatchcase
from functools import lru_cache

from ssm_local.core.text import words
from ssm_local.standards.standard import Standard, Variable
from ssm_local.tables.table import ColumnKey


@lru_cache(maxsize=100_000)
def _place(name: str, patterns: tuple[str, ...]) -> int | None:
    plain = "_".join(words(name))
    return next((place for place, pattern in enumerate(patterns) if fnmatchcase(plain, pattern)), None)


def header_is(kind: str, column: ColumnKey, standard: Standard) -> bool:
    return _place(column.header, standard.profile.headers.get(kind, ())) is not None


def variable_is(kind: str, target: str, standard: Standard) -> bool:
    return _place(target.rpartition(".")[2], standard.profile.derived.get(kind, ())) is not None


def variables_for(kind: str, standard: Standard) -> list[Variable]:
    """The best first."""
    patterns = standard.profile.derived.get(kind, ())
    found = ((_place(name, patterns), v) for name, v in standard.by_name.items() if not v.retired)
    return [
        v for _, v in sorted((pair for pair in found if pair[0] is not None), key=lambda pair: pair[0] or 0)
    ]
