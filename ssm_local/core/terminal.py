"""Whether a person is at the other end of a stream."""

from typing import TextIO

from ssm_local.core.windows import WINDOWS, is_console


def is_terminal(stream: TextIO) -> bool:
    """On Windows, `isatty` says so of NUL too, where a question would wait for ever."""
    return stream.isatty() and (not WINDOWS or is_console(stream.fileno()))
