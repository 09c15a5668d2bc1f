"""Ranks a column's options by the table or form that it is in, where the standard has several nodes.

A table is drawn to the nodes that are most like it, and its columns compete for their variables. No corpus
holds tables to fit these weights on, so they only order the candidates, and never add to a confidence.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from ssm_local.matching.column_text import ColumnText
from ssm_local.matching.details import Details, meaning_text, table_vector
from ssm_local.matching.evidence import Scores
from ssm_local.runtime.encoder import Encoder, unit

_LIKENESS = 18.0
_RIVALRY = 0.75
# Forms and sections are loose groupings, whose columns belong in many nodes. There it only settles near ties.
_IF_NOT_RELATIONAL = 0.15


class Contexts:
    def __init__(
        self,
        tables: Mapping[str, Sequence[ColumnText]],
        details: Details,
        names: Sequence[str],
        encoder: Encoder,
    ) -> None:
        """`tables` holds the columns of each context, and `names` the name of each variable."""
        self._vectors = {
            context: table_vector(
                encoder.embed([context])[0], encoder.embed(sorted(map(meaning_text, columns)))
            )
            for context, columns in sorted(tables.items())
        }
        # What a schema's tables all share is its house style, so each side is measured from its own mean.
        typical = details.node_vectors.mean(axis=0)
        self._node_vectors = unit(details.node_vectors - typical)
        self._sum = sum(self._vectors.values(), typical)
        self._nodes = details.nodes
        self._sizes = np.log(np.bincount(details.nodes))
        nodes = defaultdict(set)
        for node, name in zip(details.nodes.tolist(), names, strict=True):
            nodes[node].add(name)
        headers = [{column.header for column in columns} for columns in tables.values()]
        self._strength = (
            1 if _is_relational(headers) and _is_relational(nodes.values()) else _IF_NOT_RELATIONAL
        )

    def shift(self, context: str, claims: Scores) -> Scores:
        """What to add to each variable's score. `claims` is the log-sum of its scores over the table."""
        vector = self._vectors[context]
        others = (self._sum - vector) / len(self._vectors)
        by_node = _LIKENESS * np.vecdot(self._node_vectors, unit(vector - others)) + self._sizes
        shift: Scores = by_node[self._nodes] - _RIVALRY * claims
        return self._strength * shift


def _is_relational(tables: Collection[set[str]]) -> bool:
    """Whether most of the tables share a name with another, as those that are joined by keys do."""
    spread = Counter(name for names in tables for name in names)
    return sum(any(spread[name] > 1 for name in names) for names in tables) > len(tables) / 2
