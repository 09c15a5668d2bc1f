"""What becomes of one cell."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from ssm_local.core.remedies import Remedy, Step, edit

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
    note: str = ""  # What was done, or what is wrong with the cell. It quotes no cell.
    remedy: Remedy | None = None  # For an unsettled cell. With no note, it is the whole column that waits.
    is_several: bool = False  # Whether the cell holds several values.

    @property
    def reason(self) -> str:
        return ": ".join(filter(None, (self.note, self.remedy and self.remedy.action)))


def unsettled(problem: str, action: str = "give it a value or leave it empty") -> Converted:
    return Converted((), Conversion.UNSETTLED, problem, edit(action))


def waiting(step: Step, action: str) -> Converted:
    """For every cell of a column, until a setting of the column is settled."""
    return Converted((), Conversion.UNSETTLED, remedy=Remedy(step, action))


MISSING = Converted((), Conversion.MISSING)
SEVERAL_UNSETTLED = Converted(
    (),
    Conversion.UNSETTLED,
    "holds several values",
    Remedy(Step.SEVERAL, "choose to split them, combine them or leave them out"),
    True,
)
SEVERAL_LEFT_OUT = Converted(
    (), Conversion.LEFT_OUT, "holds several values, which are left out", is_several=True
)
