"""What a formula works on: numbers, dates, texts, yes and no, and `None` for what is missing."""

import math
from datetime import date

from ssm_local.cells.answers import truth


class Number(float):
    """One that was read from a cell. It keeps its spelling, so that `007` stays `007`."""

    text = ""


class Unreadable:
    """A cell that is in review, or a date whose order is unknown. Whatever uses it fails."""


Operand = float | str | bool | date | Unreadable | None


def number(operand: Operand) -> float:
    if not isinstance(operand, int | float):
        raise ValueError
    return float(operand)


def day(operand: Operand) -> date:
    if not isinstance(operand, date):
        raise ValueError
    return operand


def text(operand: Operand) -> str:
    """A date is no text, so that no formula takes one apart."""
    if isinstance(operand, date):
        raise ValueError
    return as_cell(operand)


def holds(operand: Operand) -> bool | None:
    if operand is None or isinstance(operand, bool):
        return operand
    if (answer := truth(text(operand))) is None:
        raise ValueError
    return answer


def as_cell(operand: Operand) -> str:
    if isinstance(operand, bool):
        return "yes" if operand else "no"
    if isinstance(operand, Number):
        return operand.text
    if isinstance(operand, int | float) and math.isfinite(operand):
        return f"{operand + 0:.12g}"
    if isinstance(operand, str | date):
        return str(operand).strip()
    if operand is None:
        return ""
    raise ValueError
