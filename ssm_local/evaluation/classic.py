"""The classic matchers, as the `valentine` package implements them."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import product

from pandas import DataFrame, Series
from valentine import algorithms, valentine_match

from ssm_local.cells.numbers import parse_number
from ssm_local.core.errors import SsmError
from ssm_local.evaluation.gold import DEPTH, Answer, LabelledTable, Method
from ssm_local.tables.profile.column_profile import ColumnProfile, Kind
from ssm_local.tables.table import ColumnKey

Cells = Mapping[str, Sequence[str | float]]  # By header.

_GROUP = 12  # Columns.

# Coma and Cupid would keep only their best few pairs, which leaves nothing to rank.
MATCHERS: dict[str, Callable[[], algorithms.BaseMatcher]] = {
    "coma": lambda: algorithms.Coma(delta=1),
    "similarity-flooding": algorithms.SimilarityFlooding,
    "cupid": lambda: algorithms.Cupid(th_accept=0),
    "distribution": lambda: algorithms.DistributionBased(quantiles=32),  # Most columns have fewer cells.
    "jaccard": algorithms.JaccardDistanceMatcher,
}


def classic_method(name: str) -> Method:
    """A column is its commonest cells, and a variable its permissible values or example cells."""
    if name == "cupid":
        _require_nltk_data()

    def answer(labelled: LabelledTable) -> dict[ColumnKey, Answer]:
        variables = labelled.standard.matchable
        keys = {str(profile.column.key): profile.column.key for profile in labelled.profiles}
        columns = dict(zip(keys, map(_cells, labelled.profiles), strict=True))
        values = {key: [v.value for v in var.values] or var.example_cells for key, var in variables.items()}
        scores = (_by_distribution if name == "distribution" else _scores)(MATCHERS[name](), columns, values)
        ranked = defaultdict(list)
        for header, key in sorted(scores, key=lambda pair: (-scores[pair], pair)):
            ranked[keys[header]].append(variables[key].id)
        return {key: Answer(targets[:DEPTH]) for key, targets in ranked.items()}

    return answer


def _cells(profile: ColumnProfile) -> Sequence[str | float]:
    cells = [cell for cell, _ in profile.frequent]
    if profile.kind not in (Kind.INTEGER, Kind.NUMBER):
        return cells
    numbers = (parse_number(cell, profile.decimal_mark) for cell in cells)
    return [int(n) if profile.kind == Kind.INTEGER else n for n in numbers if n is not None]


def _scores(matcher: algorithms.BaseMatcher, *tables: Cells) -> dict[tuple[str, str], float]:
    frames = [DataFrame({name: Series(cells).convert_dtypes() for name, cells in t.items()}) for t in tables]
    scores = valentine_match(frames, matcher, instance_sample_size=None)
    return {(pair.source_column, pair.target_column): score for pair, score in scores.items()}


def _by_distribution(matcher: algorithms.BaseMatcher, *tables: Cells) -> dict[tuple[str, str], float]:
    """It gets the cells' ranks, since only their order matters to it and it writes them to a temporary file.

    Its integer program grows with the cube of the columns and does not finish on a whole standard, so it
    gets them in groups.
    """
    distinct = {cell for table in tables for cells in table.values() for cell in cells}
    ranks = {cell: rank for rank, cell in enumerate(sorted(distinct, key=lambda c: (isinstance(c, str), c)))}
    headers, keys = ([name for name, cells in table.items() if cells] for table in tables)

    def groups(table: Cells, names: Sequence[str]) -> list[Cells]:
        columns = [(str(place), [ranks[cell] for cell in table[name]]) for place, name in enumerate(names)]
        return [dict(columns[start : start + _GROUP]) for start in range(0, len(columns), _GROUP)]

    return {
        (headers[int(column)], keys[int(variable)]): score
        for pair in product(*map(groups, tables, (headers, keys)))
        for (column, variable), score in _scores(matcher, *pair).items()
    }


def _require_nltk_data() -> None:
    """Cupid would download what it lacks, with a table open."""
    from nltk import word_tokenize
    from nltk.corpus import stopwords, wordnet

    try:
        word_tokenize("word"), stopwords.words("english"), wordnet.synsets("word")
    except LookupError:
        raise SsmError(
            "Cupid needs NLTK's data. Run `python -m nltk.downloader punkt_tab stopwords wordnet omw-1.4`."
        ) from None
