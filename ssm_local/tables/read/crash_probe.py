"""A native reader can end its process on a damaged file or a vast sheet, so another tries it first."""

import subprocess
import sys
from pathlib import Path

_CAPPED = """
import contextlib, sys
if sys.platform == "win32":
    from ssm_local.core.windows import cap_process
    cap_process(*{caps}[1:])
else:
    import resource
    for limit, most in zip((resource.RLIMIT_CORE, resource.RLIMIT_CPU, resource.RLIMIT_AS), {caps}):
        with contextlib.suppress(OSError, ValueError):  # The system may set a lower cap, or have none.
            resource.setrlimit(limit, (most, most))
"""


def try_apart(
    script: str, source: Path | bytes, unpacked: int, most_bytes: int = -1
) -> subprocess.CompletedProcess[bytes]:
    """Run a script with its time, and perhaps its memory, capped.

    It finds a path in `sys.argv[1]`, or bytes on its standard input.
    """
    caps = 0, 10 + unpacked // 2_000_000, most_bytes
    command = [sys.executable, "-P", "-c", _CAPPED.format(caps=caps) + script]
    if isinstance(source, bytes):
        return subprocess.run(command, input=source, capture_output=True)
    return subprocess.run([*command, source], stdin=subprocess.DEVNULL, capture_output=True)
