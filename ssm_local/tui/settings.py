"""What the terminal UI was started with."""

from dataclasses import dataclass
from pathlib import Path

from textual.message import Message


@dataclass(frozen=True)
class Settings:
    db: Path | None = None
    llm: str = "auto"
    llm_k: int = 10
    top_k: int = 10
    standard: str = "gdc"  # The name of the one that tables are opened against.


class GoHome(Message):
    """Asks the application for the home screen."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
