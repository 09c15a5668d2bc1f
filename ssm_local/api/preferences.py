"""The UI's theme, kept from one start to the next."""

from contextlib import suppress
from typing import Any

from ssm_local.core.errors import SsmError
from ssm_local.core.folders import data_folder
from ssm_local.core.formats import read_stored, write_stored

PREFERENCES = "preferences.json"
_FORMAT = 1


def saved_theme() -> str:
    try:
        return str(_read().get("theme", ""))
    except SsmError:
        return ""


def save_theme(name: str) -> None:
    with suppress(SsmError):  # The theme holds for this start all the same.
        write_stored(data_folder() / PREFERENCES, _FORMAT, _read() | {"theme": name})


def _read() -> dict[str, Any]:
    try:
        return read_stored(data_folder() / PREFERENCES, _FORMAT)
    except (OSError, ValueError, KeyError, TypeError):
        return {}
