"""What the index keeps of a standard that has no corpus to lean on: meanings, nodes and GDC likenesses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ssm_local.core.progress import Progress
from ssm_local.matching.column_text import ColumnText, plain_header, plain_prose, serialize, text_of_variable
from ssm_local.matching.postings import Bag, Postings
from ssm_local.runtime.encoder import Encoder, Vectors, embed_all
from ssm_local.standards.standard import Standard, Variable

# For each column, the shares of the GDC variables that it may be. See `bridge.py`.
Bridge = Callable[[Sequence[ColumnText], Progress], list[Bag]]

ANY_VARIABLE = ""  # In a bridge's bag, the sum of the shares.
_STEP = "Indexing the standard"


@dataclass(frozen=True)
class Details:
    meanings: Vectors  # Of each variable.
    bridged: Postings  # The GDC variables that each may be.
    nodes: NDArray[np.int64]  # Each variable's node, as a row of `node_vectors`.
    node_vectors: Vectors


def build_details(standard: Standard, encoder: Encoder, bridge: Bridge | None, progress: Progress) -> Details:
    variables = list(standard.matchable.values())
    columns = [_as_column(variable) for variable in variables]
    rows = {node: row for row, node in enumerate(dict.fromkeys(variable.node for variable in variables))}
    contexts = [plain_prose(f"{node} {standard.node_descriptions.get(node, '')}") for node in rows]
    nodes = np.array([rows[variable.node] for variable in variables], np.int64)
    meanings = embed_all(encoder, [meaning_text(column) for column in columns], _STEP, progress)
    members = np.split(nodes.argsort(kind="stable"), np.bincount(nodes).cumsum()[:-1])
    described = zip(embed_all(encoder, contexts, _STEP, progress), members, strict=True)
    return Details(
        meanings=meanings,
        bridged=Postings.of(bridge(columns, progress) if bridge else []),
        nodes=nodes,
        node_vectors=np.array([table_vector(context, meanings[places]) for context, places in described]),
    )


def table_vector(context: Vectors, meanings: Vectors) -> Vectors:
    """A table or a node, from its description and its columns as an unordered set."""
    vector: Vectors = meanings.mean(axis=0) + context / 2
    return vector


def meaning_text(column: ColumnText) -> str:
    """The name over its labels, without the cells."""
    return serialize(ColumnText(column.header, column.labels))


def _as_column(variable: Variable) -> ColumnText:
    own = text_of_variable(variable)
    labels = dict.fromkeys(plain_header(text) for text in (variable.label, variable.description))
    cells = own.cells if variable.values or variable.example_cells else ()
    return ColumnText(
        own.header, cells, tuple(text for text in labels if text and text != own.header), variable.cde_id
    )
