"""Everything that retrieval knows of a standard: its variables and their example columns, embedded once.

A slot is a variable's place in the index. The last slot stands for "no variable". An entry is one example
column or a variable's own text; entries are grouped by slot, own text first.
"""

import io
import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssm_local.core.progress import Progress, silent
from ssm_local.core.text import fold
from ssm_local.matching import tokens
from ssm_local.matching.column_text import (
    ColumnText,
    plain_header,
    serialize,
    text_of_example,
    text_of_variable,
)
from ssm_local.matching.details import Bridge, Details, build_details
from ssm_local.matching.postings import Bag, Postings
from ssm_local.runtime.encoder import Encoder, Vectors, embed_all, unit
from ssm_local.standards.corpus import NONE, Example
from ssm_local.standards.standard import Standard, ValueType, Variable

REVISION = 3  # Raise it when `build_index` gives other files for a user's standard.
NO_VARIABLE = ColumnText("row counter", ())  # The last slot's own text.
_TYPICAL_CELLS = {
    ValueType.INTEGER: ("1", "7", "60", "500"),
    ValueType.NUMBER: ("0.5", "7", "60", "500"),
    ValueType.BOOLEAN: ("yes", "1"),
    ValueType.TEXT: ("text", "some text", "a1", "60"),
}


class Slot(NamedTuple):
    name: str
    target: str = ""
    twin: str = ""  # Shared by variables that are equally good answers.
    type: str = ValueType.TEXT
    cde_id: str = ""
    retired: bool = False
    description: str = ""
    label: str = ""


@dataclass(frozen=True)
class Index:
    slots: Sequence[Slot]
    headers: Sequence[str]  # Of each entry.
    starts: NDArray[np.int64]  # Each slot's first entry.
    vectors: NDArray[np.float16]  # Of each entry.
    centroids: Vectors  # Of each slot.
    entry_trigrams: Postings
    header_trigrams: Postings  # This and the rest are by slot.
    header_stems: Postings
    cell_stems: Postings
    permissible: Postings
    example_cells: Postings
    shapes: Postings
    details: Details | None = None

    def slots_of(self, entries: NDArray[np.int32]) -> NDArray[np.intp]:
        return self.starts.searchsorted(entries, "right") - 1

    def save(self, folder: Path) -> None:
        (folder / "index.json").write_text(json.dumps([self.slots, self.headers]), encoding="utf-8")
        for name, value in (vars(self) | (vars(self.details) if self.details else {})).items():
            if isinstance(value, Postings):
                for part, array in value._asdict().items():
                    _save(array, folder / f"{name}.{part}.npy")
            elif isinstance(value, np.ndarray):
                _save(value, folder / f"{name}.npy")

    @classmethod
    def load(cls, folder: Path) -> "Index":
        def array(name: str) -> Any:
            return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))

        def stored(name: str, kind: object) -> Any:
            if kind is Postings:
                return Postings(*(array(f"{name}.{part}") for part in Postings._fields))
            return array(name)

        slots, headers = json.loads((folder / "index.json").read_bytes())
        arrays = (stored(f.name, f.type) for f in fields(cls)[2:-1])
        index = cls([Slot(*slot) for slot in slots], headers, *arrays)
        if not (folder / "nodes.npy").exists():
            return index
        return replace(index, details=Details(*(stored(f.name, f.type) for f in fields(Details))))


def _save(array: NDArray[Any], path: Path) -> None:
    np.save(buffer := io.BytesIO(), array)  # Given the path, NumPy would miss a failure of its last write.
    path.write_bytes(buffer.getbuffer())


def build_index(
    standard: Standard,
    examples: Iterable[Example],
    twins: Mapping[str, str],
    encoder: Encoder,
    progress: Progress = silent,
    *,
    bridge: Bridge | None = None,
    detailed: bool = True,
) -> Index:
    """The GDC's calibration weighs no details, so its index need not be `detailed`."""
    variables = list(standard.matchable.values())
    groups = [*map(_own_entries, variables), [NO_VARIABLE]]
    headers = [[v.name, v.label][: len(own)] for v, own in zip(variables, groups, strict=False)]
    headers.append([NO_VARIABLE.header])
    seen = [list(text_of_variable(v).cells if v.example_cells else ()) for v in variables] + [[]]
    places = {key: place for place, key in enumerate([*standard.matchable, NONE])}
    for example in examples:
        if (place := places.get(example.variable)) is not None:
            groups[place].append(text_of_example(example))
            headers[place].append(example.header)
            seen[place] += groups[place][-1].cells

    entries = [column for group in groups for column in group]
    starts = np.cumsum([0, *map(len, groups[:-1])])
    vectors = embed_all(encoder, [serialize(entry) for entry in entries], "Indexing the standard", progress)

    values = [
        [fold(text) for value in v.values for text in (value.value, value.label) if text] for v in variables
    ]
    typical = [_typical_cells(variable) for variable in variables] + [()]
    cells = [[*ours, *theirs] for ours, theirs in zip(typical, seen, strict=True)]
    return Index(
        slots=[
            *(_slot(key, variable, twins) for key, variable in standard.matchable.items()),
            Slot(NONE, twin=NONE),
        ],
        headers=[header for group in headers for header in group],
        starts=starts,
        vectors=vectors.astype(np.float16),
        centroids=unit(np.add.reduceat(vectors, starts)),
        entry_trigrams=Postings.of_rare([tokens.trigrams(entry.header) for entry in entries]),
        header_trigrams=_pooled(groups, lambda column: tokens.trigrams(column.header)),
        header_stems=_pooled(groups, lambda column: tokens.stems([column.header])),
        cell_stems=_pooled(groups, lambda column: tokens.stems(column.cells)),
        permissible=Postings.of([dict.fromkeys(tokens.cell_keys(cells), 1) for cells in (*values, [])]),
        example_cells=Postings.of([dict.fromkeys(tokens.cell_keys(cells), 1) for cells in seen]),
        shapes=Postings.of([tokens.shapes(group) for group in cells]),
        details=build_details(standard, encoder, bridge, progress) if detailed else None,
    )


def _own_entries(variable: Variable) -> list[ColumnText]:
    own, label = text_of_variable(variable), plain_header(variable.label)
    return [own, replace(own, header=label)] if label and label != own.header else [own]


def _slot(key: str, variable: Variable, twins: Mapping[str, str]) -> Slot:
    return Slot(
        variable.name,
        variable.id,
        twins.get(key, key),
        variable.type,
        variable.cde_id,
        variable.retired,
        variable.description,
        variable.label,
    )


def _typical_cells(variable: Variable) -> tuple[str, ...]:
    if variable.values or variable.example_cells:
        return text_of_variable(variable).cells[:4]
    return _TYPICAL_CELLS.get(variable.type, ())


def _pooled(groups: list[list[ColumnText]], bag_of: Callable[[ColumnText], Bag]) -> Postings:
    counts = [Counter(token for column in group for token in bag_of(column)) for group in groups]
    return Postings.of_rare([{token: count**0.5 for token, count in bag.items()} for bag in counts])
