"""Reads whole example tables, in the format of `models/studies` and `models/conventions`."""

import zlib
from pathlib import Path
from typing import NamedTuple

from ssm_local.meaning.concepts import sections

_HELD_BACK_ONE_IN = 8


class StudyColumn(NamedTuple):
    header: str
    cells: tuple[str, ...]
    meaning: str  # In plain English.
    answer: str  # Its route to the GDC or, in a convention, its variables. `NONE` if there is none.


class Study(NamedTuple):
    title: str
    columns: tuple[StudyColumn, ...]

    @property
    def held_back(self) -> bool:
        """Whether training leaves the whole table out."""
        return zlib.crc32(self.title.encode()) % _HELD_BACK_ONE_IN == 0


def read_studies(*files: Path) -> list[Study]:
    return [Study(title, tuple(map(_column, lines))) for title, lines in sections(*files)]


def _column(line: str) -> StudyColumn:
    header, cells, meaning, answer = line.split(" | ")
    return StudyColumn(header, tuple(cells.split("; ")), meaning, answer)
