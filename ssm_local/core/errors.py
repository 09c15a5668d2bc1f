"""The errors that users see."""


class SsmError(Exception):
    """A problem that the user can fix. The message is one line, names the cause, and quotes no cell."""


class NotSetUpError(SsmError):
    """The runtime files are missing, or were built by another release."""
