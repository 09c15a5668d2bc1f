"""How long work reports to whichever interface started it."""

from collections.abc import Callable

# Called with the step's name, the units done and the units in all (0 when unknown). It may raise to cancel.
Progress = Callable[[str, int, int], None]


def silent(step: str, done: int, total: int) -> None:
    """The progress callback that shows nothing."""
