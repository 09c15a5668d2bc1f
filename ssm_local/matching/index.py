"""Everything that retrieval knows of a standard: its variables and their example columns, embedded once.

A slot is a variable's place in the index, and the last slot stands for "no variable". A class is what a
column is recognized as. Each slot is a class. The GDC's index is also the catalogue: after its slots, each
concept is a class, which leads to a slot. An entry is one example of a class, and its own text comes first.
"""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from ssm_local.core.windows import WINDOWS
from ssm_local.matching.postings import Postings, Texts
from ssm_local.meaning.concepts import Concept
from ssm_local.meaning.implications import NodePhrases
from ssm_local.runtime.encoder import Vectors
from ssm_local.standards.standard import ValueType

REVISION = 5  # Raise it when the index of a user's standard gets other files.

Places = NDArray[np.int64]


class Slot(NamedTuple):
    name: str
    target: str = ""
    twin: str = ""  # Shared by variables that are equally good answers.
    type: str = ValueType.TEXT
    cde_id: str = ""
    retired: bool = False
    description: str = ""
    label: str = ""
    former_name: str = ""  # Of a renamed variable. The tuned language model knows it by that.

    @property
    def node(self) -> str:
        return self.target.rpartition(".")[0]


class KnownTables(NamedTuple):
    """Whole example tables, and the standard's own nodes as tables."""

    vectors: Vectors
    tables: Places  # With `slots`: a pair for each variable that a table has.
    slots: Places
    repeats: Vectors  # Of each slot: how often a table that has it has it in several columns.


@dataclass(frozen=True)
class Index:
    slots: Sequence[Slot]
    weighed_as: str  # The name of the calibration that suits it.
    nodes: Places  # Of each slot.
    # Of each entry:
    headers: Texts
    entry_trigrams: Postings
    # Of the entries that are embedded:
    embedded: Places
    hashes: NDArray[np.uint64]  # Of their texts, by which another index finds a vector again.
    vectors: NDArray[np.int8]
    # Of each class:
    starts: Places  # Its first entry.
    class_slots: Places
    centroids: Vectors
    own_vectors: Vectors
    header_trigrams: Postings
    header_stems: Postings
    whole_headers: Postings
    prose: Postings
    cell_stems: Postings
    permissible: Postings
    example_cells: Postings
    value_names: Postings
    shapes: Postings
    role_shares: Vectors  # For each role, the share of each class's entries that have it.
    ranges: Vectors  # The least and the greatest number that it can hold.
    vocabulary: Texts
    concepts: Texts  # As JSON, where it is one.
    recognized: (
        Postings  # Of another standard's variables: the catalogue's classes and slots that each may be,
    )
    recognized_as: Places  # and the concept that it clearly is, or -1.
    # Of the whole tables:
    known: KnownTables
    table_stems: Postings
    concept_words: Texts  # One text: the words in the concepts' names.
    # Of each node:
    phrases: Texts  # As JSON: what headers imply.
    node_words: Texts  # Those that many of its variables have, such as `tumor`.

    @property
    def is_catalogue(self) -> bool:
        return len(self.starts) > len(self.slots)

    @cached_property
    def entry_counts(self) -> Places:
        return np.diff(self.starts, append=len(self.headers.starts) - 1)

    @cached_property
    def embedded_classes(self) -> NDArray[np.intp]:
        return self.starts.searchsorted(self.embedded, "right") - 1

    @cached_property
    def words_in_full(self) -> frozenset[str]:
        """Words that mean something themselves, so that none is taken for a form of another."""
        return frozenset(self.concept_words.at(0).split())

    def concept(self, place: int) -> Concept | None:
        text = self.concepts.at(place)
        return msgspec.json.decode(text, type=Concept) if text else None

    @cached_property
    def phrases_of(self) -> Callable[[str], NodePhrases]:
        places = {
            slot.target.rpartition(".")[0]: node for slot, node in zip(self.slots, self.nodes, strict=True)
        }

        @cache
        def read(node: str) -> NodePhrases:
            text = self.phrases.at(places[node]) if node in places else ""
            return msgspec.json.decode(text, type=NodePhrases) if text else NodePhrases({}, {})

        return read

    def save(self, folder: Path) -> None:
        (folder / "slots.json").write_bytes(msgspec.json.encode((self.slots, self.weighed_as)))
        for field in fields(self)[2:]:
            value = getattr(self, field.name)
            for part, array in ({"all": value} if isinstance(value, np.ndarray) else value._asdict()).items():
                np.save(
                    buffer := io.BytesIO(), array
                )  # Given the path, NumPy would miss a failed last write.
                (folder / f"{field.name}.{part}.npy").write_bytes(buffer.getbuffer())

    @classmethod
    def load(cls, folder: Path) -> "Index":
        mode: Any = None if WINDOWS else "r"  # There a mapped index could not be replaced or removed.

        def stored(name: str, kind: Any) -> Any:
            parts = getattr(kind, "_fields", ["all"])
            arrays = [np.asarray(np.load(folder / f"{name}.{part}.npy", mode)) for part in parts]
            return kind(*arrays) if len(parts) > 1 else arrays[0]

        named = msgspec.json.decode((folder / "slots.json").read_bytes(), type=tuple[list[Slot], str])
        return cls(*named, *(stored(field.name, field.type) for field in fields(cls)[2:]))
