"""The UI's theme, kept from one start to the next."""

from contextlib import suppress

from ssm_local.core.folders import data_folder


def saved_theme() -> str:
    try:
        return (data_folder() / "theme").read_text(encoding="utf-8").strip()
    except (OSError, ValueError):
        return ""


def save_theme(name: str) -> None:
    with suppress(OSError):  # The theme holds for this start all the same.
        (data_folder() / "theme").write_text(name, encoding="utf-8")
