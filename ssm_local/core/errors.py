"""The errors that users see."""

from collections.abc import Iterator
from contextlib import contextmanager


class SsmError(Exception):
    """A problem that the user can fix. The message is one line, names the cause, and quotes no cell."""


class ArgumentError(SsmError, TypeError):
    """A function was given what it does not take. The message says what to pass."""


class NotSetUpError(SsmError):
    """The runtime files are missing, or were built by another release."""


class NewerFormatError(SsmError):
    """A stored file is in a format that this release does not know."""

    def __init__(self, path: object) -> None:
        super().__init__(f"{path} was written by a newer release, and was left as it is. Upgrade ssm-local.")


@contextmanager
def refused_paths() -> Iterator[None]:
    """A path that the system refuses, such as one in another user's folder, is no bug."""
    try:
        yield
    except OSError as error:
        if not error.filename:
            raise
        raise SsmError(f"Cannot use {error.filename}: {error.strerror}.") from None


class RunFileError(SsmError):
    """A run's table has changed or is gone. Only a person knows which file holds its cohort now."""
