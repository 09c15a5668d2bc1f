"""Reads a corpus: example columns for a standard's variables, in the format of `models/corpus`."""

import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from unicodedata import normalize

from ssm_local.core.errors import SsmError
from ssm_local.core.limited_files import read_bytes
from ssm_local.core.text import letters
from ssm_local.standards.standard import Standard

NONE = "NONE"  # The label of columns that no variable fits.
_HELD_BACK_ONE_IN = 8
_HEADING = re.compile(r"## |##(?=[^\W\d][\w.]*$)")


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


def corpus_files(folder: Path) -> list[Path]:
    """Its `.txt` files, in either case, but for hidden ones."""
    return sorted(folder.glob("[!.]*.[tT][xX][tT]"))


def read_corpus(folder: Path) -> list[Example]:
    examples = []
    for file in corpus_files(folder):
        variable = ""
        for number, line in enumerate(_lines(file), 1):
            if heading := _HEADING.match(line):
                variable = line[heading.end() :].strip()
            elif line and not variable:
                raise SsmError(
                    f"{file}, line {number}: a line of `## ` and a variable's name must come first."
                )
            elif line:
                header, *fields = line.removesuffix(" |").split(" | ")
                pairs = [field.partition(" => ") for field in fields]
                cells = tuple(cell.strip() for cell, _, _ in pairs)
                values = tuple(value.strip() or None for _, _, value in pairs)
                examples.append(Example(variable, header.strip(), cells, values))
    return examples


def under_current_names(examples: Iterable[Example], standard: Standard) -> list[Example]:
    keys = ((example, standard.current_key(example.variable)) for example in examples)
    return [example if key == example.variable else replace(example, variable=key) for example, key in keys]


def read_twins(folder: Path) -> dict[str, str]:
    """Each variable that has an equally good twin, with the first name of its group in `twins.list`."""
    groups = [line.split() for line in _lines(folder / "twins.list")]
    return {name: group[0] for group in groups for name in group}


def _lines(file: Path) -> list[str]:
    try:
        text = normalize("NFC", read_bytes(file).decode("utf-8-sig"))
    except UnicodeError:
        raise SsmError(f"Cannot read {file}. Save it as UTF-8.") from None
    return [line.strip() for line in text.replace("\xa0", " ").replace("\t", " ").splitlines()]
