"""A native reader can end its process on a damaged file or a vast sheet, so another tries it first."""

import subprocess
import sys
from pathlib import Path

_BYTES = 1_200_000_000  # With ten times the file's unpacked size, all that a trial may use.
_CAPPED = """
import contextlib, sys
with contextlib.suppress(ImportError):
    import resource
    for limit, most in zip((resource.RLIMIT_CORE, resource.RLIMIT_CPU, resource.RLIMIT_AS), {caps}):
        with contextlib.suppress(OSError, ValueError):  # The system may set a lower cap, or have none.
            resource.setrlimit(limit, (most, most))
"""


def try_apart(script: str, path: Path, unpacked: int) -> subprocess.CompletedProcess[bytes]:
    """Run a script, which finds the path in `sys.argv[1]`, under caps on time and memory."""
    caps = 0, 10 + unpacked // 2_000_000, _BYTES + 10 * unpacked
    command = [sys.executable, "-P", "-c", _CAPPED.format(caps=caps) + script, str(path)]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
