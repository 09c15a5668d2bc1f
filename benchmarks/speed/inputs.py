"""Generates the inputs. A name says what a file holds: `plain-1000.csv` is the plain table with 1,000 rows.

Usage: python -m benchmarks.speed.inputs FILE...
"""

import csv
import json
import random
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import yaml

from benchmarks.speed.measure import EXAMPLES
from examples.make_study import sheets
from ssm_local.api.resources import load_examples, load_standard
from ssm_local.standards.standard import Variable

# For each numeric column: its variable, unit, range, decimals, and the factor to the variable's unit.
NUMBERS = {
    "age": ("age_at_diagnosis", "years", (20, 80), 0, 365.25),
    "follow_up": ("days_to_follow_up", "days", (0, 3000), 0, 1),
    "response": ("days_to_best_overall_response", "days", (0, 3000), 0, 1),
    "year": ("year_of_diagnosis", None, (1995, 2024), 0, 1),
    "nodes": ("lymph_nodes_tested", None, (0, 60), 0, 1),
    "size": ("tumor_largest_dimension_diameter", "mm", (1, 200), 0, 0.1),
    "weight": ("weight", "lb", (90, 300), 1, 0.45359237),
    "height": ("height", "cm", (140, 205), 1, 1),
    "bmi": ("bmi", None, (15, 50), 2, 1),
    "pack_years": ("pack_years_smoked", None, (0, 120), 1, 1),
}
CATEGORIES = 29
EMPTY = 0.05


def categories() -> list[Variable]:
    """Not those whose random values would contradict another column, or give away a great age."""
    variables = [v for v in load_standard().by_name.values() if v.node in ("demographic", "diagnosis")]
    variables = [v for v in variables if v.name not in ("vital_status", "year_of_birth_range")]
    return [v for v in variables if 3 <= len(v.values) <= 30 and not v.retired][:CATEGORIES]


def linked_table(path: Path, rows: int, *, rounded: bool) -> pa.Table:
    """An identifier, 10 numbers and 29 categories. Beside it go a mapping, pairs and pandas' recipe."""
    chance = np.random.default_rng(0)
    columns = {"id": pa.array([f"P{row:07}" for row in range(rows)])}
    links, recipe = [], {}
    for column, (name, unit, (low, high), decimals, factor) in NUMBERS.items():
        numbers = chance.uniform(low, high, rows)
        numbers = numbers.round(decimals) if rounded or not decimals else numbers
        columns[column] = pa.array(numbers, mask=chance.random(rows) < EMPTY)
        links.append({"column": column, "target": name, "unit": unit or ""})
        recipe[column] = (name, factor)
    for variable in categories():
        live = [value.value for value in variable.values if not value.retired]
        cells = {f"{value[:8].replace(',', '').upper()} {number}": value for number, value in enumerate(live)}
        picks = pa.array(chance.integers(len(cells), size=rows), mask=chance.random(rows) < EMPTY)
        column = variable.name.upper()
        columns[column] = pa.array(list(cells)).take(picks)
        links.append({"column": column, "target": variable.id, "cells": cells})
        recipe[column] = (variable.name, cells)
    mapping = {"format": 1, "standard": "GDC", "case_key": "id", "links": links}
    path.with_suffix(".yaml").write_text(yaml.safe_dump(mapping))
    path.with_suffix(".json").write_text(json.dumps(recipe))
    pairs = [(column, name) for column, (name, _) in recipe.items()]
    write_rows(path.with_suffix(".pairs.csv"), [("source", "target"), *pairs])
    return pa.table(columns)


def varied_table(path: Path, rows: int) -> pa.Table:
    """The unrounded table, with barcodes, dates, times and notes in place of eight of its categories."""
    chance = np.random.default_rng(1)
    phrases = pa.array([v.description[:20] for v in load_standard().variables] + ['a "stable" scan'])

    def text(*parts: pa.Array, between: str) -> pa.Array:
        return pc.binary_join_element_wise(*(part.cast(pa.string()) for part in parts), between)

    def digits() -> pa.Array:
        return pa.array(chance.integers(10**7, 10**8, rows))

    def times(unit: str, span: int) -> pa.Array:
        return pa.array(np.datetime64("1995-01-01", unit) + chance.integers(span, size=rows))

    def note() -> pa.Array:
        return text(*(phrases.take(chance.integers(len(phrases), size=rows)) for _ in range(3)), between=", ")

    others = {
        "sample barcode": text(digits(), digits(), between="-"),
        "mrn": digits(),
        **{f"date of {event}": times("D", 10_000) for event in ("diagnosis", "surgery", "last visit")},
        "entered at": times("s", 10**9),
        "comments": note(),
        "pathology notes": note(),
    }
    table = linked_table(path, rows, rounded=False)
    return pa.table({name: table[name] for name in table.column_names[: -len(others)]} | others)


def wide_rows(path: Path, columns: int, rows: int = 100) -> list[tuple[str, ...]]:
    """Corpus columns under numbered headers, among numbered measurements. Beside it go their pairs."""
    chance, table, pairs = random.Random(0), [], [("source", "target")]
    examples = [line for line in load_examples() if line.cells and load_standard().find(line.variable)]
    for number in range(columns):
        line, suffix = chance.choice(examples), f"{chance.choice(('visit', 'form', 'v', 'entry'))} {number}"
        if number % 2:
            table.append((f"marker {suffix}", *(f"{chance.gauss(5, 2):.2f}" for _ in range(rows))))
        else:
            table.append((f"{line.header} {suffix}", *chance.choices(line.cells, k=rows)))
            pairs.append((table[-1][0], line.variable))
    write_rows(path.with_suffix(".pairs.csv"), [pair for pair in pairs if pair[1] != "submitter_id"])
    return list(zip(*table, strict=True))


def dictionary_rows(size: int) -> list[tuple[str, ...]]:
    """The variables of the linked table, then the GDC's under new names, in forms of 50."""
    chance, standard = random.Random(0), load_standard()
    words = sorted({word for variable in standard.variables for word in variable.name.split("_")})
    linked = [*categories(), *(standard.variable(name) for name, *_ in NUMBERS.values())]
    named = [(variable.name, variable) for variable in linked[:size]]
    for number in range(len(named), size):
        variable = chance.choice(standard.variables)
        named.append((f"{variable.name}_{chance.choice(words)}_{number}", variable))
    rows = [("name", "form", "description", "type", "values")]
    for number, (name, variable) in enumerate(named):
        values = " | ".join(value.value for value in variable.values[:8])
        rows.append((name, f"form_{number // 50}", variable.description[:80], variable.type, values))
    return rows


def write_rows(path: Path, rows: list[tuple[str, ...]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


def write_table(path: Path, table: pa.Table, quoting: str) -> None:
    if path.suffix in (".csv", ".gz"):
        with pa.output_stream(path) as file:
            pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(quoting_style=quoting))
    elif path.suffix == ".parquet":
        table.to_pandas().to_parquet(path)
    elif path.suffix == ".xlsx":
        table.to_pandas().to_excel(path, index=False, engine="xlsxwriter")
    else:
        import pyreadstat

        short = [f"{name[:24]}_{place}" for place, name in enumerate(table.column_names)]
        write = {".sav": pyreadstat.write_sav, ".dta": pyreadstat.write_dta, ".xpt": pyreadstat.write_xport}
        write[path.suffix](table.rename_columns(short).to_pandas(), path)


def generate(path: Path) -> None:
    kind, digits = path.name.partition(".")[0].split("-")
    size = int(digits)
    if kind == "wide":
        write_rows(path, wide_rows(path, size))
    elif kind == "cohort":
        with (EXAMPLES / "cohort.csv").open(encoding="utf-8", newline="") as file:
            header, *rows = map(tuple, csv.reader(file))
        write_rows(path, [header, *((f"SYN-{n:06}", *rows[n % len(rows)][1:]) for n in range(size))])
    elif kind == "study":
        path.mkdir()
        for name, lines in sheets(size).items():
            write_rows(path / f"{name}.csv", lines)
    elif kind == "dictionary":
        write_rows(path, dictionary_rows(size))
    elif kind == "varied":
        write_table(path, varied_table(path, size), "needed")  # Which quotes all text, as R does.
    else:
        write_table(path, linked_table(path, size, rounded=kind == "plain"), "none")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        generate(Path(name))
