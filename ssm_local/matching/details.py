"""What the index keeps of a standard that has no corpus to lean on: names, descriptions and nodes, apart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ssm_local.core.progress import Progress
from ssm_local.matching import tokens
from ssm_local.matching.postings import Bag, Postings
from ssm_local.matching.sketch import Sketch, plain_header, plain_prose, serialize, sketch_variable
from ssm_local.runtime.encoder import Encoder, Vectors, embed_all
from ssm_local.standards.standard import Standard, Variable

# For each column, the shares of the GDC variables that it may be. See `bridge.py`.
Bridge = Callable[[Sequence[Sketch], Progress], list[Bag]]

ANY_VARIABLE = ""  # In a bridge's bag, the sum of the shares.
_STEP = "Indexing the standard"


@dataclass(frozen=True)
class Details:
    """By slot, without the last slot, unless said otherwise."""

    names: Vectors
    meanings: Vectors
    prose_stems: Postings
    bridged: Postings
    nodes: NDArray[np.int64]  # Each slot's node, as a row of the next two.
    contexts: Vectors
    context_stems: Postings


def build_details(standard: Standard, encoder: Encoder, bridge: Bridge | None, progress: Progress) -> Details:
    variables = list(standard.matchable.values())
    columns = [_as_column(variable) for variable in variables]
    rows = {node: row for row, node in enumerate(dict.fromkeys(variable.node for variable in variables))}
    contexts = [plain_prose(f"{node} {standard.node_descriptions.get(node, '')}") for node in rows]
    return Details(
        names=embed_all(encoder, [name_text(column) for column in columns], _STEP, progress),
        meanings=embed_all(encoder, [meaning_text(column) for column in columns], _STEP, progress),
        prose_stems=Postings.of_rare([prose_stems(column) for column in columns]),
        bridged=Postings.of(bridge(columns, progress) if bridge else []),
        nodes=np.array([rows[variable.node] for variable in variables], np.int64),
        contexts=embed_all(encoder, contexts, _STEP, progress),
        context_stems=Postings.of_rare([tokens.stems([context]) for context in contexts]),
    )


def name_text(column: Sketch) -> str:
    return serialize(Sketch(column.header, ()))


def meaning_text(column: Sketch) -> str:
    """The name over its labels, without the cells."""
    return serialize(Sketch(column.header, column.labels))


def prose_stems(column: Sketch) -> Bag:
    return tokens.stems([column.header, *column.labels])


def _as_column(variable: Variable) -> Sketch:
    own = sketch_variable(variable)
    labels = dict.fromkeys(plain_header(text) for text in (variable.label, variable.description))
    cells = own.cells if variable.values or variable.example_cells else ()
    return Sketch(
        own.header, cells, tuple(text for text in labels if text and text != own.header), variable.cde_id
    )
