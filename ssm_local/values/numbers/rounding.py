"""Rounds a converted number to the precision of its source."""

import math

from ssm_local.cells.units import Factor

SIGNIFICANT_DIGITS = 10  # Drops the noise of binary arithmetic.
MOST_PLACES = 9
LARGEST_SHIFT = 0.01  # Rounding never moves a number by more than this share.
_EXACT_DIGITS = 3


def is_exact(factor: Factor) -> bool:
    """Whether it makes few digits of few, as a power of ten and the 2.54 of an inch do."""
    return not factor.offset and math.isclose(
        factor.factor, float(f"{factor.factor:.{_EXACT_DIGITS}g}"), rel_tol=1e-12
    )


def extra_places(factor: Factor) -> int:
    """The decimal places that a step of 1 in the source needs."""
    return math.ceil(-math.log10(abs(factor.factor)))


def converted(number: float, factor: Factor, *, rounded: bool) -> float:
    """154 lb are 69.9 kg, and 154.3 lb are 69.99."""
    result = float(f"{factor(number):.{SIGNIFICANT_DIGITS}g}")
    if not rounded or not math.isfinite(result):
        return result
    given = next((places for places in range(MOST_PLACES) if round(number, places) == number), MOST_PLACES)
    near = (round(result, places) for places in range(max(0, given + extra_places(factor)), MOST_PLACES))
    return next((each for each in near if abs(each - result) <= LARGEST_SHIFT * abs(result)), result)
