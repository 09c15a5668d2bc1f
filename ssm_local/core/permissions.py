"""Who may read a file. Unix keeps that in its mode, and Windows in a list of rules."""

import shutil
from contextlib import suppress
from pathlib import Path

from ssm_local.core import windows
from ssm_local.core.windows import WINDOWS


def keep_private(path: Path) -> None:
    if WINDOWS:
        windows.allow_user_alone(path)
    else:
        path.chmod(0o700 if path.is_dir() else 0o600)


def is_private(path: Path) -> bool:
    return not (windows.allows_others(path) if WINDOWS else path.stat().st_mode & 0o077)


def make_private_folder(path: Path) -> None:
    """One that is there already stays as it is."""
    if not path.is_dir():
        path.mkdir(0o700, parents=True, exist_ok=True)
        if WINDOWS:
            windows.allow_user_alone(path)


def copy_permissions(model: Path, path: Path) -> None:
    if WINDOWS:
        windows.copy_rules(model, path)
    else:
        with suppress(OSError):  # There is no such file yet, or the drive has no permissions.
            shutil.copymode(model, path)
