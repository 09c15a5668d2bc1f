"""What becomes of one cell."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum

Value = str | int | float | bool | date


class Conversion(StrEnum):
    EXACT = "exact"  # Kept, mapped, or converted with no loss.
    APPROXIMATE = "approximate"  # Such as years to days, or the mean of several values.
    TOP_CODED = "top_coded"  # Such as an age of `>=90`.
    MISSING = "missing"  # Empty, or a missing-value marker that the variable has no value for.
    LEFT_OUT = "left_out"  # By decision.
    UNSETTLED = "unsettled"  # Needs review; nothing is written.


@dataclass(frozen=True)
class Converted:
    # In the variable's type and unit; several only when split. A `date` is for a variable that counts days:
    # the caller subtracts each row's index date.
    values: tuple[Value, ...]
    outcome: Conversion
    note: str = ""  # What was done, or the step that settles it. The same for alike cells; quotes no cell.


def unsettled(step: str) -> Converted:
    return Converted((), Conversion.UNSETTLED, step)


MISSING = Converted((), Conversion.MISSING)
SEVERAL_UNSETTLED = unsettled("holds several values: choose to split them, combine them or leave them out")
SEVERAL_LEFT_OUT = Converted((), Conversion.LEFT_OUT, "holds several values, which are left out")
