"""The list of GGUF models that the user has added, and which one is in use."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from ssm_local.core.errors import SsmError
from ssm_local.core.folders import data_folder
from ssm_local.core.formats import read_stored, write_stored
from ssm_local.matching.calibration import VoteWeight

DEFAULT = "default"
_FORMAT = 1


@dataclass(frozen=True)
class Measurement:
    """How many of the held-back close calls each way of deciding got right."""

    columns: int
    retrieval: int
    alone: int
    together: int

    @property
    def gain(self) -> float:
        return (self.together - self.retrieval) / self.columns


@dataclass(frozen=True)
class MeasuredModel:
    path: str
    measurement: Measurement
    say: VoteWeight | None

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "MeasuredModel":
        return cls(
            stored["path"],
            Measurement(**stored["measurement"]),
            msgspec.convert(stored["say"], VoteWeight) if stored["say"] else None,
        )


@dataclass
class OwnModels:
    active: str = DEFAULT
    models: dict[str, MeasuredModel] = field(default_factory=dict)

    @classmethod
    def load(cls) -> "OwnModels":
        if not _list_file().exists():
            return cls()
        try:
            stored = read_stored(_list_file(), _FORMAT)
            return cls(
                stored["active"], {name: MeasuredModel.from_json(m) for name, m in stored["models"].items()}
            )
        except (OSError, ValueError, KeyError, TypeError):
            raise SsmError(f"{_list_file()} is damaged. Delete it, and add your models again.") from None

    def save(self) -> None:
        write_stored(_list_file(), _FORMAT, asdict(self))


def download_folder() -> Path:
    return data_folder() / "own-models"


def _list_file() -> Path:
    return data_folder() / "models.json"
