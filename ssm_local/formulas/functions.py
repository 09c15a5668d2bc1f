"""The functions and operators of a formula. Unless one says otherwise, a missing input gives `None`."""

import ast
import math
import operator
from bisect import bisect_right
from collections.abc import Callable
from datetime import date, timedelta
from functools import wraps
from statistics import fmean
from typing import Any

from ssm_local.cells.units import DAYS_IN_YEAR
from ssm_local.formulas import clinical
from ssm_local.formulas.operands import Operand, Unreadable, day, holds, number, text

Function = Callable[..., Operand]


def _strict(function: Function, read: Callable[[Operand], object] = lambda operand: operand) -> Function:
    @wraps(function)
    def strictly(*operands: Operand) -> Operand:
        return None if None in operands else function(*map(read, operands))

    return strictly


def _comparing(compare: Callable[[Any, Any], bool]) -> Function:
    def compared(*operands: Operand) -> bool:
        if any(isinstance(each, date) for each in operands):
            return compare(*(date.fromisoformat(x) if isinstance(x, str) else day(x) for x in operands))
        if compare not in (operator.eq, operator.ne) or not any(isinstance(each, str) for each in operands):
            return compare(*map(number, operands))
        return compare(*(text(each).casefold() for each in operands))

    return _strict(compared)


def _plus(left: Operand, right: Operand) -> Operand:
    return left + timedelta(number(right)) if isinstance(left, date) else number(left) + number(right)


def _minus(left: Operand, right: Operand) -> Operand:
    return _days(right, left) if isinstance(right, date) else _plus(left, -number(right))


def _days(start: Operand, end: Operand) -> float:
    return float((day(end) - day(start)).days)


def _ordered(operand: Operand) -> object:
    return operand if isinstance(operand, date) else number(operand)


def _filled(operand: Operand) -> bool:
    if isinstance(operand, Unreadable):
        raise ValueError
    return operand is not None


def any_of(*operands: Operand) -> bool | None:
    """One yes is enough, whatever is missing."""
    answers = list(map(holds, operands))
    return True if True in answers else None if None in answers else False


def all_of(*operands: Operand) -> bool | None:
    answers = list(map(holds, operands))
    return False if False in answers else None if None in answers else True


def _mean_of_filled(*operands: Operand) -> float | None:
    filled = [number(each) for each in operands if each is not None]
    return fmean(filled) if filled else None


def _bins(measure: Operand, *labels_and_edges: Operand) -> Operand:
    edges = list(map(number, labels_and_edges[1::2]))
    if edges != sorted(edges) or len(labels_and_edges) % 2 == 0:
        raise TypeError
    return labels_and_edges[2 * bisect_right(edges, number(measure))]


def _rounded(measure: float, digits: float = 0) -> float:
    return math.copysign(math.floor(abs(measure) * 10**digits + 0.5), measure) / math.pow(10, digits)


_EQUAL = _comparing(operator.eq)
OPERATORS: dict[type[ast.AST], Function] = {
    ast.Add: _strict(_plus),
    ast.Sub: _strict(_minus),
    ast.Mult: _strict(operator.mul, number),
    ast.Div: _strict(operator.truediv, number),
    ast.Pow: _strict(math.pow, number),
    ast.USub: _strict(operator.neg, number),
    ast.Not: _strict(operator.not_, holds),
    ast.Eq: _EQUAL,
    ast.NotEq: _comparing(operator.ne),
    ast.Lt: _comparing(operator.lt),
    ast.LtE: _comparing(operator.le),
    ast.Gt: _comparing(operator.gt),
    ast.GtE: _comparing(operator.ge),
}
FUNCTIONS: dict[str, Function] = {
    "sum": _strict(lambda *numbers: math.fsum(numbers), number),
    "mean": _strict(lambda *numbers: fmean(numbers), number),
    "mean_of_filled": _mean_of_filled,
    "min": _strict(min, _ordered),
    "max": _strict(max, _ordered),
    "abs": _strict(abs, number),
    "round": _strict(_rounded, number),
    "bins": _strict(_bins),
    "any": any_of,
    "all": all_of,
    "one_of": lambda operand, *listed: any_of(*(_EQUAL(operand, each) for each in listed)),
    "first": lambda *operands: next((each for each in operands if each is not None), None),
    "filled": _filled,
    "days": _strict(_days),
    "months": _strict(lambda start, end: _days(start, end) * 12 / DAYS_IN_YEAR),
    "years": _strict(lambda start, end: _days(start, end) / DAYS_IN_YEAR),
    "join": _strict(lambda *texts: " ".join(texts), text),
    "part": _strict(clinical.part, text),
    "tnm": _strict(clinical.tnm, text),
    "marker": _strict(clinical.marker, text),
    "agents": _strict(clinical.agents, text),
    "icd10_site": _strict(clinical.icd10_site, text),
    "icd10_kind": _strict(clinical.icd10_kind, text),
}
