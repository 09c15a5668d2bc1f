"""Keeps cells out of whatever a crash leaves behind."""

import sys
import threading
from contextlib import suppress
from pathlib import Path

from ssm_local.core.windows import report_no_crashes


def guard_against_crashes() -> None:
    """An error's message may quote a cell, and a core dump would hold the table."""
    sys.excepthook = lambda _, error, __: _report(error)
    sys.unraisablehook = lambda failure: _report(failure.exc_value)
    threading.excepthook = lambda failure: _report(failure.exc_value)
    if sys.platform == "win32":
        report_no_crashes()
    else:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(OSError):  # Linux ignores the limit where it pipes dumps to a crash reporter.
        Path("/proc/self/coredump_filter").write_text("0")


def _report(error: BaseException | None) -> None:
    """Only its type and its place."""
    import traceback

    if error and not isinstance(error, SystemExit | KeyboardInterrupt):
        place = "".join(
            f" at {f.filename}:{f.lineno}" for f in traceback.extract_tb(error.__traceback__)[-1:]
        )
        print(f"Error: ssm-local has a bug: {type(error).__name__}{place}.", file=sys.stderr)
