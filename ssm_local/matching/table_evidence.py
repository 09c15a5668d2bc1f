"""What a column's table tells of it: the known tables that it is like, and its other columns' claims."""

from collections.abc import Iterable, Sequence

import numpy as np

from ssm_local.matching import tokens
from ssm_local.matching.column_text import ColumnText
from ssm_local.matching.evidence import Scores
from ssm_local.matching.index import Index, Places
from ssm_local.matching.postings import Bag
from ssm_local.runtime.encoder import Vectors, unit

_LIKENESS = 14.0  # How sharply the most alike tables are preferred.
_BY_WORDS = 1.5
_OWN_STYLE_FROM = 4  # Tables.
_FEW = 3.0  # Columns. A table of so few tells half of what a wide one does.


def table_vector(columns: Vectors, context: Vectors | None) -> Vectors:
    """A table or a node, from its columns as an unordered set and from its description."""
    vector: Vectors = np.sort(columns, axis=0).mean(
        axis=0
    )  # Sorted, so that order cannot round it otherwise.
    return vector if context is None else np.add(vector, context / 2, dtype=np.float32)


def table_stems(texts: Iterable[ColumnText]) -> Bag:
    return dict.fromkeys(
        sorted(tokens.stems(part for text in texts for part in (text.header, *text.cells[:4]))), 1
    )


def house_style(index: Index, tables: Sequence[Vectors]) -> Vectors:
    """What all the tables of one source share says nothing of any of them."""
    style: Vectors = np.mean(tables if len(tables) >= _OWN_STYLE_FROM else index.known.vectors, axis=0)
    return style


class TableWitness:
    def __init__(
        self,
        index: Index,
        texts: Sequence[ColumnText],
        vector: Vectors,
        claims: Sequence[tuple[Places, Scores]],
    ) -> None:
        """`vector` is the table's, less its house style. `claims` has each column's slots and shares."""
        known, slots = index.known, len(index.slots)
        self._index, self._columns = index, len(texts)
        likeness = np.vecdot(unit(known.vectors - known.vectors.mean(axis=0)), unit(vector)).astype(float)
        likeness += _BY_WORDS * index.table_stems.cosine(table_stems(texts), len(likeness))
        weights = np.exp(log_shares(_LIKENESS * likeness))[known.tables]
        usual = np.bincount(known.slots, minlength=slots) / len(likeness)
        here = np.bincount(known.slots, weights, slots)
        self._like_tables = np.log((here + 0.01 + 0.1 * usual) / (0.01 + 1.1 * usual))
        nodes = index.nodes[known.slots]
        by_node = np.bincount(nodes, weights / np.bincount(known.tables)[known.tables], index.nodes.max() + 1)
        self._like_nodes = np.log(0.002 + by_node)[index.nodes]
        # Rounded, the sums are exact, and so the same in any order of the columns.
        places, shares = (np.concatenate(part) for part in zip(*claims, strict=True))
        self._claimed = np.bincount(places, _exact(shares), slots)
        self._node_claimed = np.bincount(index.nodes[:-1], self._claimed[:-1], len(by_node))

    def __call__(self, places: Places, shares: Scores) -> dict[str, Scores]:
        """For one column's slots, of which the last is "no variable"."""
        index, shares, others = self._index, _exact(shares), self._columns - 1
        rivals = self._claimed[places] - shares
        nodes = index.nodes[places]
        own = np.bincount(nodes[:-1], shares[:-1], len(self._node_claimed))
        pointed = (self._node_claimed - own)[nodes] / (self._node_claimed.sum() - own.sum() + 1)
        telling = others / (others + _FEW)
        # With more columns than variables, or where known tables repeat a variable, several may want it.
        alone = (1 - index.known.repeats[places]) / (1 + (2 * self._columns / len(index.slots)) ** 2)
        kinds = {
            "alone": np.log(np.maximum(shares, 2.0**-30)),
            "like_tables": telling * self._like_tables[places],
            "like_nodes": self._like_nodes[places] - self._like_nodes.max(),
            "pointed_to": telling * (np.log(0.02 + pointed) - np.log(0.02 + pointed[:-1].max(initial=0))),
            "rivals": np.minimum(rivals, 1) * alone,
            "outbid": np.log((shares + 0.05) / (shares + 0.05 + rivals)) * alone,
        }
        for kind, scores in kinds.items():
            scores[-1] *= kind == "alone"
        return kinds | {"none": (np.arange(len(places)) == len(places) - 1).astype(float)}


def log_shares(scores: Scores) -> Scores:
    raised = scores - scores.max()
    shares: Scores = raised - np.log(np.exp(raised).sum())
    return shares


def _exact(shares: Scores) -> Scores:
    rounded: Scores = np.rint(shares * 2.0**36) / 2.0**36
    return rounded
