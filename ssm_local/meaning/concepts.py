"""Reads the catalogue of clinical concepts. `models/concepts/README.md` describes the format."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

_UNIT = re.compile(r"(.+) (-?[\d.]+)\.\.(-?[\d.]+)(?: \*([\d.]+(?:e-?\d+)?) ?([+-][\d.]+)?| (!))?")
_BETWEEN_VARIABLES = re.compile(r";\s*(?=\w+\.\w+)")


class ConceptUnit(NamedTuple):
    name: str
    low: float  # The widest range that a living patient can have, in this unit.
    high: float
    factor: float | None  # With the offset, it gives the concept's first unit. None if nothing does.
    offset: float = 0.0


class Route(NamedTuple):
    """Where a column goes in the GDC."""

    target: str
    value: str = ""  # What a yes means, where the column is a flag for one value.
    constants: tuple[tuple[str, str], ...] = ()  # What the header implies for other variables.
    is_loose: bool = False  # Whether it is only the nearest variable, which a person must confirm.

    @property
    def name(self) -> str:
        return self.target.partition(".")[2]

    @property
    def implied(self) -> set[tuple[str, str]]:
        return {*self.constants, *([(self.target, self.value)] if self.value else [])}

    def __str__(self) -> str:
        """As `parse_route` reads it."""
        said = [f"{self.target}={self.value}".removesuffix("="), *map("=".join, self.constants)]
        return "~" * self.is_loose + "; ".join(said)


class Concept(Struct, frozen=True, array_like=True):
    id: str
    definition: str
    kind: str
    whose: str  # Empty for the patient.
    when: str
    units: tuple[ConceptUnit, ...]
    usual: tuple[float, ...]  # The bounds of a cohort's median, in the first unit.
    route: Route | None
    headers: tuple[str, ...]
    foreign: tuple[str, ...]
    opposite: tuple[str, ...]  # Headers of flags whose yes means that it does not hold.
    labels: tuple[str, ...]
    cells: tuple[tuple[str, ...], ...]  # Of a few columns.
    confused_with: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.id.replace("_", " ")


def read_concepts(folder: Path) -> list[Concept]:
    return [_concept(heading, lines) for heading, lines in sections(*sorted(folder.glob("*.txt")))]


def sections(*files: Path) -> Iterator[tuple[str, list[str]]]:
    """Each `## heading` with the lines under it."""
    for file in files:
        for section in f"\n{file.read_text(encoding='utf-8')}".split("\n## ")[1:]:
            heading, *lines = filter(None, section.splitlines())
            yield heading, lines


def parse_route(text: str) -> Route | None:
    if "." not in text:
        return None
    (target, _, value), *constants = (
        part.partition("=") for part in _BETWEEN_VARIABLES.split(text.lstrip("~"))
    )
    return Route(
        target,
        value,
        tuple((name, constant) for name, _, constant in constants if constant),
        text.startswith("~"),
    )


def _concept(heading: str, lines: list[str]) -> Concept:
    name, _, definition = heading.partition(": ")
    said = {key: text for key, _, text in (line.partition(": ") for line in lines)}

    def listed(key: str) -> tuple[str, ...]:
        return tuple(said[key].split(" | ")) if key in said else ()

    return Concept(
        name,
        definition,
        said["kind"],
        said.get("whose", ""),
        said.get("when", ""),
        tuple(map(_unit, listed("units"))),
        tuple(map(float, said["usual"].split(".."))) if "usual" in said else (),
        parse_route(said.get("gdc", "")),
        listed("headers"),
        tuple(header.partition(" ")[2] for header in listed("foreign")),
        listed("opposite"),
        listed("labels"),
        tuple(tuple(cells.split("; ")) for cells in listed("cells")),
        listed("not"),
    )


def _unit(text: str) -> ConceptUnit:
    found = _UNIT.fullmatch(text)
    if not found:
        raise ValueError(f"{text!r} is no unit with a range.")
    name, low, high, factor, offset, apart = found.groups()
    return ConceptUnit(
        name, float(low), float(high), None if apart else float(factor or 1), float(offset or 0)
    )
