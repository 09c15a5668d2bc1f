"""Reads a corpus: example columns for a standard's variables, in the format of `models/corpus`."""

import zlib
from dataclasses import dataclass
from pathlib import Path

from ssm_local.core.text import letters

NONE = "NONE"  # The label of columns that no variable fits.
_HELD_BACK_ONE_IN = 8


@dataclass(frozen=True)
class Example:
    variable: str
    header: str
    cells: tuple[str, ...]
    values: tuple[str | None, ...]  # Each cell's permissible value, where the line gives one.

    @property
    def held_back(self) -> bool:
        """Whether training leaves this line out. Lines with the same header fall on the same side."""
        return zlib.crc32(letters(self.header).encode()) % _HELD_BACK_ONE_IN == 0


def read_corpus(folder: Path) -> list[Example]:
    examples = []
    for file in sorted(folder.glob("*.txt")):
        variable = NONE
        for line in file.read_text(encoding="utf-8").splitlines():
            if line.startswith("## "):
                variable = line[3:].strip()
            elif line.strip():
                header, *fields = line.split(" | ")
                pairs = [field.partition(" => ") for field in fields]
                cells = tuple(cell.strip() for cell, _, _ in pairs)
                values = tuple(value.strip() or None for _, _, value in pairs)
                examples.append(Example(variable, header.strip(), cells, values))
    return examples


def read_twins(folder: Path) -> dict[str, str]:
    """Each variable that has an equally good twin, with the first name of its group in `twins.list`."""
    groups = [line.split() for line in (folder / "twins.list").read_text(encoding="utf-8").splitlines()]
    return {name: group[0] for group in groups for name in group}
