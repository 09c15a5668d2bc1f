"""What only Windows' own calls can do. pywin32 makes them, and is installed there alone."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

WINDOWS = os.name == "nt"

_UNAVOIDABLE = ("S-1-5-18", "S-1-5-32-544")  # The system and its administrators, who are as root is.
_OWNER = ("S-1-3-0", "S-1-3-4")
_CLOSING = 2  # CTRL_CLOSE_EVENT.


def allow_user_alone(path: Path) -> None:
    """In place of what it inherited. What is made in a folder then inherits this."""
    import win32security as security

    inherited = "OICI" if path.is_dir() else ""
    rules = "".join(f"(A;{inherited};FA;;;{who})" for who in (_user(), *_UNAVOIDABLE))
    _set_rules(path, security.ConvertStringSecurityDescriptorToSecurityDescriptor(f"D:P{rules}", 1))


def copy_rules(model: Path, path: Path) -> None:
    if rules := _rules_of(model):
        _set_rules(path, rules)


def allows_others(path: Path) -> bool:
    import win32security as security

    rules = _rules_of(path)
    if (listed := rules and rules.GetSecurityDescriptorDacl()) is None:
        return True
    entries = map(listed.GetAce, range(listed.GetAceCount()))
    allowed = (who for (kind, _), *_, who in entries if kind == security.ACCESS_ALLOWED_ACE_TYPE)
    return not set(map(security.ConvertSidToStringSid, allowed)) <= {_user(), *_UNAVOIDABLE, *_OWNER}


@contextmanager
def before_window_closes(act: Callable[[], object]) -> Iterator[None]:
    """`act` runs on a thread of its own. The process ends when it returns, or after five seconds."""
    import win32api

    def handle(event: int) -> bool:
        if event == _CLOSING:
            act()
        return False

    win32api.SetConsoleCtrlHandler(handle, True)
    try:
        yield
    finally:
        win32api.SetConsoleCtrlHandler(handle, False)


def is_console(descriptor: int) -> bool:
    import win32console
    import win32file

    with suppress(win32console.error):
        win32console.PyConsoleScreenBufferType(win32file._get_osfhandle(descriptor)).GetConsoleMode()
        return True
    return False


def cap_process(seconds: int, most_bytes: int) -> None:
    """Cap this process's time on the processor and, unless `most_bytes` is negative, its memory."""
    import win32api
    import win32job as jobs

    with suppress(win32api.error):
        job, kind = jobs.CreateJobObject(None, ""), jobs.JobObjectExtendedLimitInformation
        limits = jobs.QueryInformationJobObject(job, kind)
        limits["ProcessMemoryLimit"] = max(most_bytes, 0)
        limits["BasicLimitInformation"].update(
            PerProcessUserTimeLimit=seconds * 10**7,
            LimitFlags=jobs.JOB_OBJECT_LIMIT_PROCESS_TIME
            | jobs.JOB_OBJECT_LIMIT_PROCESS_MEMORY * (most_bytes > 0),
        )
        jobs.SetInformationJobObject(job, kind, limits)
        jobs.AssignProcessToJobObject(job, win32api.GetCurrentProcess())


def report_no_crashes() -> None:
    """Ask that no crash of this process or of its children goes to Windows Error Reporting."""
    import win32api

    win32api.SetErrorMode(0x3)  # SEM_FAILCRITICALERRORS and SEM_NOGPFAULTERRORBOX.


def _user() -> str:
    import win32api
    import win32security as security

    token = security.OpenProcessToken(win32api.GetCurrentProcess(), security.TOKEN_QUERY)
    return str(security.ConvertSidToStringSid(security.GetTokenInformation(token, security.TokenUser)[0]))


def _rules_of(path: Path) -> Any:
    import win32security as security

    with suppress(security.error):  # It is not there, or its drive keeps no rules.
        return security.GetFileSecurity(str(path), security.DACL_SECURITY_INFORMATION)
    return None


def _set_rules(path: Path, rules: Any) -> None:
    import win32security as security

    with suppress(security.error):  # A memory stick keeps none, and a shared drive may forbid it.
        security.SetFileSecurity(str(path), security.DACL_SECURITY_INFORMATION, rules)
