import os
import select
import signal
import subprocess
from contextlib import contextmanager, suppress

import pytest

_PATIENCE = 60  # Seconds.


@contextmanager
def in_terminal(command, environment, **options):
    """Yields the process, and `until(text, keys)`, which presses keys and returns all that is then drawn."""
    ours, theirs = pytest.importorskip("pty").openpty()
    process = subprocess.Popen(
        [*map(str, command)],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        env={**environment, "TERM": "xterm-256color", "COLUMNS": "130", "LINES": "36"},
        start_new_session=True,
        **options,
    )

    def until(text, keys=""):
        os.write(ours, keys.encode())
        drawn = b""
        while text.encode() not in drawn:
            assert select.select([ours], [], [], _PATIENCE)[0], (text, drawn[-3000:])
            drawn += os.read(ours, 1 << 16)
        return drawn.decode(errors="replace")

    try:
        yield process, until
    finally:
        if process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        os.close(ours)
        os.close(theirs)
