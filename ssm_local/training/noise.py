"""Rewrites a column as a hurried person might have, so that training never sees the same line twice."""

from dataclasses import replace
from random import Random

from ssm_local.matching.column_text import ColumnText

_SILENT_HEADERS = ("", "type", "status", "var 1", "value", "class", "x", "group", "v 12", "category")


def sample_rows(column_text: ColumnText, random: Random) -> ColumnText:
    cells = random.sample(column_text.cells, len(column_text.cells))
    return replace(column_text, cells=tuple(cells[: random.randint(min(3, len(cells)), len(cells))]))


def add_noise(column_text: ColumnText, random: Random) -> ColumnText:
    header, cells = column_text.header, list(sample_rows(column_text, random).cells)
    roll = random.random()
    if roll < 0.06 and len(header) > 8:
        cells = []
    elif roll < 0.11 and _cells_speak(cells):
        header = random.choice(_SILENT_HEADERS)
    elif roll < 0.26:
        header = " ".join(clip(word, random) if random.random() < 0.5 else word for word in header.split())
    elif roll < 0.33 and header.count(" ") < 4:
        header = header.replace(" ", "")
    elif roll < 0.37 and len(header) > 6:
        place = random.randrange(1, len(header))
        header = header[:place] + header[place + 1 :]
    return replace(column_text, header=header, cells=tuple(cells))


def _cells_speak(cells: list[str]) -> bool:
    return sum(len(cell) > 7 and not any(map(str.isdigit, cell)) for cell in cells) >= 2


def clip(word: str, random: Random) -> str:
    if len(word) < 6:
        return word
    if random.random() < 0.25:
        return (word[0] + "".join(letter for letter in word[1:] if letter not in "aeiou"))[:5]
    return word[: random.randint(3, 5)]
